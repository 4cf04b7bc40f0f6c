"""What to tell the model beside a message: the time, and the few memories that bear on it.

A hundred tokens cost seconds on a laptop, so a note is short, and is added only if it helps and is not at hand.
"""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta

from companion.agent.lists import last_list, list_line, points_back
from companion.memory.beliefs import Beliefs
from companion.memory.dates import spoken, spoken_with_weekday, with_dates
from companion.memory.episodes import Episodes, Memory
from companion.memory.recall import Found, Recall
from companion.memory.statements import whose_name
from companion.memory.text import content_words, is_question, sentences, shorten, stems, words

MOST_NOTES = 3
NEAR_TURNS = 6
"""Asked for a fact that is in view but further back than this, a small model says that it has no way to know."""
_CANDIDATES = 5
_NOTE_CHARACTERS = 320
_QUERY_CHARACTERS = 400
# On the scale of `Encoder.rerank`.
_RELEVANT_AT = -3.0
_SURE_AT = 1.5
"""Below this, a memory is as often about the right thing without the answer, which the model would then invent."""
_PLAIN_AT = 5.0
_MARGIN = 6.0
_STAMP_EVERY = timedelta(hours=2)

_ASKS_TIME = re.compile(
    r"(?i)\b(?:what time is|the time\b|what day (?:is|was) (?:it|today|yesterday)|(?:the|today.s) date)"
)
_ASKS_FACT = re.compile(
    r"(?i)\b(?:(?:what|when|where|who)s?|whose|which|why did|how (?:many|much|long|old|often|tall|far|did)"
    r"|^did|^have|^do I|do you (?:know|remember|recall)"
    r"|^(?:my(?! (?:turn|go|fault|bad))|\w+ of my|(?:year|month|day|date|time) (?:I|my))(?= [\w'’ ]{1,40}\?$))\b"
)
_PERSONAL = re.compile(
    r"(?i)\b(?:my|our|(?:did|do|have|had|was|were|am|are|will) (?:I|we)|you (?:remember|recall)"
    r"|(?<!if )(?<!when )I (?:\w\w+[^e]ed|got|won|met|bought|left|put|saw|quit|lost|took|made)|it I"
    r"|(?:calls?|cost|paid|owes?|gave|lent|sent|invited|rang) me|(?-i:Mum|Mom|Dad|Nan|Granny|Grandma|Grandpa|Grandad)"
    r"|how much (?:was|were|did) the(?= (?-i:[a-z]))|when(?: is|['’]?s) the [a-z ]+ (?:coming|due))\b"
)
_ASKS_ADVICE = re.compile(
    r"(?i)\b(?:(?:should|could|can|would|might) (?:I|we|you(?! (?:tell|remind))|be)|how to|you think|what if"
    r"|do I (?:do(?! for)|need|have to|say|get)|(?:best|good|nice) (?:way|idea|gift|present|name|thing)|wrong|options?"
    r"|ideas?|tips?|this(?! (?:morning|week|year|month))|these|above|I just|mean|you (?:recommend|suggest)"
    r"|do you (?:like|want)|I ask|my (?:\w+ )?(?:question|message|score|answer)|do I \w+ (?:tonight|next|now))\b"
)
_ASKS_WHAT_HAPPENED = re.compile(r"(?i)\b(?:talk|say|said|tell|told|discuss|chat|happen|do\b|up to)")
_PRIVATE = re.compile(
    r"(?i)\b(?:how old|born|weigh\w*|birthday|wedding|married|lives?|living|stay\w*|for work|job|school|stud(?:y|ies)"
    r"|play|drive|number|e-?mail|address|last name|surname|coming|arriv\w+|allergic|say|said)\b"
)
"""With the name of someone whom the user has spoken of."""
_SOMEONE = re.compile(
    r"(?:\b(?P<thing>(?i:in|into|to|at|from|of|on|the|reading|watching|watched|using|use)) )?"
    r"\b(?P<name>[A-ZÀ-Þ][a-zà-ÿ]+(?: [A-ZÀ-Þ][a-zà-ÿ]+)*)"
)
_TELLS_THEN_ASKS = re.compile(r"(?i)((?:I|my|we|our)\b\S*(?: \S+){2,30}?) ((?:what|when|where|which|why|how)s?\b.*)")
_NAME = re.compile(r"\b[A-ZÀ-Þ][a-zà-ÿ]+")
ASKS_NAME = re.compile(r"(?i)\bmy name\b|\bwho am I\b")
_ASKS_PAST = re.compile(r"(?i)\b(?:before|used to|use to|previous\w*|former\w*|old|did|was|were)\b")


@dataclass(frozen=True)
class Notes:
    recalled: tuple[Memory, ...] = ()
    """Those that the lines quote and, for a question of fact, those that answer it from the context."""
    lines: tuple[str, ...] = ()
    known: bool | None = None
    """For a question that only memory could answer: whether memory, or the context, has the answer."""
    leads: Mapping[Memory, str] = field(default_factory=dict)
    """If it seems not to: quotes from the nearest memories, from which it might yet be worked out."""


def time_line(text: str, now: datetime, last: datetime | None) -> str:
    """Empty while the last one in view still holds."""
    asked = _ASKS_TIME.search(text)
    if last and last.date() == now.date() and abs(now - last) < _STAMP_EVERY and not asked:
        return ""
    today, yesterday = now.date(), now.date() - timedelta(1)
    line = f"From your clock: it is {now:%H:%M} on {spoken_with_weekday(today)}."
    if last and last.date() < today:
        line += f" We last talked {'yesterday, ' * (last.date() == yesterday)}on {spoken_with_weekday(last.date())}."
    if asked and "yesterday" in text.lower():
        line += f" Yesterday was {spoken_with_weekday(yesterday)}."
    return line


