"""How a later import knows an entry. Databases hold these keys, so the way that they are made must never change."""

import hashlib
from collections import Counter
from collections.abc import Iterator

from companion.documents import clean
from companion.memory.importers.records import Entry, Thread


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode(errors="replace")).hexdigest()[:32]


def words(text: str) -> str:
    return " ".join(clean(text).split())


def keyed(thread: Thread) -> Iterator[tuple[str, Entry]]:
    """Each entry that has words, known by where it stands, those words and how often they have come there before."""
    repeats: Counter[tuple[str, ...]] = Counter()
    for entry in thread.entries:
        if text := words(entry.text):
            place = (entry.identity,) if entry.identity else (thread.key, entry.speaker)
            said = (*place, words(entry.as_exported) or text)
            repeats[said] += 1
            yield digest(thread.format, *said, repeats[said]), entry
