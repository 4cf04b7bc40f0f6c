"""From what was said of a time to the exact moment, or to the question that has to be asked first."""

from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta

from companion.clock import MONTHS, WEEKDAYS
from companion.memory.dates import spoken, spoken_with_weekday
from companion.tools.reminders.grammar import find_phrases
from companion.tools.reminders.series import Schedule, spoken_moment
from companion.tools.reminders.timing import DAY_FIELDS, LAST, Timing, combined
from companion.tools.zones import city

_SMALL_HOURS = 4
_MOST_TIMES = 1000
_FREQUENCIES = {
    "minute": "MINUTELY",
    "hour": "HOURLY",
    "day": "DAILY",
    "week": "WEEKLY",
    "month": "MONTHLY",
    "year": "YEARLY",
}
_NTH = {1: "first", 2: "second", 3: "third", 4: "fourth", 5: "fifth", LAST: "last"}


class UnclearError(Exception):
    """Its message is the question."""


def settle(timing: Timing, now: datetime, usual_half: str = "") -> Schedule:
    """`usual_half` is "am" or "pm" if the task itself says which a bare hour is, as waking up does."""
    local = now.astimezone(ZoneInfo(timing.zone)) if timing.zone else now
    if timing.lasts and timing.weekdays and not timing.every:
        timing = replace(timing, every=(1, "week"))
    if timing.lasts and not timing.every:
        if len(timing.said()) > 1:
            raise UnclearError("When exactly, and how often?")
        timing = timing.lasts
    try:
        due = _first(replace(timing, shift=None, zone=None), local, usual_half)
        if timing.shift:
            if timing.every or not (timing.clock or timing.delay):
                raise UnclearError("When exactly do you want the reminder?")
            due = due.astimezone(UTC) + timing.shift
            if due <= now:
                raise UnclearError(f"{spoken_moment(due.astimezone(now.tzinfo))} has passed. When do you mean?")
        if timing.every:
            return series(timing, due, local).in_zone(now.tzinfo)
    except (ValueError, OverflowError):
        raise UnclearError("There is no such date or time. When do you mean?") from None
    if timing.times:
        raise UnclearError("How often?")
    return Schedule(due.astimezone(UTC).astimezone(now.tzinfo))  # an hour that the clocks skip becomes the next


def days_meant(timing: Timing, now: datetime) -> tuple[date, date] | None:
    """The first and the last day that it covers, for looking things up. None if it names no day."""
    if not timing.said().keys() & DAY_FIELDS:
        return None
    today = now.date()
    if timing.week and not timing.weekdays:
        monday = today - timedelta(today.weekday() - 7 * (timing.week == "following"))
        return max(monday, today), monday + timedelta(6)
    try:
        days = _days(replace(timing, every=None), now.replace(hour=12))
    except (UnclearError, ValueError, OverflowError):
        return None
    days = [day for day in days if day >= today or timing.year]
    return (days[0], days[: len(timing.weekdays or (0,))][-1]) if days else None


def days_named(statement: str, said: datetime) -> tuple[date, date] | None:
    """The coming days that a sentence names. Of "moved from the 4th to the 9th", that is the last."""
    timings = [
        phrase.timing
        for phrase in find_phrases(statement)
        if phrase.timing.said().keys() & {"delay", "every", *DAY_FIELDS}
    ]
    if not timings:
        return None
    timing = combined(timings) or timings[-1]
    if timing.delay:
        day = (said + timing.delay).date()
        return day, day
    return None if timing.every else days_meant(timing, said)


def time_of_day(timing: Timing) -> time | None:
    """None unless it says which half of the day."""
    if not (timing.clock and timing.half):
        return None
    try:
        [hour] = _hours(Timing(clock=timing.clock, half=timing.half), "")
        return time(hour % 24, timing.clock[1])
    except ValueError:
        return None


