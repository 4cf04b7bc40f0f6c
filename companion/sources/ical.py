"""The events of an iCalendar file, with their repeats. This runs in the reading process, as a rule can hang."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from typing import Any

import icalendar
import recurring_ical_events

from companion.documents import clean
from companion.errors import InputError
from companion.memory.text import shorten
from companion.sources.limits import MOST_OCCURRENCES

OWN = "@desk-companion"
"""How the id of one of its own reminders ends. Those are not read back."""
_LONGEST_TITLE = 200
_PADDING = re.compile(r"(?<![ \t])[ \t]+(?=\r?\n[^ \t])")
"""Before a folded line's next part, a space belongs to the text."""
_TOO_OFTEN = "Events left out since they repeat by the minute"


def read_events(text: str, name: str, first: date, last: date) -> dict[str, Any]:
    """An event that cannot be read costs no other. The trouble names none, since it is out of forgetting's sight."""
    calendars = _parsed(text, name)
    rows: list[dict[str, str]] = []
    count, troubles = 0, Counter[str]()
    for series in (one for calendar in calendars for one in _each_series(calendar)):
        try:
            troubles.update(_doubts(series))
            rows += filter(None, map(_row, recurring_ical_events.of(series).between(first, last + timedelta(1))))
            count += 1
        except Exception as error:  # each library raises its own kinds, and others besides
            troubles[_TOO_OFTEN if error.args == (_TOO_OFTEN,) else "Events left out for a damaged time or rule"] += 1
        if len(rows) > MOST_OCCURRENCES:
            raise InputError(f"{name}: has more than the limit of {MOST_OCCURRENCES:,} events in a year.")
    title = _words(calendars[0].get("X-WR-CALNAME") or calendars[0].get("NAME") or "")
    trouble = " ".join(f"{what}: {times:,}." for what, times in troubles.items())
    return {"title": title, "count": count, "events": rows, "trouble": trouble and f"{name}: {trouble}"}


def _parsed(text: str, name: str) -> list[Any]:
    if not text.lstrip().upper().startswith("BEGIN:VCALENDAR"):
        raise InputError(f"{name}: is not an iCalendar file.")
    try:
        calendars: list[Any] = icalendar.Calendar.from_ical(_PADDING.sub("", text.strip()), multiple=True)
    except Exception as error:  # as above
        raise InputError(f"{name}: is a damaged calendar: {shorten(str(error), 200).rstrip('.')}.") from None
    if not calendars:
        raise InputError(f"{name}: is a calendar that was cut short.")
    return calendars


def _each_series(calendar: Any) -> Iterator[Any]:
    """An event with its changed repeats, as a calendar of its own. Some programs give every event the same id."""
    by_id: dict[str, list[Any]] = {}
    for event in calendar.walk("VEVENT"):
        by_id.setdefault(str(event.get("UID", id(event))), []).append(event)
    for events in by_id.values():
        whole = [one for one in events if "RECURRENCE-ID" not in one]
        are_versions = len({str(one.get("SEQUENCE", 0)) for one in whole}) == len(whole)
        for members in [events] if are_versions else [[one] for one in events]:
            series = calendar.copy()
            series.subcomponents = members
            yield series


def _doubts(series: Any) -> Iterator[str]:
    for event in series.subcomponents:
        if any({"SECONDLY", "MINUTELY"} & set(rule["FREQ"]) for rule in event.rrules):
            raise ValueError(_TOO_OFTEN)
        if "TZID" in event["DTSTART"].params and isinstance(event.start, datetime) and not event.start.tzinfo:
            yield "Events in an unknown time zone, taken to be yours"


def _row(event: Any) -> dict[str, str] | None:
    title, uid = _words(event.get("SUMMARY", "")), str(event.get("UID", ""))
    if str(event.get("STATUS", "")).upper() == "CANCELLED" or uid.endswith(OWN):
        return None
    start, end = event.start, event.end
    if not isinstance(start, datetime):  # its end is the day after its last
        end = max(start, (end.date() if isinstance(end, datetime) else end) - timedelta(1))
    return {
        "key": uid or title,
        "title": title or "Busy",
        "place": _words(event.get("LOCATION", "")),
        "start": start.isoformat(),
        "end": end.isoformat(),
    }


def _words(value: object) -> str:
    return shorten(" ".join(clean(str(value[0] if isinstance(value, list) else value)).split()), _LONGEST_TITLE)
