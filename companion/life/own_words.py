"""Sentences in its own voice. Each is written from one fact, and is kept only if it adds none."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from companion.identity.creed import Self
from companion.memory.support import unsupported_names
from companion.memory.text import content_words, shorten, words
from companion.model.prompting import by_example, chance_of_yes
from companion.model.protocol import LanguageModel, Sampling

_SENTENCE = r'root ::= [A-Z] [^.!?\n"“”]+ [.!]'
_QUESTION = r'root ::= "How " [^.!?\n"“”]+ "?"'
_TRIES = (0.3, 0.7, 0.9)
_SAME_FACTS_AT = 0.5
_WON = re.compile(
    r"(?i)\b(?:passed|succe\w+|managed|mastered|worked|nailed|finally|got it|did it|right|proud|glad|complet\w+|solved"
    r"|correctly|able to)\b"
)
_LOST = re.compile(r"(?i)\b(?:fail\w*|better of me|beat me|defeat\w*|wrong|tripped|not|stumped|struggl\w+)\b|n['’]t\b")
_CLAUSES = re.compile(r"(?=, | (?:and|so|but) I\b)")
_FEELING = re.compile(
    r"(?i)^\W*(?:(?:and|so|but) )?I(?:['’]m| am)? (?:really |so )?(?:hope|wish|love|glad|happy|curious|wonder)"
)
_TELLING = frozenset(
    "told tell said hear hearing learned read found idea no interesting keep thinking today glad".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Fact:
    note: str
    evidence: tuple[str, ...]
    outcome: Literal["", "won", "lost"] = ""
    """For something that it did itself, which it may put in words of its own."""


def retell(model: LanguageModel, own: Self, fact: Fact, earlier: Sequence[str]) -> str:
    """Empty if no try held up. One that opens as an `earlier` sentence did is a last resort."""
    prompt = by_example("diary", name=own.name, personality=shorten(own.personality, 200), note=fact.note)
    openings, fallback = {tuple(words(sentence)[:3]) for sentence in earlier}, ""
    for temperature in _TRIES:
        avoided = [earlier[-1].split()[0]] if fallback and not fact.note.startswith("My friend") else []
        written = model.write(prompt, Sampling(56, temperature, _SENTENCE, not_first=avoided))
        sentence = _supported_part(fact, written.text) if written.ending == "complete" else ""
        if sentence and chance_of_yes(model, by_example("retold", note=fact.note, diary=sentence)) >= _SAME_FACTS_AT:
            if tuple(words(sentence)[:3]) not in openings:
                return sentence
            fallback = fallback or sentence
    return fallback


def _stems(text: str) -> set[str]:
    return {word[:4] for word in content_words(text) if word not in _TELLING}


def _supported_part(fact: Fact, sentence: str) -> str:
    """Up to the first clause that brings in a fact. A hope or a feeling of its own is none."""
    known, kept = _stems(fact.note.replace("My friend", "")), ""
    for clause in _CLAUSES.split(sentence):
        if len(_stems(clause) - known) > (4 if fact.outcome or _FEELING.match(clause) else 1):
            break
        kept += clause
    if (
        not kept
        or unsupported_names(kept, fact.note)
        or "friend" in set(words(kept)) - set(words(fact.note.replace("My friend", "")))
    ):
        return ""
    if fact.outcome:
        true = _LOST.search(kept) and not _WON.search(kept) if fact.outcome == "lost" else _WON.search(kept)
        return kept.rstrip(".!") + sentence[-1] if true and _stems(kept) & known else ""
    quoted = _stems(fact.note.rpartition(': "')[2])
    denied = [
        bool(re.search(r"(?i)\b(?:not|never)\b|n['’]t\b", text)) for text in (kept, fact.note.rpartition(': "')[2])
    ]
    return (
        kept.rstrip(".!") + sentence[-1]
        if 2 * len(_stems(kept) & quoted) >= len(quoted) and denied[0] == denied[1]
        else ""
    )


def ask_after(model: LanguageModel, said: str) -> tuple[str, str]:
    """A question about how something went, and what is wrong with it, if anything."""
    written = model.write(by_example("ask_after", said=shorten(said, 200)), Sampling(28, grammar=_QUESTION))
    asked, known = ({word[:4] for word in content_words(text)} for text in (written.text, said))
    strays = asked - known - {"go", "went", "firs", "day"}
    sound = (
        written.ending == "complete" and asked & known and len(strays) < 2 and not unsupported_names(written.text, said)
    )
    mine = re.search(r"\b(?:I|[Mm]y|our|tomorrow|next)\b", written.text)
    return written.text, "" if sound and not mine else "It does not match what was said."