def _first(timing: Timing, now: datetime, usual_half: str) -> datetime:
    said = timing.said().keys() - {"until", "lasts", "times", "either_half"}
    often = bool(timing.every and timing.every[1] in ("minute", "hour"))
    if often and (timing.weekdays or timing.excepted):
        raise UnclearError("I can repeat by the hour or by the day, but not both. When exactly?")
    if timing.delay is not None or (often and not timing.clock):
        if len(said) > 1 or timing.delay == timedelta(0):
            raise UnclearError("When exactly?")
        step = timedelta(**{f"{timing.every[1]}s": timing.every[0]}) if timing.every else timing.delay
        return (now.astimezone(UTC) + (step or timedelta())).astimezone(now.tzinfo)
    if timing.either_order and timing.day and timing.month:
        one, other = f"{timing.day} {MONTHS[timing.month - 1]}", f"{timing.month} {MONTHS[timing.day - 1]}"
        raise UnclearError(f"Is that {one} or {other}?")
    if timing.counted and not timing.clock and not timing.half:
        timing = replace(timing, clock=(now.hour, now.minute), half="exact")
    if not timing.clock:
        raise UnclearError("At what time?" if said else "When?")
    hours, minute = _hours(timing, usual_half), timing.clock[1]
    moments = [
        datetime.combine(day, time(0, minute), now.tzinfo) + timedelta(hours=hour)
        for day in _days(timing, now)
        for hour in hours
    ]
    ahead = sorted(moment for moment in moments if moment.timestamp() > now.timestamp())
    if not ahead:
        raise UnclearError(f"{spoken_moment(max(moments))} has passed. When do you mean?")
    due = ahead[0]
    if timing.weekdays and not (timing.every or timing.week or timing.day or timing.nth) and due.date() == now.date():
        raise UnclearError(f"Today, or {spoken_with_weekday(due.date() + timedelta(7))}?")
    both_ahead = timing.every or sum(moment.date() == due.date() for moment in ahead) > 1
    if len(hours) > 1 and (timing.either_half or (said - {"clock"} and both_ahead)):
        raise UnclearError(f"At {hours[0]} in the morning, or in the {'afternoon' if hours[0] < 6 else 'evening'}?")
    return due


def _hours(timing: Timing, usual_half: str) -> list[int]:
    """The hours that it may mean. 24 and over is the night that follows the day."""
    assert timing.clock
    hour, half, dated = timing.clock[0], timing.half, timing.said().keys() & DAY_FIELDS
    if hour > 23 or (hour > 12 and half == "am"):
        raise ValueError
    if half == "exact" or hour > 12:
        return [hour]
    if hour % 12 == 0 and half in ("midnight", "am", "night"):
        if dated and timing.days_ahead != 0 and half != "night":
            raise UnclearError("Midnight belongs to two days. Which date do you mean, at 00:01 or at 23:59?")
        return [24 if dated else 0]
    if hour == 12:
        return [12]
    if part := half or usual_half:
        if part == "night" and hour == _SMALL_HOURS:  # evening and night are one word here
            return [hour + 12, hour + 24]
        if part == "night" and hour < _SMALL_HOURS:
            return [hour + 24]
        return [hour] if part == "am" else [hour + 12]
    if hour < 7 and not timing.either_half:
        return [hour + 12]
    by_day = hour > 8 or (hour > 6 and timing.weekdays == (0, 1, 2, 3, 4))
    return [hour] if by_day and (dated or timing.every) and timing.days_ahead != 0 else [hour, hour + 12]


def _days(timing: Timing, now: datetime) -> list[date]:
    """Those that it may mean. The first on which the time is still to come is taken."""
    today = now.date()
    if timing.nth and timing.weekdays:
        return _nth_weekdays(timing, today)
    if timing.every and timing.every[1] == "week" and timing.weekdays and timing.said().keys() & {"day", "days_ahead"}:
        start = _days(replace(timing, weekdays=None, every=None), now)[0]
        return [day for day in (start + timedelta(n) for n in range(14)) if day.weekday() in timing.weekdays]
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
    if timing.every and (timing.month, timing.day) == (2, 29):  # the 28th, in a year that has none
        ends = (first + relativedelta(day=29) for first in months if first.month == 2)
        return [day for day in ends if day >= today][:2]
    if timing.day == LAST:
        return [first + relativedelta(day=31) for first in months[:2]]
    days = [first + timedelta(timing.day - 1) for first in months if timing.month in (None, first.month)]
    if not (days := [day for day in days if day.day == timing.day and day >= today]):
        raise ValueError
    return days[:2] if timing.every or days[0] != today else days[:1]


