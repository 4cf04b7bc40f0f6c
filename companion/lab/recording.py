"""A language model whose prompts and answers are kept in a file, and which never answers the same thing twice."""

import hashlib
import json
import threading
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager, suppress
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any

from companion.clock import Clock
from companion.model.protocol import LanguageModel, Message, Prompt, Sampling, Written

PROMPTS = "prompts.jsonl"


class Recording:
    """An answer depends on the model, the prompt and, if it is sampled, on the seed and how often it has been asked
    at that moment. So a run that is resumed, or takes answers from the `others`, goes just as a fresh one would."""

    def __init__(self, model: LanguageModel, name: str, seed: int, clock: Clock, path: Path, others: Iterable[Path]):
        self._model, self._name, self._seed, self._clock, self._path = model, name, seed, clock, path
        self._known: dict[str, Any] = {}
        self._asked, self._lock = Counter[str](), threading.Lock()
        for file in {path, *others}:
            for line in file.read_text("utf-8").splitlines() if file.exists() else ():
                with suppress(ValueError):  # a run was stopped in the middle of a line
                    row = json.loads(line)
                    self._known[row["key"]] = row["answer"]

    def write(
        self,
        prompt: Prompt,
        sampling: Sampling,
        on_text: Callable[[str], object] | None = None,
        stop: Callable[[], bool] | None = None,
    ) -> Written:
        key = self._key(prompt, sampling)
        if sampling.temperature:
            moment = f"{key} {self._clock.now()}"
            self._asked[moment] += 1
            key = self._key(prompt, (sampling, self._seed, moment, self._asked[moment]))
        if (known := self._known.get(key)) and on_text:
            on_text(known[0])
        seeded = replace(sampling, seed=zlib.crc32(key.encode()))
        answer = known or astuple(self._model.write(prompt, seeded, on_text, stop))
        return Written(*self._keep(key, prompt, answer))

    def score(self, prompt: Prompt, answers: Sequence[str]) -> list[float]:
        key = self._key(prompt, list(answers))
        scores = self._known.get(key) or list(zip(answers, self._model.score(prompt, answers), strict=True))
        return [score for _, score in self._keep(key, prompt, scores)]

    def read_ahead(self, prompt: Prompt, *, logged: bool = True) -> Future[bool]:
        """Does nothing, since how far it got would depend on real time, and change the next answer's last digits."""
        done: Future[bool] = Future()
        done.set_result(True)
        return done

    @property
    def loaded(self) -> bool:
        return self._model.loaded

    def window(self) -> int:
        return self._model.window()

    def count(self, messages: Sequence[Message]) -> int:
        return self._model.count(messages)

    def foreground(self) -> AbstractContextManager[None]:
        return self._model.foreground()

    def save(self, messages: Sequence[Message], folder: Path) -> None:
        self._model.save(messages, folder)

    def unload(self) -> None:
        self._model.unload()

    def _key(self, prompt: Prompt, how: object) -> str:
        return hashlib.sha256(repr((self._name, list(prompt.messages), prompt.opening, how)).encode()).hexdigest()[:32]

    def _keep(self, key: str, prompt: Prompt, answer: Any) -> Any:
        """The fixed examples are left out, since the prompt's file has them."""
        row = {"at": self._clock.now().isoformat(), "prompt": prompt.name, "key": key, "opening": prompt.opening}
        with self._lock, self._path.open("a", encoding="utf-8") as file:
            self._known[key] = answer
            print(json.dumps(row | {"messages": prompt.messages[prompt.fixed :], "answer": answer}), file=file)
        return answer
