"""The one place where the parts of a companion are made and joined."""

from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from companion.agent.actions import Actions
from companion.agent.conversation import Conversation
from companion.agent.runner import ToolRunner
from companion.agent.scheduler import Scheduler
from companion.agent.tool import Toolset
from companion.browser.browsers import Browsers
from companion.clock import Clock
from companion.config import Settings
from companion.errors import InputError, StoreError
from companion.events import Event, Events, LifeChanged, Notice, OnProgress, PlansChanged, Progress
from companion.home.chores import Chores
from companion.home.forgetting import Forgetting
from companion.home.studying import Studying
from companion.home.upkeep import Upkeep
from companion.identity.record import load_identity
from companion.journal.pages import Journal
from companion.life.character.character import Character
from companion.life.character.revising import Reviser
from companion.life.character.watching import Watcher
from companion.life.life import Life
from companion.memory.reading import Reader
from companion.memory.stream import MemoryStream
from companion.model.models import Around, Models
from companion.model.protocol import Backend
from companion.sources.library import Library
from companion.store.backups import back_up
from companion.store.database import Store
from companion.tools.calculate import Calculator
from companion.tools.character import CharacterTools
from companion.tools.clock import ClockTools
from companion.tools.lists.items import ListItems
from companion.tools.lists.tools import ListTools
from companion.tools.memory import MemoryTools
from companion.tools.projects import ProjectTools
from companion.tools.records import RecordTools
from companion.tools.reminders.book import Reminders
from companion.tools.reminders.by_hand import ReminderEditor
from companion.tools.reminders.delivery import Delivery
from companion.tools.reminders.schedule import days_named
from companion.tools.reminders.tools import ReminderTools
from companion.tools.servers.tools import ToolServers
from companion.tools.web.tools import WebTools
from companion.tools.web.watches import Watches
from companion.voice.voice import Voice


class App:
    def __init__(
        self,
        store: Store,
        settings: Settings,
        clock: Clock,
        backend: Backend | None = None,
        seed: int | None = None,
        around: Around | None = None,
    ) -> None:
        self.store, self.clock, identity = store, clock, load_identity(store)
        events = self.events = Events()
        models = self.models = Models(store, settings, clock, events, backend, seed, around)
        memory = self.memory = MemoryStream(
            store, models.encoder, clock, settings.chat.user_name, identity.current.name
        )
        self.journal = Journal(store.path.parent / "journal", memory.episodes)
        self.browsers = Browsers(store, models, clock, self.update_journal)
        self.watches = Watches(self.browsers, memory, clock, events, settings.browser.watch_minutes)
        self.reminders, self.items = Reminders(store, clock), ListItems(store, events)
        self.reminder_editor = ReminderEditor(self.reminders, memory, events)
        self.library = Library(store, clock)
        self.conversation = Conversation(models, memory, self.library, settings.chat, clock, events)
        self.forgetting = Forgetting(memory, self.conversation, self.journal, clock, events)
        self.upkeep = Upkeep(models, memory, self.conversation, settings, clock, events)
        self.life = Life(memory, self.browsers, self.library, models, self.journal, settings.life, clock, events)
        reviser = Reviser(memory, models, self.life.guardian, settings.self, clock, events)
        self._watcher = Watcher(memory, models, settings.self, settings.chat.user_name, clock, events)
        self.character = Character(store, reviser, self._watcher, self.life, clock, events)
        manner = CharacterTools(memory, reviser, events)
        reader = Reader(models, memory, days_named, manner.may_instruct)
        self.studying = Studying(reader, models, memory, self.conversation, self.life.restraint, events)
        self.tool_servers, self.voice = ToolServers(store, models), Voice(store.path.parent, events)
        self.tools = ToolRunner([*self._toolsets(), manner], Actions(store), self.tool_servers.added)
        self.conversation.equip(self.tools)
        events.subscribe(self._follow_the_self)
        chores = self._chores = Chores(
            store=store,
            delivery=Delivery(self.reminders, memory, clock, events),
            watches=self.watches,
            library=self.library,
            forgetting=self.forgetting,
            upkeep=self.upkeep,
            conversation=self.conversation,
            journal=self.journal,
            restraint=self.life.restraint,
            reminders=self.reminders,
        )
        events.subscribe(self._follow_the_reminders)
        sources = [chores.due, self.studying.due, self.life.due, self.character.due]
        self.scheduler = Scheduler(sources, chores.remind, clock, events)
        if store.writable:
            with suppress(StoreError):  # with the disk full it can still be read, and a tick tries again
                self.journal.write([] if self.journal.names() else [str(identity.born.date())])
                self.forgetting.finish()

    def _toolsets(self) -> list[Toolset]:
        memory, models = self.memory, self.models
        remembering = (
            MemoryTools(models, memory, self.forgetting, self.studying.correct),
            RecordTools(memory.episodes, self.reminders, models, self.clock),
        )
        return [
            ReminderTools(self.reminders, models, self.clock, self.events),
            ListTools(self.items),
            Calculator(),
            ClockTools(),
            ProjectTools(self.life, memory, models),
            *(() if "memory" in models.off else remembering),
            WebTools(self.browsers, self.watches, self.library, memory, models),
        ]

    def close(self) -> None:
        self.scheduler.stop()
        self.life.user_goes_first()
        self.browsers.close()
        self.library.opener.close()
        self.tool_servers.close()
        self.voice.close()
        try:
            self.upkeep.save_chat()
        finally:
            self.models.close()
            self.store.close()

    def end_simulation(self, on_progress: OnProgress) -> None:
        """The critique that the night would bring, and a snapshot."""
        self.life.critique(before=self.clock.now().date() + timedelta(1))
        today = self.clock.now().date()
        if "reflection" not in self.models.off and (days := self.journal.days(today - timedelta(today.weekday()))):
            self.life.review_week(days)
        if self._watcher.can_measure():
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

    def _follow_the_reminders(self, event: Event) -> None:
        if isinstance(event, PlansChanged):
            try:
                self._chores.keep_calendar()
            except InputError as error:
                self.events.emit(Notice(str(error)))

    def back_up_before_import(self, path: Path, tell: OnProgress) -> None:
        self.store.require_writer()
        if path.exists():
            with self.store.copying:
                back_up(
                    self.store.path.parent, self.clock.now(), "import", lambda _: tell(Progress("Backing up first"))
                )
