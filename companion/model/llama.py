"""The real language model: the parent's handle on the llama.cpp process."""

import queue
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from companion.config import ModelSettings
from companion.errors import CancelledError, ModelError
from companion.model.process import Child, Json
from companion.model.protocol import Call, Message, Prompt, Sampling, Written
from companion.model.seeds import Seeds

_STOP_POLL_SECONDS = 0.05
_STOP_PATIENCE_SECONDS = 30


class LlamaModel:
    def __init__(
        self,
        locate: Callable[[], Path],
        settings: ModelSettings,
        saved: Path | None = None,
        on_call: Callable[[Call], None] = lambda _: None,
        seed: int | None = None,
    ) -> None:
        """`locate` returns the GGUF, fetching it if need be. `saved` is the folder to restore the chat from."""
        self._locate, self._settings, self._saved, self._on_call = locate, settings, saved, on_call
        self._loading = threading.Lock()
        self._child: Child | None = None
        self._window = 0
        self._seeds = Seeds(seed)
        self._holders: list[int] = []
        """The threads that are in `foreground`. What they wait for cannot be background work, or it would never run."""

    @property
    def loaded(self) -> bool:
        return self._ready() is not None

    def window(self) -> int:
        self._running()
        return self._window

    def count(self, messages: Sequence[Message]) -> int:
        return int(self._running().call({"do": "count", "messages": messages}))

    def write(
        self,
        prompt: Prompt,
        sampling: Sampling,
        on_text: Callable[[str], object] | None = None,
        stop: Callable[[], bool] | None = None,
    ) -> Written:
        child = self._running()
        arrivals: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        request = {"do": "write", "sampling": asdict(sampling), "seed": self._seeds.of(prompt, sampling)}
        number, answer = self._ask(child, request, prompt, arrivals.put)
        answer.add_done_callback(lambda _: arrivals.put(None))
        text = ""
        try:
            while not (stop and stop()):
                with suppress(queue.Empty):
                    if (piece := arrivals.get(timeout=_STOP_POLL_SECONDS)) is None:
                        return Written(text, *answer.result())
                    text += piece
                    if on_text:
                        on_text(piece)
            return Written(text, "stopped")
        finally:
            if not answer.done():
                child.tell({"do": "stop", "job": number})
                try:
                    answer.exception(_STOP_PATIENCE_SECONDS)
                except TimeoutError:
                    child.close()

    def score(self, prompt: Prompt, answers: Sequence[str]) -> list[float]:
        return list(self._ask(self._running(), {"do": "score", "answers": answers}, prompt)[1].result()[1])

    def read_ahead(self, prompt: Prompt, *, logged: bool = True) -> Future[bool]:
        done: Future[bool] = Future()
        answer = self._ask(self._running(), {"do": "read_ahead"}, prompt, logged=logged)[1]
        answer.add_done_callback(lambda _: done.set_result(not answer.exception() and answer.result()[0] == "complete"))
        return done

    @contextmanager
    def foreground(self) -> Iterator[None]:
        child = self._running()
        self._holders.append(threading.get_ident())
        try:
            child.call({"do": "hold"})
            yield
        finally:
            self._holders.remove(threading.get_ident())
            child.tell({"do": "release"})

    def save(self, messages: Sequence[Message], folder: Path) -> None:
        if child := self._ready():
            child.call({"do": "save", "messages": messages, "folder": str(folder)})

    def unload(self) -> None:
        if self._child:
            self._child.close()

    def _ready(self) -> Child | None:
        child = self._child
        return child if child and child.alive and self._window else None

    def _running(self) -> Child:
        with self._loading:
            if child := self._ready():
                return child
            path = self._locate()
            self._window = 0
            child = self._child = Child("companion.model.engine", "model")
            request = {"path": str(path), "settings": self._settings.model_dump(), "saved": str(self._saved or "")}
            try:
                self._window = child.call(request)
            except ModelError as error:
                child.close()
                raise ModelError(str(error) if str(path) in str(error) else f"{path}: {error}") from None
            return child

    def _ask(
        self,
        child: Child,
        request: Json,
        prompt: Prompt,
        on_text: Callable[[str], object] | None = None,
        logged: bool = True,
    ) -> tuple[int, Future[Any]]:
        """The returned future resolves to how the job ended and its value, after the call has been logged."""
        started = time.perf_counter()
        value: Future[Any] = Future()

        def settle(answer: Future[Any]) -> None:
            error = answer.exception()
            failure = "stopped" if isinstance(error, CancelledError) else "error"
            result: Json = {"outcome": failure, "usage": {}} if error else answer.result()
            outcome = result["outcome"]
            try:
                if logged:
                    self._on_call(
                        Call(prompt.name, request["do"], outcome, time.perf_counter() - started, **result["usage"])
                    )
            finally:
                if error:
                    value.set_exception(error)
                else:
                    value.set_result((outcome, result["value"]))

        if request["do"] != "read_ahead" and threading.get_ident() in self._holders:
            prompt = replace(prompt, background=False)
        number, answer = child.ask({**request, "prompt": vars(prompt)}, on_text)
        answer.add_done_callback(settle)
        return number, value