def _nth_weekdays(timing: Timing, today: date) -> list[date]:
    assert timing.nth and timing.weekdays
    found: list[date] = []
    for ahead in range(timing.months_ahead or 0, 14):
        first = today.replace(day=1) + relativedelta(months=ahead)
        days = (first + timedelta(n) for n in range(31))
        such = [day for day in days if day.month == first.month and day.weekday() == timing.weekdays[0]]
        if timing.month in (None, first.month):
            found += such[-1:] if timing.nth == LAST else such[timing.nth - 1 : timing.nth]
    if not found:
        raise ValueError
    return found


def series(timing: Timing, first: datetime, now: datetime) -> Schedule:
    assert timing.every
    if timing.every[1] != "week" and not timing.nth:
        timing = replace(timing, weekdays=None)  # "every day from Thursday" names only the first
    assert timing.every
    off = {day for one in timing.excepted or () if not (one.day or one.week) for day in one.weekdays or ()}
    dates = [_days(one, now)[0] for one in timing.excepted or () if one.day or one.week or not one.weekdays]
    if off and (timing.every[1] not in ("day", "week") or not set(timing.weekdays or range(7)) - off):
        raise UnclearError("On which days?")
    days = tuple(day for day in timing.weekdays or range(7) if day not in off) if off else timing.weekdays
    left_out = [*(WEEKDAYS[day] for day in sorted(off)), *map(spoken, dates)]
    words = _repeats(timing) + (f" except {' and '.join(left_out)}" if left_out else "")
    if timing.zone:
        words += f", by the clock in {city(timing.zone)}"
    rule = _rule(replace(timing, weekdays=days), first.date())
    schedule = Schedule(first, rule, words, timing.zone or "", skipped=tuple(dates))
    if first.weekday() in off or first.date() in dates:
        schedule = replace(schedule, due=schedule.after(first) or first)
    if not (ends := _end(timing, schedule, now)):
        return schedule
    if ends < schedule.due:
        raise UnclearError(f"That would end before {spoken_moment(schedule.due)}, when it starts. Until when?")
    if timing.every[1] in ("minute", "hour"):
        return replace(schedule, ends=ends, repeats=f"{words} until {spoken_moment(ends)}")
    last = ends.date() - timedelta(ends.time() < first.time())
    return replace(schedule, ends=ends, repeats=f"{words} until {spoken(last)}")


def _end(timing: Timing, schedule: Schedule, now: datetime) -> datetime | None:
    first = schedule.due
    if timing.times:
        if timing.times > _MOST_TIMES:
            raise UnclearError("Until which date?")
        for _ in range(timing.times - 1):
            schedule = replace(schedule, due=schedule.after(first) or first)
        return schedule.due
    if span := timing.lasts:
        if span.delay:
            return (first if timing.clock else now) + span.delay
        return first + relativedelta(months=span.months_ahead or 0, days=span.days_ahead or 0) - timedelta(minutes=1)
    if until := timing.until:
        until = until if until.clock else replace(until, clock=(23, 59), half="exact")
        return _first(until, first if until.weekdays else now, "")
    return None


def _rule(timing: Timing, first: date) -> str:
    assert timing.every
    count, unit = timing.every
    days = ",".join(f"{timing.nth or ''}{WEEKDAYS[day][:2].upper()}" for day in timing.weekdays or ())
    # The 31st of every month is the last day of a shorter one.
    day = 31 if timing.day == LAST else first.day
    choices = ",".join(map(str, range(28, day + 1)))
    late = f";BYMONTHDAY={choices};BYSETPOS=-1" if unit == "month" and choices and not days else ""
    if unit == "year" and (timing.month or first.month, timing.day or first.day) == (2, 29):
        late = ";BYMONTH=2;BYMONTHDAY=28,29;BYSETPOS=-1"
    by_day = f";BYDAY={days}" if days else ""
    return f"FREQ={_FREQUENCIES[unit]}{by_day}{late};INTERVAL={count}"


def _repeats(timing: Timing) -> str:
    assert timing.every
    count, unit = timing.every
    often = f"every {unit}" if count == 1 else f"every {count} {unit}s"
    if timing.nth and timing.weekdays:
        return f"on the {_NTH[timing.nth]} {WEEKDAYS[timing.weekdays[0]]} of {often}"
    if timing.weekdays and unit == "week":
        days = (
            "weekday" if timing.weekdays == (0, 1, 2, 3, 4) else " and ".join(WEEKDAYS[day] for day in timing.weekdays)
        )
        return f"every {days}" if count == 1 else f"{often} on {days}"
    return often
