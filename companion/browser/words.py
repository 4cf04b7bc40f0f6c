"""Comparing the words of an instruction with those of a page, and what controls are usually called."""

import re
from enum import IntEnum
from functools import lru_cache


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


FILLER = _set(
    """a an the and or then to of in into on at by for from with as is are be it its this that these those there i me my
    you your we please can could would will want need just also so up below above s d ll m
    they them their he him his she her us our kindly now any some must should be been"""
)
INTERFACE = _set(
    """click press hit tap push enter type input put fill write select choose pick tick check set use find go button
    link text textbox field fields box boxes textarea list option item page form value labeled labelled named called
    both when done after"""
)
"""Words about the handling of a page, which are never what is to be typed."""
_MARKUP = _set(
    """ui btn button icon fa fas far fw bi mdi svg glyphicon octicon widget js el col row secondary primary default
    outline xs sm md lg action container span"""
)
_SYNONYMS = [
    _set(group)
    for group in (
        "delete trash remove bin erase discard",
        "star important favourite favorite bookmark",
        "close x × ✕ dismiss",
        "login signin logon",
        "logout signout",
        "username user account",
        "search query lookup",
        "reply respond answer",
        "edit change modify rename",
        "basket cart bag",
        "buy purchase order",
        "message comment body",
        "title subject heading",
        "phone telephone mobile tel",
        "quantity amount qty",
        "email mail",
        "from origin departure",
        "to destination recipient",
    )
]
_CANONICAL = {word: min(group) for group in _SYNONYMS for word in group}

COMMITS = re.compile(
    r"(?i)\b(?:submit|send|save|ok(?:ay)?|log ?in|sign ?(?:in|up)|register|search|go|confirm|apply|done|finish|continue"
    r"|next|post|publish|move|place|add to|create|update|book|reserve|order|pay|check ?out|subscribe|yes|proceed)\b"
)
MOVES_ON = re.compile(r"(?i)^(?:next|continue|proceed)\b")
CONSENTS = re.compile(r"(?i)^(?:accept|agree|allow|ok|i agree|i understand)\b")
DISMISSES = re.compile(
    r"(?i)\b(?:cancel|close|dismiss|no,? thanks|not now|later|skip|reject|decline|discard|got it)\b|^[x×✕]$"
)
GOES_BACK = re.compile(r"(?i)\b(?:back|reset|home|undo|log ?out|sign ?out)\b")
PAGES_ON = re.compile(r"(?i)^(?:next(?: page)?|older|(?:load|show|see) more\b.*)\W*$|^[>›»→]$")
UNFOLDS = re.compile(r"(?i)\b(?:more|menu|expand|options|actions|details)\b|^(?:…|\.\.\.|⋮|⋯|☰)$")
RAISES = re.compile(r"(?i)\b(?:next|up|increase|increment|plus|later)\b|^[+>›»→▲▶]$")
LOWERS = re.compile(r"(?i)\b(?:prev(?:ious)?|down|decrease|decrement|minus|earlier)\b|^[-−–<‹«←▼◀]$")


class Fit(IntEnum):
    """How well a text holds a value."""

    NONE = 0
    PART = 1
    START = 2
    WORDS_IN_ANY_CASE = 3
    WORDS = 4
    SAME_MEANING = 5
    ANY_CASE = 6
    EXACT = 7


def tokens(text: str) -> list[str]:
    joined = re.sub(
        r"\b(log|sign|look|e)[ -](in|out|on|up|mail)\b", r"\1\2", re.sub(r"(?:would|d) like\b", "", text.lower())
    )
    return re.findall(r"[^\W_]+|[×✕]", joined)


def hint_words(hint: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|\d+", " ", hint)
    return list(dict.fromkeys(word for word in tokens(spaced) if word not in _MARKUP and len(word) > 1))


@lru_cache(4096)
def stem(word: str) -> str:
    """The same for "directed" and "director", and for "trash" and "deleted"."""
    for form in (word, word[:-1], word[:-2]):
        if form in _CANONICAL and word[len(form) :] in ("", "s", "d", "ed") and (form == word or len(form) > 3):
            return _CANONICAL[form]
    return re.sub(r"(?<=\w{3})(?:ing|i?ed|ors?|ers?|i?es|s|e|y)$", "", word)


GENERIC = frozenset(map(stem, INTERFACE | FILLER - {"to", "from"}))


@lru_cache(8192)
def meaning(text: str) -> frozenset[str]:
    """The stems that carry a text's sense. A label of small words only, such as "To", keeps them."""
    words = tokens(text)
    return frozenset(map(stem, [word for word in words if word not in FILLER] or words))


def phrase_in(phrase: str, text: str, *, any_case: bool = True) -> re.Match[str] | None:
    if not phrase or phrase.lower() not in text.lower():
        return None
    return re.search(rf"(?<![^\W_]){re.escape(phrase)}(?![^\W_])", text, re.IGNORECASE if any_case else 0)


def _canonical(text: str) -> list[str]:
    return [_CANONICAL.get(word, word) for word in tokens(text)]


def fit(value: str, text: str) -> Fit:
    if not value or not text:
        return Fit.NONE
    if value == text:
        return Fit.EXACT
    low, whole = value.lower(), text.lower()
    if low == whole.rstrip(":* "):
        return Fit.ANY_CASE
    words = _canonical(value)
    if words and words == _canonical(text):
        return Fit.SAME_MEANING
    if low not in whole:
        return Fit.NONE
    if phrase_in(value, text):
        return Fit.WORDS if phrase_in(value, text, any_case=False) else Fit.WORDS_IN_ANY_CASE
    return Fit.START if whole.startswith(low) else Fit.PART


def best_fit(value: str, texts: tuple[str, ...]) -> Fit:
    return max((fit(value, text) for text in texts), default=Fit.NONE)


def overlap(one: frozenset[str], other: frozenset[str]) -> float:
    return len(one & other) / (len(one | other) or 1)
