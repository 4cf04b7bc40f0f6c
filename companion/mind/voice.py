"""Sentences in its own voice. Each is written from one fact, and is kept only if it adds none."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from companion.identity.creed import Self
from companion.memory.text import content_words, shorten, words
from companion.mind.prompting import by_example, chance_of_yes
from companion.model.protocol import LanguageModel, Sampling

_SENTENCE = r'root ::= [A-Z] [^.!?\n"“”]+ [.!]'
_QUESTION = r'root ::= "How " [^.!?\n"“”]+ "?"'
_TRIES = (0.3, 0.7, 0.9)
_MOST_NEW_WORDS = 6
_SAME_FACTS_AT = 0.5
_WON = re.compile(r"(?i)\b(?:passed|succe\w+|managed|mastered|worked|nailed|finally|got it|did it|right|proud|glad)\b")


@dataclass(frozen=True)
class Fact:
    note: str
    evidence: tuple[str, ...]
    failed: bool = False


def brings_its_own(sentence: str, source: str) -> bool:
    """Whether it has a name or a number that its source has not."""
    named = re.findall(r"(?<= )(?!I\b)[A-Z]\w+|\d+", sentence)
    return not {word for name in named for word in words(name)} <= set(words(source))


def retell(model: LanguageModel, own: Self, fact: Fact, earlier: Sequence[str]) -> str:
    """Empty if no try held up. One that opens as an `earlier` sentence did is a last resort."""
    prompt = by_example("diary", name=own.name, personality=shorten(own.personality, 200), note=fact.note)
    openings, fallback = {tuple(words(sentence)[:3]) for sentence in earlier}, ""
    for temperature in _TRIES:
        avoided = [earlier[-1].split()[0]] if fallback and not fact.note.startswith("My friend") else []
        written = model.write(prompt, Sampling(56, temperature, _SENTENCE, not_first=avoided))
        if written.ending == "complete" and _holds(model, fact, written.text):
            if tuple(words(written.text)[:3]) not in openings:
                return written.text
            fallback = fallback or written.text
    return fallback


def _holds(model: LanguageModel, fact: Fact, sentence: str) -> bool:
    known, said = ({word[:4] for word in content_words(text)} for text in (fact.note, sentence))
    if brings_its_own(sentence, fact.note) or len(said - known) > _MOST_NEW_WORDS or not said & known:
        return False
    if (fact.failed and _WON.search(sentence)) or re.search(r"(?i)\bmy friend\b", sentence):
        return False
    return chance_of_yes(model, by_example("retold", note=fact.note, diary=sentence)) >= _SAME_FACTS_AT


def ask_after(model: LanguageModel, said: str) -> tuple[str, str]:
    """A question about how something went, and what is wrong with it, if anything."""
    written = model.write(by_example("ask_after", said=shorten(said, 200)), Sampling(28, grammar=_QUESTION))
    asked, known = ({word[:4] for word in content_words(text)} for text in (written.text, said))
    strays = asked - known - {"go", "went", "firs", "day"}
    sound = (
        written.ending == "complete" and asked & known and len(strays) < 2 and not brings_its_own(written.text, said)
    )
    mine = re.search(r"\b(?:I|[Mm]y|our|tomorrow|next)\b", written.text)
    return written.text, "" if sound and not mine else "It does not match what was said."
