"""From what was said of a time to the exact moment, or to the question that has to be asked first."""

import re
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta

from dateutil.relativedelta import relativedelta
from dateutil.rrule import rrulestr

from companion.clock import MONTHS, WEEKDAYS
from companion.memory.dates import spoken_with_weekday
from companion.tools.reminders.phrases import LAST_DAY, Timing

_MORNING = re.compile(r"(?i)\b(?:wake|get up|breakfast|morning|school|work|alarm)\b")
_EVENING = re.compile(r"(?i)\b(?:dinner|supper|bed(?:time)?|sleep|evening|night)\b")
_SMALL_HOURS = 4
_FREQUENCIES = {
    "minute": "MINUTELY",
    "hour": "HOURLY",
    "day": "DAILY",
    "week": "WEEKLY",
    "month": "MONTHLY",
    "year": "YEARLY",
}


class UnclearError(Exception):
    """Its message is the question."""


@dataclass(frozen=True)
class Schedule:
    due: datetime
    rule: str = ""
    """An iCalendar RRULE, if it repeats."""
    repeats: str = ""
    """The same in words."""


def spoken_moment(moment: datetime) -> str:
    return f"{spoken_with_weekday(moment.date())} at {moment:%H:%M}"


def follows_the_wall_clock(rule: str) -> bool:
    """ "Every day at 8" is 8 wherever the user is. Any other reminder is a fixed instant."""
    return bool(rule) and "MINUTELY" not in rule and "HOURLY" not in rule


