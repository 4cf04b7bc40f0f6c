"""The language model on the user's server, and the backend that has it beside the local embedder."""

import hashlib
import math
import re
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from companion.config import ModelSettings, Settings
from companion.errors import ModelError
from companion.events import OnProgress, Progress
from companion.model.local import LocalBackend
from companion.model.protocol import Call, Ending, Message, Prompt, Sampling, Scores, Written
from companion.model.seeds import Seeds
from companion.model.self_check import has_passed, run_self_check
from companion.model.servers.address import Address
from companion.model.servers.making_do import guessed_scores, onward, top_scores, write_checked
from companion.model.servers.probing import Probed, probe

_MARKER = re.compile(r"(<(?=[|｜/]?[a-z_:]*[|｜>])|<(?=[|｜])|\[(?=/?[A-Z_]{4,}\]))")
_SWITCH = re.compile(r"/(?=[a-z_]{5})")
_BREAK = "\u200b"


class ServedModel:
    def __init__(self, name: str, settings: ModelSettings, on_call: Callable[[Call], None], seed: int | None) -> None:
        self._name, self._settings, self._on_call, self._seeds = name, settings, on_call, Seeds(seed)
        self._probed: Probed | None = None
        self._probing, self._turns = threading.Lock(), threading.Condition()
        self._holders: list[int] = []

    @property
    def loaded(self) -> bool:
        return bool(self._probed)

    def probed(self) -> Probed:
        with self._probing:
            self._probed = self._probed or probe(Address.of(self._name), self._settings)
            return self._probed

    def window(self) -> int:
        return self.probed().dialect.window

    def count(self, messages: Sequence[Message]) -> int:
        with self._understanding():
            return self.probed().dialect.count(_defused(messages))

    def write(
        self,
        prompt: Prompt,
        sampling: Sampling,
        on_text: Callable[[str], object] | None = None,
        stop: Callable[[], bool] | None = None,
    ) -> Written:
        server, stop, tell = self.probed(), stop or bool, on_text or len
        sampling = replace(sampling, seed=self._seeds.of(prompt, sampling))
        with self._asking(prompt, "write") as prompt:
            if sampling.grammar and not server.has_grammars:
                tell((written := write_checked(server.dialect, prompt, sampling, stop)).text)
                return written
            text, log_chance = "", 0.0
            ending: Ending | None = None
            with closing(onward(server.dialect, prompt, sampling, stop)) as tokens:
                for token in tokens:
                    text, log_chance, ending = (
                        text + token.text,
                        log_chance + (token.logprob or 0),
                        token.ending or ending,
                    )
                    if token.text:
                        tell(token.text)
            if not (ending or stop()):
                raise ModelError(f"{server.dialect.wire.root}: broke off in the middle of its answer.")
            return Written(text, ending or "stopped", math.exp(log_chance) if sampling.grammar else 1.0)

    def score(self, prompt: Prompt, answers: Sequence[str]) -> list[float]:
        server = self.probed()
        with self._asking(prompt, "score") as prompt:
            if server.scores == "exact":
                return server.dialect.exact(prompt, answers)
            return (top_scores if server.scores == "top" else guessed_scores)(server.dialect, prompt, answers)

    def read_ahead(self, prompt: Prompt, *, logged: bool = True) -> Future[bool]:
        """Nothing is, since a server's work cannot be made to yield. It keeps its own cache."""
        done: Future[bool] = Future()
        done.set_result(True)
        return done

    @contextmanager
    def foreground(self) -> Iterator[None]:
        self.probed()
        with self._turns:
            self._holders.append(threading.get_ident())
        try:
            yield
        finally:
            with self._turns:
                self._holders.remove(threading.get_ident())
                self._turns.notify_all()

    def save(self, messages: Sequence[Message], folder: Path) -> None:
        """The cache is the server's."""

    def unload(self) -> None:
        """It is probed again at the next need, when it may have another model."""
        server, self._probed = self._probed, None
        if server:
            server.dialect.wire.close()

    @contextmanager
    def _asking(self, prompt: Prompt, operation: str) -> Iterator[Prompt]:
        with self._turns:
            self._turns.wait_for(
                lambda: not (prompt.background and self._holders) or threading.get_ident() in self._holders
            )
        started, outcome = time.perf_counter(), "error"
        try:
            with self._understanding():
                yield replace(prompt, messages=_defused(prompt.messages))
            outcome = "complete"
        finally:
            self._on_call(Call(prompt.name, operation, outcome, time.perf_counter() - started))

    @contextmanager
    def _understanding(self) -> Iterator[None]:
        try:
            yield
        except (KeyError, TypeError, IndexError) as error:
            raise ModelError(f"{self._name}: gave an answer that cannot be read ({error!r}).") from None


class ServedBackend(LocalBackend):
    def __init__(
        self,
        name: str,
        settings: Settings,
        on_progress: OnProgress,
        saved: Path | None = None,
        on_call: Callable[[Call], None] = lambda _: None,
        seed: int | None = None,
    ) -> None:
        super().__init__(name, settings, on_progress)
        self.language = self.served = ServedModel(name, settings.model, on_call, seed)

    def prepare(self) -> None:
        self._encoder_folders()
        self.served.probed()
        self._profile = None  # it may have another model by now
        if not has_passed(key := self.digest()):
            self._on_progress(Progress("Checking that the model works"))
            run_self_check(self.language, self.name, key)

    def scores(self) -> Scores:
        return self.served.probed().scores

    def digest(self) -> str:
        server = self.served.probed()
        facts = (server.dialect.title, server.dialect.model, server.version, server.scores, server.has_grammars)
        return hashlib.sha256(repr(facts).encode()).hexdigest()

    def _profile_key(self) -> str:
        return self.digest() if self.served.loaded else ""


def _defused(messages: Sequence[Message]) -> list[Message]:
    """A server takes what spells a control token for the token, so an unseen character goes into each such spelling."""
    broken = [Message(role, _MARKER.sub(rf"\1{_BREAK}", text)) for role, text in messages]
    return [Message(role, _SWITCH.sub(f"/{_BREAK}", text) if role == "system" else text) for role, text in broken]
