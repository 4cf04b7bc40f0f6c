"""The few memories to tell the model beside a message.

A hundred tokens cost seconds on a laptop, so a note is short, and is added only if it helps and is not at hand.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import chain, zip_longest
from typing import NamedTuple

from companion.memory.dates import distance, spoken, with_dates
from companion.memory.episodes import Memory
from companion.memory.recall import Found
from companion.memory.stream import MemoryStream
from companion.memory.text import content_words, is_question, sentences, shorten, stems
from companion.model.models import Models
from companion.model.prompting import prompt_file
from companion.model.protocol import Prompt

NEAR_TURNS = 6
"""Asked for a fact that is in view but further back than this, a small model says that it has no way to know."""
_CANDIDATES = 5
_NOTE_CHARACTERS = 320
LONGEST_QUERY = 400
# On the scale of `Encoder.rerank`.
_RELEVANT_AT = -3.0
_SURE_AT = 1.5
"""Below this, a memory is as often about the right thing without the answer, which the model would then invent."""
_MARGIN = 6.0


class Lead(NamedTuple):
    memory: Memory
    quote: str
    line: str


@dataclass(frozen=True)
class Notes:
    recalled: tuple[Memory, ...] = ()
    """Those that the lines quote and, for a question about the user, those that answer it from the context."""
    lines: tuple[str, ...] = ()
    known: bool | None = None
    """For a question that only memory could answer: whether memory has the answer."""
    leads: tuple[Lead, ...] = ()
    """If it seems not to: the nearest memories, best first, which may yet hold it."""
    has_more: bool = False
    """Whether there are memories beyond the leads."""
    may_be_in_view: bool = False
    """The portrait could answer it, since it does not ask when something was said, or what someone else said."""
    reckoning: tuple[str, ...] = ()
    """How far from today the best memory's date is, which a small model cannot work out."""
    quotes_suffice: bool = False
    """The leads' quotes say all that their lines do: no date matters, and none of them is outdated."""
    look: Prompt | None = None
    """The second look that found the answer in such quotes. The model has only to carry on from it."""

    def taken(self, look: Prompt | None = None) -> "Notes":
        """With its leads as the answer."""
        if not self.leads:
            return self
        memories, lines = (one.memory for one in self.leads), (one.line for one in reversed(self.leads))
        look = look if self.quotes_suffice else None
        return Notes(tuple(memories), tuple(lines), known=True, reckoning=self.reckoning, look=look)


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
        sought = (asked if len(content_words(asked)) > 1 else text)[-LONGEST_QUERY:]
        if not (asked or about_me) and len(content_words(sought)) < 2:
            return Notes()
        found = self._recall.search(sought, _CANDIDATES, told_only=True, skip=skip)
        query, most = found.query, self._models.profile.most_notes
        about_me = about_me or bool(asked and query.speakers)
        is_plain = about_me and not (query.speakers or query.periods)
        if not about_me and all(hit.memory.id in in_view for hit in found.hits):
            return Notes()
        dated = query.asks_when or bool(query.periods)
        # For "What did we talk about on Tuesday?" the date is all there is to go on.
        if about_me and len(query.matches) <= 1 and (then := [hit.memory for hit in found.hits if hit.in_period]):
            relevant, near = then[:most], ()
        else:
            nearest, fit = self._nearest(sought, found)
            # What other people said, and dates, are beyond the second look.
            needed = _SURE_AT if is_plain else _RELEVANT_AT
            if about_me and fit < needed:
                leads = self._leads(_in_turn(found.stated if is_plain else [], list(nearest)), found, sought, today)
                return replace(leads, may_be_in_view=is_plain and not dated)
            close = [memory for memory, behind in nearest.items() if behind < _MARGIN and fit >= needed]
            relevant = close[: most if asked or about_me else 1]
        relevant = self._up_to_date(relevant, with_history=about_me)
        fresh = [memory for memory in relevant if memory.id not in (near if about_me else in_view)]
        notes = tuple(self._line(memory, sought, today, dated) for memory in reversed(fresh))  # the best one last
        if not about_me:
            return Notes(tuple(fresh), notes)
        could_be_seen = is_plain and not dated and all(memory.voice == "user" for memory in relevant[:1])
        return Notes(tuple(relevant), notes, True, (), False, could_be_seen, self._reckoning(relevant, today))

    def more_leads(self, words: str, skip: Collection[int], today: date) -> Notes:
        found = self._recall.search(words, _CANDIDATES, told_only=True, skip=skip)
        return self._leads(_in_turn(found.stated, [hit.memory for hit in found.hits]), found, words, today)

    def _leads(self, nearest: list[Memory], found: Found, sought: str, today: date) -> Notes:
        dated = found.query.asks_when or bool(found.query.periods)
        chosen = self._up_to_date(nearest[: self._models.profile.most_notes], with_history=True)
        leads = [Lead(one, self._lead(one, sought, today), self._line(one, sought, today, dated)) for one in chosen]
        has_more, reckoning = len(found.hits) > len(leads), self._reckoning(chosen, today)
        plain = not dated and all(one.voice == "user" and not self._beliefs.replacing(one.id) for one in chosen)
        return Notes(known=False, leads=tuple(leads), has_more=has_more, reckoning=reckoning, quotes_suffice=plain)

    def _reckoning(self, memories: Sequence[Memory], today: date) -> tuple[str, ...]:
        shown = self._beliefs.shown_by([memory.id for memory in memories[:1]])
        days = [(one.words, one.first_day) for one in shown if one.holds and one.first_day == one.last_day]
        wording = prompt_file("turn")["reckoning"]
        return tuple(wording.format(words, spoken(day), distance(day, today)) for words, day in days if day)[:1]

    def _meaning(self, memory: Memory) -> str:
        """What was read from a message that says little alone, such as "she's coeliac"."""
        return " ".join(one.statement for one in self._beliefs.in_context(memory.id))

    def _nearest(self, sought: str, found: Found) -> tuple[dict[Memory, float], float]:
        """Best first, each with how far it is behind the best. Then how well any of them fits."""
        query, hits = found.query, found.hits
        if not (hits := [hit for hit in hits if hit.score > hits[0].score - _MARGIN]):
            return {}, -math.inf
        encoder, passages = self._recall.encoder, [self._with_statements(hit.memory) for hit in hits]
        marked = list(zip(encoder.rerank(sought, passages), hits, strict=True))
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

    def _with_statements(self, memory: Memory) -> str:
        return " ".join([*(one.statement for one in self._beliefs.shown_by([memory.id])), self._as_passage(memory)])

    def _lead(self, memory: Memory, sought: str, today: date) -> str:
        if len(content_words(memory.text)) < 4 and memory.voice == "user":
            return shorten(self._as_passage(memory), _NOTE_CHARACTERS)
        quote = self._meaning(memory) or _quote(memory, sought, today)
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
        meaning = self._meaning(memory)
        return f'From your memory, {whose}: "{quote}"' + (f" I meant: {meaning}" if meaning else "")


def _in_turn(one: Sequence[Memory], other: Sequence[Memory]) -> list[Memory]:
    chosen: dict[int, Memory] = {}
    for memory in filter(None, chain(*zip_longest(one, other))):
        chosen.setdefault(memory.id, memory)
    return list(chosen.values())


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
