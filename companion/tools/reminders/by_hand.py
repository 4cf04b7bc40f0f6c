"""Adding and changing reminders from a form or a script."""

from dataclasses import replace
from datetime import datetime, timedelta

from companion.documents import clean
from companion.errors import InputError
from companion.events import Events, PlansChanged
from companion.memory.stream import MemoryStream
from companion.tools.reminders.book import Reminder, Reminders
from companion.tools.reminders.schedule import series
from companion.tools.reminders.series import Schedule
from companion.tools.reminders.timing import Timing

_LONGEST = 500
_EVERY = {
    "day": Timing(every=(1, "day")),
    "weekday": Timing(every=(1, "week"), weekdays=(0, 1, 2, 3, 4)),
    "week": Timing(every=(1, "week")),
    "month": Timing(every=(1, "month")),
    "year": Timing(every=(1, "year")),
}


class ReminderEditor:
    def __init__(self, book: Reminders, memory: MemoryStream, events: Events) -> None:
        self._book, self._memory, self._events = book, memory, events

    def add(self, text: str, due: datetime, every: str) -> Reminder:
        if every and every not in _EVERY:
            raise InputError(f"A reminder repeats every {', '.join(_EVERY)}, and not every {every!r}.")
        text, due = _checked(text), self._to_come(due)
        schedule = series(_EVERY[every], due, due) if every else Schedule(due)
        if every == "weekday" and due.weekday() > 4:
            schedule = replace(schedule, due=schedule.after(due) or due)
        with self._book.store.transaction():
            reminder = self._book.add(text, schedule, self._memory.note_request(f"Reminder: {text}").id)
        return self._changed(reminder.id)

    def edit(self, number: int, text: str | None, due: datetime | None) -> Reminder:
        if (old := self._book.get(number)) not in self._book.pending():
            raise InputError(f"Reminder {number} is not pending.")
        with self._book.store.transaction():
            if text is not None:
                self._book.reword(number, _checked(text))
            if due is not None:
                self._book.move(number, replace(old.schedule, due=self._to_come(due)))
        return self._changed(number)

    def snooze(self, number: int, by: timedelta) -> Reminder:
        return self._changed(self._book.snooze(number, by).id)

    def cancel(self, number: int) -> None:
        self._book.cancel(number)
        self._changed(number)

    def _to_come(self, due: datetime) -> datetime:
        if (due := self._memory.local(due)) <= self._memory.local(None):
            raise InputError("That time has passed.")
        return due

    def _changed(self, number: int) -> Reminder:
        self._events.emit(PlansChanged())
        return self._book.get(number)


def _checked(text: str) -> str:
    if len(text := " ".join(clean(text).split())) > _LONGEST:
        raise InputError(f"A reminder may have at most {_LONGEST} characters.")
    return text
