"""When the companion holds back: pause, battery, the day's budget, quiet hours, and messages that go unanswered."""

from datetime import datetime, time, timedelta

import psutil

from companion.config import LifeSettings
from companion.life.presence import Presence
from companion.memory.episodes import Episodes
from companion.memory.goals import Goals

PACE = 15 * 60
"""It earns one piece of work for each so many seconds that the user is away, which spreads its work over the day."""
_MOST_SAVED_UP = 4
_BEGUN = "id IN inbox AND +origin IN ('follow up', 'breathe', 'morning note', 'ask')"
_AFTER_A_MESSAGE = timedelta(minutes=30)
_BACK_OFF = [timedelta(hours=hours) for hours in (3, 20, 48, 96, 168, 336)]
"""The silence that it keeps after one unanswered message, two in a row, and so on."""


def on_battery() -> bool:
    try:
        battery = psutil.sensors_battery()
    except (AttributeError, OSError):  # not every system can say
        return False
    return battery is not None and battery.power_plugged is False


class Restraint:
    def __init__(self, goals: Goals, presence: Presence, settings: LifeSettings) -> None:
        self._goals, self._store, self._presence = goals, goals.store, presence
        self.settings, self._episodes = settings, Episodes(goals.store)

    def why_resting(self) -> str:
        """What keeps it from any heavy work of its own, or ""."""
        if self.settings.paused:
            return "It is paused."
        return "It is waiting for mains power." if not self.settings.on_battery and on_battery() else ""

    def seconds_left(self, now: datetime) -> float:
        return 60 * self.settings.minutes_per_day - self._milliseconds_spent(now) / 1000

    def _milliseconds_spent(self, now: datetime) -> int:
        return self._store.mark("spent") if self._store.mark("spent on") == now.toordinal() else 0

    def spend(self, seconds: float, now: datetime) -> None:
        with self._store.transaction():
            self._store.set_mark("spent", self._milliseconds_spent(now) + round(1000 * seconds))
            self._store.set_mark("spent on", now.toordinal())

    def why_not_working(self, now: datetime) -> str:
        if resting := self.why_resting():
            return resting
        if self.seconds_left(now) <= 0:
            return "Today's budget of computer time is spent."
        return "It works when you are away." if self._presence.away_since(now) is None else ""

    def next_work(self, now: datetime) -> datetime:
        """When the next piece of work may start, if the user stays away or goes now."""
        if self.seconds_left(now) <= 0:
            return _at(now + timedelta(days=1), "00:00")
        away = self._presence.away_since(now) or now.timestamp()
        return datetime.fromtimestamp(max(self._worked_until(now, away) + PACE, now.timestamp()), now.tzinfo)

    def note_work(self, now: datetime) -> None:
        self._store.set_mark("worked until", int(self._worked_until(now, self._presence.away_since(now) or 0) + PACE))

    def _worked_until(self, now: datetime, away: float) -> float:
        moments = self._store.mark("worked until"), away
        return max([now.timestamp() - _MOST_SAVED_UP * PACE, *(one for one in moments if one <= now.timestamp())])

    def may_disturb(self, now: datetime) -> bool:
        return not (self._is_quiet(now) or self.settings.paused or self._presence.busy(now))

    def may_message(self, now: datetime) -> bool:
        return self.may_disturb(now) and self.next_message(now) == now

    def next_message(self, start: datetime) -> datetime | None:
        """The first time from `start` on at which the companion may begin a message, if it ever may."""
        if not self.settings.messages_per_day:
            return None
        sent = self._episodes.where(
            f"{_BEGUN} ORDER BY id DESC LIMIT ?", self.settings.messages_per_day + len(_BACK_OFF)
        )
        sent = [one for one in sent if one.at < start + timedelta(days=1)]  # or the clock has since been put right
        answered = self._presence.last_message_at()
        unanswered = [one for one in sent if one.at.timestamp() > answered and one.rating < 1]
        ignored = sum(all(goal.rating < 1 for goal in self._goals.behind(one.id)) for one in unanswered)
        silence = _BACK_OFF[min(ignored, len(_BACK_OFF)) - 1] if ignored else _AFTER_A_MESSAGE
        ends = [one.at.timestamp() + silence.total_seconds() for one in sent]
        at = start if max(ends, default=0) <= start.timestamp() else datetime.fromtimestamp(max(ends), start.tzinfo)
        if sum(one.at.date() == at.date() for one in sent) >= self.settings.messages_per_day:
            at = _at(at + timedelta(days=1), "00:00")
        if self._is_quiet(at):
            ends_tomorrow = f"{at:%H:%M}" >= self.settings.quiet_until
            at = _at(at + timedelta(days=1) if ends_tomorrow else at, self.settings.quiet_until)
        return at

    def _is_quiet(self, at: datetime) -> bool:
        start, end, clock = self.settings.quiet_from, self.settings.quiet_until, f"{at:%H:%M}"
        return start <= clock < end if start <= end else not end <= clock < start


def _at(day: datetime, clock: str) -> datetime:
    return datetime.combine(day.date(), time.fromisoformat(clock), day.tzinfo)
