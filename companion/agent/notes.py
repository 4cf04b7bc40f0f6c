"""The few memories to tell the model beside a message.

A hundred tokens cost seconds on a laptop, so a note is short, and is added only if it helps and is not at hand.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

from companion.memory.dates import spoken, with_dates
from companion.memory.episodes import Memory
from companion.memory.recall import Found
from companion.memory.stream import MemoryStream
from companion.memory.text import content_words, is_question, sentences, shorten, stems
from companion.model.judging import Trace, asked_now
from companion.model.models import Models
from companion.model.protocol import Prompt

NEAR_TURNS = 6
"""Asked for a fact that is in view but further back than this, a small model says that it has no way to know."""
_CANDIDATES = 5
_NOTE_CHARACTERS = 320
_QUERY_CHARACTERS = 400
# On the scale of `Encoder.rerank`.
_RELEVANT_AT = -3.0
_SURE_AT = 1.5
"""Below this, a memory is as often about the right thing without the answer, which the model would then invent."""
_MARGIN = 6.0


@dataclass(frozen=True)
class Notes:
    recalled: tuple[Memory, ...] = ()
    """Those that the lines quote and, for a question about the user, those that answer it from the context."""
    lines: tuple[str, ...] = ()
    known: bool | None = None
    """For a question that only memory could answer: whether memory has the answer."""
    leads: Mapping[Memory, tuple[str, str]] = field(default_factory=dict)
    """If it seems not to: the nearest memories, each as a quote and as a note, which may yet hold it."""


def second_look_prompt(quotes: Sequence[str], question: str) -> Prompt:
    return asked_now("infer", lines=quotes, question=" ".join(question[-_QUERY_CHARACTERS:].split()))


class NoteTaker:
    def __init__(self, models: Models, memory: MemoryStream) -> None:
        self._models, self._episodes = models, memory.episodes
        self._recall, self._beliefs = memory.recall, memory.beliefs

    def notes_for(
        self,
        text: str,
        about_me: bool,
        in_view: Collection[int],
        near: Collection[int],
        skip: Collection[int],
        today: date,
    ) -> Notes:
        """`about_me` if the message asks for something that only memory could know."""
        asked = " ".join(filter(is_question, sentences(text)))
        sought = (asked if len(content_words(asked)) > 1 else text)[-_QUERY_CHARACTERS:]
        if not (asked or about_me) and len(content_words(sought)) < 2:
            return Notes()
        found = self._recall.search(sought, _CANDIDATES, told_only=True, skip=skip)
        query, most = found.query, self._models.profile.most_notes
        about_me = about_me or bool(asked and query.speakers)
        if not about_me and all(hit.memory.id in in_view for hit in found.hits):
            return Notes()
        dated = query.asks_when or bool(query.periods)
        # For "What did we talk about on Tuesday?" the date is all there is to go on.
        if about_me and len(query.matches) <= 1 and (then := [hit.memory for hit in found.hits if hit.in_period]):
            relevant, near = then[:most], ()
        else:
            nearest, fit = self._nearest(sought, found)
            # What other people said, and dates, are beyond the second look.
            needed = _SURE_AT if about_me and not (query.speakers or query.periods) else _RELEVANT_AT
            if about_me and fit < needed:
                leads = self._up_to_date(list(nearest)[:most], with_history=True)
                lines = {one: (self._lead(one, sought, today), self._line(one, sought, today, dated)) for one in leads}
                return Notes(known=False, leads=lines)
            close = [memory for memory, behind in nearest.items() if behind < _MARGIN and fit >= needed]
            relevant = close[: most if asked or about_me else 1]
        relevant = self._up_to_date(relevant, with_history=about_me)
        fresh = [memory for memory in relevant if memory.id not in (near if about_me else in_view)]
        notes = tuple(self._line(memory, sought, today, dated) for memory in reversed(fresh))  # the best one last
        return Notes(tuple(relevant), notes, known=True) if about_me else Notes(tuple(fresh), notes)

    def second_look(self, notes: Notes, question: str, trace: Trace) -> Notes:
        """ "What do I drive?" is answered by "Picked up the Yaris!", and no score of likeness tells that from a near
        miss. Offered a way out in words, a small model takes it, so the chance of its doing so is read instead."""
        quotes, lines = zip(*reversed(list(notes.leads.values())), strict=True)
        untold = math.exp(self._models.language.score(second_look_prompt(quotes, question), ["Not"])[0])
        trace(f"second look: the chance that it was never told is {untold:.2f}")
        return notes if untold > self._models.profile.untold_at else Notes(tuple(notes.leads), lines, known=True)

    def _nearest(self, sought: str, found: Found) -> tuple[dict[Memory, float], float]:
        """Best first, each with how far it is behind the best. Then how well any of them fits."""
        query, hits = found.query, found.hits
        if not (hits := [hit for hit in hits if hit.score > hits[0].score - _MARGIN]):
            return {}, -math.inf
        encoder = self._recall.encoder
        marked = list(zip(encoder.rerank(sought, [self._as_passage(hit.memory) for hit in hits]), hits, strict=True))
        best = max(mark + encoder.closeness(hit.cosine) + 4 * hit.keywords for mark, hit in marked)
        ranked = sorted(((mark + hit.score, hit.memory) for mark, hit in marked), key=lambda pair: -pair[0])
        return {memory: ranked[0][0] - mark for mark, memory in ranked}, best - 7 * query.unheard_of

    def _up_to_date(self, memories: list[Memory], with_history: bool) -> list[Memory]:
        """A small model shown both the old fact and the new one calls it a mix-up, so the old one is left out."""
        chosen: dict[int, Memory] = {}
        for memory in memories:
            newer = self._episodes.among(belief.memory_id for belief in self._beliefs.replacing(memory.id))
            only_that = len(sentences(memory.text)) == 1
            chosen |= {one.id: one for one in (newer if newer and only_that and not with_history else [*newer, memory])}
        return list(chosen.values())

    def _as_passage(self, memory: Memory) -> str:
        speaker = "" if memory.voice == "user" else f"{memory.speaker}: "
        return f"{self._episodes.prompted_by(memory.id)} {speaker}{memory.text}".strip()

    def _lead(self, memory: Memory, sought: str, today: date) -> str:
        if len(content_words(memory.text)) < 4 and memory.voice == "user":
            return shorten(self._as_passage(memory), _NOTE_CHARACTERS)
        quote = _quote(memory, sought, today)
        return f"{memory.speaker}: {quote}" if memory.voice == "other" else quote

    def _line(self, memory: Memory, sought: str, today: date, dated: bool) -> str:
        """Plain prose in the user's turn. Brackets get copied into the reply, and system messages get ignored."""
        written, quote = memory.at.date(), _quote(memory, sought, today)
        whose = {"user": "my words", "self": "your words", "other": f"{memory.speaker}'s words"}[memory.voice]
        if memory.kind == "insight":
            whose = "your insight about me"
        elif len(content_words(quote)) < 4 and (question := self._episodes.prompted_by(memory.id)):
            whose += f' when asked "{shorten(question, 100)}"'
        if self._beliefs.replacing(memory.id):
            whose += f" on {spoken(written)}, before things changed"
        elif dated:
            whose += f" on {spoken(written)}"
        return f'From your memory, {whose}: "{quote}"'


def _quote(memory: Memory, sought: str, today: date) -> str:
    quote = _excerpt(memory.text, sought)
    return quote if memory.at.date() == today else with_dates(quote, memory.at.date())


def _excerpt(text: str, query: str) -> str:
    """The sentences that tell most about the query, in their order, on one line."""
    parts = sentences(text)
    wanted = stems(query)
    about = [stems(part) for part in parts]
    told = [i for i, part in enumerate(parts) if not is_question(part) and (len(about[i]) > 2 or about[i] & wanted)]
    ranked = sorted(told or range(len(parts)), key=lambda i: -len(about[i] & wanted))
    kept = ranked[:1]
    for i in ranked[1:]:
        if sum(len(parts[j]) for j in (*kept, i)) <= _NOTE_CHARACTERS:
            kept.append(i)
    return shorten(" ".join(parts[i] for i in sorted(kept)), _NOTE_CHARACTERS + 80)
