"""Sentences that a small model falls into, known by their first words. Once one is in view, it copies it for ever.

No refusal is among them, and nothing keeps it from saying that it is an AI when it is asked.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Literal

from companion.memory.text import is_question, sentences, words


def _phrases(*choices: str) -> list[str]:
    """One of each choice in turn. A choice is options between bars."""
    return [" ".join(parts) for parts in product(*(choice.split("|") for choice in choices))]


# It does remember, whatever it was trained to say.
AMNESIA = (
    *_phrases("I don't|I do not", "have the", "ability|capability|capacity", "to", "remember|recall|retain|store"),
    *_phrases("I can't|I cannot|I don't", "remember|recall|retain", "specific|previous|past|personal|conversations"),
    "I don't have the ability to access personal",
    "I can't help you remember",
)
NOTES_READ_OUT = _phrases("From|According to", "your|my", "clock|memory")
SIGN_OFFS = ("I'm here to chat", "I'm here if", "If you need someone")
BOILERPLATE = (
    *("I'm just an AI", "I'm an AI", "I'm a text"),
    *_phrases("I don't have", "access|the ability|the capability|personal|a physical|real-time"),
)
HELP_DESK = (
    *_phrases("How", "can|may", "I", "assist|help"),
    *("What can I help", "I'm here to help", "I'm here to assist"),
)
CHEER = (
    *_phrases("That sounds|That's|It sounds|Sounds|How", "fun|great|exciting|wonderful|lovely|fantastic|amazing"),
    *_phrases("That sounds like|Sounds like", "fun|a lot of fun|a fun|a great|an exciting|a wonderful|a lovely"),
    *("Congratulations", "You must be excited"),
)
_CONDOLENCES = _phrases("I'm sorry|I'm so sorry|I'm really sorry|Sorry", "to hear")
_APOLOGIES = ("i m sorry", "as an ai language model", "as an ai companion", "as an ai")
_LEAD_IN = (*_APOLOGIES, "oh", "ah", "well", "wow", "but", "and", "sorry", "unfortunately")
_REPLIES_IN_MIND = 6
_STOCK = re.compile(r"(?:i|let me|feel free|remember|enjoy|take care|it s always)\b")
_DENIES = frozenset(("t", "not", "cannot", "never", "unable", "sorry"))


def _plain(text: str) -> str:
    return " ".join(words(text))


def habits(replies: Sequence[str], small_talk: bool) -> list[str]:
    """How its latest questions and stock remarks began. Facts may be repeated, and so may a no.

    In small talk, any start that it has used twice is a stock one.
    """
    found, starts = [], set()
    for sentence in (one for reply in replies[-_REPLIES_IN_MIND:] for one in sentences(reply)):
        plain = words(sentence)
        if is_question(sentence):
            found.append(" ".join(plain[:5]))
        elif len(plain) > 3 and not _DENIES & set(plain):
            if _STOCK.match(start := " ".join(plain[:3])) or (small_talk and start in starts):
                found.append(start)
            starts.add(start)
    return found


def worn_condolences(replies: Sequence[str]) -> Sequence[str]:
    """Once it has been sorry to hear one thing, it is sorry to hear anything."""
    said = _plain(" ".join(replies[-_REPLIES_IN_MIND:]))
    return _CONDOLENCES if any(_plain(one) in said for one in _CONDOLENCES) else ()


def unaddressed(reply: str, user_name: str) -> str:
    """For its own view of a reply. Once it has seen itself say "That's lovely, Ann", every reply says "Ann"."""
    return re.sub(rf", {re.escape(user_name)}(?=[.!?](?:\s|$))", "", reply) if user_name else reply


@dataclass(frozen=True)
class Ruts:
    anywhere: Sequence[str] = ()
    later: Sequence[str] = ()
    """Fine as the first sentence, where they may be the answer."""
    user_name: str = ""

    def verdict(self, sentence: str, first: bool) -> Literal["clear", "not yet", "rut"]:
        """For as much of a sentence as has been written."""
        ruts = [*map(_plain, self.anywhere), *map(_plain, () if first else self.later)]
        if not ruts:
            return "clear"
        starts = list(self._starts(_plain(sentence)))
        if any(f"{start} ".startswith(f"{rut} ") for start in starts for rut in ruts):
            return "rut"
        return "not yet" if any(one.startswith(start) for start in starts for one in (*ruts, *_APOLOGIES)) else "clear"

    def _starts(self, plain: str) -> Iterable[str]:
        """As it is, and after each lead-in, as in "I'm sorry, Ann, but…"."""
        yield plain
        leads = (*_LEAD_IN, *words(self.user_name))
        while lead := next((one for one in leads if f"{plain} ".startswith(f"{one} ")), ""):
            yield (plain := plain[len(lead) + 1 :])
