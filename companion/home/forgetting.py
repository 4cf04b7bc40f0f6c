"""Forgetting across the whole home: database, browser records, chat context, saved model state, journal and backups."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from companion.agent.conversation import Conversation
from companion.browser.logins import Logins
from companion.clock import Clock
from companion.errors import CompanionError, in_words
from companion.events import Events, MemoryChanged, PlansChanged, Progress
from companion.home.copies import Copies, Sought
from companion.home.erasing import Erasing
from companion.home.safekeeping import drop_stale_backups
from companion.home.searching import left_alone
from companion.journal.pages import Journal
from companion.memory.beliefs import Belief
from companion.memory.erase import Preview, Target
from companion.memory.mention import Mention
from companion.memory.stream import MemoryStream
from companion.memory.summaries import summarize_day
from companion.paths import drop_saved_state
from companion.store.backups import drop_leftovers

_UNFINISHED = "forgetting"
_QUICK_COPIES = 3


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
    """0 if nothing in the home itself was erased."""
    others: tuple[str, ...]
    """What else went, in words."""

    def lines(self) -> list[str]:
        counts = f"Memories erased: {len(self.erased):,}. Shortened: {len(self.shortened):,}."
        return [
            f"{counts} Receipt {self.tombstone}." if self.tombstone else counts,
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
        self._logins = Logins(self._home)

    def preview(self, what: Target, keep: Collection[int] = ()) -> Preview:
        preview = self._plan(what, keep).preview
        if not self._store.writable:
            return preview
        with self._store.copying:
            sought = self._sought(what, keep, preview)
            copies = Copies(self._home, sought, self._clock)
            folders = [folder for folder in copies.folders if _holds(copies, folder)]
            # Opening every backup takes seconds, so it is done only when nothing else has it.
            found = folders or not preview.empty or any(_holds(copies, path) for path in reversed(copies.backups))
        backups = ["It also goes from any automatic backup that has it. No backup is deleted."]
        others = [*preview.others, *map(_about_folder, folders), *(backups if found and copies.backups else [])]
        return replace(preview, others=(*others, *map(_about_login, self._logins.mentioning(sought.found_in))))

    def forget(self, what: Target, keep: Collection[int] = ()) -> Receipt:
        """The copies go first. If that is cut short, the thing is still remembered and can be forgotten again."""
        self._store.require_writer()
        with self._conversation.lock, self._store.copying:
            planned = self._plan(what, keep)
            sought, originals = self._sought(what, keep, planned.preview), planned.originals()
            drop_leftovers(self._home)
            copies, unreachable = self._scrub_copies(Copies(self._home, sought, self._clock))
            for site in self._logins.mentioning(sought.found_in):
                self._logins.drop(site)
                copies.append(_about_login(site))
            preview, tombstone = self._erase(what, keep, sought.mention)
            if not self.finish():
                unreachable.append(f"{self._store.path}-wal: another program is reading it. Close that, then restart.")
        self._events.emit(MemoryChanged())
        self._events.emit(PlansChanged())
        gone = [erasure.memory for erasure in preview.erasures]
        imported = dict.fromkeys(memory.origin for memory in gone if memory.source == "import" and memory.origin)
        unreachable += [f"{origin}: the original of an import" for origin in imported]
        unreachable += [f"{one}: the original in a source, which is read again if it changes" for one in originals]
        if any(map(sought.found_in, self._store.tuples("SELECT creed, original_self, card FROM birth")[0])):
            unreachable.append("the creed or original self, which cannot be changed")
        return Receipt(
            erased=tuple(erasure.memory.id for erasure in preview.erasures if not erasure.left),
            shortened=tuple(erasure.memory.id for erasure in preview.erasures if erasure.left),
            journal_pages=preview.journal_pages,
            unreachable=(*unreachable, *left_alone(self._home, sought.found_in)),
            tombstone=tombstone,
            others=(*preview.others, *copies),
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
                drop_saved_state(self._home)
                self._journal.rewrite()
                drop_stale_backups(self._store, self._clock.now())
                if not self._store.scrub():
                    return False
                self._store.set_mark(_UNFINISHED, 0)
        return True

    def unfinished(self) -> bool:
        return bool(self._store.mark(_UNFINISHED))

    def _plan(self, what: Target, keep: Collection[int]) -> Erasing:
        target = Mention(what) if isinstance(what, str) else what if isinstance(what, tuple | Belief) else (int(what),)
        return Erasing(self._memory.episodes, self._journal, self._clock, target, keep)

    def _sought(self, what: Target, keep: Collection[int], preview: Preview) -> Sought:
        named = [erasure.memory for erasure in preview.erasures if not erasure.derived]
        return Sought(Mention(what) if isinstance(what, str) else None, named, self._memory.episodes.among(keep))

    def _scrub_copies(self, copies: Copies) -> tuple[list[str], list[str]]:
        """Returns what was done, and what could not be."""
        scrubbed, unreachable, every = [], [], [*copies.folders, *copies.backups]
        for number, copy in enumerate(every):
            if len(every) > _QUICK_COPIES:
                self._events.emit(Progress("Forgetting in the backups", number, len(every)))
            try:
                if copies.scrub(copy):
                    scrubbed.append(copy)
            except (CompanionError, OSError) as error:
                unreachable.append(f"{copy}, which may hold it. Delete it if it must go. {in_words(error)}")
        done = [_about_folder(copy) for copy in scrubbed if copy in copies.folders]
        if backups := len(scrubbed) - len(done):
            done.append(f"Automatic backups that had it, and are kept without it: {backups:,}.")
        return done, unreachable

    def _erase(self, what: Target, keep: Collection[int], mention: Mention | None) -> tuple[Preview, int]:
        erasing = self._plan(what, keep)
        erasing.erase_from_journal()
        if erasing.preview.empty:
            if self._conversation.off_the_record:
                self._conversation.withdraw(set(), mention)
            return erasing.preview, 0
        with self._store.transaction():
            erasing.look_again()  # background work may have built on the memories meanwhile
            tombstone = erasing.erase()
            gone = [erasure.memory for erasure in erasing.preview.erasures]
            self._conversation.withdraw({memory.id for memory in gone}, mention)
            for day in {memory.at.date() for memory in gone if memory.kind == "summary"}:
                summarize_day(self._memory, str(day))
            self._store.set_mark(_UNFINISHED, 1)
        return erasing.preview, tombstone


def _holds(copies: Copies, copy: Path) -> bool:
    """False for a copy that cannot be read, which the receipt will name."""
    with suppress(CompanionError, OSError):
        return copies.holds(copy)
    return False


def _about_folder(folder: Path) -> str:
    return f"It also goes from {folder}, which a restore replaced. The rest of that stays."


def _about_login(site: str) -> str:
    return f"The login that is kept for {site} goes with it."
