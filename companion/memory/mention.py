"""Whether a text mentions a word or phrase that is to be forgotten."""

import re
import sqlite3
import unicodedata
from bisect import bisect_right
from collections import defaultdict
from contextlib import closing
from functools import cache

from companion.documents import clean
from companion.errors import InputError
from companion.memory.text import LETTER, sentence_spans

GAP = "[forgotten]"
LONGEST = 1000
_ACCENTS = "[\u0300-\u036f]*"
_BETWEEN_WORDS = r"[\s._-]+"
_NAMES_THAT_ARE_WORDS = frozenset(
    """amber april art august autumn bill bob brook carol chase chuck cliff crystal daisy dawn dean drew faith frank
    gene ginger grace grant guy hazel heather holly hope hunter iris ivy jack jade joy june lily mark max may miles
    olive pat pearl penny ray rich rob robin rose ruby rusty sandy sky sue summer violet wade will""".split()  # noqa: SIM905
)
# "Will you come?" and "Hope so" are capitalised only because they start a sentence.
_USED_AS_A_VERB = r"(?! (?:I|you|we|he|she|it|they|the|this|that|there|my|your|so|not|be|do)\b)"


class Mention:
    """Whole words, as recall finds them: in any letter case, with or without accents, and inflected.

    "Ann" is in "ann's", but not in "planning". A word that is typed with a capital takes only a plural ending.
    """

    def __init__(self, text: str) -> None:
        self.text = clean(text)
        if not self.text:
            raise InputError("Say what to forget.")
        if len(self.text) > LONGEST:
            raise InputError(f"A phrase to forget has at most {LONGEST:,} characters. Forget the memory by its id.")
        *first, last = self.text.split()
        lead = "".join(_any_spelling(word) + _BETWEEN_WORDS for word in first)
        body = lead + _any_spelling(last)
        start = f"(?<!{LETTER})" if re.match(LETTER, self.text[0]) else ""
        end = f"(?!{LETTER})" if re.match(LETTER, self.text[-1]) else ""
        if self.text.istitle() and self.text.lower() in _NAMES_THAT_ARE_WORDS:
            opening = r"(?:^|(?<=[.!?] ))"
            date = r"(?<!\d )(?<!\b[Ii]n )" if self.text in ("April", "May", "June", "August") else ""
            pattern = f"{start}{date}(?-i:(?:{opening}{body}{_USED_AS_A_VERB}|(?!{opening}){body})){end}"
            self._anywhere = re.compile(body, re.IGNORECASE)
        else:
            forms = lead + f"(?:{'|'.join(map(_any_spelling, _forms(last) if end else [last]))})"
            pattern, self._anywhere = start + forms + end, re.compile(forms, re.IGNORECASE)
        self._pattern = re.compile(pattern, re.IGNORECASE | re.MULTILINE)

    def found_in(self, text: str) -> bool:
        return bool(self.spelled_in(text) and self._pattern.search(text))

    def spelled_in(self, text: str) -> bool:
        return bool(self._anywhere.search(text))

    def removed_from(self, text: str) -> str:
        """The text without the sentences that mention it. Empty if none is left."""
        matches = list(self._pattern.finditer(text))
        ends, kept, done = [match.end() for match in matches], [], 0
        for low, high in sentence_spans(text):
            following = bisect_right(ends, low)
            if following < len(matches) and matches[following].start() < high:
                kept += [text[done:low], GAP]
                done = high
        text = "".join([*kept, text[done:]])
        return text if text.replace(GAP, "").strip() else ""


def _any_spelling(word: str) -> str:
    letters = []
    for letter in word:
        plain = unicodedata.normalize("NFD", letter)[0]
        if plain in _accented():
            letters.append(f"[{plain}{_accented()[plain]}]{_ACCENTS}")
        else:
            letters.append("['’]" if letter in "'’" else re.escape(letter))
    return "".join(letters)


@cache
def _accented() -> dict[str, str]:
    """Latin letters only, as in the keyword index. In other scripts a mark makes another word."""
    table: dict[str, str] = defaultdict(str)
    for letter in map(chr, (*range(0xC0, 0x250), *range(0x1E00, 0x1F00))):
        if (plain := unicodedata.normalize("NFD", letter)[0]).isascii():
            table[plain] += letter
    return dict(table)


def _forms(word: str) -> list[str]:
    """Spellings with an ending added or taken off. The keyword index's own stemmer says which are the same word."""
    if len(word) < 3 or not word.isalpha():
        return [word]
    plurals = [f"{word}s", f"{word}es"]
    candidates = set(plurals)
    if word.islower():
        endings = ("", "s", "es", "ed", "ing")
        roots = {word.removesuffix(ending) for ending in endings}
        roots |= {other for root in roots for other in (root[:-1], root + root[-1:], f"{root[:-1]}i", f"{root[:-1]}y")}
        candidates |= {root + ending for root in roots for ending in endings}
        candidates |= {f"{root}e" for root in roots if word.endswith(("ed", "ing"))}
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute("CREATE VIRTUAL TABLE forms USING fts5 (form, tokenize='porter unicode61 remove_diacritics 2')")
        index.executemany("INSERT INTO forms VALUES (?)", [(form,) for form in candidates if len(form) > 2])
        same = {form for (form,) in index.execute("SELECT form FROM forms WHERE form MATCH ?", [f'"{word}"'])}
    return sorted({word, *same, *(plurals if len(word) > 3 else ())})
