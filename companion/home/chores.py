"""What falls due in the running of a home, apart from the companion's own life and its self."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from companion.agent.conversation import Conversation
from companion.agent.scheduler import Due, Need
from companion.config import load_settings
from companion.errors import InputError, in_words
from companion.home.forgetting import Forgetting
from companion.home.safekeeping import HELD, back_up_now, backup_due
from companion.home.upkeep import Upkeep
from companion.journal.pages import Journal
from companion.life.restraint import Restraint
from companion.paths import in_home
from companion.sources.library import Library
from companion.store.database import Store
from companion.tools.reminders.as_calendar import write_calendar
from companion.tools.reminders.book import Reminders
from companion.tools.reminders.delivery import Delivery
from companion.tools.web.watches import Watches


@dataclass(frozen=True)
class Chores:
    store: Store
    delivery: Delivery
    watches: Watches
    library: Library
    forgetting: Forgetting
    upkeep: Upkeep
    conversation: Conversation
    journal: Journal
    restraint: Restraint
    reminders: Reminders

    def remind(self) -> None:
        self.delivery.deliver(after=self._held_since())

    def due(self, now: datetime) -> Iterator[Due]:
        yield Due(Need.REMIND, self.remind)
        if not self._held_since():
            yield Due(Need.WATCH, self.watches.check_due)
            yield from (Due(Need.READ_SOURCES, partial(self.library.refresh, n), n) for n in self.library.stale(now))
        yield Due(Need.CALENDAR, self.keep_calendar)
        if self.forgetting.unfinished():
            yield Due(Need.JOURNAL, self.forgetting.finish, "forgetting")
        if backup_due(self.store, now):
            yield Due(Need.BACK_UP, partial(back_up_now, self.store, now))
        yield Due(Need.INDEX, self.upkeep.index)
        if self.upkeep.reflection_due() and not self.restraint.why_resting():
            yield Due(Need.REFLECT, self.upkeep.reflect)
        if self.conversation.speaker.is_outdated():
            yield Due(Need.INDEX, self.conversation.settle, "the chat's self")
        yield Due(Need.JOURNAL, self.journal.catch_up)
        yield Due(Need.REST, self.upkeep.rest_if_idle)

    def keep_calendar(self) -> None:
        home = self.store.path.parent
        if file := load_settings(home).calendar.file:
            try:
                write_calendar(self.reminders, in_home(home, file))
            except OSError as error:
                raise InputError(f"The reminders could not be written to {in_words(error)}") from None

    def _held_since(self) -> int:
        """After a restore and until the user resumes, whatever fell due before it may have been done already."""
        since = self.store.mark(HELD)
        if since and not load_settings(self.store.path.parent).life.paused:
            self.store.set_mark(HELD, 0)
            return 0
        return since
