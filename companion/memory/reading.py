"""Reading one message: what it shows is dated, held against what is already believed, and stored."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from companion.memory.beliefs import Belief
from companion.memory.dates import Days, certain_periods, named_periods
from companion.memory.episodes import Memory
from companion.memory.noting import Noter
from companion.memory.rivals import Rivals
from companion.memory.statements import Statement
from companion.memory.stream import NO_REQUEST, MemoryStream
from companion.memory.unread import Waiting
from companion.model.models import Models

_MOST_IF_IDLE = 3
"""The importance of a message that shows nothing."""


@dataclass(frozen=True)
class _Finding:
    statement: Statement
    unread: Belief | None = None
    """A belief of the same words that had no statement yet, and that this one fills in."""
    rivals: Sequence[Belief] = ()
    """Those that cannot hold beside it."""


class Reader:
    def __init__(
        self,
        models: Models,
        memory: MemoryStream,
        coming_days: Callable[[str, datetime], Days | None],
        may_instruct: Callable[[Memory, str], bool],
    ) -> None:
        """`coming_days` reads the date in a statement, given when it was made."""
        self._memory, self._beliefs, self._store = memory, memory.beliefs, memory.store
        self._coming_days, self._may_instruct = coming_days, may_instruct
        self._noter, self._rivals = Noter(models, memory.episodes), Rivals(models, memory)

    def read(self, waiting: Waiting) -> None:
        """Stores nothing until the end, so a reading that is cut short is simply done again."""
        edits, message = self._store.mark("edits"), self._memory.episodes.get(waiting.episode_id)
        if message.status != "current":
            self._memory.unread.remove(message.id)
            return
        statements = self._statements(message)
        findings = self._findings(message, statements)
        importance = max((one.importance for one in statements), default=min(message.importance, _MOST_IF_IDLE))
        with self._store.transaction():
            if self._store.mark("edits") != edits:
                return  # something was corrected or forgotten meanwhile, perhaps these words
            for finding in findings:
                self._keep(message, finding, follows=not waiting.backdated)
            self._memory.mark_read(message, importance)
        self._memory.recall.weigh(message.id, importance)
        self._memory.keys.catch_up()

    def correct(self, old: Belief, message: Memory, quote: str, text: str) -> int:
        """`text` becomes the statement, and the old one its history. The rest of the old one's message stands."""
        statement = Statement(quote, old.kind, old.about or old.topic, " ".join(text.split()))
        days = self._days(statement, old.at)  # "on Friday" may still mean the Friday that it did
        if days != (old.first_day, old.last_day):
            days = self._days(statement, message.at)
        with self._store.transaction():
            context_id = None if text == quote else old.memory_id
            number = self._beliefs.add(message, replace(statement, days=days, context_id=context_id))
            self._beliefs.join(number, old.id, follows=True)
            self._memory.mark_read(message, old.importance)
        return number

    def _statements(self, message: Memory) -> list[Statement]:
        if message.kind == "feedback" or not self._memory.episodes.where(f"id = ? AND {NO_REQUEST}", message.id):
            return []
        return [
            replace(one, text=" ".join(one.quote.split())) if one.kind == "instruction" else one
            for one in self._noter.statements(message)
            if one.kind != "instruction" or (message.source == "user" and self._may_instruct(message, one.quote))
        ]

    def _findings(self, message: Memory, statements: Sequence[Statement]) -> list[_Finding]:
        self._memory.keys.catch_up()
        held = self._beliefs.shown_by([message.id])
        orders = [one for one in held if one.kind == "instruction"]
        unread = [one for one in held if not one.statement and one not in orders]
        findings = [
            _Finding(Statement(one.quote, one.kind, text=one.quote), one) for one in orders if not one.statement
        ]
        for statement in statements:
            known = any(_overlap(statement, one) and one.statement for one in held)
            if not known and not (statement.kind == "instruction" and orders):
                same = next((one for one in unread if _overlap(statement, one)), None)
                unread = [one for one in unread if one is not same]
                findings.append(
                    _Finding(replace(statement, days=self._days_told(statement, message, statements)), same)
                )
        doubted = [one for one in unread if one.kind != "mood" and one.quote != message.text]
        for belief in (one for one in doubted if not self._noter.is_meant(message, one.quote)):
            findings.append(_Finding(Statement(belief.quote, belief.kind, meant="unreal"), belief))
        return [self._with_rivals(finding, message) for finding in findings]

    def _days_told(self, statement: Statement, message: Memory, beside: Sequence[Statement]) -> Days | None:
        if statement.kind != "event":
            return self._days(statement, message.at, may_ask=True)
        texts = [statement.text]
        if sum(one.kind == "event" for one in beside) == 1:
            texts.append(message.text)  # a note often leaves the date out
        for text in texts:
            if days := self._coming_days(text, message.at):
                is_unclear = not certain_periods(text, message.at.date())
                return None if is_unclear and self._noter.is_over(text) else days
        return None

    def _days(self, statement: Statement, said: datetime, *, may_ask: bool = False) -> Days | None:
        """A date that may lie either side of the day is left out, unless the model says which."""
        if statement.kind == "event":
            return self._coming_days(statement.text, said)
        found = certain_periods(statement.text, said.date())
        if not found and (unclear := named_periods(statement.text, said.date())) and may_ask:
            if (tense := self._noter.tense(statement.text)) == "Future":
                return self._coming_days(statement.text, said)
            found = unclear if tense == "Past" else []
        return next(((period.first, period.last) for _, _, period in found), None)

    def _with_rivals(self, finding: _Finding, message: Memory) -> _Finding:
        linked = self._beliefs.neighbours(finding.unread) if finding.unread else []
        rivals = self._rivals.of(finding.statement, message, linked)
        if rivals and not self._rivals.is_sure_enough(finding.statement, message):
            return replace(finding, statement=replace(finding.statement, meant="unreal"))
        return replace(finding, rivals=rivals)

    def _keep(self, message: Memory, finding: _Finding, follows: bool) -> None:
        if finding.unread:
            number = finding.unread.id
            self._beliefs.restate(number, finding.statement)
        else:
            number = self._beliefs.add(message, finding.statement)
        for rival in self._beliefs.among(one.id for one in finding.rivals):  # an Undo may have taken one
            self._beliefs.join(number, rival.id, follows=follows)


def _overlap(statement: Statement, belief: Belief) -> bool:
    same_sort = (statement.kind == "mood") == (belief.kind == "mood")
    return same_sort and (statement.quote in belief.quote or belief.quote in statement.quote)
