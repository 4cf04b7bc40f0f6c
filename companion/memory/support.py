"""Names and numbers that a sentence has no grounds for. Given a memory that lacks the answer, a model fills one in."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from companion.clock import MONTHS, WEEKDAYS
from companion.memory.text import NUMBER_WORDS, content_words, sentence_spans

_NAMED = re.compile(r"(?<=[ \"“(])(?!(?:I|[AP]M)\b)[A-Z]\w+|(?<!\d)(?!00\b)\d+(?:,\d{3})*")
_NUMBERING = re.compile(r"\n *(\d\d?)[.)](?!\d)")
_WORKED_OUT = re.compile(
    r"(?i)\b(?:country|state|continent|language|ago|until|since|total|altogether|left|how long|how old)\b"
)


def _parts(text: str) -> set[str]:
    found = set(re.findall(r"\d+|[^\W\d]+", re.sub(r"(?<=\d),(?=\d{3})", "", text.lower())))
    return found | {str(NUMBER_WORDS[word]) for word in found & NUMBER_WORDS.keys()}


def unsupported_names(text: str, source: str) -> list[re.Match[str]]:
    """The names and numbers in it that its source has not. A sentence's first word is taken for neither."""
    known, starts = _parts(source), {start for start, _ in sentence_spans(text)}
    named = (one for one in _NAMED.finditer(text) if one.start() not in starts or one[0][0].isdigit())
    numbering = {one.start(1) for one in _NUMBERING.finditer(text)}
    return [one for one in named if one.start() not in numbering and not _parts(one[0]) <= known]


@dataclass(frozen=True)
class Grounds:
    """For the answer to a question about the user."""

    question: str
    remembered: str
    in_view: str

    @classmethod
    def of(cls, question: str, remembered: Iterable[str], in_view: Iterable[str]) -> "Grounds":
        return cls(question, " ".join(remembered), " ".join([*in_view, *WEEKDAYS, *MONTHS]))

    def lacking(self, answer: str) -> list[re.Match[str]]:
        return unsupported_names(answer, f"{self.remembered} {self.in_view}")

    def may_stand(self, start: str) -> bool:
        """Whether a sentence that starts so has told something that was remembered, or has had to work it out."""
        told = {word[:4] for word in content_words(start)} & {word[:4] for word in _parts(self.remembered)}
        return bool(told - {word[:4] for word in _parts(self.question)} or _WORKED_OUT.search(self.question))
