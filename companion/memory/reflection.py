"""Reflection: once enough has happened, draw a few insights, and keep those that their evidence supports."""

from collections.abc import Sequence

from companion.clock import Clock
from companion.memory.episodes import Memory
from companion.memory.stream import MemoryStream
from companion.memory.support import unsupported_names
from companion.memory.text import content_words, shorten
from companion.model.prompting import by_example, chance_of_yes, prompt_file
from companion.model.protocol import LanguageModel, Sampling

SUPPORTED_AT = 0.5
_BEARS_ON_AT = 0.4
_MOST_EVIDENCE = 4
_RELATED_AT = 0.0
_LIVED = "id > ? AND source = 'user' AND kind IN ('message', 'note') AND status = 'current'"


def supports(model: LanguageModel, evidence: Sequence[str], claim: str) -> float:
    """The chance that the evidence shows the claim. None at all if the claim brings its own names or numbers."""
    return 0.0 if unsupported_names(claim, " ".join(evidence)) else _judged(model, evidence, claim)


def _judged(model: LanguageModel, evidence: Sequence[str], claim: str) -> float:
    return chance_of_yes(model, by_example("support", evidence=evidence, claim=claim))


class Reflection:
    def __init__(
        self,
        model: LanguageModel,
        memory: MemoryStream,
        clock: Clock,
        threshold: int,
        prompt: str = "insight",
        focal_points: int = 3,
    ) -> None:
        self._model, self._memory, self._clock, self._threshold = model, memory, clock, threshold
        self._store, self._prompt, self._focal_points = memory.store, prompt, focal_points

    def due(self) -> bool:
        total = self._store.value(
            f"SELECT total(importance) FROM episodes WHERE {_LIVED}", [self._store.mark("reflected")]
        )
        return bool(total >= self._threshold)

    def run(self) -> list[Memory]:
        """Stores nothing until the end, so an interrupted reflection is simply done again."""
        edits = self._store.mark("edits")
        recent = self._memory.episodes.where(_LIVED, self._store.mark("reflected"))
        self._memory.catch_up()
        drawn: list[tuple[str, list[Memory]] | None] = []
        used: set[int] = set()
        for focus in sorted(recent, key=lambda memory: -memory.importance)[: 4 * self._focal_points]:
            if focus.voice != "user" or focus.id in used or len(drawn) == self._focal_points:
                continue
            if len(evidence := self._evidence(focus)) > 1:
                used |= {memory.id for memory in evidence}
                drawn.append(self._conclude(evidence))
        with self._store.transaction():
            if not recent or self._store.mark("edits") != edits:
                return []  # something was corrected or forgotten meanwhile, perhaps the evidence
            self._store.set_mark("reflected", max(memory.id for memory in recent))
            return [self._keep(claim, evidence) for claim, evidence in filter(None, drawn) if self._is_new(claim)]

    def _evidence(self, focus: Memory) -> list[Memory]:
        """The user's own words on the same theme, and earlier insights into it."""
        recall, query = self._memory.recall, shorten(focus.text, 300)
        hits = [
            *recall.search(query, 10, scoring="generative-agents", told_only=True, skip=[focus.id]).hits,
            *recall.search(query, 10, told_only=True, skip=[focus.id]).hits,
        ]
        usable = {
            hit.memory.text: hit
            for hit in hits
            if hit.memory.kind == "insight" or (hit.memory.source, hit.memory.voice) == ("user", "user")
            if hit.memory.text != focus.text and not self._memory.beliefs.replacing(hit.memory.id)
        }
        marks = [recall.encoder.closeness(hit.cosine) for hit in usable.values()]
        ranked = sorted(zip(marks, usable.values(), strict=True), key=lambda pair: -pair[0])
        return [focus, *(hit.memory for mark, hit in ranked if mark > _RELATED_AT)][:_MOST_EVIDENCE]

    def _conclude(self, gathered: list[Memory]) -> tuple[str, list[Memory]] | None:
        """A claim and what bears on it. Search also brings lookalikes: "I called the plumber" for "I called Mum"."""
        lines = {memory: shorten(memory.text, 200) for memory in gathered}
        question = by_example(self._prompt, evidence=list(lines.values()))
        written = self._model.write(question, Sampling(32, grammar=prompt_file(self._prompt)["grammar"]))
        if written.ending != "complete":
            return None
        claim = written.text
        evidence = [memory for memory in gathered if _judged(self._model, [lines[memory]], claim) >= _BEARS_ON_AT]
        holds = len(evidence) > 1 and supports(self._model, [lines[m] for m in evidence], claim) >= SUPPORTED_AT
        return (claim, evidence) if holds else None

    def _is_new(self, claim: str) -> bool:
        new = set(content_words(claim))
        earlier = self._memory.episodes.where("kind = 'insight' AND status != 'forgotten' ORDER BY id DESC LIMIT 500")
        return all(len(new & (old := set(content_words(one.text)))) < 0.7 * len(new | old) for one in earlier)

    def _keep(self, claim: str, evidence: list[Memory]) -> Memory:
        return self._memory.episodes.add(
            claim,
            self._clock.now(),
            kind="insight",
            source="self",
            voice="self",
            speaker=self._memory.own_name,
            thread="insights",
            links={"cites": [memory.id for memory in evidence]},
            importance=max(memory.importance for memory in evidence),
        )
