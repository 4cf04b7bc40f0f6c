"""The one place where the parts of a companion are made and joined."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from companion.clock import Clock
from companion.config import Settings
from companion.errors import StoreError
from companion.events import Event, Events, LifeChanged, Notice, OnProgress
from companion.executive.browsers import Browsers
from companion.executive.character.character import Character
from companion.executive.character.revising import Reviser
from companion.executive.character.watching import Watcher
from companion.executive.forgetting import Forgetting
from companion.executive.life.life import Life
from companion.executive.loop import Due, Executive, Need
from companion.executive.models import Models
from companion.executive.pages import Pages
from companion.executive.promises import Promises
from companion.executive.upkeep import Upkeep
from companion.executive.watches import Watches
from companion.identity.record import load_identity
from companion.journal.pages import Journal
from companion.memory.stream import MemoryStream
from companion.mind.converse import Conversation, Errand
from companion.store.database import Store


class Parts:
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
        remembers = "memory" not in models.off
        self.conversation = Conversation(models.language, memory, settings.chat, clock, events, errands, remembers)
        self.forgetting = Forgetting(memory, self.conversation, self.journal, clock)
        self.upkeep = Upkeep(models, memory, self.conversation, settings, clock, events)
        self.life = Life(memory, self.browsers, models, self.journal, settings.life, clock, events)
        reviser = Reviser(memory, models, self.life.guardian, settings.self, clock, events)
        self._watcher = Watcher(memory, models, settings.self, settings.chat.user_name, clock, events)
        self.character = Character(store, reviser, self._watcher, self.life, clock, events)
        events.subscribe(self._follow_the_self)
        self.executive = Executive(
            [self._chores, self.life.due, self.character._due], self.promises.deliver, clock, events
        )
        if store.writable:
            self.journal.write([] if self.journal.names() else [str(identity.born.date())])
            self.forgetting.finish()

    def close(self) -> None:
        self.executive.stop()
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

    def _chores(self, _: datetime) -> Iterator[Due]:
        yield Due(Need.REMIND, self.promises.deliver)
        yield Due(Need.WATCH, self.watches.check_due)
        yield Due(Need.INDEX, self.upkeep.index)
        if self.upkeep.reflection_due() and not self.life.restraint.why_resting():
            yield Due(Need.REFLECT, self.upkeep.reflect)
        if self.models.language.loaded and self.conversation.is_outdated():
            yield Due(Need.INDEX, self.conversation.settle, "the chat's self")
        yield Due(Need.JOURNAL, self.journal.catch_up)
        yield Due(Need.REST, self.upkeep.rest_if_idle)
