"""The life of the two model processes: fetched and checked on first need, unloaded when idle."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

from companion.clock import Clock
from companion.config import Settings
from companion.errors import CancelledError, CompanionError, ModelError, StoreError
from companion.events import Activity, Doing, Events, Notice, OnProgress, Progress
from companion.model.catalogue import CHAT_MODELS, ENTAILMENT, Hardware, default_model, next_model, usable_cores
from companion.model.encoder import SentenceEncoder, encoder_sources
from companion.model.entailment import infer
from companion.model.files import content_hash, fetch_encoder, fetch_gguf, gguf_path
from companion.model.llama import LlamaModel
from companion.model.protocol import Call, Encoder, LanguageModel
from companion.model.self_check import has_passed, run_self_check
from companion.store.database import Store

SAVED_STATE = "cache"
CALLS_KEPT = 20_000


def chosen_model(settings: Settings) -> str:
    name = settings.model.name
    return name.lower() if name.lower() in CHAT_MODELS else name or default_model(Hardware.detect())


def fetch_and_check(
    name: str, settings: Settings, on_progress: OnProgress, language: LanguageModel | None = None
) -> None:
    """After this, chat needs no network. With no `language`, the model is loaded only to be checked."""
    try:
        path = _locate(name, on_progress)
    except ModelError as error:
        raise _with_offer(error, name) from None
    _locate_encoders(settings, on_progress)
    model = language or LlamaModel(lambda: path, settings.model)
    try:
        if not has_passed(path):
            on_progress(Progress("Checking that the model works"))
            run_self_check(model, path)
    except ModelError as error:
        model.unload()
        raise _with_offer(error, name) from None
    finally:
        if not language:
            model.unload()


def _locate(name: str, on_progress: OnProgress) -> Path:
    if name in CHAT_MODELS:
        return fetch_gguf(name, on_progress)
    if not (path := gguf_path(name)).is_file():
        raise ModelError(f"{path}: there is no such model file, and the named models are {', '.join(CHAT_MODELS)}.")
    return path


def _locate_encoders(settings: Settings, on_progress: OnProgress) -> list[Path]:
    return [fetch_encoder(source, on_progress) for source in encoder_sources(settings.memory)]


def _with_offer(error: ModelError, failed: str) -> ModelError:
    if not (name := next_model(failed)):
        return error
    model = CHAT_MODELS[name]
    return ModelError(f"{error} You could try {model.title}, {model.size}, {model.licence}: `companion model {name}`.")


class Models:
    def __init__(self, store: Store, settings: Settings, clock: Clock, events: Events) -> None:
        self._store, self._settings, self._clock, self._events = store, settings, clock, events
        self.name = chosen_model(settings)
        self.off = frozenset(settings.life.off)
        self.saved_state = store.path.parent / SAVED_STATE
        self.language: LanguageModel = LlamaModel(self._gguf, settings.model, self.saved_state, self._log)
        self.encoder: Encoder = SentenceEncoder(settings.memory, settings.model.threads, self._encoder_folders)
        self.last_used = clock.now()
        self.failed = False
        """The last attempt to load failed."""
        self._readying = threading.Lock()
        self._closed = False

    def ready(self) -> None:
        """Load the language model, with the embedder loading beside it."""
        self.last_used = self._clock.now()
        with self._readying:
            if self.language.loaded:
                return
            self._events.emit(Activity("waking"))
            self.failed = True
            try:
                fetch_and_check(self.name, self._settings, self._report, self.language)
                if self._store.value("SELECT count(*) > 1 FROM (SELECT 1 FROM episodes LIMIT 2)"):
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
            folder = fetch_encoder(ENTAILMENT, self._report)
        except ModelError as error:
            self._events.emit(Notice(f"{error} Changes to the self's text are sorted by their words alone, less well."))
            return []
        return infer(folder, pairs, self._settings.model.threads or usable_cores())

    def digest(self) -> str:
        """Of the language model's file."""
        return content_hash(self._gguf())

    @contextmanager
    def showing(self, doing: Doing) -> Iterator[None]:
        self._events.emit(Activity(doing))
        try:
            yield
        finally:
            self._events.emit(Activity("idle" if self.language.loaded else "asleep"))

    def unload(self) -> None:
        self.language.unload()
        self.encoder.unload()
        self._events.emit(Activity("asleep"))

    def close(self) -> None:
        self._closed = True
        self.unload()

    def _gguf(self) -> Path:
        self._require_open()
        return _locate(self.name, self._report)

    def _encoder_folders(self) -> list[Path]:
        self._require_open()
        return _locate_encoders(self._settings, self._report)

    def _report(self, progress: Progress) -> None:
        self._require_open()
        self._events.emit(progress)

    def _require_open(self) -> None:
        """Closing ends a download, and keeps a thread that is still at work from starting a process."""
        if self._closed:
            raise CancelledError("The companion was closed.")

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
