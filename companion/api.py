"""`Companion`, the one public class. It wires the parts together."""

import threading
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from os import PathLike
from pathlib import Path
from types import TracebackType
from typing import Self

from companion.browser.approval import Approver
from companion.browser.attempts import Attempt, Attempts, Deed
from companion.browser.skills.library import Skill
from companion.clock import Clock, SystemClock
from companion.config import Settings
from companion.errors import ModelError, StoreError
from companion.events import Activity, Events, Listener, MemoryChanged, Notice, OnProgress, Progress
from companion.executive.birth import Birth
from companion.executive.browser import Browser
from companion.executive.browsers import Browsers
from companion.executive.drafts import Drafts
from companion.executive.forgetting import Forgetting, Receipt
from companion.executive.models import Models
from companion.executive.pages import Pages
from companion.executive.promises import SNOOZE, Promises
from companion.executive.upkeep import Upkeep
from companion.executive.watches import Watch, Watches
from companion.identity.record import Identity, load_identity
from companion.journal.pages import Journal
from companion.memory.beliefs import Belief
from companion.memory.episodes import Memory, Relation
from companion.memory.erase import Preview
from companion.memory.importers.run import ImportReport, run_import
from companion.memory.interview import INTERVIEW
from companion.memory.recall import Scoring
from companion.memory.reminders.book import Reminder
from companion.memory.stream import MemoryStream
from companion.mind.converse import Conversation, Reply
from companion.paths import home_folder, write_atomically
from companion.store.database import Store

OnText = Callable[[str], object]
AnyPath = str | PathLike[str]


