"""The user's sources: adding them, keeping up with them, and removing them."""

import math
import os
import re
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from companion.browser.policy import server_of
from companion.clock import Clock
from companion.documents import clean, decode
from companion.errors import InputError, MissingExtraError, in_words
from companion.events import OnProgress, Progress, unwatched
from companion.sources.calendars import AHEAD, BEHIND, Calendars
from companion.sources.document import Document
from companion.sources.excerpts import Excerpts, key_of
from companion.sources.feeds import Entry, fetch, is_address, read_feed
from companion.sources.limits import CALENDARS, DOCUMENTS, FEEDS, MOST_CHARACTERS, MOST_ENTRIES, MOST_FILES
from companion.sources.opener import Opener
from companion.store.database import Store

Kind = Literal["archive", "documents", "feed", "calendar", "file"]
"""A `file` came with a message, and is kept as it was then."""
_HOURS_BETWEEN_LOOKS = {"archive": 24, "documents": 1, "feed": 3, "calendar": 1, "file": math.inf}
_UNITS = {"archive": ("article", "articles"), "feed": ("entry", "entries"), "calendar": ("event", "events")}


@dataclass(frozen=True)
class Source:
    id: int
    kind: Kind
    location: str
    title: str
    count: int
    """Of its articles, documents, entries or events."""
    troubles: tuple[str, ...]
    """What could not be read, and why."""

    @property
    def size(self) -> str:
        one, many = _UNITS.get(self.kind, ("document", "documents"))
        return f"{self.count:,} {one if self.count == 1 else many}"


class Library:
    def __init__(self, store: Store, clock: Clock) -> None:
        self._store, self._clock = store, clock
        self.excerpts, self.calendars, self.opener = Excerpts(store), Calendars(store), Opener()
        self._changing = threading.RLock()

    def all(self) -> list[Source]:
        return [self._source(*row) for row in self._store.tuples("SELECT id, kind, location, title FROM sources")]

    def kinds(self) -> set[Kind]:
        """Of those that have text to search."""
        return {kind for (kind,) in self._store.tuples("SELECT DISTINCT kind FROM sources WHERE kind != 'calendar'")}

    def archives(self) -> list[tuple[Path, str]]:
        sql = "SELECT location, title FROM sources WHERE kind = 'archive'"
        return [(Path(location), title) for location, title in self._store.tuples(sql)]

    def add(self, given: str, tell: OnProgress) -> Source:
        """One that is there already is looked at again. If that is cut short, it carries on from there."""
        self._store.require_writer()
        kind, location = _recognise(given, self._store.path.parent)
        with self._changing:
            known = self._store.value("SELECT id FROM sources WHERE location = ?", [location])
            title = Path(location).name or location
            number = known or self._store.insert("sources", kind=kind, location=location, title=title)
            try:
                self._look(number, kind, location, tell)
                source = self._get(number)
                if source.kind == "calendar" and not source.count and not known:
                    raise InputError(
                        " ".join(source.troubles) or f"{location}: has no events. Tasks and notes are not read."
                    )
                if kind == "documents" and not source.count:
                    if Path(location).is_file():
                        self.opener.document(Path(location), tell)  # raises, and names any extra that it needs
                    raise InputError(
                        " ".join(source.troubles[:3]) or f"{location}: has none of: {', '.join(DOCUMENTS)}"
                    )
            except InputError:
                if not known:
                    self.excerpts.remove(number)
                raise
        return source

    def read_file(self, given: str, tell: OnProgress) -> tuple[str, Document]:
        """Any that is none of the known kinds is tried as text."""
        path = _path(given)
        if not path.is_file():
            raise InputError(f"{path}: is not a file. A folder can be added as a source.")
        return str(path), self.opener.document(path, tell)

    def keep_file(self, location: str, document: Document) -> None:
        if self.excerpts.characters() + document.characters > MOST_CHARACTERS:
            raise InputError(f"{location}: would take the sources past their limit of {MOST_CHARACTERS:,} characters.")
        known = self._store.value("SELECT id FROM sources WHERE location = ?", [location])
        number = known or self._store.insert("sources", kind="file", location=location, title=Path(location).name)
        self.excerpts.put(number, key_of(location), location, "", document)

    def remove(self, number: int) -> None:
        with self._changing, self._store.transaction():
            self.excerpts.remove(self._get(number).id)
            self.excerpts.purge()

    def stale(self, now: datetime) -> list[int]:
        rows = self._store.tuples("SELECT id, kind, looked FROM sources")
        return [one for one, kind, at in rows if not 0 <= now.timestamp() - at < 3600 * _HOURS_BETWEEN_LOOKS[kind]]

    def refresh(self, number: int) -> None:
        """One that is out of reach, as on a drive that is unplugged, keeps what has been read of it."""
        with self._changing:
            for kind, location in self._store.tuples("SELECT kind, location FROM sources WHERE id = ?", [number]):
                try:
                    self._look(number, kind, location, unwatched)
                except InputError as error:
                    self._store.update("sources", number, trouble=str(error), looked=self._clock.now().timestamp())

    def _get(self, number: int) -> Source:
        for row in self._store.tuples("SELECT id, kind, location, title FROM sources WHERE id = ?", [number]):
            return self._source(*row)
        raise InputError(f"There is no source {number}.")

    def _source(self, number: int, kind: Kind, location: str, title: str) -> Source:
        store = self._store
        articles, trouble = store.tuples("SELECT articles, trouble FROM sources WHERE id = ?", [number])[0]
        count = store.value("SELECT count(*) FROM documents WHERE source_id = ? AND characters", [number])
        files = [one for (one,) in store.tuples("SELECT trouble FROM documents WHERE source_id = ?", [number])]
        return Source(number, kind, location, title, articles + count, tuple(filter(None, [trouble, *files])))

    def _look(self, number: int, kind: Kind, location: str, tell: OnProgress) -> None:
        facts: dict[str, object] = {"kind": kind, "trouble": ""}
        if kind == "archive":
            title, articles = self.opener.describe_archive(Path(location))
            facts |= {"title": clean(title), "articles": articles}
        elif kind == "documents":
            self._read_files(number, Path(location), tell)
        else:
            data, headers = fetch(location)
            if kind == "calendar" or b"BEGIN:VCALENDAR" in data[:100].upper():
                facts |= {"kind": "calendar", **self._read_calendar(number, location, data)}
            else:
                facts["title"] = self._read_feed(number, *read_feed(location, data, headers))
        self._store.update("sources", number, looked=self._clock.now().timestamp(), **facts)

    def _read_calendar(self, number: int, location: str, data: bytes) -> dict[str, object]:
        """A line may have been folded in the middle of a letter's bytes."""
        today, text = self._clock.now().date(), decode(re.sub(rb"\r?\n[ \t](?=[\x80-\xbf])", b"", data), location)
        read = self.opener.calendar(location, text, today - BEHIND, today + AHEAD)
        with self._store.transaction():
            self.calendars.put(self._get(number).id, read["events"])
        title = read["title"] or Path(urlsplit(location).path).name or location
        return {"title": title, "articles": read["count"], "trouble": read["trouble"]}

    def _read_feed(self, number: int, title: str, entries: list[Entry]) -> str:
        known = self.excerpts.stamps(number)
        for entry in reversed(entries):
            if known.get(key := key_of(entry.key)) != (stamp := key_of(repr(entry.document))):
                self._put(number, key, entry.link, stamp, entry.document)
        listed = {key_of(entry.key) for entry in entries}
        self.excerpts.drop(number, set(list(self.excerpts.stamps(number))[:-MOST_ENTRIES]) - listed)
        return title

    def _read_files(self, number: int, top: Path, tell: OnProgress) -> None:
        stamps, known = _files(top, self._store.path.parent), self.excerpts.stamps(number)
        self.excerpts.drop(number, known.keys() - {key_of(str(path)) for path in stamps})
        changed = [path for path, stamp in stamps.items() if known.get(key_of(str(path))) != stamp]
        for done, path in enumerate(changed):
            tell(Progress("Reading documents", done, len(changed)))
            read: Document | str
            try:
                read = self.opener.document(path, tell)
                lacks_an_extra = bool(read.trouble)
            except InputError as error:
                read, lacks_an_extra = clean(str(error)), isinstance(error, MissingExtraError)
            stamp = "" if lacks_an_extra else stamps[path]  # so that it is read again
            self._put(number, key_of(str(path)), clean(str(path)), stamp, read)

    def _put(self, number: int, key: str, location: str, stamp: str, read: Document | str) -> None:
        if isinstance(read, Document) and self.excerpts.characters() + read.characters > MOST_CHARACTERS:
            read, stamp = f"{location}: would take the sources past their limit of {MOST_CHARACTERS:,} characters.", ""
        with self._store.transaction():
            self._get(number)  # or it has been forgotten meanwhile
            self.excerpts.put(number, key, location, stamp, read)


