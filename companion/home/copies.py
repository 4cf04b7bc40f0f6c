"""Forgetting in the copies that the companion has made of itself: automatic backups, and what a restore replaced.

Each is worked on in a scratch folder, so one that does not hold the thing, or cannot be read, stays as it is.
"""

import shutil
import sqlite3
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from companion import system
from companion.agent.context import clear_context
from companion.clock import Clock
from companion.errors import StoreError
from companion.home.erasing import Erasing
from companion.home.searching import may_hold
from companion.journal.pages import Journal
from companion.memory.episodes import Episodes, Memory
from companion.memory.mention import Mention
from companion.paths import drop_saved_state
from companion.store.archive import DATABASE, SCRATCH, check_database, reading, unpack, write_archive
from companion.store.backups import FOLDER, automatic, replaced
from companion.store.database import Store, sole_writer


@dataclass(frozen=True)
class Sought:
    mention: Mention | None
    named: Sequence[Memory]
    """With no mention, the memories that go."""
    spared: Sequence[Memory]

    def found_in(self, text: str) -> bool:
        if self.mention:
            return self.mention.found_in(text) or self.mention.found_in(text.replace("\\", ""))
        return any(memory.text in text for memory in self.named)


class Copies:
    """Hold the store's `copying` lock while using it."""

    def __init__(self, home: Path, sought: Sought, clock: Clock) -> None:
        self._home, self._sought, self._clock = home, sought, clock
        self.folders = list(_replaced_within(home))
        self.backups = [path for folder in (home, *self.folders) for path in automatic(folder)]

    def holds(self, copy: Path) -> bool:
        if not may_hold(copy, self._sought.found_in):
            return False
        with self._opened(copy) as (episodes, journal):
            return not self._plan(episodes, journal).preview.empty

    def scrub(self, copy: Path) -> bool:
        """Erase the thing from a copy. Returns whether the copy held any of it."""
        if not may_hold(copy, self._sought.found_in):
            return False
        with self._opened(copy) as (episodes, journal):
            if (erasing := self._plan(episodes, journal)).preview.empty:
                return False
            pages = journal.names()
            erasing.erase_from_journal()
            erasing.erase()
            clear_context(episodes.store)
            journal.rewrite()
            episodes.store.scrub()
            episodes.store.close()
            if copy.is_dir():
                _put_back(journal, pages, copy)
            else:
                write_archive(journal.folder.parent, copy, lean=True)
        return True

    def _plan(self, episodes: Episodes, journal: Journal) -> Erasing:
        what = self._sought.mention or _same_in(episodes, self._sought.named)
        return Erasing(episodes, journal, self._clock, what, _same_in(episodes, self._sought.spared))

    @contextmanager
    def _opened(self, copy: Path) -> Iterator[tuple[Episodes, Journal]]:
        (self._home / FOLDER).mkdir(mode=0o700, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=SCRATCH, dir=self._home / FOLDER) as name:
            scratch = Path(name)
            if copy.is_dir():
                _copy_out(copy, scratch)
            else:
                unpack(copy, scratch)
            with closing(Store(scratch)) as store:
                episodes = Episodes(store)
                yield episodes, Journal(scratch / "journal", episodes)


def _replaced_within(home: Path) -> Iterator[Path]:
    """Each is a home that may have been opened, and have copies of its own."""
    for folder in replaced(home):
        yield folder
        yield from _replaced_within(folder)


def _same_in(episodes: Episodes, memories: Collection[Memory]) -> list[int]:
    """After a restore, an id is given out a second time."""
    texts = {memory.id: memory.text for memory in memories}
    return [memory.id for memory in episodes.among(texts) if memory.text == texts[memory.id]]


def _copy_out(folder: Path, scratch: Path) -> None:
    check_database(folder / DATABASE, shown_as=folder / DATABASE)
    try:
        with reading(folder / DATABASE) as database:
            database.execute("VACUUM INTO ?", [str(scratch / DATABASE)])
    except sqlite3.Error as error:
        raise StoreError(f"{folder / DATABASE}: {error}.") from None
    (scratch / DATABASE).chmod(0o600)
    if (folder / "journal").is_dir():
        shutil.copytree(folder / "journal", scratch / "journal")


def _put_back(journal: Journal, pages: Collection[str], folder: Path) -> None:
    """The database goes last, so that after a crash the folder is still found to hold the thing."""
    with sole_writer(folder):
        drop_saved_state(folder)
        for name in pages:
            target = folder / journal.path(name).relative_to(journal.folder.parent)
            if journal.path(name).exists():
                target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                system.replace(journal.path(name), target)
            else:
                target.unlink(missing_ok=True)
        with closing(sqlite3.connect(folder / DATABASE)) as database:
            database.execute("PRAGMA journal_mode=DELETE")  # its log must not outlive it
        system.replace(journal.folder.parent / DATABASE, folder / DATABASE)
