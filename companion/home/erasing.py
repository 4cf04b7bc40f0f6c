"""What forgetting takes from one home or copy: the memories, and all that mentions the thing or came of them."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from companion.agent.actions import Actions
from companion.browser.erase import count_screenshots, erase_traces, find_traces
from companion.clock import Clock
from companion.identity.history import count_reasons_to_erase, erase_from_selves, lines_to_erase
from companion.identity.snapshots import Snapshots
from companion.journal.pages import Journal
from companion.memory.beliefs import Belief, Beliefs
from companion.memory.episodes import Episodes
from companion.memory.erase import Preview, erase, labels_mentioning, plan_erasure
from companion.memory.goals import Goals
from companion.memory.mention import Mention
from companion.memory.moods import Moods
from companion.memory.projects.records import Projects
from companion.memory.remarks import Remarks
from companion.sources.calendars import Calendars
from companion.sources.excerpts import Excerpts, Mentioning
from companion.tools.lists.items import erase_items, items_mentioning
from companion.tools.reminders.book import Reminders
from companion.tools.servers.records import erase_servers, servers_mentioning


class Erasing:
    """Making one changes nothing. `erase` takes what `preview` lists."""

    def __init__(
        self,
        episodes: Episodes,
        journal: Journal,
        clock: Clock,
        what: Mention | Belief | Sequence[int],
        keep: Collection[int],
    ) -> None:
        self._episodes, self._journal, self._clock, self._store = episodes, journal, clock, episodes.store
        self._mention = what if isinstance(what, Mention) else None
        self._mentions = self._mention.found_in if self._mention else lambda _: False
        self._what, self._keep = what, keep
        self._pages = journal.erase_from_edits(self._mention, dry_run=True) if self._mention else []
        self.look_again()

    def look_again(self) -> None:
        """In the database."""
        self.preview: Preview = plan_erasure(self._episodes, self._what, self._keep)
        self._find_the_rest()
        self.preview = replace(self.preview, journal_pages=tuple(map(str, self._pages)), others=self._what_touches_it())
        if not self.preview.empty:
            self.preview = replace(self.preview, others=(*self.preview.others, *self._what_cannot_be_searched()))

    def _find_the_rest(self) -> None:
        store, mentions = self._store, self._mentions
        self._memories = {erasure.memory.id for erasure in self.preview.erasures}
        # A message that only loses some other sentence keeps what it asked for.
        whole = {erasure.memory.id for erasure in self.preview.erasures if not erasure.left}
        self._traces = find_traces(store, mentions, whole)
        self._reminders = Reminders(store, self._clock).mentioning(mentions, whole)
        self._items = items_mentioning(store, mentions, whole)
        files = [path for one in self.preview.erasures if not one.left for path in one.memory.files]
        self._handed = Excerpts(store).handed(files)
        self.read = Excerpts(store).mentioning(mentions) if self._mention else Mentioning((), (), (), ())
        self._events, self._servers = Calendars(store).mentioning(mentions), servers_mentioning(store, mentions)
        self._actions = Actions(store).touching(mentions, self._memories)
        gone = {*(f"m{number}" for number in self._memories), *(f"a{n}" for n in self._traces.attempts)}
        self._written = Projects(store).touching(mentions, gone)
        gone |= {*(f"w{number}" for number in self._written.projects), *(f"p{n}" for n in self._written.pieces)}
        self._goals = Goals(store).touching(mentions, gone)
        self._remarks = Remarks(store).touching(mentions, gone | {f"g{number}" for number in self._goals})
        self._lines = lines_to_erase(store, mentions, self._memories)
        lessons = [one.quote for one in Beliefs(store).instructions(ever=True) if one.memory_id in self._memories]
        self._prompted = {*self._lines, *lessons}
        self._snapshots = Snapshots(store).mentioning(
            lambda text: mentions(text) or any(line in text for line in self._prompted)
        )

    def originals(self) -> list[str]:
        """The files and addresses that the erased text of sources came from."""
        calendars = Calendars(self._store).locations_of(self._events)
        return list(dict.fromkeys([*self.read.originals, *self._handed.originals, *calendars]))

    def _what_touches_it(self) -> tuple[str, ...]:
        counts = {
            "Reminders": len(self._reminders),
            "Items of lists": len(self._items),
            "Receipts": len(self._actions),
            "Names of speakers and sources": len(
                labels_mentioning(self._episodes, self._mention) if self._mention else ()
            ),
            "Sources": len({*self.read.sources, *self._handed.sources}),
            "Events of calendars": len(self._events),
            "Tool servers": len(self._servers),
            "Documents in sources": len(self.read.documents),
            "Passages of sources": len(self.read.excerpts),
            "Projects": len(self._written.projects),
            "Parts, drafts and proposals of projects": len(self._written.pieces),
            "Goals of its own": len(self._goals),
            "Remarks in its journal": len(self._remarks),
            "Lines of its self": len(self._lines),
            "Reasons for changes to its self": count_reasons_to_erase(self._store, self._mentions, self._memories),
            "Texts of snapshots": len(self._snapshots),
        }
        return (*self._traces.remarks(), *_counted(counts))

    def _what_cannot_be_searched(self) -> list[str]:
        screenshots = count_screenshots(self._store) if self._mention else 0
        traces = Actions(self._store).count_traces() if self._memories else 0
        return _counted(
            {"Screenshots, any of which may show it,": screenshots, "Traces, any of which may quote it,": traces}
        )

    def erase_from_journal(self) -> None:
        """The user's own lines. Call it before `erase`, after which a crash would leave no word to search for."""
        if self._mention and self._pages:
            self._journal.erase_from_edits(self._mention)

    def erase(self) -> int:
        """From the database. Returns the tombstone's id."""
        store, actions = self._store, Actions(self._store)
        with store.transaction():
            Reminders(store, self._clock).erase(self._reminders)
            erase_items(store, self._items)
            actions.erase(self._actions)
            if self._memories:
                actions.erase_traces()
            erase_traces(store, self._traces, screenshots=bool(self._mention))
            Excerpts(store).erase(self.read)
            Excerpts(store).erase(self._handed)
            Calendars(store).erase(self._events)
            erase_servers(store, self._servers)
            Projects(store).erase(self._written)
            Goals(store).erase(self._goals)
            Remarks(store).erase(self._remarks)
            Moods(store).erase(self._memories)
            erase_from_selves(store, self._mentions, self._memories)
            Snapshots(store).erase(self._snapshots)
            if self._snapshots or self._prompted:
                store.execute("DELETE FROM readings")  # they hold replies that were made under those lines
            store.note_edit()
            return erase(self._episodes, self.preview, self._mention, self._clock.now())


def _counted(counts: dict[str, int]) -> list[str]:
    return [f"{what} erased with it: {count:,}." for what, count in counts.items() if count]