def _recognise(given: str, home: Path) -> tuple[Kind, str]:
    if is_address(given := re.sub(r"(?i)^webcals?://", "https://", given.strip())):
        server_of(given)
        if urlsplit(given).password:
            raise InputError("That address has a password in it, which is not stored.")
        return "feed", given
    path = _path(given)
    if path.resolve().is_relative_to(home.resolve()):
        raise InputError(f"{path}: is inside the companion's home. Keep what it reads somewhere else.")
    kinds: dict[str, Kind] = {
        ".zim": "archive",
        **dict.fromkeys(FEEDS, "feed"),
        **dict.fromkeys(CALENDARS, "calendar"),
        **dict.fromkeys(DOCUMENTS, "documents"),
    }
    if kind := "documents" if path.is_dir() else path.is_file() and kinds.get(path.suffix.lower()):
        return kind, str(path)
    raise InputError(f"{path}: is none of the kinds that it reads: {', '.join(kinds)}")


def _path(given: str) -> Path:
    path = Path(os.path.abspath(os.path.expanduser(given)))  # noqa: PTH100, PTH111  (a link keeps its own name)
    if not given or not os.path.exists(path):  # noqa: PTH110  (`Path.exists` raises where it may not look)
        raise InputError(f"{given}: is no file or folder. An address starts with https://.")
    if "\n" in str(path) or (clean(str(path)) != str(path) and not str(path).isprintable()):
        raise InputError(f"{clean(given)}: has a name that is not text. Rename it.")
    return path


def _files(top: Path, home: Path) -> dict[Path, str]:
    """Each with a stamp that differs once it has changed."""
    stamps = {}
    try:
        top.stat()
        for path in _walk(top, home) if top.is_dir() else [top]:
            stamps[path] = f"{(facts := path.stat()).st_size} {facts.st_mtime_ns}"
            if len(stamps) > MOST_FILES:
                raise InputError(f"{top}: has more than the limit of {MOST_FILES:,} documents. Add a folder within it.")
    except OSError as error:
        raise InputError(in_words(error)) from None
    return stamps


def _walk(top: Path, home: Path) -> Iterator[Path]:
    """Without hidden files, Word's lock files and the companion's own home."""
    for folder, inner, names in os.walk(top):
        inner[:] = sorted(name for name in inner if not name.startswith(".") and Path(folder, name) != home)
        paths = (Path(folder, name) for name in sorted(names) if not name.startswith((".", "~$")))
        yield from (path for path in paths if path.suffix.lower() in DOCUMENTS and path.is_file())