def next_after(rule: str, last: datetime, now: datetime) -> datetime:
    """The first repeat that is still to come. However many were missed, they are not made up for."""
    if follows_the_wall_clock(rule):
        wall = rrulestr(rule, dtstart=last.replace(tzinfo=None)).after(max(now, last).replace(tzinfo=None))
        assert wall, "no rule has an end"
        return wall.replace(tzinfo=now.tzinfo)
    step = timedelta(minutes=int(rule.rpartition("=")[2]) * (60 if "HOURLY" in rule else 1))
    start = last.astimezone(UTC)
    return (start + step * ((now.astimezone(UTC) - start) // step + 1)).astimezone(now.tzinfo)


def settle(timing: Timing, task: str, now: datetime) -> Schedule:
    try:
        if timing.notice:
            return _ahead_of(replace(timing, notice=None), timing.notice, task, now)
        return _settle(timing, task, now)
    except (ValueError, OverflowError):
        raise UnclearError("There is no such date or time. When do you mean?") from None


def _ahead_of(event: Timing, notice: timedelta, task: str, now: datetime) -> Schedule:
    if event.every or not (event.clock or event.delay):
        raise UnclearError("At what time is that?" if not event.every else "When exactly do you want the reminder?")
    due = (_settle(event, task, now).due.astimezone(UTC) - notice).astimezone(now.tzinfo)
    if due.timestamp() <= now.timestamp():
        raise UnclearError(f"{spoken_moment(due)} has passed. When do you mean?")
    return Schedule(due)


def _settle(timing: Timing, task: str, now: datetime) -> Schedule:
    said = timing.said().keys()
    if timing.delay is not None or (timing.every and timing.every[1] in ("minute", "hour") and not timing.clock):
        if len(said) > 1 or timing.delay == timedelta(0):
            raise UnclearError("When exactly?")
        if timing.every:
            rule = _rule(timing, now.date())
            return Schedule(next_after(rule, now, now), rule, _repeats(timing))
        return Schedule((now.astimezone(UTC) + (timing.delay or timedelta())).astimezone(now.tzinfo))
    if timing.either_order and timing.day and timing.month:
        one, other = f"{timing.day} {MONTHS[timing.month - 1]}", f"{timing.month} {MONTHS[timing.day - 1]}"
        raise UnclearError(f"Is that {one} or {other}?")
    if timing.every and timing.every[1] in ("minute", "hour") and timing.weekdays:
        raise UnclearError("I can repeat by the hour or by the day, but not both. When exactly?")
    if timing.counted and not timing.clock and not timing.half:
        timing = replace(timing, clock=(now.hour, now.minute), half="exact")
    if not timing.clock:
        raise UnclearError("At what time?" if said else "When?")
    hours, minute = _hours(timing, task), timing.clock[1]
    moments = [
        datetime.combine(day, time(0, minute), now.tzinfo) + timedelta(hours=hour)
        for day in _days(timing, now)
        for hour in hours
    ]
    ahead = sorted(moment for moment in moments if moment.timestamp() > now.timestamp())
    if not ahead:
        raise UnclearError(f"{spoken_moment(max(moments))} has passed. When do you mean?")
    due = ahead[0]
    if timing.weekdays and not (timing.every or timing.week or timing.day) and due.date() == now.date():
        raise UnclearError(f"Today, or {spoken_with_weekday(due.date() + timedelta(7))}?")
    if (
        len(hours) > 1
        and said - {"clock"}
        and sum(moment.date() == due.date() for moment in ahead) + bool(timing.every) > 1
    ):
        raise UnclearError(f"At {hours[0]} in the morning, or in the evening?")
    if timing.every:
        return Schedule(due, _rule(timing, due.date()), _repeats(timing))
    return Schedule(due.astimezone(UTC).astimezone(now.tzinfo))  # an hour that the clocks skip becomes the next


def _hours(timing: Timing, task: str) -> list[int]:
    """The hours that it may mean. 24 and over is the night that follows the day."""
    assert timing.clock
    hour, half, dated = timing.clock[0], timing.half, timing.said().keys() - {"clock", "half"}
    if hour > 23 or (hour > 12 and half == "am"):
        raise ValueError
    if half == "exact" or hour > 12:
        return [hour]
    if hour % 12 == 0 and half in ("midnight", "am", "night"):
        if dated - {"every"} and timing.days_ahead != 0 and half != "night":
            raise UnclearError("Midnight belongs to two days. Which date do you mean, at 00:01 or at 23:59?")
        return [24 if dated - {"every"} else 0]
    if half:
        return [hour + 24] if half == "night" and hour < 5 else [hour % 12 + 12 * (half != "am")]
    if hour == 12 or (hour < 7 and not re.search(r"(?i)\b(?:wake|get up)\b", task)):
        return [hour % 12 + 12]
    if _EVENING.search(task):
        return [hour + 12]
    if not dated or timing.days_ahead == 0:
        return [hour, hour + 12] if hour > 6 else [hour]
    workdays = timing.weekdays == (0, 1, 2, 3, 4)
    return [hour] if hour > 8 or workdays or _MORNING.search(task) else [hour, hour + 12]


def _days(timing: Timing, now: datetime) -> list[date]:
    """Those that it may mean. The first on which the time is still to come is taken."""
    today = now.date()
    if timing.day:
        days = _dates(timing, today)
        if timing.days_ahead is not None or (timing.weekdays and days[0].weekday() not in timing.weekdays):
            raise UnclearError(f"That date is {spoken_with_weekday(days[0])}. Which date do you mean?")
        return days
    if timing.months_ahead is not None or timing.days_ahead is not None:
        day = today + relativedelta(months=timing.months_ahead or 0, days=timing.days_ahead or 0)
        if timing.weekdays and day.weekday() not in timing.weekdays:
            raise UnclearError("On which date?")
        if timing.days_ahead == 1 and not timing.counted and now.hour < _SMALL_HOURS:
            raise UnclearError(f"It is past midnight. Today, or {spoken_with_weekday(day)}?")
        return [day]
    if timing.weekdays and timing.every and timing.every[1] in ("month", "year"):
        raise UnclearError("On which date?")
    if not timing.weekdays:
        if timing.week or (timing.every and timing.every[1] not in ("minute", "hour", "day")):
            raise UnclearError("On which day?")
        return [today, today + timedelta(1)]
    monday = today - timedelta(today.weekday())
    this, following = ([monday + timedelta(day + week) for day in timing.weekdays] for week in (0, 7))
    if timing.week == "next" and this[0] > today:
        raise UnclearError(f"{spoken_with_weekday(this[0])}, or {spoken_with_weekday(following[0])}?")
    return following if timing.week in ("next", "following") else this + following


def _dates(timing: Timing, today: date) -> list[date]:
    assert timing.day
    if timing.year and timing.month:
        return [date(timing.year, timing.month, timing.day)]
    months = [today.replace(day=1) + relativedelta(months=ahead) for ahead in range(100)]
    if timing.day == LAST_DAY:
        return [first + relativedelta(day=31) for first in months[:2]]
    days = [first + timedelta(timing.day - 1) for first in months if timing.month in (None, first.month)]
    if not (days := [day for day in days if day.day == timing.day and day >= today]):
        raise ValueError
    return days[:2] if timing.every or days[0] != today else days[:1]


def _rule(timing: Timing, first: date) -> str:
    assert timing.every
    count, unit = timing.every
    days = ",".join(WEEKDAYS[day][:2].upper() for day in timing.weekdays or () if unit == "week")
    # The 31st of every month is the last day of a shorter one.
    day = 31 if timing.day == LAST_DAY else first.day
    choices = ",".join(map(str, range(28, day + 1)))
    late = f";BYMONTHDAY={choices};BYSETPOS=-1" if unit == "month" and choices else ""
    return f"FREQ={_FREQUENCIES[unit]}{f';BYDAY={days}' * bool(days)}{late};INTERVAL={count}"


def _repeats(timing: Timing) -> str:
    assert timing.every
    count, unit = timing.every
    often = f"every {unit}" if count == 1 else f"every {count} {unit}s"
    if timing.weekdays and unit == "week":
        days = (
            "weekday" if timing.weekdays == (0, 1, 2, 3, 4) else " and ".join(WEEKDAYS[day] for day in timing.weekdays)
        )
        return f"every {days}" if count == 1 else f"{often} on {days}"
    return often
