"""Sentences, passages and search terms."""

import re
import unicodedata
from collections.abc import Collection

PASSAGE_CHARACTERS = 700

# Scripts written without spaces. Each character is indexed as a word, and searched for with its neighbour.
UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0002ffff"
_SYMBOL = re.compile("[\u2190-\u2bff\U0001f000-\U0001faff]")
LETTER = f"(?:(?![{UNSPACED}])[^\\W_]|[\u0300-\u036f\u0900-\u0963\u0970-\u0dff])"
"""Of a spaced script, with the marks that belong to a word."""
_WORD = re.compile(f"[{UNSPACED}]+|{LETTER}+")
_UNSPACED_CHARACTER = re.compile(f"[{UNSPACED}]")
_ABBREVIATION = r"(?<!\b[DM]r\.)(?<!\bMrs\.)(?<!\bMs\.)(?<!\bSt\.)(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\b[A-Z]\.)"
_SENTENCE_GAP = re.compile(rf"(?:(?<=[.!?…])|(?<=[.!?…][\"”’)])){_ABBREVIATION}\s+|(?<=[。！？])(?![。！？])|\n")
_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
NUMBER_WORDS = {word: n for n, word in enumerate([*_SMALL.split(), "seventeen", "eighteen", "nineteen"])}
NUMBER_WORDS |= {
    "twenty": 20,
    "thirty": 30,
    "forty": 40,
    "fifty": 50,
    "sixty": 60,
    "seventy": 70,
    "eighty": 80,
    "ninety": 90,
}
_ASKING = re.compile(
    r"(?:(?:what|when|where|who|which|why|how)"
    r"(?:'?s\b| (?!an? |I )(?:\w+ )?(?:of (?:\w+ ){1,2})?(?:is|are|was|were|do|does|did|have|has|am|can|should)\b"
    r"|(?: \w+){1,3} (?:do|did|am|have|should|can) I\b)"
    r"|(?:do|did|does|can|could|would|have|are|is|was|am) (?:you|i|my|we)\b"
    r"|(?:please )?(?:tell me|remind me (?:what|who|when|where|which|how|of))\b)",
    re.IGNORECASE,
)

STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being both but by can could d did
    didn do does doesn doing don during each for from had has have having he her here hers him his how i if in into is
    isn it its just ll m me more most my myself of on once only or other our ours over own re s she should so some such
    t than that the their theirs them then there these they this those through to too under until us ve very was we
    were what when where which while who whom whose why will with would you your yours""".split()  # noqa: SIM905
)


def sentence_spans(text: str) -> list[tuple[int, int]]:
    gaps = [match.span() for match in _SENTENCE_GAP.finditer(text)]
    starts, ends = [0, *(end for _, end in gaps)], [*(start for start, _ in gaps), len(text)]
    return [(start, end) for start, end in zip(starts, ends, strict=True) if text[start:end].strip()]


def sentences(text: str) -> list[str]:
    return [text[start:end].strip() for start, end in sentence_spans(text)]


def without_last_sentence(text: str) -> str:
    """For a text that was cut short. One of a single sentence stays as it is."""
    spans = sentence_spans(text)
    return text[: spans[-2][1]] if spans[1:] else text


def is_question(sentence: str) -> bool:
    """Also true of a question typed without its mark."""
    plain = sentence.replace("’", "'").rstrip(' !"”)')
    return plain.endswith(("?", "？")) or bool(_ASKING.match(plain))


def only_asks(text: str) -> bool:
    """A question with nothing told beside it. It matches a later question well, and answers nothing."""
    told = [sentence for sentence in sentences(text) if not is_question(sentence)]
    return len(told) < len(sentences(text)) and len(content_words(" ".join(told))) < 3


def passage_spans(text: str) -> list[tuple[int, int]]:
    """Runs of whole sentences, short enough to embed well and to quote."""
    spans: list[tuple[int, int]] = []
    for start, end in sentence_spans(text):
        while end - start > PASSAGE_CHARACTERS:
            limit = start + PASSAGE_CHARACTERS
            cut = text.rfind(" ", start + PASSAGE_CHARACTERS // 2, limit) + 1 or limit
            spans.append((start, cut))
            start = cut
        if spans and end - spans[-1][0] <= PASSAGE_CHARACTERS:
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


def words(text: str) -> list[str]:
    """Lower-case words. An emoji counts as a word, spelled by its number."""
    spelled = _SYMBOL.sub(lambda match: f" u{ord(match[0]):x} ", unicodedata.normalize("NFKC", text))
    return _WORD.findall(spelled.lower())


def content_words(text: str) -> list[str]:
    return [word for word in words(text) if word not in STOP_WORDS]


def stems(text: str, without: Collection[str] = ()) -> set[str]:
    """Rough ones, for telling whether two texts are about the same thing."""
    return {word[:5] for word in content_words(text) if word not in without}


def index_text(text: str) -> str:
    """What the keyword index is given for a passage."""
    return _UNSPACED_CHARACTER.sub(r"\g<0> ", " ".join(words(text)))


def search_phrases(query_words: list[str]) -> list[str]:
    """Quoted FTS5 phrases. Words hold no punctuation, so nothing typed can become query syntax."""
    phrases = []
    for word in query_words:
        unspaced = len(word) > 1 and _UNSPACED_CHARACTER.match(word)
        phrases += [f'"{word[i]} {word[i + 1]}"' for i in range(len(word) - 1)] if unspaced else [f'"{word}"']
    return list(dict.fromkeys(phrases))


def ends_a_sentence(text: str) -> bool:
    return text.endswith(tuple(".!?…"))


def shorten(text: str, limit: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else (line[:limit].rpartition(" ")[0] or line[:limit]) + "…"


def figures(text: str) -> set[int]:
    """The numbers that are written in digits, apart from 0, which "9:00" has and "9" lacks."""
    return {int(figure) for figure in re.findall(r"\d{1,9}", text)} - {0}
