"""Forgetting across the whole home: database, browser records, chat context, saved model state, journal and backups."""

import shutil
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from companion.agent.conversation import Conversation
from companion.clock import Clock
from companion.events import Events, MemoryChanged, PlansChanged
from companion.home.copies import file_holds, replaced_holding
from companion.home.derived import Derived
from companion.home.safekeeping import STALE, drop_stale_backups
from companion.journal.pages import Journal
from companion.memory.erase import Mention, Preview, Target, erase, plan_erasure
from companion.memory.stream import MemoryStream
from companion.memory.summaries import summarize_day
from companion.model.models import SAVED_STATE
from companion.store.backups import automatic, leftovers

_UNFINISHED = "forgetting"


@dataclass(frozen=True)
class Receipt:
    erased: tuple[int, ...]
    """Memories that are gone whole."""
    shortened: tuple[int, ...]
    """Memories that lost only the sentences that mentioned it."""
    journal_pages: tuple[str, ...]
    """Pages on which the user's own writing mentioned it."""
    unreachable: tuple[str, ...]
    """Copies that remain, and why."""
    tombstone: int
    others: tuple[str, ...]
    """What else went, in words."""

    def lines(self) -> list[str]:
        return [
            f"Memories erased: {len(self.erased):,}. Shortened: {len(self.shortened):,}. Receipt {self.tombstone}.",
            *(f"Also erased from your lines in {page}" for page in self.journal_pages),
            *self.others,
            *(f"Not reached: {copy}" for copy in self.unreachable),
            "Copies of the home that you or a backup program made are out of reach.",
        ]


class Forgetting:
    def __init__(
        self, memory: MemoryStream, conversation: Conversation, journal: Journal, clock: Clock, events: Events
    ) -> None:
        self._memory, self._conversation, self._journal, self._clock = memory, conversation, journal, clock
        self._store, self._events = memory.store, events
        self._home = memory.store.path.parent

    def preview(self, what: Target, keep: Collection[int] = ()) -> Preview:
        mention = Mention(what) if isinstance(what, str) else None
        preview = plan_erasure(self._memory.episodes, mention or _ids(what), keep)
        pages = self._journal.erase_from_edits(mention, dry_run=True) if mention else []
        others = Derived(self._memory, self._clock, preview, mention).remarks()
        preview = replace(preview, journal_pages=tuple(map(str, pages)), others=others)
        folders = self._replaced(preview, mention)
        return replace(preview, others=(*others, *self._about_copies(folders, bool(folders) or not preview.empty)))

    def forget(self, what: Target, keep: Collection[int] = ()) -> Receipt:
        self._store.require_writer()
        mention = Mention(what) if isinstance(what, str) else None
        with self._conversation.lock, self._store.copying:
            # First, since afterwards the word is nowhere to be had if this is cut short.
            pages = self._journal.erase_from_edits(mention) if mention else []
            with self._store.transaction():
                preview = plan_erasure(self._memory.episodes, mention or _ids(what), keep)
                for folder in (folders := self._replaced(preview, mention)):
                    shutil.rmtree(folder)
                gone = [erasure.memory for erasure in preview.erasures]
                (derived := Derived(self._memory, self._clock, preview, mention)).erase()
                tombstone = erase(self._memory.episodes, preview, mention, self._clock.now())
                self._conversation.withdraw({memory.id for memory in gone}, mention)
                for day in {memory.at.date() for memory in gone if memory.kind == "summary"}:
                    summarize_day(self._memory, str(day))
                copies = self._about_copies(folders, found := bool(gone or pages or folders or derived.remarks()))
                self._store.set_mark(_UNFINISHED, 1)
                if found and (automatic(self._home) or leftovers(self._home)):
                    self._store.set_mark(STALE, 1)
            scrubbed = self.finish()
        self._events.emit(MemoryChanged())
        self._events.emit(PlansChanged())
        imported = dict.fromkeys(memory.origin for memory in gone if memory.source == "import" and memory.origin)
        unreachable = [f"{origin}: the original of an import" for origin in imported]
        if self._store.mark(STALE):
            unreachable.append(
                "the automatic backups, which stay since the database is damaged. Run `companion doctor`."
            )
        if not scrubbed:
            unreachable.append(f"{self._store.path}-wal: another program is reading it. Close that, then restart.")
        return Receipt(
            erased=tuple(erasure.memory.id for erasure in preview.erasures if not erasure.left),
            shortened=tuple(erasure.memory.id for erasure in preview.erasures if erasure.left),
            journal_pages=tuple(map(str, pages)),
            unreachable=(*unreachable, *(self._other_copies(mention) if mention else ())),
            tombstone=tombstone,
            others=(*derived.remarks(), *copies),
        )

    def correct(self, memory_id: int, text: str) -> int:
        """Returns the id of the memory that takes its place. The old one stays as history and is never recalled."""
        with self._conversation.lock:
            with self._store.transaction():
                new, outdated = self._memory.correct(memory_id, text)
                self._conversation.withdraw(outdated)
            self._journal.rewrite()
        self._events.emit(MemoryChanged())
        return new.id

    def finish(self) -> bool:
        """The part that is no transaction. It is run again, after a restart too, until it has been seen through."""
        with self._store.copying:
            if self.unfinished():
                shutil.rmtree(self._home / SAVED_STATE, ignore_errors=True)
                self._journal.rewrite()
                drop_stale_backups(self._store, self._clock.now())
                if not self._store.scrub():
                    return False
                self._store.set_mark(_UNFINISHED, 0)
        return True

    def unfinished(self) -> bool:
        return bool(self._store.mark(_UNFINISHED))

    def _replaced(self, preview: Preview, mention: Mention | None) -> list[Path]:
        texts = {erasure.memory.text for erasure in preview.erasures if not erasure.derived}
        return replaced_holding(self._home, mention.found_in if mention else texts.__contains__)

    def _about_copies(self, folders: list[Path], found: bool) -> list[str]:
        backups = len(automatic(self._home)) * found
        return [
            *[f"Automatic backups that give way to a new one: {backups:,}."] * bool(backups),
            *(f"Deleted whole, since it has that too: {folder}, which a restore replaced." for folder in folders),
        ]

    def _other_copies(self, mention: Mention) -> list[str]:
        copies = []
        birth = self._store.tuples("SELECT creed, original_self, card FROM birth")[0]
        if any(map(mention.found_in, birth)):
            copies.append("the creed or original self, which cannot be changed")
        database = (Path(f"{self._store.path}{suffix}") for suffix in ("", "-wal", "-shm"))
        ours = {*database, *automatic(self._home), *map(self._journal.path, self._journal.names())}
        for path in sorted(self._home.rglob("*")):
            # Opening the database as a plain file would cancel SQLite's locks on it.
            if path.is_file() and path not in ours and file_holds(path, mention.found_in):
                copies.append(f"{path}: your own file, which was left alone")
        return copies


def _ids(what: Target) -> tuple[int, ...]:
    return what if isinstance(what, tuple) else (int(what),)
