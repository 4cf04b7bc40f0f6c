"""The reminders that the companion has promised."""

import sqlite3
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from companion.clock import Clock
from companion.errors import InputError
from companion.store.database import Store
from companion.tools.reminders.series import Schedule, follows_the_wall_clock, spoken_moment

SNOOZE = timedelta(minutes=10)
LATE_AFTER = timedelta(minutes=5)
_SMALL_CORRECTION = timedelta(hours=3)
"""A clock that is put back by less than this does not repeat what was delivered on time."""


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
        if self.store.writable:
            self._take_back_early_deliveries()
            self._honour_true_deliveries()
        return sorted(self._where("pending"), key=lambda reminder: reminder.due.timestamp())

    def get(self, number: int) -> Reminder:
        if found := self._where("id = ?", number):
            return found[0]
        raise InputError(f"There is no reminder {number}.")

    def last_delivered(self, since: datetime) -> Reminder | None:
        lately = "delivered BETWEEN ? AND ? ORDER BY delivered DESC, id DESC"
        return next(iter(self._where(lately, since.timestamp(), self._clock.now().timestamp())), None)

    def add(self, text: str, schedule: Schedule, asked_in: int) -> Reminder:
        """Asking twice for the same sets it once."""
        for one in self.pending():
            if (one.text, one.schedule) == (text, schedule):
                return one
        columns = _columns(schedule)
        return self.get(self.store.insert("reminders", text=text, asked_in=asked_in, began=columns["due"], **columns))

    def move(self, number: int, schedule: Schedule) -> Reminder:
        self.restore(number, _columns(schedule))
        return self.get(number)

    def reword(self, number: int, text: str) -> None:
        self.store.update("reminders", number, text=text)

    def cancel(self, number: int) -> None:
        self.restore(self.get(number).id, None)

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
        """What the user has changed no longer depends on when it was last delivered."""
        columns = state | {"began": state["due"]} if state else {}
        self.store.update("reminders", number, pending=bool(state), delivered=None, was_due="", **columns)

    def due(self, after: float) -> list[Reminder]:
        now = self._clock.now().timestamp()
        return [reminder for reminder in self.pending() if after < reminder.due.timestamp() <= now]

    def take_due(self, after: float) -> list[Reminder]:
        """Those whose time has come, as they were. Call it in the transaction that delivers them."""
        due = self.due(after)
        for reminder in due:
            self._advance(reminder, self._clock.now())
        return due

    def _advance(self, reminder: Reminder, delivered: datetime) -> None:
        again = reminder.schedule.after(delivered)
        columns = {"due": (again or reminder.due).isoformat(), "was_due": reminder.due.isoformat()}
        self.store.update("reminders", reminder.id, pending=bool(again), delivered=delivered.timestamp(), **columns)

    def _take_back_early_deliveries(self) -> None:
        """A delivery that lies in the future was made under a clock that ran ahead, so the reminder is owed again."""
        now = self._clock.now()
        for row in self.store.rows("SELECT * FROM reminders WHERE delivered > ? AND was_due != ''", [now.timestamp()]):
            was, first = (self._schedule(row, row[column]) for column in ("was_due", "began"))
            to_come = was.due.timestamp() > now.timestamp()
            jumped_over = to_come and row["delivered"] - was.due.timestamp() > LATE_AFTER.total_seconds()
            if jumped_over or row["delivered"] - now.timestamp() > _SMALL_CORRECTION.total_seconds():
                due = (first.due if first.due > now else first.after(now)) if to_come else None
                columns = {"due": (due or was.due).isoformat(), "was_due": ""}
                delivered = row["delivered"] if self._may_be_behind(now) else None
                self.store.update("reminders", row["id"], pending=True, delivered=delivered, **columns)

    def _may_be_behind(self, now: datetime) -> bool:
        """If the user has spoken later than now, it may be this clock that is wrong, and not the earlier one."""
        return bool(self.store.value("SELECT 1 FROM episodes WHERE source = 'user' AND epoch > ?", [now.timestamp()]))

    def _honour_true_deliveries(self) -> None:
        """One that was taken back stands after all once the clock has passed it: that clock was the one behind."""
        now = self._clock.now()
        for row in self.store.rows(
            "SELECT * FROM reminders WHERE pending AND was_due = '' AND delivered <= ?", [now.timestamp()]
        ):
            if (reminder := self._reminder(row)).due.timestamp() <= row["delivered"]:
                self._advance(reminder, datetime.fromtimestamp(row["delivered"], now.tzinfo))

    def mentioning(self, mentions: Callable[[str], bool], episodes: Collection[int]) -> list[Reminder]:
        return [one for one in self._where("1") if mentions(one.text) or one.asked_in in episodes]

    def erase(self, reminders: list[Reminder]) -> None:
        for reminder in reminders:
            self.store.execute("DELETE FROM reminders WHERE id = ?", [reminder.id])

    def _where(self, condition: str, *values: object) -> list[Reminder]:
        return [self._reminder(row) for row in self.store.rows(f"SELECT * FROM reminders WHERE {condition}", values)]

    def _reminder(self, row: sqlite3.Row) -> Reminder:
        return Reminder(row["id"], row["text"], self._schedule(row, row["due"]), row["asked_in"])

    def _schedule(self, row: sqlite3.Row, moment: str) -> Schedule:
        due, here = datetime.fromisoformat(moment), self._clock.now().tzinfo
        ends = datetime.fromisoformat(row["ends"]) if row["ends"] else None
        if follows_the_wall_clock(row["rule"]) and not row["zone"]:
            due, ends = due.replace(tzinfo=here), ends and ends.replace(tzinfo=here)
        skipped = tuple(map(date.fromisoformat, row["skipped"].split()))
        return Schedule(due, row["rule"], row["repeats"], row["zone"], ends, skipped).in_zone(here)


def _columns(schedule: Schedule) -> dict[str, str]:
    return {
        "due": schedule.due.isoformat(),
        "rule": schedule.rule,
        "repeats": schedule.repeats,
        "zone": schedule.zone,
        "ends": schedule.ends.isoformat() if schedule.ends else "",
        "skipped": " ".join(map(str, schedule.skipped)),
    }
