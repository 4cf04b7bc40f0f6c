"""Reminders and timers, when asked for in chat."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta

from companion.agent.tool import Json, QuestionError, Quote, Request, Result, ToolError, Toolset, When, tool
from companion.clock import Clock
from companion.events import Events, PlansChanged
from companion.memory.dates import spoken_with_weekday
from companion.model.models import Models
from companion.tools.reminders.book import SNOOZE, Reminder, Reminders
from companion.tools.reminders.choosing import Chooser, described, listed, requests
from companion.tools.reminders.grammar import read_timing
from companion.tools.reminders.reading import Reading, TimeReader
from companion.tools.reminders.schedule import UnclearError, days_meant, settle
from companion.tools.reminders.series import Schedule, spoken_moment
from companion.tools.reminders.timing import DAY_FIELDS, Timing

_JUST_WENT_OFF = timedelta(hours=12)
_EARLIEST_ALARM = 5


class ReminderTools(Toolset):
    name = "reminders"

    def __init__(self, book: Reminders, models: Models, clock: Clock, events: Events) -> None:
        self._book, self._clock, self._events = book, clock, events
        self._times, self._chooser = TimeReader(models), Chooser(book, models.encoder, clock)

    @tool("changes")
    def set_reminder(self, request: Request, what: Quote, when: When) -> Result:
        if (misplaced := read_timing(what)) and misplaced.shift:  # "an hour before" is no task
            what, when = "", f"{what} {when}"
        return self._set(request, what, self._times.read(when, request, what))

    @tool("changes")
    def alarm(self, request: Request, what: Quote, when: When) -> Result:
        """An hour with no am or pm is the morning's."""
        reading = self._times.read(when, request, what)
        if reading.timing.clock and reading.timing.clock[0] < _EARLIEST_ALARM:
            return self._set(request, what, replace(reading, timing=replace(reading.timing, either_half=True)))
        return self._set(request, what, reading, "am")

    @tool("reads")
    def list_reminders(self, request: Request, when: When) -> Result:
        pending, now = self._book.pending(), self._clock.now()
        if pending and (days := self._days(when, request)):
            if then := [one for one in pending if one.schedule.first_within(*days)]:
                return Result(listed(then, now), made_from=requests(then))
            return Result(f"None is due then. You have:\n\n{listed(pending, now)}", made_from=requests(pending))
        return Result(listed(pending, now), made_from=requests(pending))

    @tool("changes")
    def move_reminder(self, request: Request, which: Quote, to: When) -> Result:
        old = self._chooser.one(which, request, "move")
        reading = self._times.read(to, request)
        with _asking("to"):
            schedule = _moved(old, reading.timing, request.at)
        _confirm(reading, request, f"Move it to **{_when(schedule)}**?", "to", {"reminder": old.id})
        return self._change("Moved to", lambda: [self._book.move(old.id, schedule)])

    @tool("changes")
    def delay_reminder(self, request: Request, which: Quote, by: When) -> Result:
        """Snoozing one that has gone off, or giving more time to one that has not."""
        now, rang = request.at, self._book.last_delivered(since=request.at - _JUST_WENT_OFF)
        old = rang if rang and self._chooser.fits(which, rang) else self._chooser.one(which, request, "snooze")
        if by.isdecimal() and request.text.split()[1:] == [by]:  # one word and a figure: no "at" or "until"
            by += " minutes"
        reading = self._times.read(by, request) if by else Reading(Timing(delay=SNOOZE))
        start = now if old is rang else max(old.due, now)
        timing = Timing(delay=abs(reading.timing.shift)) if reading.timing.shift else reading.timing
        with _asking("by"):
            schedule = settle(timing, start if timing.delay or timing.lasts else now)
        _confirm(reading, request, f"Snooze it until **{_when(schedule)}**?", "by", {"reminder": old.id})
        if old is rang:
            return self._change("Snoozed until", lambda: [self._book.add(old.text, schedule, old.asked_in)])
        if old.repeats:
            return self._change("Put off until", lambda: self._put_off_once(old, schedule))
        return self._change("Put off until", lambda: [self._book.move(old.id, schedule)])

    @tool("changes")
    def skip_reminder(self, request: Request, which: Quote, when: When) -> Result:
        days = self._days(when, request)
        if when and not days:
            raise QuestionError("Which day shall I skip?", about="when")
        old = self._chooser.one(which, request, "skip", days)
        if not (skipped := old.schedule.first_within(*days) if days else old.due):
            raise ToolError(
                f"That one is not due then, so nothing was skipped: {described(old)}", made_from=[old.asked_in]
            )
        span = days or (skipped.date(), skipped.date())
        named = " to ".join(map(spoken_with_weekday, dict.fromkeys(span)))
        result = self._change(f"Skipping {named}. Next is", lambda: self._skip(old, days))
        receipt = result.receipt or f"Cancelled, as that was its last: {described(old)}"
        return replace(result, receipt=receipt, made_from=[old.asked_in])

    @tool("changes")
    def cancel_reminder(self, request: Request, which: Quote) -> Result:
        return self._cancel([self._chooser.one(which, request, "cancel")])

    @tool("changes")
    def clear_reminders(self, request: Request, which: Quote) -> Result:
        return self._cancel(self._chooser.several(which, request))

    def undo(self, state: Json) -> None:
        for number, before in state.items():
            self._book.restore(int(number), before)
        self._events.emit(PlansChanged())

    def _set(self, request: Request, what: str, reading: Reading, usual_half: str = "") -> Result:
        with _asking("when", "No reminder is set yet."):
            schedule = settle(reading.timing, request.at, usual_half)
        _confirm(reading, request, f"No reminder is set yet. Do you mean **{_when(schedule)}**?", "when", {})
        return self._change("Reminder set for", lambda: [self._book.add(what, schedule, request.asked_in)])

    def _put_off_once(self, old: Reminder, schedule: Schedule) -> list[Reminder]:
        """A one-off takes the place of a repeating reminder's next delivery."""
        once = self._book.add(old.text, schedule, old.asked_in)
        self._skip(old, None)
        return [once]

    def _skip(self, old: Reminder, days: tuple[date, date] | None) -> list[Reminder]:
        schedule = old.schedule
        if days:
            span = (days[0] + timedelta(n) for n in range((days[1] - days[0]).days + 1))
            schedule = replace(schedule, skipped=tuple(sorted({*schedule.skipped, *span})))
        if days and schedule.due.date() not in schedule.skipped:
            return [self._book.move(old.id, schedule)]
        if following := schedule.after(schedule.due):
            return [self._book.move(old.id, replace(schedule, due=following))]
        self._book.cancel(old.id)
        return []

    def _cancel(self, reminders: list[Reminder]) -> Result:
        def cancel() -> list[Reminder]:
            for reminder in reminders:
                self._book.cancel(reminder.id)
            return reminders

        return self._change("Cancelled:", cancel)

    def _change(self, lead: str, work: Callable[[], list[Reminder]]) -> Result:
        with self._book.store.transaction():
            before = self._book.states()
            changed = work()
            after = self._book.states()
            self._chooser.note(changed)
        self._events.emit(PlansChanged())
        undo = {str(n): before.get(n) for n in before.keys() | after.keys() if before.get(n) != after.get(n)}
        return Result("\n\n".join(f"{lead} {described(one)}" for one in changed), undo, made_from=requests(changed))

    def _days(self, when: str, request: Request) -> tuple[date, date] | None:
        return days_meant(self._times.read(when, request).timing, request.at) if when else None


