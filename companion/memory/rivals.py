"""Which beliefs a new statement puts an end to: those about the same matter that cannot hold beside it.

The entailment model takes "I have a cat" to contradict "I have a dog", so that alone is never enough.
"""

from collections.abc import Sequence

import numpy as np

from companion.memory.beliefs import Belief
from companion.memory.episodes import Memory
from companion.memory.statements import MATTERS, Statement
from companion.memory.stream import MemoryStream
from companion.model.models import Models
from companion.model.prompting import labelled, prompt_file

_NEAREST, _MOST_WEIGHED = 12, 3
_NEAR_AT = -0.3
"""On the scale of `Encoder.closeness`."""
_CONTRADICTS_AT = 0.9
_CHANGE_AT = 0.35


class Rivals:
    def __init__(self, models: Models, memory: MemoryStream) -> None:
        self._models, self._memory = models, memory
        self._changes = models.backend.classifier("changes", labelled(prompt_file("change")["messages"]))

    def of(self, statement: Statement, message: Memory, linked: Sequence[Belief]) -> list[Belief]:
        """`linked` were taken to be about its matter before it was read."""
        if statement.meant != "now":
            return []
        if statement.kind == "mood":
            return list(filter(None, [self._memory.beliefs.latest_mood()]))
        near = {one.id: one for one in (*linked, *self._nearest(statement)) if one.memory_id != message.id}.values()
        again = [one for one in near if one.words.lower() == statement.text.lower()]
        alike = [one for one in near if one not in again and (one in linked or _same_matter(one, statement))]
        if not self._models.profile.writes_notes:
            return [*again, *(one for one in alike if statement.topic in MATTERS)]
        if ended := self._contradicted(alike, statement, message):
            return [*again, *ended]
        changed = [one for one in near if one not in (*again, *alike) and self._tells_of_change(one, message)]
        return again or self._contradicted(changed, statement, message)[:1]

    def _nearest(self, statement: Statement) -> list[Belief]:
        encoder = self._models.encoder
        ids, _, cosines = self._memory.keys.cosines(encoder.embed([statement.text])[0])
        close = {int(ids[row]): encoder.closeness(float(cosines[row])) for row in np.argsort(-cosines)[:_NEAREST]}
        alike = [
            one
            for one in self._memory.beliefs.among(close)
            if one.holds and one.meant == "now" and (one.kind == "instruction") == (statement.kind == "instruction")
            if close[one.id] >= _NEAR_AT or _same_matter(one, statement)
        ]
        return sorted(alike, key=lambda one: (not _same_matter(one, statement), -close[one.id]))[:_MOST_WEIGHED]

    def _tells_of_change(self, belief: Belief, message: Memory) -> bool:
        """Whether the later of the two messages does."""
        later = message if belief.at <= message.at else self._memory.episodes.get(belief.memory_id)
        return belief.kind == "instruction" or self._changes([later.text])[0]["Yes"] >= _CHANGE_AT

    def _contradicted(self, beliefs: Sequence[Belief], statement: Statement, message: Memory) -> list[Belief]:
        pairs = [
            (statement.text, one.words) if one.at <= message.at else (one.words, statement.text) for one in beliefs
        ]
        chances = self._models.backend.entails(pairs)
        return [one for one, (*_, against) in zip(beliefs, chances, strict=True) if against >= _CONTRADICTS_AT]


def _same_matter(belief: Belief, statement: Statement) -> bool:
    is_broad = not statement.topic or (statement.topic in MATTERS and not MATTERS[statement.topic].single)
    return not is_broad and belief.topic.lower() == statement.topic.lower()
