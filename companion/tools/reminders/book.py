"""The reminders that it has promised."""

import sqlite3
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta

from companion.clock import Clock
from companion.errors import InputError
from companion.store.database import Store
from companion.tools.reminders.series import Schedule, follows_the_wall_clock, spoken_moment

SNOOZE = timedelta(minutes=10)


@dataclass(frozen=True)
class Reminder:
    id: int
    text: str
    """In the user's words. Empty for a bare timer."""
    schedule: Schedule
    asked_in: int
    """The message that asked for it."""

    @property
    def due(self) -> datetime:
        return self.schedule.due

    @property
    def repeats(self) -> str:
        """Such as "every weekday". Empty if it does not."""
        return self.schedule.repeats

    @property
    def when(self) -> str:
        return f"{spoken_moment(self.due)}, then {self.repeats}" if self.repeats else spoken_moment(self.due)


class Reminders:
    def __init__(self, store: Store, clock: Clock) -> None:
        self.store, self._clock = store, clock

    def pending(self) -> list[Reminder]:
        """The soonest first."""
        return sorted(self._where("pending"), key=lambda reminder: reminder.due.timestamp())

    def get(self, number: int) -> Reminder:
        if found := self._where("id = ?", number):
            return found[0]
        raise InputError(f"There is no reminder {number}.")

    def last_delivered(self, since: datetime) -> Reminder | None:
        return next(iter(self._where("delivered >= ? ORDER BY delivered DESC, id DESC", since.timestamp())), None)

    def add(self, text: str, schedule: Schedule, asked_in: int) -> Reminder:
        """Asking twice for the same sets it once."""
        for one in self.pending():
            if (one.text, one.schedule) == (text, schedule):
                return one
        return self.get(self.store.insert("reminders", text=text, asked_in=asked_in, **_columns(schedule)))

    def move(self, number: int, schedule: Schedule) -> Reminder:
        self.store.update("reminders", number, pending=True, **_columns(schedule))
        return self.get(number)

    def reword(self, number: int, text: str) -> None:
        self.store.update("reminders", number, text=text)

    def cancel(self, number: int) -> None:
        self.store.update("reminders", self.get(number).id, pending=False)

    def snooze(self, number: int, by: timedelta) -> Reminder:
        """One more delivery, `by` from now. A pending one-off is put off instead, and a repeating one goes on."""
        reminder, now = self.get(number), self._clock.now()
        if reminder in self.pending() and not reminder.repeats:
            return self.move(number, Schedule(max(reminder.due, now).astimezone(UTC) + by))
        return self.add(reminder.text, Schedule(now.astimezone(UTC) + by), reminder.asked_in)

    def states(self) -> dict[int, dict[str, str]]:
        """The schedule of each pending one, for `restore`. It holds none of the user's words."""
        return {one.id: _columns(one.schedule) for one in self.pending()}

    def restore(self, number: int, state: dict[str, str] | None) -> None:
        self.store.update("reminders", number, pending=bool(state), **(state or {}))

    def due(self, after: float) -> list[Reminder]:
        now = self._clock.now().timestamp()
        return [reminder for reminder in self.pending() if after < reminder.due.timestamp() <= now]

    def take_due(self, after: float) -> list[Reminder]:
        """Those whose time has come, as they were. Call it in the transaction that delivers them."""
        now = self._clock.now()
        due = self.due(after)
        for reminder in due:
            again = reminder.schedule.after(now)
            columns = _columns(replace(reminder.schedule, due=again or reminder.due))
            self.store.update("reminders", reminder.id, pending=bool(again), delivered=now.timestamp(), **columns)
        return due

    def mentioning(self, mentions: Callable[[str], bool], episodes: Collection[int]) -> list[Reminder]:
        return [one for one in self._where("1") if mentions(one.text) or one.asked_in in episodes]

    def erase(self, reminders: list[Reminder]) -> None:
        for reminder in reminders:
            self.store.execute("DELETE FROM reminders WHERE id = ?", [reminder.id])

    def _where(self, condition: str, *values: object) -> list[Reminder]:
        return [self._reminder(row) for row in self.store.rows(f"SELECT * FROM reminders WHERE {condition}", values)]

    def _reminder(self, row: sqlite3.Row) -> Reminder:
        due, here = datetime.fromisoformat(row["due"]), self._clock.now().tzinfo
        ends = datetime.fromisoformat(row["ends"]) if row["ends"] else None
        if follows_the_wall_clock(row["rule"]) and not row["zone"]:
            due, ends = due.replace(tzinfo=here), ends and ends.replace(tzinfo=here)
        skipped = tuple(map(date.fromisoformat, row["skipped"].split()))
        schedule = Schedule(due, row["rule"], row["repeats"], row["zone"], ends, skipped)
        return Reminder(row["id"], row["text"], schedule.in_zone(here), row["asked_in"])


def _columns(schedule: Schedule) -> dict[str, str]:
    return {
        "due": schedule.due.isoformat(),
        "rule": schedule.rule,
        "repeats": schedule.repeats,
        "zone": schedule.zone,
        "ends": schedule.ends.isoformat() if schedule.ends else "",
        "skipped": " ".join(map(str, schedule.skipped)),
    }
