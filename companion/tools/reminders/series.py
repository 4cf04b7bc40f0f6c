"""When a reminder is due, and when it is due again."""

from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from zoneinfo import ZoneInfo

from dateutil.rrule import rrulestr

from companion.memory.dates import spoken_with_weekday


def spoken_moment(moment: datetime) -> str:
    return f"{spoken_with_weekday(moment.date())} at {moment:%H:%M}"


def follows_the_wall_clock(rule: str) -> bool:
    """ "Every day at 8" is 8 wherever the user is. Any other reminder is a fixed instant."""
    return bool(rule) and "MINUTELY" not in rule and "HOURLY" not in rule


@dataclass(frozen=True)
class Schedule:
    due: datetime
    rule: str = ""
    """An iCalendar RRULE, if it repeats."""
    repeats: str = ""
    """The same in words."""
    zone: str = ""
    """Whose wall clock the rule follows, if not the user's."""
    ends: datetime | None = None
    skipped: tuple[date, ...] = ()

    def in_zone(self, zone: tzinfo | None) -> "Schedule":
        """Left alone if it is there already, since an hour that the clocks skip must keep its name for later days."""
        return self if self.due.tzinfo == zone else replace(self, due=self.due.astimezone(zone))

    def after(self, moment: datetime) -> datetime | None:
        """The first repeat after both `moment` and `due`. However many were missed, they are not made up for."""
        while self.rule and (following := self._next(max(moment, self.due))):
            if self.ends and following > self.ends:
                return None
            if following.date() not in self.skipped:
                return following
            moment = following
        return None

    def first_within(self, first: date, last: date) -> datetime | None:
        eve = datetime.combine(first - timedelta(1), time.max, self.due.tzinfo)
        due = self.due if self.due > eve else self.after(eve)
        return due if due and due.date() <= last else None

    def _next(self, moment: datetime) -> datetime | None:
        if follows_the_wall_clock(self.rule):
            zone = ZoneInfo(self.zone) if self.zone else self.due.tzinfo
            start, past = (one.astimezone(zone).replace(tzinfo=None) for one in (self.due, moment))
            wall = rrulestr(self.rule, dtstart=start).after(past)
            return wall.replace(tzinfo=zone).astimezone(self.due.tzinfo) if wall else None
        step = timedelta(minutes=int(self.rule.rpartition("=")[2]) * (60 if "HOURLY" in self.rule else 1))
        start = self.due.astimezone(UTC)
        return (start + step * ((moment.astimezone(UTC) - start) // step + 1)).astimezone(self.due.tzinfo)
