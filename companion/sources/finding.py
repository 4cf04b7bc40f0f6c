"""The passages of all the sources that bear most on a question: found by their words, then ranked by their sense."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from companion.errors import InputError
from companion.memory.text import content_words, stems
from companion.model.protocol import Encoder
from companion.sources.excerpts import Passage
from companion.sources.library import Library

_MOST_ARTICLES, _MOST_RANKED = 8, 24
_LONGEST_QUESTION = 400


class Hit(NamedTuple):
    fit: float
    """On the scale of `Encoder.rerank`."""
    passage: Passage


class Found(NamedTuple):
    hits: list[Hit]
    troubles: list[str]


def find(library: Library, encoder: Encoder, question: str, also: Sequence[Passage] = ()) -> Found:
    """The best first. An archive that cannot be opened is among the troubles, and the others are still searched."""
    question = question[-_LONGEST_QUESTION:]
    if not (words := list(dict.fromkeys(content_words(question)))):
        return Found([], [])
    passages, troubles = [*library.excerpts.search(words, 2 * _MOST_RANKED), *also], []
    for path, source in library.archives():
        try:
            articles = library.opener.articles(path, words, question.split(), _MOST_ARTICLES)
        except InputError as error:
            troubles.append(str(error))
            continue
        for name, article in articles.items():
            where = f"{path}#{name}"
            passages += [Passage(one.text, article.title, one.place, source, where) for one in article.passages()]
    return Found(rank(passages, question, encoder), troubles)


def rank(passages: Sequence[Passage], question: str, encoder: Encoder) -> list[Hit]:
    return _by_sense(_by_words(passages, question)[:_MOST_RANKED], question, encoder)


def rank_within(passages: Sequence[Passage], question: str, encoder: Encoder) -> list[Hit]:
    """For a file that is known to be meant, where the answer may share no word with the question."""
    first = _by_words(passages, question)
    return _by_sense(list(dict.fromkeys([*first, *passages]))[:_MOST_RANKED], question, encoder)


def _by_words(passages: Sequence[Passage], question: str) -> list[Passage]:
    """A rare word counts for more, and so does a title that the question has, and the start of a document."""
    asked = stems(question)
    shared = [asked & stems(f"{one.heading} {one.text}") for one in passages]
    counts, seen = Counter(word for words in shared for word in words), Counter[str]()
    worths = []
    for passage, words in zip(passages, shared, strict=True):
        title = stems(passage.title.rsplit(" (", 1)[0])
        named = len(title & asked) / len(title) if title else 0.0
        seen[passage.location] += 1
        rarity = sum(math.log(1 + len(passages) / counts[word]) for word in words)
        worths.append(rarity + named**2 * (1 + 2 / seen[passage.location]))
    ranked = sorted(zip(worths, passages, strict=True), key=lambda pair: -pair[0])
    return [passage for worth, passage in ranked if worth]


def _by_sense(passages: Sequence[Passage], question: str, encoder: Encoder) -> list[Hit]:
    if not (texts := [f"{one.heading}: {one.text}" for one in passages]):
        return []
    if not any(fits := encoder.rerank(question, texts)):
        cosines = encoder.embed(texts) @ encoder.embed([question], query=True)[0]
        fits = [encoder.closeness(float(cosine)) for cosine in cosines]
    return sorted(map(Hit, fits, passages), key=lambda hit: -hit.fit)
