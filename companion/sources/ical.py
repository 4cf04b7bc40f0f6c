"""The events of an iCalendar file, with their repeats. This runs in the reading process, as a rule can hang."""

from datetime import date, datetime, timedelta
from itertools import islice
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


def read_events(text: str, name: str, first: date, last: date) -> dict[str, Any]:
    if not text.lstrip().upper().startswith("BEGIN:VCALENDAR"):
        raise InputError(f"{name}: is not an iCalendar file.")
    try:
        calendars = icalendar.Calendar.from_ical(text.strip(), multiple=True)
        ids = {str(one.get("UID", id(one))) for calendar in calendars for one in calendar.walk("VEVENT")}
        found = [one for calendar in calendars for one in _between(calendar, first, last)]
    except Exception as error:  # each library raises its own kinds, and others besides
        raise InputError(f"{name}: is a damaged calendar: {shorten(str(error), 200).rstrip('.')}.") from None
    if not calendars:
        raise InputError(f"{name}: is a calendar that was cut short.")
    if not ids:
        raise InputError(f"{name}: has no events. Tasks and journal entries are not read.")
    if len(found) > MOST_OCCURRENCES:
        raise InputError(f"{name}: has more than the limit of {MOST_OCCURRENCES:,} events in a year.")
    title = _words(calendars[0].get("X-WR-CALNAME") or calendars[0].get("NAME") or "")
    return {"title": title, "count": len(ids), "events": [row for row in map(_row, found) if row]}


def _between(calendar: Any, first: date, last: date) -> list[Any]:
    """A month at a time, so that one with far too many is refused before they are all made."""
    query, found = recurring_ical_events.of(calendar), dict[object, Any]()
    while first <= last and len(found) <= MOST_OCCURRENCES:
        some = query.between(first, first := min(first + timedelta(31), last + timedelta(1)))
        found |= {(one.get("UID"), one.get("SUMMARY"), one.start): one for one in islice(some, MOST_OCCURRENCES + 1)}
    return list(found.values())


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