class Companion:
    """Use `Companion.open`. Every method may be called from any thread."""

    def __init__(self, store: Store, settings: Settings, clock: Clock) -> None:
        self.home = store.path.parent
        self._store, self._clock, self._events = store, clock, Events()
        name = load_identity(store).current.name
        self._models = Models(store, settings, clock, self._events)
        self._memory = MemoryStream(store, self._models.encoder, clock, settings.chat.user_name, name)
        self._browsers = Browsers(store, self._models, clock, self._update_journal)
        self._watches = Watches(self._browsers, self._memory, clock, self._events, settings.browser.watch_minutes)
        self._promises = Promises(self._memory, clock, self._events)
        pages = Pages(self._browsers, self._watches, self._memory, lambda: self._models.showing("browsing"))
        self._conversation = Conversation(
            self._models.language, self._memory, settings.chat, clock, self._events, [self._promises, pages]
        )
        self._journal = Journal(self.home / "journal", self._memory.episodes)
        self._forgetting = Forgetting(self._memory, self._conversation, self._journal, clock)
        self._upkeep = Upkeep(
            self._models,
            self._memory,
            self._conversation,
            self._journal,
            self._watches,
            self._promises,
            settings,
            clock,
            self._events,
        )
        self._drafts = Drafts(self._read_draft)
        if store.writable:
            self._journal.write([] if self._journal.days() else [self.identity.born.date()])
            self._forgetting.finish()

    @classmethod
    def open(
        cls,
        home: AnyPath | None = None,
        *,
        model: AnyPath | None = None,
        clock: Clock | None = None,
        creed: AnyPath | None = None,
        card: AnyPath | None = None,
        name: str | None = None,
        user: str | None = None,
    ) -> Self:
        """Open the companion in `home`, creating it if new. Models are loaded on first need.

        `creed`, `card`, its `name` and the `user`'s name apply only to a new one. `model` is remembered by a new
        one, and otherwise holds until it is closed.
        """
        clock = clock or SystemClock()
        store, settings = Birth(home_folder(home), model, creed, card, name, user).open(clock)
        try:
            return cls(store, settings, clock)
        except BaseException:
            store.close()
            raise

    def close(self) -> None:
        self._drafts.offer("")
        self._upkeep.stop()
        self._browsers.close()
        try:
            self._upkeep.save_chat()
        finally:
            self._models.close()
            self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self.close()

    @property
    def identity(self) -> Identity:
        return load_identity(self._store)

    def subscribe(self, listener: Listener) -> None:
        self._events.subscribe(listener)

    # Talking

    def say(self, text: str, on_text: OnText | None = None, stop: threading.Event | None = None) -> Reply:
        """The message is stored before the reply starts. Setting `stop` ends the reply early."""
        with self._turn():
            return self._conversation.say(text, self._models.ready, on_text, stop)

    def retry(self, on_text: OnText | None = None, stop: threading.Event | None = None) -> Reply:
        with self._turn():
            return self._conversation.retry(self._models.ready, on_text, stop)

    def greet(self, on_text: OnText | None = None, stop: threading.Event | None = None) -> Reply:
        """Have it introduce itself."""
        with self._turn():
            self._models.ready()
            return self._conversation.greet(on_text, stop)

    def draft(self, text: str) -> None:
        """Tell it what is being typed, so that the reply starts sooner. Returns at once; nothing is stored."""
        self._drafts.offer(text)

    def wake(self) -> None:
        """Fetch, load and check the models now, rather than on first need."""
        self._store.require_writer()
        self._models.ready()
        self._models.encoder.load()
        self._conversation.wake()
        self._conversation.settle()
        self._events.emit(Activity("idle"))

    @property
    def off_the_record(self) -> bool:
        """While true, nothing said is written anywhere. Setting it back drops those turns from the context too."""
        return self._conversation.off_the_record

    @off_the_record.setter
    def off_the_record(self, off: bool) -> None:
        self._conversation.set_off_the_record(off)

    def history(self, limit: int = 50, before: int | None = None) -> list[Memory]:
        return self._memory.episodes.history(limit, before)

    def inbox(self) -> list[Memory]:
        """The messages that it began, oldest first."""
        return self._memory.inbox()

    def reminders(self) -> list[Reminder]:
        """Those that are pending, the soonest first."""
        return self._promises.book.pending()

    def snooze(self, reminder_id: int, by: timedelta = SNOOZE) -> Reminder:
        return self._promises.snooze(reminder_id, by)

    def cancel_reminder(self, reminder_id: int) -> None:
        self._promises.book.cancel(reminder_id)

    def rate(self, reply_id: int, good: bool, comment: str = "") -> None:
        """Thumbs up or down. A comment becomes a standing lesson."""
        self._memory.rate(reply_id, good, comment)
        self._events.emit(MemoryChanged())

    # Memory

    def remember(self, text: str, speaker: str | None = None, at: datetime | None = None) -> int:
        return self._memory.remember(text, speaker, at).id

    def recall(self, query: str, k: int = 10, *, scoring: Scoring = "hybrid") -> list[Memory]:
        self._models.last_used = self._clock.now()
        self._memory.catch_up()
        return [hit.memory for hit in self._memory.recall.search(query, k, scoring=scoring).hits]

    def memory(self, memory_id: int) -> Memory:
        return self._memory.episodes.get(memory_id)

    def memories(self, which: str = "recent", limit: int = 200) -> list[Memory]:
        """Newest first. `which` is `recent`, `pinned`, `insights` or `summaries`."""
        return self._memory.episodes.listed(which, limit)

    def sources(self, memory_id: int, relation: Relation | None = None) -> list[Memory]:
        """What a reply answered and recalled, what an insight or summary cites, or what a correction replaced."""
        return self._memory.episodes.sources(memory_id, relation)

    def beliefs(self) -> list[Belief]:
        return self._memory.beliefs.about_user()

    def interview(self, ask: Callable[[str], str | None]) -> None:
        """`ask` gets each question, and returns the answer, "" to skip it or None to stop."""
        for question in INTERVIEW:
            if (answer := ask(question.text)) is None:
                break
            if answer.strip():
                self._memory.note_answer(question.text, answer, question.kind, question.topic)
        self._events.emit(MemoryChanged())

    def correct(self, memory_id: int, text: str) -> int:
        """Returns the id of the memory that takes its place. The old one stays as history and is never recalled."""
        with self._conversation.lock:
            with self._store.transaction():
                new, outdated = self._memory.correct(memory_id, text)
                self._conversation.withdraw(outdated)
            self._journal.write(self._journal.days())
        self._events.emit(MemoryChanged())
        return new.id

    def pin(self, memory_id: int, pinned: bool = True) -> None:
        self._memory.pin(memory_id, pinned)
        self._events.emit(MemoryChanged())

    def preview_forget(self, what: str | int, *, keep: Collection[int] = ()) -> Preview:
        return self._forgetting.preview(what, keep)

    def forget(self, what: str | int, *, keep: Collection[int] = ()) -> Receipt:
        """Erase every mention of a word or phrase, or one memory by id, with all that was derived from it."""
        receipt = self._forgetting.forget(what, keep)
        self._events.emit(MemoryChanged())
        return receipt

    def preview_import(self, path: AnyPath, on_progress: OnProgress | None = None) -> ImportReport:
        return run_import(self._memory, Path(path), on_progress or self._events.emit, dry_run=True)

    def import_from(self, path: AnyPath, on_progress: OnProgress | None = None) -> ImportReport:
        """Importing twice adds nothing, so an interrupted import is resumed by running it again."""
        tell = on_progress or self._events.emit
        report = run_import(self._memory, Path(path), tell)
        total = self._memory.recall.backlog()
        self._upkeep.embed_backlog(lambda left: tell(Progress("Indexing by meaning", max(total - left, 0), total)))
        self._events.emit(MemoryChanged())
        return report

    # Browser

    def browser(
        self,
        site: AnyPath | None = None,
        *,
        allow: Iterable[str] = (),
        approve: Approver | None = None,
        headed: bool = False,
    ) -> Browser:
        """A fresh browser that serves the folder `site`, and reaches only the user's allowed sites and `allow`.

        `approve` is asked before each action that could send something to a live site. With none, the answer is no.
        """
        return self._browsers.open(None if site is None else Path(site), allow, approve, headed)

    def allowed_sites(self) -> list[str]:
        return self._browsers.allowed()

    def allow_site(self, site: str, allowed: bool = True) -> None:
        self._browsers.allow(site, allowed)

    def watches(self) -> list[Watch]:
        return self._watches.all()

    def unwatch(self, url: str) -> None:
        self._watches.remove(url)

    def attempts(self, limit: int = 50) -> list[Attempt]:
        """Its latest tasks in the browser, newest first."""
        return Attempts(self._store).latest(limit)

    def steps(self, attempt_id: int) -> list[Deed]:
        return Attempts(self._store).deeds(attempt_id)

    def skills(self) -> list[Skill]:
        return self._browsers.library.all()

    def export_skills(self, path: AnyPath, ids: Iterable[int] = ()) -> None:
        """With no ids, all of them."""
        write_atomically(Path(path), self._browsers.library.export(list(ids)))

    def import_skills(self, path: AnyPath) -> list[int]:
        """Returns the ids of those that were new."""
        return self._browsers.library.import_from(Path(path), self._clock.now())

    def delete_skill(self, skill_id: int) -> None:
        self._browsers.library.delete(skill_id)

    # Upkeep

    def tick(self) -> None:
        """Run whatever is due now."""
        self._upkeep.tick()

    def start(self) -> None:
        """Keep ticking in the background until closed."""
        self._upkeep.start()

    @contextmanager
    def _turn(self) -> Iterator[None]:
        self._store.require_writer()
        self._drafts.offer("")
        try:
            with self._conversation.lock:
                yield
                self._models.last_used = self._clock.now()
                with suppress(ModelError):  # the reply is safe, and the next turn restarts whatever died
                    if self._models.encoder.loaded:
                        self._memory.catch_up()
                    self._conversation.settle()
        finally:
            self._update_journal()

    def _update_journal(self) -> None:
        try:
            if self._store.writable:
                self._journal.catch_up()
        except StoreError as error:  # the page is caught up next time
            self._events.emit(Notice(str(error)))

    def _read_draft(self, text: str) -> None:
        if not self._models.language.loaded and not self._models.failed:
            self.wake()
        if self._models.language.loaded:
            self._models.last_used = self._clock.now()
            self._conversation.read_draft(text)
