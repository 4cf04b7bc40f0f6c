"""The life of the two model processes: fetched and checked on first need, unloaded when idle."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from companion.clock import Clock
from companion.config import Settings
from companion.errors import CancelledError, CompanionError, ModelError, StoreError
from companion.events import Activity, Events, Progress
from companion.memory.index import Encoder
from companion.mind.self_check import has_passed, run_self_check
from companion.model.catalogue import CHAT_MODELS, Hardware, default_model, next_model
from companion.model.encoder import SentenceEncoder
from companion.model.files import fetch_gguf, gguf_path
from companion.model.llama import LlamaModel
from companion.model.protocol import Call, LanguageModel
from companion.store.database import Store

SAVED_STATE = "cache"


def chosen_model(settings: Settings) -> str:
    name = settings.model.name
    return name.lower() if name.lower() in CHAT_MODELS else name or default_model(Hardware.detect())


class Models:
    def __init__(self, store: Store, settings: Settings, clock: Clock, events: Events) -> None:
        self._store, self._clock, self._events = store, clock, events
        self.name = chosen_model(settings)
        self.saved_state = store.path.parent / SAVED_STATE
        self.language: LanguageModel = LlamaModel(self._fetch, settings.model, self.saved_state, self._log)
        self.encoder: Encoder = SentenceEncoder(settings.memory, settings.model.threads, self._report)
        self.last_used = clock.now()
        self._readying = threading.Lock()
        self._closed = False

    def ready(self) -> None:
        """Load the language model, with the embedder loading beside it."""
        self.last_used = self._clock.now()
        with self._readying:
            if self.language.loaded:
                return
            self._events.emit(Activity("waking"))
            try:
                self._load()
            except ModelError as error:
                self.language.unload()
                self._events.emit(Activity("asleep"))
                raise ModelError(f"{error}{self._offer()}") from None

    def _load(self) -> None:
        path = self._fetch()
        if self._store.value("SELECT count(*) > 1 FROM (SELECT 1 FROM episodes LIMIT 2)"):
            _in_background(self.encoder.load)
        self.language.window()
        if not has_passed(path):
            self._report(Progress("Checking that the model works"))
            run_self_check(self.language, path)

    def unload(self) -> None:
        self.language.unload()
        self.encoder.unload()
        self._events.emit(Activity("asleep"))

    def close(self) -> None:
        self._closed = True
        self.unload()

    def _offer(self) -> str:
        if not (name := next_model(self.name)):
            return ""
        model = CHAT_MODELS[name]
        return f" You could try {model.title}, {model.size}, {model.licence}: `companion model {name}`."

    def _fetch(self) -> Path:
        self._report(None)
        return fetch_gguf(self.name, self._report) if self.name in CHAT_MODELS else self._existing()

    def _existing(self) -> Path:
        if not (path := gguf_path(self.name)).is_file():
            raise ModelError(f"{path}: there is no such model file, and the named models are {', '.join(CHAT_MODELS)}.")
        return path

    def _report(self, progress: Progress | None) -> None:
        if self._closed:
            raise CancelledError("The companion was closed.")
        if progress:
            self._events.emit(progress)

    def _log(self, call: Call) -> None:
        with suppress(StoreError):  # a full disk must not cost the reply, whose own write will report it
            self._store.insert("model_calls", at=self._clock.now().isoformat(), model=self.name, **asdict(call))


def _in_background(work: Callable[[], None]) -> None:
    def attempt() -> None:
        with suppress(CompanionError):  # whoever needs the result will try again, and be told
            work()

    threading.Thread(target=attempt, daemon=True).start()
