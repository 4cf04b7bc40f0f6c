"""The life of one companion's models: made ready on first need, logged, and unloaded when idle."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict
from typing import Any

from companion.clock import Clock
from companion.config import Settings
from companion.errors import CancelledError, CompanionError, ModelError, StoreError
from companion.events import Activity, Doing, Events, Notice, OnProgress, Progress
from companion.model.catalogue import CHAT_MODELS, default_model
from companion.model.hardware import Hardware
from companion.model.local import LocalBackend
from companion.model.profiles import Profile
from companion.model.protocol import Backend, Call, LanguageModel
from companion.model.servers.address import is_server
from companion.model.servers.served import ServedBackend
from companion.paths import saved_state_folder
from companion.store.database import Store

Around = Callable[[Backend], LanguageModel]
"""Puts something between the program and the language model, such as a recording."""
CALLS_KEPT = 20_000
_TO_OFFER = "better model to offer"


def chosen_model(settings: Settings) -> str:
    name = settings.model.name
    return name.lower() if name.lower() in CHAT_MODELS else name or default_model(Hardware.detect())


def backend_for(name: str, settings: Settings, on_progress: OnProgress, *of_a_companion: Any) -> Backend:
    """`of_a_companion` are its saved state, its log of calls and its seed."""
    return (ServedBackend if is_server(name) else LocalBackend)(name, settings, on_progress, *of_a_companion)


def fetch_and_check(name: str, settings: Settings, on_progress: OnProgress) -> None:
    """After this, chat needs no network."""
    with closing(backend_for(name, settings, on_progress)) as backend:
        backend.prepare()
        if (backend.profile() or Profile()).writes_notes:
            backend.entails([("It is ready.", "It is ready.")])


class Models:
    def __init__(
        self,
        store: Store,
        settings: Settings,
        clock: Clock,
        events: Events,
        backend: Backend | None = None,
        seed: int | None = None,
        around: Around | None = None,
    ) -> None:
        self._store, self._clock, self._events = store, clock, events
        self._context_tokens = settings.model.context_tokens
        self.off = frozenset(settings.life.off)
        self.saved_state = saved_state_folder(store.path.parent)
        self.backend = backend or backend_for(
            chosen_model(settings), settings, self._report, self.saved_state, self._log, seed
        )
        self.name, self.encoder = self.backend.name, self.backend.encoder
        self.language = around(self.backend) if around else self.backend.language
        self.last_used = clock.now()
        self.failed = False
        """The last attempt to load failed."""
        self._readying = threading.Lock()
        self._closed = False

    @property
    def profile(self) -> Profile:
        return self.backend.profile() or Profile()

    @property
    def portrait_characters(self) -> int:
        """At most about an eighth of the window."""
        return min(self.profile.portrait_characters, self._context_tokens // 2)

    def ready(self) -> None:
        """Load the language model, with the embedder loading beside it."""
        self.last_used = self._clock.now()
        with self._readying:
            if self.language.loaded:
                return
            self._events.emit(Activity("waking"))
            self.failed = True
            try:
                self.backend.prepare()
                _in_background(self.encoder.load)
                self.language.window()
                self.failed = False
            finally:
                if self.failed:
                    self._events.emit(Activity("asleep"))

    def for_work(self) -> LanguageModel:
        """For work outside the conversation, after which nothing else would say that it has woken."""
        was_loaded = self.language.loaded
        self.ready()
        if not was_loaded:
            self._events.emit(Activity("idle"))
        return self.language

    def entails(self, pairs: Sequence[tuple[str, str]]) -> list[list[float]]:
        """Its model is fetched on first need. If that fails, the user is told and the answer is empty."""
        try:
            return self.backend.entails(pairs)
        except ModelError as error:
            self._events.emit(Notice(f"{error} Without it, texts are compared by their words alone, less well."))
            return []

    def digest(self) -> str:
        return self.backend.digest()

    def require_exact_scores(self) -> None:
        if self.backend.scores() != "exact":
            raise ModelError(f"{self.name}: gives no exact scores, without which drift cannot be measured.")

    def better(self) -> str | None:
        """Once, for a companion that was born when SmolLM2 was the default, the model that is the default now."""
        if not (self._store.writable and self._store.mark(_TO_OFFER) and self.name.startswith("smollm2")):
            return None
        self._store.set_mark(_TO_OFFER, 0)
        name = default_model(Hardware.detect())
        return None if name.startswith("smollm2") else name

    @contextmanager
    def showing(self, doing: Doing) -> Iterator[None]:
        self._events.emit(Activity(doing))
        try:
            yield
        finally:
            self._events.emit(Activity("idle" if self.language.loaded else "asleep"))

    def unload(self) -> None:
        self.backend.unload()
        self._events.emit(Activity("asleep"))

    def close(self) -> None:
        self._closed = True
        self.backend.close()
        self._events.emit(Activity("asleep"))

    def _report(self, progress: Progress) -> None:
        """Closing ends a download."""
        if self._closed:
            raise CancelledError("The companion was closed.")
        self._events.emit(progress)

    def _log(self, call: Call) -> None:
        # A full disk must not cost the reply, whose own write will report it.
        with suppress(StoreError), self._store.transaction():
            row = self._store.insert("model_calls", at=self._clock.now().isoformat(), model=self.name, **asdict(call))
            self._store.execute("DELETE FROM model_calls WHERE id <= ?", [row - CALLS_KEPT])


def _in_background(work: Callable[[], None]) -> None:
    def attempt() -> None:
        with suppress(CompanionError):  # whoever needs the result will try again, and be told
            work()

    threading.Thread(target=attempt, daemon=True).start()
