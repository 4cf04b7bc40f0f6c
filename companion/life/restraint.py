"""When it holds back: pause, battery, the day's budget, quiet hours, and messages that go unanswered."""

from datetime import datetime, timedelta

import psutil

from companion.config import LifeSettings
from companion.life.presence import Presence
from companion.memory.goals import Goals

_SENT = "status = 'verified' AND kind IN ('follow up', 'breathe', 'morning note')"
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
        self.settings = settings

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

    def may_message(self, now: datetime) -> bool:
        start, end, time = self.settings.quiet_from, self.settings.quiet_until, f"{now:%H:%M}"
        quiet = start <= time < end if start <= end else not end <= time < start
        if quiet or self.settings.paused or self._presence.busy(now):
            return False
        if len(self._goals.where(f"day = ? AND +{_SENT}", str(now.date()))) >= self.settings.messages_per_day:
            return False
        sent = self._goals.where(f"{_SENT} ORDER BY id DESC LIMIT ?", 2 * len(_BACK_OFF))
        sent = [goal for goal in sent if goal.at < now + timedelta(days=1)]  # or the clock has since been put right
        answered = self._presence.last_message_at()
        ignored = sum(goal.at.timestamp() > answered and goal.rating < 1 for goal in sent)
        silence = _BACK_OFF[min(ignored, len(_BACK_OFF)) - 1] if ignored else _AFTER_A_MESSAGE
        return all(now.timestamp() - goal.at.timestamp() >= silence.total_seconds() for goal in sent)
