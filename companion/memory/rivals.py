"""Which beliefs a new statement puts an end to: those about the same matter that cannot hold beside it.

The entailment model takes "I have a cat" to contradict "I have a dog", so that alone is never enough.
"""

from collections.abc import Sequence

import numpy as np

from companion.memory.beliefs import Belief
from companion.memory.episodes import Memory
from companion.memory.portrait import about_those_named
from companion.memory.quoting import quotable
from companion.memory.statements import MATTERS, Statement
from companion.memory.stream import MemoryStream
from companion.memory.text import shorten
from companion.model.judging import judge
from companion.model.models import Models
from companion.model.prompting import by_example, labelled, prompt_file

_NEAREST, _MOST_WEIGHED = 12, 3
_NEAR_AT, _NEAR_IF_CHANGED_AT = -0.7, -3.5
"""On the scale of `Encoder.closeness`."""
_CONTRADICTS_AT = 0.9
_WHOLE_AT_LEAST, _WHOLE_ALONE_AT = 0.03, 0.7
"""Of a contradiction by the whole message, which the entailment model is much slower to see than one by a statement."""
_CONSULT_AT, _LIKELY_AT, _NEWS_AT = 0.15, 0.45, 0.6
"""Of the embedder's chance that a message tells of a change."""
_CHANGE_AT = 0.85
"""High, since holding two facts does less harm than losing a true one."""
_MOST_DOUBT, _MOST_DOUBT_OF_NEWS = 0.35, 0.5
_LONGEST = 300


class Rivals:
    def __init__(self, models: Models, memory: MemoryStream) -> None:
        self._models, self._memory = models, memory
        self._changes = models.backend.classifier("changes", labelled(prompt_file("change")["messages"]))

    def of(self, statement: Statement, message: Memory, linked: Sequence[Belief]) -> list[Belief]:
        """`linked` were taken to be about its matter before it was read."""
        if statement.meant != "now" or statement.is_as_said:
            return []
        if statement.kind == "mood":
            return list(filter(None, [self._memory.beliefs.latest_mood()]))
        found = {one.id: one for one in (*linked, *self._nearest(statement, message))}.values()
        near = [one for one in found if one.memory_id != message.id]
        again = [one for one in near if one.words.lower() == statement.text.lower()]
        alike = [one for one in near if one not in again and (one in linked or _same_matter(one, statement))]
        if not self._models.profile.writes_notes:
            return [*again, *(one for one in alike if statement.topic in MATTERS)]
        if ended := self._contradicted(alike, statement, message):
            return [*again, *ended]
        return again or next(([one] for one in near if self._is_changed(one, statement, message)), [])

    def is_sure_enough(self, statement: Statement, message: Memory) -> bool:
        """To replace a belief. News of a change is often told drily, and so looks more like a joke than it is."""
        is_news = self._changes([message.text])[0]["Yes"] >= _NEWS_AT
        return statement.doubt < (_MOST_DOUBT_OF_NEWS if is_news else _MOST_DOUBT)

    def _nearest(self, statement: Statement, message: Memory) -> list[Belief]:
        encoder = self._models.encoder
        ids, _, cosines = self._memory.keys.cosines(encoder.embed([_whole(message, statement.text)], query=True)[0])
        close = {int(ids[row]): encoder.closeness(float(cosines[row])) for row in np.argsort(-cosines)[:_NEAREST]}
        least = _NEAR_IF_CHANGED_AT if self._changes([message.text])[0]["Yes"] >= _LIKELY_AT else _NEAR_AT
        alike = [
            one
            for one in self._memory.beliefs.among(close)
            if one.holds and one.meant == "now" and (one.kind == "instruction") == (statement.kind == "instruction")
            if one.memory_id != message.id and (close[one.id] >= least or _same_matter(one, statement))
        ]
        return sorted(alike, key=lambda one: (not _same_matter(one, statement), -close[one.id]))[:_MOST_WEIGHED]

    def _is_changed(self, belief: Belief, statement: Statement, message: Memory) -> bool:
        """Whether the later of the two messages tells of a change, and contradicts the earlier."""
        later, new, old = message, statement.text, belief.words
        if belief.at > message.at:
            later, new, old = self._memory.episodes.get(belief.memory_id), old, new
        prior, is_wish = self._changes([later.text])[0], belief.kind == "instruction"
        if not is_wish and (prior["Yes"] < _CONSULT_AT or (belief.topic == "health") != (statement.topic == "health")):
            return False
        chances = self._models.backend.entails([(_whole(later, new), old), (new, old)])
        whole, alone = [against for *_, against in chances] or (0, 0)
        is_named = belief in about_those_named(self._memory.beliefs, later.text)
        if whole < _WHOLE_ALONE_AT and not (alone >= _CONTRADICTS_AT and (is_named or whole >= _WHOLE_AT_LEAST)):
            return False
        prompt = by_example("change", message=quotable(shorten(later.text, _LONGEST)))
        return is_wish or judge(self._models, prompt, prior, lambda _: None)["Yes"] >= _CHANGE_AT

    def _contradicted(self, beliefs: Sequence[Belief], statement: Statement, message: Memory) -> list[Belief]:
        pairs = [
            (statement.text, one.words) if one.at <= message.at else (one.words, statement.text) for one in beliefs
        ]
        chances = self._models.backend.entails(pairs)
        return [one for one, (*_, against) in zip(beliefs, chances, strict=True) if against >= _CONTRADICTS_AT]


def _whole(message: Memory, words: str) -> str:
    return f"{shorten(message.text, _LONGEST).rstrip('.')}. {words}"


def _same_matter(belief: Belief, statement: Statement) -> bool:
    is_broad = not statement.topic or (statement.topic in MATTERS and not MATTERS[statement.topic].single)
    return not is_broad and belief.topic.lower() == statement.topic.lower()
