"""The one place where the parts of a companion are made and joined."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

from companion.agent.conversation import Conversation, Errand
from companion.agent.scheduler import Due, Need, Scheduler
from companion.browser.browsers import Browsers
from companion.clock import Clock
from companion.config import Settings, load_settings
from companion.errors import StoreError
from companion.events import Event, Events, LifeChanged, Notice, OnProgress, Progress
from companion.home.forgetting import Forgetting
from companion.home.safekeeping import HELD, back_up_now, backup_due
from companion.home.upkeep import Upkeep
from companion.identity.record import load_identity
from companion.journal.pages import Journal
from companion.life.character.character import Character
from companion.life.character.revising import Reviser
from companion.life.character.watching import Watcher
from companion.life.life import Life
from companion.memory.stream import MemoryStream
from companion.model.models import Models
from companion.store.backups import back_up
from companion.store.database import Store
from companion.tools.briefings import Briefings
from companion.tools.pages import Pages
from companion.tools.promises import Promises
from companion.tools.watches import Watches


class App:
    def __init__(self, store: Store, settings: Settings, clock: Clock) -> None:
        self.store, self.clock, identity = store, clock, load_identity(store)
        events = self.events = Events()
        models = self.models = Models(store, settings, clock, events)
        memory = self.memory = MemoryStream(
            store, models.encoder, clock, settings.chat.user_name, identity.current.name
        )
        self.journal = Journal(store.path.parent / "journal", memory.episodes)
        self.browsers = Browsers(store, models, clock, self.update_journal)
        self.watches = Watches(self.browsers, memory, clock, events, settings.browser.watch_minutes)
        self.promises = Promises(memory, clock, events)
        errands: list[Errand] = [
            self.promises,
            Pages(self.browsers, self.watches, memory, lambda: models.showing("browsing")),
        ]
        if remembers := "memory" not in models.off:
            errands.append(Briefings(memory.episodes, clock))
        self.conversation = Conversation(models.language, memory, settings.chat, clock, events, errands, remembers)
        self.forgetting = Forgetting(memory, self.conversation, self.journal, clock)
        self.upkeep = Upkeep(models, memory, self.conversation, settings, clock, events)
        self.life = Life(memory, self.browsers, models, self.journal, settings.life, clock, events)
        reviser = Reviser(memory, models, self.life.guardian, settings.self, clock, events)
        self._watcher = Watcher(memory, models, settings.self, settings.chat.user_name, clock, events)
        self.character = Character(store, reviser, self._watcher, self.life, clock, events)
        events.subscribe(self._follow_the_self)
        self.scheduler = Scheduler([self._chores, self.life.due, self.character._due], self._remind, clock, events)
        if store.writable:
            with suppress(StoreError):  # with the disk full it can still be read, and a tick tries again
                self.journal.write([] if self.journal.names() else [str(identity.born.date())])
                self.forgetting.finish()

    def close(self) -> None:
        self.scheduler.stop()
        self.life.user_goes_first()
        self.browsers.close()
        try:
            self.upkeep.save_chat()
        finally:
            self.models.close()
            self.store.close()

    def end_simulation(self, on_progress: OnProgress) -> None:
        """The critique that the night would bring, and a snapshot."""
        self.life.critique(before=self.clock.now().date() + timedelta(1))
        self._watcher.take("simulation", on_progress)
        self.journal.catch_up()

    def update_journal(self) -> None:
        try:
            if self.store.writable:
                self.journal.catch_up()
        except StoreError as error:  # the page is caught up next time
            self.events.emit(Notice(str(error)))

    def _follow_the_self(self, event: Event) -> None:
        if isinstance(event, LifeChanged):
            self.memory.own_name = load_identity(self.store).current.name
            self.update_journal()

    def back_up_before_import(self, path: Path, tell: OnProgress) -> None:
        self.store.require_writer()
        if path.exists():
            with self.store.copying:
                back_up(
                    self.store.path.parent, self.clock.now(), "import", lambda _: tell(Progress("Backing up first"))
                )

    def _held_since(self) -> int:
        """After a restore and until the user resumes, whatever fell due before it may have been done already."""
        if (since := self.store.mark(HELD)) and not load_settings(self.store.path.parent).life.paused:
            self.store.set_mark(HELD, since := 0)
        return since

    def _remind(self) -> None:
        self.promises.deliver(after=self._held_since())

    def _chores(self, now: datetime) -> Iterator[Due]:
        yield Due(Need.REMIND, self._remind)
        if not self._held_since():
            yield Due(Need.WATCH, self.watches.check_due)
        if self.forgetting.unfinished():
            yield Due(Need.JOURNAL, self.forgetting.finish, "forgetting")
        if backup_due(self.store, now):
            yield Due(Need.BACK_UP, partial(back_up_now, self.store, now))
        yield Due(Need.INDEX, self.upkeep.index)
        if self.upkeep.reflection_due() and not self.life.restraint.why_resting():
            yield Due(Need.REFLECT, self.upkeep.reflect)
        if self.models.language.loaded and self.conversation.is_outdated():
            yield Due(Need.INDEX, self.conversation.settle, "the chat's self")
        yield Due(Need.JOURNAL, self.journal.catch_up)
        yield Due(Need.REST, self.upkeep.rest_if_idle)
