"""Which of the pending reminders some words mean. Where that is in doubt, the user is asked."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta

from companion.agent.tool import QuestionError, Request, ToolError
from companion.clock import Clock
from companion.journal.markdown import escape, quoted
from companion.memory.text import stems
from companion.model.protocol import Encoder
from companion.tools.reminders.book import Reminder, Reminders
from companion.tools.reminders.grammar import find_phrases, without
from companion.tools.reminders.schedule import days_meant
from companion.tools.reminders.timing import Timing, combined

_LATEST, _LATEST_AT = "promises latest", "promises latest at"
_JUST_SPOKEN_OF = timedelta(hours=1)
_COUNTDOWN = timedelta(hours=2)
_RELATED_AT = -2.0
_NONE = "You have no reminders."


def described(reminder: Reminder) -> str:
    return f"**{reminder.when}**: {escape(reminder.text)}" if reminder.text else f"**{reminder.when}**"


def listed(reminders: Sequence[Reminder], now: datetime) -> str:
    lines = []
    for reminder in reminders:
        minutes, seconds = divmod(max(round(reminder.due.timestamp() - now.timestamp()), 0), 60)
        left = f"{minutes} min {seconds} s" if minutes < 10 else f"{minutes} min"
        soon = timedelta(minutes=minutes) < _COUNTDOWN
        lines.append(f"- {described(reminder)} (in {left})" if soon else f"- {described(reminder)}")
    return "\n".join(lines) or _NONE


def requests(reminders: Sequence[Reminder]) -> list[int]:
    """What a text that shows these is made from."""
    return [reminder.asked_in for reminder in reminders]


class Chooser:
    def __init__(self, book: Reminders, encoder: Encoder, clock: Clock) -> None:
        self._book, self._encoder, self._clock = book, encoder, clock

    def note(self, changed: Sequence[Reminder]) -> None:
        """The last of these is what "it" means for a while."""
        for reminder in changed[-1:]:
            self._book.store.set_mark(_LATEST, reminder.id)
            self._book.store.set_mark(_LATEST_AT, int(self._clock.now().timestamp()))

    def fits(self, words: str, reminder: Reminder) -> bool:
        return not stems(words) or bool(stems(words) & stems(reminder.text))

    def one(self, words: str, request: Request, verb: str, days: tuple[date, date] | None = None) -> Reminder:
        if not (pending := self._book.pending()):
            raise ToolError(f"{_NONE} There is nothing to {verb}.")
        for reminder in pending:
            if reminder.id == (request.agreed or {}).get("reminder"):
                return reminder
        if not (meant := self._matching(words, pending)):
            cosines = self._encoder.embed([_name(one) for one in pending]) @ self._encoder.embed([words], query=True)[0]
            if self._encoder.closeness(float(cosines.max())) < _RELATED_AT and not find_phrases(words):
                raise ToolError(f"There is nothing to {verb}: I have no reminder about {quoted(words)}.")
            nearest = pending[int(cosines.argmax())]
            question = f"No reminder quite fits that. Shall I {verb} this one? {described(nearest)}"
            raise QuestionError(question, about="which", binds={"reminder": nearest.id}, made_from=[nearest.asked_in])
        meant = [one for one in meant if days and one.schedule.first_within(*days)] or meant
        store = self._book.store
        if self._clock.now().timestamp() - store.mark(_LATEST_AT) < _JUST_SPOKEN_OF.total_seconds() and not words:
            meant = [one for one in meant if one.id == store.mark(_LATEST)] or meant
        if len(meant) > 1:
            question = f"{listed(meant, request.at)}\n\nWhich one shall I {verb}?"
            raise QuestionError(question, about="which", made_from=requests(meant))
        return meant[0]

    def several(self, words: str, request: Request) -> list[Reminder]:
        if not (pending := self._book.pending()):
            raise ToolError(f"{_NONE} There is nothing to cancel.")
        if not (meant := self._matching(words, pending)):
            reason = f"No reminder fits that, so nothing was cancelled.\n\n{listed(pending, request.at)}"
            raise ToolError(reason, made_from=requests(pending))
        return meant

    def _matching(self, words: str, pending: list[Reminder]) -> list[Reminder]:
        """Those that are due when the words say, and of these, the ones that share most of the other words."""
        phrases = find_phrases(words)
        timing = combined([phrase.timing for phrase in phrases]) or Timing()
        then = [one for one in pending if self._is_due(one, timing)]
        if not (wanted := stems(without(words, phrases))):
            return then
        shared = {one.id: len(wanted & stems(_name(one))) for one in pending}
        named = [one for one in pending if 0 < shared[one.id] == max(shared.values())]
        return [one for one in named if one in then] or named or (then if timing.clock else [])

    def _is_due(self, reminder: Reminder, timing: Timing) -> bool:
        days, due = days_meant(timing, self._clock.now()), reminder.due
        if days and not reminder.schedule.first_within(*days):
            return False
        if timing.half in ("am", "pm", "night") and (due.hour < 12) != (timing.half == "am"):
            return False
        return not timing.clock or (due.hour % 12, due.minute) == (timing.clock[0] % 12, timing.clock[1])


def _name(reminder: Reminder) -> str:
    return reminder.text or "timer alarm"
