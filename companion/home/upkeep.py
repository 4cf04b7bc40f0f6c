"""Chores on memory and the models: indexing, reflection, and letting go of both models when idle."""

from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

from companion.agent.conversation import Conversation
from companion.clock import Clock
from companion.config import Settings
from companion.errors import CompanionError
from companion.events import Events, MemoryChanged
from companion.memory.reflection import Reflection
from companion.memory.stream import MemoryStream
from companion.memory.summaries import summarize_days
from companion.model.models import Models

_EMBED_AT_ONCE = 8  # the most that a reply can find itself behind


class Upkeep:
    def __init__(
        self,
        models: Models,
        memory: MemoryStream,
        conversation: Conversation,
        settings: Settings,
        clock: Clock,
        events: Events,
    ) -> None:
        self._models, self._memory, self._conversation = models, memory, conversation
        self._clock, self._events = clock, events
        self._idle_limit = timedelta(minutes=min(settings.model.unload_after_minutes, 1e6))
        self._reflection = Reflection(models.language, memory, clock, settings.memory.reflection_threshold)

    def index(self) -> None:
        summarize_days(self._memory, self._clock.now().date())
        self.embed_backlog()

    def embed_backlog(self, on_left: Callable[[int], None] = lambda _: None) -> None:
        while left := self._memory.recall.backlog():
            on_left(left)
            with self._conversation.lock:
                pass  # wait out a turn in progress
            self._models.last_used = self._clock.now()
            self._memory.recall.embed_some(_EMBED_AT_ONCE)

    def reflection_due(self) -> bool:
        return not {"reflection", "memory"} & self._models.off and self._reflection.due()

    def reflect(self) -> None:
        self._models.ready()
        with self._models.showing("reflecting"):
            if self._reflection.run():
                self._events.emit(MemoryChanged())

    def save_chat(self) -> None:
        """Skipped during a turn, whose end nobody should have to wait for."""
        if self._conversation.lock.acquire(timeout=2):
            try:
                with suppress(CompanionError, OSError):  # it is only a cache
                    self._models.language.save(self._conversation.speaker.context.on_record(), self._models.saved_state)
            finally:
                self._conversation.lock.release()

    def rest_if_idle(self) -> None:
        models = self._models
        with self._conversation.lock:
            idle = self._idle_limit and abs(self._clock.now() - models.last_used) >= self._idle_limit
            if idle and (models.language.loaded or models.encoder.loaded):
                self.save_chat()
                models.unload()
                self._memory.recall.unload()
