"""Kiwix archives, through their own index. This runs in the reading process, since libzim can crash on a broken one."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain, zip_longest
from pathlib import Path

from libzim.reader import Archive
from libzim.search import Query, Searcher
from libzim.suggestion import SuggestionSearcher

from companion.errors import InputError
from companion.sources.document import Document
from companion.sources.limits import LONGEST_DOCUMENT
from companion.sources.markup import read_markup

_MOST_WORDS, _LONGEST_TITLE, _MOST_TITLES = 12, 8, 3


@lru_cache(8)
def _opened(path: Path, _: float) -> Archive:
    try:
        return Archive(path)
    except RuntimeError as error:
        raise InputError(f"{path}: is damaged, or its download is not finished ({str(error).rstrip('.')}).") from None


def _archive(path: Path) -> Archive:
    return _opened(path, path.stat().st_mtime)


def describe(path: Path) -> tuple[str, int]:
    """Its title, and how many articles it has."""
    if not ((archive := _archive(path)).has_fulltext_index or archive.has_title_index):
        raise InputError(f"{path}: has no index, so it cannot be searched.")
    title = archive.get_metadata("Title").decode(errors="replace") if "Title" in archive.metadata_keys else ""
    return title or path.stem, archive.article_count


def articles_about(path: Path, words: Sequence[str], phrase: Sequence[str], most: int) -> dict[str, Document]:
    """By their paths. `words` carry a question's sense, and `phrase` is all its words as typed."""
    archive = _archive(path)
    found = [_by_title(archive, phrase), _by_text(archive, words[:_MOST_WORDS], most)]
    articles: dict[str, Document] = {}
    for name in filter(None, chain(*zip_longest(*found))):
        item = archive.get_entry_by_path(name).get_item()  # which follows redirects
        is_an_article = item.mimetype.startswith("text/html") and item.size <= LONGEST_DOCUMENT
        if is_an_article and item.path not in articles and len(articles) < most:
            text = bytes(item.content).decode(errors="replace")
            articles[item.path] = Document(item.title, read_markup(text).sections)
    return articles


def _by_title(archive: Archive, phrase: Sequence[str]) -> list[str]:
    """Those whose whole title stands in the question, the longest first."""
    found: list[str] = []
    searcher, taken = SuggestionSearcher(archive), set[int]()
    for length in range(min(len(phrase), _LONGEST_TITLE), 0, -1):
        for start in range(len(phrase) - length + 1):
            places, words = set(range(start, start + length)), list(phrase[start : start + length])
            if not places & taken and (length > 1 or words[0].istitle()) and len(found) < _MOST_TITLES:
                with suppress(RuntimeError):
                    names = searcher.suggest(" ".join(words)).getResults(0, 3)
                    same = [name for name in names if _is_called(archive.get_entry_by_path(name).title, words)]
                    found += same[:2]
                    taken |= places if same else set()
    return found


def _is_called(title: str, words: Sequence[str]) -> bool:
    """Whatever stands in brackets after it, such as "(song)"."""
    one, other = ("".join(filter(str.isalnum, text.lower())) for text in (title.rsplit(" (", 1)[0], "".join(words)))
    return one == other


def _by_text(archive: Archive, words: Sequence[str], most: int) -> list[str]:
    """The index wants every word. So one that it lacks is left out, and so in turn is each of the rarest."""
    if not archive.has_fulltext_index:
        return []
    searcher = Searcher(archive)

    def results(some: Sequence[str]) -> list[str]:
        return list(searcher.search(Query().set_query(" ".join(some))).getResults(0, most)) if some else []

    counts = {word: searcher.search(Query().set_query(word)).getEstimatedMatches() for word in words}
    known = sorted(filter(counts.get, counts), key=counts.__getitem__)
    lists = [results(known), *(results([one for one in known if one != word]) for word in known[:4])]
    if not any(lists):
        lists = [results(known[:2]), *(results([word]) for word in known[:2])]
    return list(dict.fromkeys([*lists[0][: most // 2], *filter(None, chain(*zip_longest(*lists)))]))
