"""What happens between turns. APScheduler only wakes it: what is due is read from the database each time."""

import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from companion.clock import Clock
from companion.config import Settings
from companion.errors import CancelledError, CompanionError
from companion.events import Events, MemoryChanged, Notice
from companion.executive.models import Models
from companion.executive.promises import Promises
from companion.executive.watches import Watches
from companion.journal.pages import Journal
from companion.memory.stream import CATCH_UP_WITH_HELP, MemoryStream
from companion.memory.summaries import summarize_days
from companion.mind.converse import Conversation
from companion.mind.reflect import Reflection

_WAKE_SECONDS = 30
_REMIND_SECONDS = 5
_RETRY_AFTER = timedelta(minutes=30)
_EMBED_AT_ONCE = 8  # the most that a reply can find itself behind


class Upkeep:
    def __init__(
        self,
        models: Models,
        memory: MemoryStream,
        conversation: Conversation,
        journal: Journal,
        watches: Watches,
        promises: Promises,
        settings: Settings,
        clock: Clock,
        events: Events,
    ) -> None:
        self._models, self._memory, self._conversation, self._journal = models, memory, conversation, journal
        self._watches, self._promises, self._clock, self._events = watches, promises, clock, events
        self._idle_limit = timedelta(minutes=min(settings.model.unload_after_minutes, 1e6))
        self._reflection = Reflection(models.language, memory, clock, settings.memory.reflection_threshold)
        self._running = threading.Lock()
        self._scheduler: Any = None
        self._resting_until = clock.now()

    def tick(self) -> None:
        with self._running:
            self._memory.store.require_writer()
            self._promises.deliver()
            self._watches.check_due()
            summarize_days(self._memory, self._clock.now().date())
            self.embed_backlog()
            if self._reflection.due():
                self._reflect()
            self._journal.catch_up()
            self._rest_if_idle()

    def start(self) -> None:
        from apscheduler.schedulers.background import BackgroundScheduler  # slow to import

        self._memory.store.require_writer()
        if not self._scheduler:
            self._memory.catch_up_limit = CATCH_UP_WITH_HELP
            self._scheduler = BackgroundScheduler(timezone=UTC, daemon=True)
            options = {"next_run_time": datetime.now(UTC), "misfire_grace_time": None, "max_instances": 2}
            self._scheduler.add_job(self._wake, "interval", seconds=_WAKE_SECONDS, **options)
            self._scheduler.add_job(self._remind, "interval", seconds=_REMIND_SECONDS, **options)
            self._scheduler.start()

    def stop(self) -> None:
        if self._scheduler:
            self._scheduler.shutdown(wait=False)
            self._scheduler = None

    def embed_backlog(self, on_left: Callable[[int], None] = lambda _: None) -> None:
        while left := self._memory.recall.backlog():
            on_left(left)
            with self._conversation.lock:
                pass  # wait out a turn in progress
            self._models.last_used = self._clock.now()
            self._memory.recall.embed_some(_EMBED_AT_ONCE)

    def save_chat(self) -> None:
        """Skipped during a turn, whose end nobody should have to wait for."""
        if self._conversation.lock.acquire(timeout=2):
            try:
                with suppress(CompanionError):  # it is only a cache
                    self._models.language.save(self._conversation.context.on_record(), self._models.saved_state)
            finally:
                self._conversation.lock.release()

    def _remind(self) -> None:
        """A job of its own, so that no reflection or slow page makes a reminder late."""
        with suppress(CompanionError):  # the next tick reports it
            self._promises.deliver()

    def _wake(self) -> None:
        if self._running.locked() or self._clock.now() < self._resting_until:
            return
        try:
            self.tick()
        except CancelledError:
            pass
        except CompanionError as error:
            self._resting_until = self._clock.now() + _RETRY_AFTER
            if self._scheduler:
                self._events.emit(Notice(str(error)))

    def _reflect(self) -> None:
        self._models.ready()
        with self._models.showing("reflecting"):
            if self._reflection.run():
                self._events.emit(MemoryChanged())

    def _rest_if_idle(self) -> None:
        models = self._models
        with self._conversation.lock:
            idle = self._idle_limit and self._clock.now() - models.last_used >= self._idle_limit
            if idle and (models.language.loaded or models.encoder.loaded):
                self.save_chat()
                models.unload()
