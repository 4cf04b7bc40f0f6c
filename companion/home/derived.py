"""What goes beside the memories when something is forgotten: all that mentions it or came of what is erased."""

from companion.agent.actions import Actions
from companion.browser.erase import erase_traces, find_traces
from companion.clock import Clock
from companion.identity.history import erase_from_selves, lines_to_erase
from companion.identity.snapshots import Snapshots
from companion.memory.erase import Mention, Preview
from companion.memory.goals import Goals
from companion.memory.moods import Moods
from companion.memory.remarks import Remarks
from companion.memory.stream import MemoryStream
from companion.tools.lists.items import erase_items, items_mentioning
from companion.tools.reminders.book import Reminders


class Derived:
    """Finding it changes nothing."""

    def __init__(self, memory: MemoryStream, clock: Clock, preview: Preview, mention: Mention | None) -> None:
        store = self._store = memory.store
        self._book, self._by_word = Reminders(store, clock), bool(mention)
        mentions = self._mentions = mention.found_in if mention else lambda _: False
        self._episodes = {erasure.memory.id for erasure in preview.erasures}
        # A message that only loses some other sentence keeps what it asked for.
        whole = {erasure.memory.id for erasure in preview.erasures if not erasure.left}
        self._traces, self._reminders = find_traces(store, mentions, whole), self._book.mentioning(mentions, whole)
        self._items = items_mentioning(store, mentions, whole)
        self._gone = {*(f"m{number}" for number in self._episodes), *(f"a{n}" for n in self._traces.attempts)}
        self._goals = Goals(store).touching(mentions, self._gone)
        self._lines = lines_to_erase(store, mentions, self._episodes)
        lessons = [one.quote for one in memory.beliefs.instructions(ever=True) if one.memory_id in self._episodes]
        self._prompted = {*self._lines, *lessons}
        self._snapshots = Snapshots(store).mentioning(
            lambda text: mentions(text) or any(line in text for line in self._prompted)
        )

    def remarks(self) -> tuple[str, ...]:
        counts = {
            "Reminders": len(self._reminders),
            "Items of lists": len(self._items),
            "Goals of its own": len(self._goals),
            "Lines of its self": len(self._lines),
            "Texts of snapshots": len(self._snapshots),
        }
        return (*self._traces.remarks(), *(f"{what} erased with it: {n:,}." for what, n in counts.items() if n))

    def erase(self) -> None:
        store = self._store
        with store.transaction():
            self._book.erase(self._reminders)
            erase_items(store, self._items)
            Actions(store).erase(self._mentions, self._episodes)
            erase_traces(store, self._traces, screenshots=self._by_word)
            Goals(store).erase(self._goals)
            Remarks(store).erase(self._mentions, self._gone | {f"g{number}" for number in self._goals})
            Moods(store).erase(self._episodes)
            erase_from_selves(store, self._mentions, self._episodes)
            Snapshots(store).erase(self._snapshots)
            if self._snapshots or self._prompted:
                store.execute("DELETE FROM readings")  # they hold replies that were made under those lines
            store.note_edit()
