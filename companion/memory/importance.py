"""How much a memory matters, from 1 (small talk) to 10 (a turn in someone's life), estimated without a model."""

import re

from companion.memory.text import content_words, is_question, sentences

_LIFE_EVENT = re.compile(
    r"\b(?:died|passed away|funeral|born|pregnan\w+|married|wedding|engaged|divorc\w+|broke up|diagnos\w+|cancer"
    r"|surgery|allerg\w+|hospital|accident|fired|laid off|promoted|retired?|graduat\w+|moved|adopt\w+|new job|quit)\b",
    re.IGNORECASE,
)
_CLOSE_TO_HOME = re.compile(
    r"\b(?:mum|mom|mother|dad|father|sister|brother|wife|husband|partner|daughter|son|friend|birthday|interview|exam"
    r"|deadline|doctor|love|hate|afraid|scared|worried|proud|lonely|dream|goal|always|never|remember|important)\b",
    re.IGNORECASE,
)
FIRST_PERSON = re.compile(r"\b(?:I|my|me|we|our)\b", re.IGNORECASE)
_SPECIFIC = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+|\d")


def estimate_importance(text: str) -> int:
    told = " ".join(sentence for sentence in sentences(text) if not is_question(sentence))
    length = len(content_words(told))
    personal = bool(FIRST_PERSON.search(told))
    return (
        1
        + (length >= 3)
        + (length >= 12)
        + personal
        + bool(_SPECIFIC.search(told))
        + bool(_CLOSE_TO_HOME.search(told))
        + bool(_LIFE_EVENT.search(told)) * (2 + 2 * personal)
    )
