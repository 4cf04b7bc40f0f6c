"""The text of documents and feeds, in passages that are searched by their words. None is a memory, or is embedded."""

import hashlib
import json
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from companion.memory.text import index_text, search_phrases
from companion.sources.document import Document
from companion.store.database import Store

_AMONG = "IN (SELECT value FROM json_each(?))"


@dataclass(frozen=True)
class Passage:
    text: str
    title: str
    """Of its document or article."""
    place: str
    """Its heading, page or date."""
    source: str
    """The title of the archive, folder or feed."""
    location: str
    """The file or the address. For an article of an archive, the file, `#` and the article's path."""

    @property
    def heading(self) -> str:
        return ", ".join(dict.fromkeys(filter(None, (self.title, self.place))))

    @property
    def citation(self) -> str:
        if self.title in (self.source, self.source.rpartition(".")[0]):
            return ", ".join(dict.fromkeys(filter(None, (self.source, self.place))))
        return f"{self.heading} ({self.source})"


@dataclass(frozen=True)
class Mentioning:
    sources: tuple[int, ...]
    documents: tuple[int, ...]
    """Those whose name mentions it."""
    excerpts: tuple[int, ...]
    originals: tuple[str, ...]


def key_of(name: str) -> str:
    """By this a document is known to have been read, even once its name has been forgotten."""
    return hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()[:32]


class Excerpts:
    def __init__(self, store: Store) -> None:
        self._store = store

    def stamps(self, source: int) -> dict[str, str]:
        """By key, oldest first."""
        return dict(self._store.tuples("SELECT key, stamp FROM documents WHERE source_id = ? ORDER BY id", [source]))

    def characters(self) -> int:
        return int(self._store.value("SELECT total(characters) FROM documents"))

    def put(self, source: int, key: str, location: str, stamp: str, read: Document | str) -> None:
        """`read` is the document, or why it could not be read."""
        document, trouble = (Document("", ()), read) if isinstance(read, str) else (read, read.trouble)
        facts = {"title": document.title, "characters": document.characters, "trouble": trouble}
        with self._store.transaction():
            self.drop(source, [key])
            number = self._store.insert("documents", source_id=source, key=key, location=location, stamp=stamp, **facts)
            for passage in document.passages():
                row = self._store.insert("excerpts", document_id=number, place=passage.place, text=passage.text)
                self._index("SELECT ?, ?, ?, ?", [row, document.title, passage.place, passage.text])

    def drop(self, source: int, keys: Collection[str]) -> None:
        with self._store.transaction():
            sql = f"SELECT id FROM documents WHERE source_id = ? AND key {_AMONG}"
            documents = json.dumps([number for (number,) in self._store.tuples(sql, [source, json.dumps(list(keys))])])
            self._drop_excerpts(f"document_id {_AMONG}", documents)
            self._store.execute(f"DELETE FROM documents WHERE id {_AMONG}", [documents])

    def search(self, words: Sequence[str], most: int) -> list[Passage]:
        sql = """SELECT e.text, d.title, e.place, s.title, d.location FROM (
                   SELECT rowid, rank FROM passage_excerpts WHERE passage_excerpts MATCH ? ORDER BY rank LIMIT ?) AS hit
                 JOIN excerpts AS e ON e.id = hit.rowid JOIN documents AS d ON d.id = e.document_id
                 JOIN sources AS s ON s.id = d.source_id ORDER BY hit.rank"""
        query = " OR ".join(search_phrases(list(words)))
        return [Passage(*row) for row in self._store.tuples(sql, [query, most])] if query else []

    def within(self, locations: Sequence[str]) -> list[Passage]:
        """All those of these files, in order."""
        sql = f"""SELECT e.text, d.title, e.place, s.title, d.location FROM sources AS s
                  JOIN documents AS d ON d.source_id = s.id JOIN excerpts AS e ON e.document_id = d.id
                  WHERE s.location {_AMONG} ORDER BY e.id"""
        return [Passage(*row) for row in self._store.tuples(sql, [json.dumps(list(locations))])]

    def handed(self, locations: Collection[str]) -> Mentioning:
        """Those that are sources only since they came with a message."""
        sql = f"SELECT id, location FROM sources WHERE kind = 'file' AND location {_AMONG}"
        found = dict(self._store.tuples(sql, [json.dumps(list(locations))]))
        return Mentioning(tuple(found), (), (), tuple(found.values()))

    def mentioning(self, mentions: Callable[[str], bool]) -> Mentioning:
        def among(sql: str) -> dict[int, str]:
            return {number: original for number, original, text in self._store.tuples(sql) if mentions(text)}

        found = (
            among("SELECT id, location, location || ' ' || title FROM sources"),
            among("SELECT id, location, location || ' ' || title || ' ' || trouble FROM documents"),
            among("SELECT e.id, location, place || ' ' || text FROM excerpts e JOIN documents d ON d.id = document_id"),
        )
        originals = dict.fromkeys(original for some in found for original in some.values())
        return Mentioning(tuple(found[0]), tuple(found[1]), tuple(found[2]), tuple(originals))

    def erase(self, found: Mentioning) -> None:
        if not found.originals:
            return
        store, documents = self._store, json.dumps(found.documents)
        with store.transaction():
            self._drop_excerpts(f"e.id {_AMONG}", json.dumps(found.excerpts))
            self._drop_excerpts(f"document_id {_AMONG}", documents)
            blank = "location = '', title = '', trouble = '', characters = 0"
            store.execute(f"UPDATE documents SET {blank} WHERE id {_AMONG}", [documents])
            for source in found.sources:
                self.remove(source)
            self.purge()

    def remove(self, source: int) -> None:
        with self._store.transaction():
            self.drop(source, self.stamps(source))
            self._store.execute("DELETE FROM sources WHERE id = ?", [source])

    def purge(self) -> None:
        """The index keeps the words of dropped passages until its segments are merged."""
        self._store.execute("INSERT INTO passage_excerpts (passage_excerpts) VALUES ('optimize')")

    def _drop_excerpts(self, condition: str, numbers: str) -> None:
        rows = f"FROM excerpts AS e JOIN documents AS d ON d.id = e.document_id WHERE {condition}"
        self._index(f"SELECT e.id, d.title, e.place, e.text {rows}", [numbers], "delete")
        self._store.execute(f"DELETE FROM excerpts WHERE id IN (SELECT e.id {rows})", [numbers])

    def _index(self, select: str, values: Sequence[object], command: str | None = None) -> None:
        for row, *texts in self._store.tuples(select, values):
            sql = "INSERT INTO passage_excerpts (passage_excerpts, rowid, words) VALUES (?, ?, ?)"
            self._store.execute(sql, [command, row, index_text(" ".join(texts))])
