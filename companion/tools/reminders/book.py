"""The reminders that it has promised."""

import sqlite3
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import datetime

from companion.clock import Clock
from companion.errors import InputError
from companion.store.database import Store
from companion.tools.reminders.schedule import Schedule, follows_the_wall_clock, next_after, spoken_moment


@dataclass(frozen=True)
class Reminder:
    id: int
    text: str
    """In the user's words. Empty for a bare timer."""
    due: datetime
    repeats: str
    """Such as "every weekday". Empty if it does not."""
    rule: str
    asked_in: int
    """The message that asked for it."""

    @property
    def when(self) -> str:
        return f"{spoken_moment(self.due)}{f', then {self.repeats}' * bool(self.repeats)}"


class Reminders:
    def __init__(self, store: Store, clock: Clock) -> None:
        self._store, self._clock = store, clock

    def pending(self) -> list[Reminder]:
        """The soonest first."""
        return sorted(self._where("pending"), key=lambda reminder: reminder.due.timestamp())

    def get(self, number: int) -> Reminder:
        if found := self._where("id = ?", number):
            return found[0]
        raise InputError(f"There is no reminder {number}.")

    def last_delivered(self) -> Reminder | None:
        return next(iter(self._where("delivered IS NOT NULL ORDER BY delivered DESC, id DESC LIMIT 1")), None)

    def add(self, text: str, schedule: Schedule, asked_in: int) -> Reminder:
        """Asking twice for the same sets it once."""
        facts = (text, schedule.due, schedule.rule)
        same = [one for one in self.pending() if (one.text, one.due, one.rule) == facts]
        return (
            same[0]
            if same
            else self.get(self._store.insert("reminders", text=text, asked_in=asked_in, **_columns(schedule)))
        )

    def move(self, number: int, schedule: Schedule) -> Reminder:
        self._store.update("reminders", number, pending=True, **_columns(schedule))
        return self.get(number)

    def cancel(self, number: int) -> None:
        self._store.update("reminders", self.get(number).id, pending=False)

    def due(self, after: float) -> list[Reminder]:
        now = self._clock.now().timestamp()
        return [reminder for reminder in self.pending() if after < reminder.due.timestamp() <= now]

    def take_due(self, after: float) -> list[Reminder]:
        """Those whose time has come, as they were. Call it in the transaction that delivers them."""
        now = self._clock.now()
        due = self.due(after)
        for reminder in due:
            again = next_after(reminder.rule, reminder.due, now) if reminder.rule else reminder.due
            changes = {"pending": bool(reminder.rule), "due": again.isoformat(), "delivered": now.timestamp()}
            self._store.update("reminders", reminder.id, **changes)
        return due

    def mentioning(self, mentions: Callable[[str], bool], episodes: Collection[int]) -> list[Reminder]:
        return [one for one in self._where("1") if mentions(one.text) or one.asked_in in episodes]

    def erase(self, reminders: list[Reminder]) -> None:
        for reminder in reminders:
            self._store.execute("DELETE FROM reminders WHERE id = ?", [reminder.id])

    def _where(self, condition: str, *values: object) -> list[Reminder]:
        return [self._reminder(row) for row in self._store.rows(f"SELECT * FROM reminders WHERE {condition}", values)]

    def _reminder(self, row: sqlite3.Row) -> Reminder:
        due, zone = datetime.fromisoformat(row["due"]), self._clock.now().tzinfo
        due = due.replace(tzinfo=zone) if follows_the_wall_clock(row["rule"]) else due.astimezone(zone)
        return Reminder(row["id"], row["text"], due, row["repeats"], row["rule"], row["asked_in"])


def _columns(schedule: Schedule) -> dict[str, str]:
    return {"due": schedule.due.isoformat(), "rule": schedule.rule, "repeats": schedule.repeats}