@contextmanager
def _asking(about: str, state: str = "Nothing has changed yet.") -> Iterator[None]:
    try:
        yield
    except UnclearError as question:
        raise QuestionError(f"{state} {question}", about=about) from None


def _confirm(reading: Reading, request: Request, question: str, about: str, binds: Json) -> None:
    if not reading.sure and not (request.agreed or {}).get("time"):
        raise QuestionError(question, about=about, binds=binds | {"time": True})


def _when(schedule: Schedule) -> str:
    return ", then ".join(filter(None, (spoken_moment(schedule.due), schedule.repeats)))


def _moved(old: Reminder, change: Timing, now: datetime) -> Schedule:
    """Whatever the change does not speak of stays as it was."""
    said, due = change.said().keys(), old.due
    if not said:
        raise UnclearError("To when?")
    if said == {"shift"} and change.shift:
        if (shifted := (due.astimezone(UTC) + change.shift).astimezone(now.tzinfo)) <= now:
            raise UnclearError(f"{spoken_moment(shifted)} has passed. When do you mean?")
        return replace(old.schedule, due=shifted)
    if change.lasts and not change.every:
        return settle(change, now)
    if change.clock and not change.half and 6 < change.clock[0] < 12:
        change = replace(change, half="am" if due.hour < 14 else "pm")
    same = Timing() if change.every else Timing(day=due.day, month=due.month, year=due.year)
    if not change.half and not change.clock:
        same = replace(same, clock=(due.hour, due.minute), half="exact")
    if not old.repeats or change.every:
        return settle(same.updated(change), now, "am" if due.time() < time(7) else "")
    if said & DAY_FIELDS or change.delay:
        raise UnclearError(f"That one repeats {old.repeats}. At what time of day, or how often, do you want it?")
    hour = settle(Timing(days_ahead=2).updated(change), now, "am" if due.time() < time(9) else "").due
    moved = replace(old.schedule, due=due.replace(hour=hour.hour, minute=hour.minute))
    if moved.ends:
        moved = replace(moved, ends=moved.ends + (moved.due - due))
    return moved if moved.due > now else replace(moved, due=moved.after(now) or moved.due)
