"""Names and numbers that a sentence has no grounds for. Given a memory that lacks the answer, a model fills one in."""

import re
from itertools import combinations

from companion.memory.text import NUMBER_WORDS, sentence_spans

_NAMED = re.compile(r"(?<=[ \"“(])(?!(?:I|[AP]M)\b)[A-Z]\w+|(?<!\d)(?!00\b)\d+(?:,\d{3})*")
_MOST_NUMBERS, _MOST_DIGITS = 20, 9
_NUMBERING = re.compile(r"\n *(\d\d?)[.)](?!\d)")


def _parts(text: str) -> set[str]:
    found = set(re.findall(r"\d+|[^\W\d]+", re.sub(r"(?<=\d),(?=\d{3})", "", text.lower())))
    return found | {str(NUMBER_WORDS[word]) for word in found & NUMBER_WORDS.keys()}


def unsupported_names(text: str, source: str) -> list[re.Match[str]]:
    """The names and numbers in it that its source has not. A sentence's first word is taken for neither."""
    known, starts = _parts(source), {start for start, _ in sentence_spans(text)}
    named = (one for one in _NAMED.finditer(text) if one.start() not in starts or one[0][0].isdigit())
    numbering = {one.start(1) for one in _NUMBERING.finditer(text)}
    return [one for one in named if one.start() not in numbering and not _parts(one[0]) <= known]


def worked_out(text: str) -> str:
    """The sum and the difference of each two of its numbers: someone born in 1950 turns 80 in 2030."""
    numbers = sorted(int(part) for part in _parts(text) if part.isdecimal() and len(part) <= _MOST_DIGITS)
    return " ".join(f"{b + a} {b - a}" for a, b in combinations(numbers[:_MOST_NUMBERS], 2))
