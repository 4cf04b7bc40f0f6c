"""Forgetting across the whole home: database, browser records, chat context, saved model state and journal."""

import shutil
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from companion.browser.erase import Traces, erase_traces, find_traces
from companion.clock import Clock
from companion.executive.models import SAVED_STATE
from companion.identity.history import erase_from_selves
from companion.identity.snapshots import Snapshots
from companion.journal.pages import Journal
from companion.memory.erase import Mention, Preview, erase, plan_erasure
from companion.memory.goals import Goals
from companion.memory.moods import Moods
from companion.memory.remarks import Remarks
from companion.memory.reminders.book import Reminder, Reminders
from companion.memory.stream import MemoryStream
from companion.memory.summaries import summarize_day
from companion.mind.converse import Conversation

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
    def __init__(self, memory: MemoryStream, conversation: Conversation, journal: Journal, clock: Clock) -> None:
        self._memory, self._conversation, self._journal, self._clock = memory, conversation, journal, clock
        self._store = memory.store
        self._reminders = Reminders(memory.store, clock)
        self._home = memory.store.path.parent

    def preview(self, what: str | int, keep: Collection[int] = ()) -> Preview:
        mention = Mention(what) if isinstance(what, str) else None
        preview = plan_erasure(self._memory.episodes, mention or int(what), keep)
        pages = self._journal.erase_from_edits(mention, dry_run=True) if mention else []
        return replace(
            preview, journal_pages=tuple(map(str, pages)), others=_remarks(*self._elsewhere(preview, mention))
        )

    def forget(self, what: str | int, keep: Collection[int] = ()) -> Receipt:
        self._store.require_writer()
        mention = Mention(what) if isinstance(what, str) else None
        with self._conversation.lock:
            # First, since afterwards the word is nowhere to be had if this is cut short.
            pages = self._journal.erase_from_edits(mention) if mention else []
            with self._store.transaction():
                preview = plan_erasure(self._memory.episodes, mention or int(what), keep)
                gone = [erasure.memory for erasure in preview.erasures]
                traces, reminders = self._elsewhere(preview, mention)
                self._reminders.erase(reminders)
                self._erase_life(preview, traces, mention)
                erase_traces(self._store, traces, screenshots=bool(mention))
                tombstone = erase(self._memory.episodes, preview, mention, self._clock.now())
                self._conversation.withdraw({memory.id for memory in gone}, mention)
                for day in {memory.at.date() for memory in gone if memory.kind == "summary"}:
                    summarize_day(self._memory, str(day))
                self._store.set_mark(_UNFINISHED, 1)
            scrubbed = self.finish()
        imported = dict.fromkeys(memory.origin for memory in gone if memory.source == "import" and memory.origin)
        unreachable = [f"{origin}: the original of an import" for origin in imported]
        if not scrubbed:
            unreachable.append(f"{self._store.path}-wal: another program is reading it. Close that, then restart.")
        return Receipt(
            erased=tuple(erasure.memory.id for erasure in preview.erasures if not erasure.left),
            shortened=tuple(erasure.memory.id for erasure in preview.erasures if erasure.left),
            journal_pages=tuple(map(str, pages)),
            unreachable=(*unreachable, *(self._other_copies(mention) if mention else ())),
            tombstone=tombstone,
            others=_remarks(traces, reminders),
        )

    def finish(self) -> bool:
        """The part that is no transaction. It is run again at start-up until it has been seen through."""
        if self._store.mark(_UNFINISHED):
            shutil.rmtree(self._home / SAVED_STATE, ignore_errors=True)
            self._journal.rewrite()
            if not self._store.scrub():
                return False
            self._store.set_mark(_UNFINISHED, 0)
        return True

    def _elsewhere(self, preview: Preview, mention: Mention | None) -> tuple[Traces, list[Reminder]]:
        """What goes beside the memories. A message that only loses some other sentence keeps what it asked for."""
        gone = {erasure.memory.id for erasure in preview.erasures if not erasure.left}
        mentions = mention.found_in if mention else lambda _: False
        return find_traces(self._store, mentions, gone), self._reminders.mentioning(mentions, gone)

    def _erase_life(self, preview: Preview, traces: Traces, mention: Mention | None) -> None:
        """Goals, moods, diary sentences, lines of the self and snapshots' texts go with what they came of."""
        mentions, episodes = (
            mention.found_in if mention else lambda _: False,
            [one.memory.id for one in preview.erasures],
        )
        gone = {*(f"m{number}" for number in episodes), *(f"a{number}" for number in traces.attempts)}
        goals = Goals(self._store)
        goals.erase(numbers := goals.touching(mentions, gone))
        Remarks(self._store).erase(mentions, gone | {f"g{number}" for number in numbers})
        Moods(self._store).erase(episodes)
        lines = erase_from_selves(self._store, mentions, episodes)
        lines |= {
            belief.quote for belief in self._memory.beliefs.instructions(ever=True) if belief.memory_id in episodes
        }
        if Snapshots(self._store).erase(lambda text: mentions(text) or any(line in text for line in lines)) or lines:
            self._store.execute("DELETE FROM readings")  # they hold replies that were made under those lines
        self._store.set_mark("edits", self._store.mark("edits") + 1)

    def _other_copies(self, mention: Mention) -> list[str]:
        copies = []
        birth = self._store.tuples("SELECT creed, original_self, card FROM birth")[0]
        if any(map(mention.found_in, birth)):
            copies.append("the creed or original self, which cannot be changed")
        database = (Path(f"{self._store.path}{suffix}") for suffix in ("", "-wal", "-shm"))
        ours = {*database, *map(self._journal.path, self._journal.names())}
        for path in sorted(self._home.rglob("*")):
            # Opening the database as a plain file would cancel SQLite's locks on it.
            if path.is_file() and path not in ours and _holds(path, mention):
                copies.append(f"{path}: your own file, which was left alone")
        return copies


def _remarks(traces: Traces, reminders: list[Reminder]) -> tuple[str, ...]:
    return (*traces.remarks(), *[f"Reminders erased with it: {len(reminders):,}."] * bool(reminders))


def _holds(path: Path, mention: Mention) -> bool:
    try:
        with path.open(encoding="utf-8", errors="ignore") as file:
            return any(mention.found_in(line.replace("\0", "")) for line in file)
    except OSError:
        return False
