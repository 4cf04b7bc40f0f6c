"""Reading one message: the model says what it shows, code checks that, and what passes is believed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

import numpy as np

from companion.memory.beliefs import Belief
from companion.memory.dates import Days, named_periods
from companion.memory.episodes import Memory
from companion.memory.keys import key_text
from companion.memory.quoting import quotable
from companion.memory.statements import Reading, Statement, grammar, parse
from companion.memory.stream import NO_REQUEST, MemoryStream
from companion.memory.text import shorten
from companion.memory.unread import Waiting
from companion.model.models import Models
from companion.model.prompting import by_example, chance_of_yes, chances
from companion.model.protocol import Prompt, Sampling

_LONGEST = 1600
"""Of a longer message, which is likely pasted, only the start and the end are read."""
_EDGE = 400
_LONGEST_CONTEXT = 120
_MOST_TOKENS = 280
_NEAREST, _MOST_RIVALS = 12, 2
_RIVAL_AT = 0.0
"""On the scale of `Encoder.closeness`."""


@dataclass(frozen=True)
class _Finding:
    statement: Statement
    unread: Belief | None = None
    """A belief of the same words that had no statement yet, and that this one fills in."""
    rivals: Sequence[Belief] = field(default_factory=tuple)
    """Those that cannot hold beside it."""


def reading_prompt(message: str, before: str = "") -> Prompt:
    return by_example("read", message=message, before=before)


def shown_prompt(message: str, note: str, before: str = "") -> Prompt:
    return by_example("shown", message=message, before=before, note=note)


def outdated_prompt(older: str, newer: str) -> Prompt:
    return by_example("outdated", older=quotable(older), newer=quotable(newer))


class Reader:
    def __init__(
        self,
        models: Models,
        memory: MemoryStream,
        coming_days: Callable[[str, datetime], Days | None],
        may_instruct: Callable[[Memory, str], bool],
    ) -> None:
        """`coming_days` reads the date in a statement, given when it was made."""
        self._models, self._memory, self._beliefs, self._store = models, memory, memory.beliefs, memory.store
        self._coming_days, self._may_instruct = coming_days, may_instruct

    def read(self, waiting: Waiting) -> None:
        """Stores nothing until the end, so a reading that is cut short is simply done again."""
        edits, message = self._store.mark("edits"), self._memory.episodes.get(waiting.episode_id)
        if message.status != "current":
            self._memory.unread.remove(message.id)
            return
        context_id, before = self._context(message)
        reading = self._ask(message, before)
        findings = self._findings(message, [one for one in reading.statements if self._passes(one, message, before)])
        with self._store.transaction():
            if self._store.mark("edits") != edits:
                return  # something was corrected or forgotten meanwhile, perhaps these words
            for finding in findings:
                self._keep(message, finding, context_id, follows=not waiting.backdated)
            self._memory.mark_read(message, reading.importance)
        self._memory.recall.weigh(message.id, reading.importance)
        self._memory.keys.catch_up()

    def correct(self, old: Belief, message: Memory, quote: str, text: str) -> int:
        """`text` becomes the statement, and the old one its history. The rest of the old one's message stands."""
        statement = Statement(quote, old.kind, old.about or old.topic, " ".join(text.split()))
        days = self._days(statement, old.at)  # "on Friday" may still mean the Friday that it did
        if days != (old.first_day, old.last_day):
            days = self._days(statement, message.at)
        with self._store.transaction():
            number = self._beliefs.add(message, replace(statement, days=days), None if text == quote else old.memory_id)
            self._beliefs.join(number, old.id, follows=True)
            self._memory.mark_read(message, old.importance)
        return number

    def _context(self, message: Memory) -> tuple[int | None, str]:
        """The question that it answers, if it is too short to stand alone, or else the user's last message."""
        if not (earlier := self._memory.episodes.context_of(message)):
            return None, ""
        return earlier[0], quotable(shorten(earlier[1], _LONGEST_CONTEXT))

    def _ask(self, message: Memory, before: str) -> Reading:
        if message.kind == "feedback" or not self._memory.episodes.where(f"id = ? AND {NO_REQUEST}", message.id):
            return Reading(message.importance, ())
        shown = _shown(message)
        written = self._models.language.write(
            reading_prompt(shown, before), Sampling(_MOST_TOKENS, grammar=grammar(shown))
        )
        return parse(written.text if written.ending == "complete" else written.text.rpartition("\n")[0], message.text)

    def _passes(self, statement: Statement, message: Memory, before: str) -> bool:
        if statement.kind == "mood" or not statement.text:
            return True
        note = statement.text
        if statement.kind == "instruction":
            if message.source != "user" or not self._may_instruct(message, statement.quote):
                return False
            note = f"Wants this in all future replies: {note}"
        shown = chance_of_yes(self._models.language, shown_prompt(_shown(message), note, before))
        return shown >= self._models.profile.believes_at

    def _findings(self, message: Memory, statements: Sequence[Statement]) -> list[_Finding]:
        self._memory.keys.catch_up()
        held = self._beliefs.shown_by([message.id])
        unread = [belief for belief in held if not belief.statement]
        findings = []
        for order in [belief for belief in unread if belief.kind == "instruction"]:
            findings.append(_Finding(Statement(order.quote, "instruction", order.topic, order.quote), order))
            unread.remove(order)
        for statement in sorted(statements, key=lambda one: not one.text):
            if any(_overlap(statement, one) and one.statement for one in held) or (
                statement.kind == "instruction" and any(one.kind == "instruction" for one in held)
            ):
                continue
            same = next((belief for belief in unread if _overlap(statement, belief)), None)
            if same:
                unread.remove(same)
            if statement.text:
                findings.append(_Finding(replace(statement, days=self._days(statement, message.at)), same))
            elif same:
                findings.append(_Finding(replace(statement, quote=same.quote, kind=same.kind), same))
        return [replace(finding, rivals=self._rivals(finding, message)) for finding in findings]

    def _days(self, statement: Statement, said: datetime) -> Days | None:
        if statement.kind == "event":
            return self._coming_days(statement.text, said)
        periods = (period for _, _, period in named_periods(statement.text, said.date()))
        return next(((period.first, period.last) for period in periods), None)

    def _rivals(self, finding: _Finding, message: Memory) -> list[Belief]:
        statement = finding.statement
        if statement.meant != "now":
            return []
        if statement.kind == "mood":
            return list(filter(None, [self._beliefs.latest_mood()]))
        near = [*(self._beliefs.neighbours(finding.unread) if finding.unread else ()), *self._nearest(statement)]
        others = {one.id: one for one in near if one.memory_id != message.id}
        return [one for one in others.values() if self._conflict(one, statement, message)]

    def _nearest(self, statement: Statement) -> list[Belief]:
        encoder = self._models.encoder
        ids, _, cosines = self._memory.keys.cosines(encoder.embed([key_text(statement.topic, statement.text)])[0])
        close = {int(ids[row]): encoder.closeness(float(cosines[row])) for row in np.argsort(-cosines)[:_NEAREST]}
        alike = [
            one
            for one in self._beliefs.among(close)
            if one.holds and one.meant == "now" and (one.kind == "instruction") == (statement.kind == "instruction")
            if close[one.id] >= _RIVAL_AT or one.topic.lower() == statement.topic.lower()
        ]
        return sorted(alike, key=lambda one: -close[one.id])[:_MOST_RIVALS]

    def _conflict(self, belief: Belief, statement: Statement, message: Memory) -> bool:
        if belief.words.lower() == statement.text.lower():
            return True  # said again, which leaves one belief
        pair = (belief.words, statement.text) if belief.at <= message.at else (statement.text, belief.words)
        changed = chances(self._models.language, outdated_prompt(*pair), ["Changed", "Both"])["Changed"]
        return changed >= self._models.profile.replaces_at

    def _keep(self, message: Memory, finding: _Finding, context_id: int | None, follows: bool) -> None:
        if finding.unread:
            self._beliefs.restate(number := finding.unread.id, finding.statement, context_id)
        else:
            number = self._beliefs.add(message, finding.statement, context_id)
        for rival in self._beliefs.among(one.id for one in finding.rivals):  # an Undo may have taken one
            self._beliefs.join(number, rival.id, follows=follows)


def _shown(message: Memory) -> str:
    text = message.text
    return quotable(text if len(text) <= _LONGEST else f"{text[:_EDGE]} … {text[-_EDGE:]}")


def _overlap(statement: Statement, belief: Belief) -> bool:
    same_sort = (statement.kind == "mood") == (belief.kind == "mood")
    return same_sort and (statement.quote in belief.quote or belief.quote in statement.quote)