class NoteTaker:
    def __init__(self, episodes: Episodes, recall: Recall, beliefs: Beliefs) -> None:
        self._episodes, self._recall, self._beliefs = episodes, recall, beliefs

    def notes_for(
        self, text: str, in_view: Collection[int], near: Collection[int], skip: Collection[int], today: date
    ) -> Notes:
        parts = [part for sentence in sentences(text) for part in _parted(sentence)]
        asked = " ".join(filter(is_question, parts))
        if points_back(parts) and not _PERSONAL.search(asked) and (listed := last_list(self._episodes, skip, today)):
            return Notes((listed,), (list_line(listed),))
        # A question that leans on the sentence before it ("Where does she live?") needs that sentence too.
        leans = not content_words(asked) or {"he", "she", "it", "they", "that", "there"} & set(words(asked))
        sought = (text if leans else asked)[-_QUERY_CHARACTERS:]
        if (not asked and len(content_words(sought)) < 2) or _ASKS_TIME.search(asked):
            return Notes()
        found = self._recall.search(sought, _CANDIDATES, told_only=True, skip=skip)
        of_fact = bool(_ASKS_FACT.search(asked) and not _ASKS_ADVICE.search(asked))
        wants_fact, history = of_fact and self._is_personal(asked, found), bool(_ASKS_PAST.search(asked))
        if not of_fact and all(hit.memory.id in in_view for hit in found.hits):
            return Notes()
        if asked and (of_period := _of_period(asked, found)):
            relevant, in_view, near = of_period, (), ()  # the model cannot tell which turns in view were on which day
        else:
            nearest, fit = self._nearest(sought, found)
            # What other people said, and dates, are beyond the second look.
            needed = _SURE_AT if wants_fact and not (found.query.speakers or found.query.periods) else _RELEVANT_AT
            if fit < needed and (named := self._naming(asked, skip)):
                # A name holds, whatever else in its sentence has changed.
                nearest, fit, wants_fact, history = dict.fromkeys(named, 0), math.inf, True, True
            if wants_fact and fit < needed:
                leads = self._up_to_date(list(nearest)[:MOST_NOTES], history)
                quotes = {memory: self._lead(memory, sought, today) for memory in leads}
                return Notes() if _answers_itself(parts, asked) else Notes(known=False, leads=quotes)
            close = [memory for memory, behind in nearest.items() if behind < _MARGIN and fit >= needed]
            relevant, wants_fact = close[: MOST_NOTES if asked else 1], wants_fact or (of_fact and fit >= _PLAIN_AT)
        relevant = self._up_to_date(relevant, history)
        fresh = [memory for memory in relevant if memory.id not in (near if wants_fact else in_view)]
        dated = found.query.asks_when or bool(found.query.periods)
        lines = [self._line(memory, sought, today, dated) for memory in reversed(fresh)]  # the best one last
        return Notes(tuple(relevant if wants_fact else fresh), tuple(lines), bool(relevant) if wants_fact else None)

    def _naming(self, asked: str, skip: Collection[int]) -> list[Memory]:
        """ "My cat Miso is asleep" is no likelier an answer to "What's my cat called?" than any news of the cat."""
        beliefs = self._beliefs.naming(relation) if (relation := whose_name(asked)) else []
        return [self._episodes.get(one.memory_id) for one in beliefs[:MOST_NOTES] if one.memory_id not in skip]

    def _is_personal(self, asked: str, found: Found) -> bool:
        """Whether only memory could answer it, unlike general knowledge."""
        names = [word.title() for word in content_words(asked)] if asked.islower() else _NAME.findall(asked)
        told = (one for hit in found.hits for one in sentences(hit.memory.text) if not is_question(one))
        people = {one["name"] for sentence in told for one in _SOMEONE.finditer(sentence) if not one["thing"]}
        if _PRIVATE.search(asked) and people & {name for name in names if content_words(name)}:
            return True
        return bool(_PERSONAL.search(asked) or found.query.speakers or any(map(self._beliefs.knows_person, names)))

    def _nearest(self, sought: str, found: Found) -> tuple[dict[Memory, float], float]:
        """Best first, each with how far it is behind the best. Then how well any of them fits."""
        query, hits = found.query, found.hits
        if len(query.matches) <= 2 and re.search(r"(?i)\b(?:know|remember) about me\b", sought):
            held = [belief.memory_id for belief in self._beliefs.about_user() if not belief.superseded_by]
            told = sorted(self._episodes.among(held[:200]), key=lambda memory: -memory.importance)
            return dict.fromkeys(told, 0), math.inf if told else -math.inf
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
        return f"{memory.speaker}: " * (memory.voice == "other") + _quote(memory, sought, today)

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


def _parted(sentence: str) -> tuple[str, ...]:
    """ "I boiled some eggs, how long do they keep?" tells one thing about the user, and asks another that is not."""
    return found.groups() if is_question(sentence) and (found := _TELLS_THEN_ASKS.fullmatch(sentence)) else (sentence,)


def _answers_itself(parts: Sequence[str], asked: str) -> bool:
    """As in "I have 3 apples and eat one. How many apples do I have?"."""
    told = " ".join(part for part in parts if not is_question(part))
    return bool(set(content_words(told)) & set(content_words(asked))) or len(content_words(told)) > 15


def _of_period(asked: str, found: Found) -> list[Memory]:
    """For "What did we talk about on Tuesday?", where the date is all there is to go on."""
    if len(found.query.matches) > 1 or not _ASKS_WHAT_HAPPENED.search(asked):
        return []
    return [hit.memory for hit in found.hits if hit.in_period][:MOST_NOTES]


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
