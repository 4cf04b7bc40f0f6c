"""The pending reminders as an iCalendar file, which a calendar can carry to a phone."""

import zlib
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from companion.errors import InputError
from companion.identity.record import load_identity
from companion.paths import write_atomically
from companion.system import APP
from companion.tools.reminders.book import Reminder, Reminders
from companion.tools.reminders.series import Schedule, follows_the_wall_clock

_MAKER = f"-//{APP}//reminders//EN"
_LENGTH = timedelta(minutes=15)


def write_calendar(book: Reminders, path: Path) -> None:
    """It replaces only a file that it wrote, and leaves one that is up to date alone."""
    import icalendar  # slow to import

    old = path.read_bytes() if path.exists() else b""
    if old.strip() and _MAKER.encode() not in old:
        raise InputError(f"{path}: is some other file, and was left as it is. Choose a new name.")
    identity, calendar = load_identity(book.store), icalendar.Calendar()
    for name, value in {"version": "2.0", "prodid": _MAKER, "x-wr-calname": "Reminders"}.items():
        calendar.add(name, value)
    for reminder in book.pending():
        event, alarm = icalendar.Event(), icalendar.Alarm()
        for name, value in _properties(reminder, identity.born).items():
            event.add(name, icalendar.vRecur.from_ical(value) if name == "rrule" else value)
        for name, given in {"action": "DISPLAY", "description": event["summary"], "trigger": timedelta()}.items():
            alarm.add(name, given)
        event.add_component(alarm)
        calendar.add_component(event)
    calendar.add_missing_timezones()
    if (new := calendar.to_ical()) != old:
        write_atomically(path, new)


def _properties(reminder: Reminder, born: datetime) -> dict[str, Any]:
    schedule = reminder.schedule
    start = _as_written(schedule.due, schedule)
    found = {
        "uid": f"{reminder.id}-{zlib.crc32(born.isoformat().encode()):x}@{APP}",
        "dtstamp": born.astimezone(UTC),
        "summary": reminder.text or "The time is up",
        "dtstart": start,
        "duration": _LENGTH,
        "transp": "TRANSPARENT",
    }
    if schedule.rule:
        ends = schedule.ends and (schedule.ends.astimezone(UTC) if start.tzinfo else schedule.ends)
        until = f";UNTIL={ends:%Y%m%dT%H%M%S}{'Z' if start.tzinfo else ''}" if ends else ""
        found["rrule"] = schedule.rule + until
    if schedule.skipped:
        days = (datetime.combine(day, schedule.due.timetz()) for day in schedule.skipped)
        found["exdate"] = [_as_written(moment, schedule) for moment in days]
    return found


def _as_written(moment: datetime, schedule: Schedule) -> datetime:
    """ "Every day at 8" has no zone, and so stays at 8 on a phone that travels."""
    if not follows_the_wall_clock(schedule.rule):
        return moment.astimezone(UTC)
    return moment.astimezone(ZoneInfo(schedule.zone)) if schedule.zone else moment.replace(tzinfo=None)
