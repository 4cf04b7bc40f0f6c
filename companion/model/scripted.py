"""A backend that answers from a script, for testing plumbing. It says nothing about quality."""

import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from companion.model.profiles import Profile
from companion.model.protocol import Chances, Classifier, Encoder, Message, Prompt, Sampling, Scores, Vectors, Written

Answer = str | Callable[[Prompt], str]


class ScriptedModel:
    """Answers by the first word of the prompt's name, and fails on any other prompt. A word counts as a token."""

    def __init__(self, script: Mapping[str, Answer]) -> None:
        self.script = dict(script)
        self.prompts: list[Prompt] = []
        self.samplings: list[Sampling] = []
        self.read: list[Prompt] = []
        self.saved: Sequence[Message] | None = None
        self.size, self.certainty = 4096, 1.0
        self.loaded, self.reads_finish = False, True

    def window(self) -> int:
        self.loaded = True
        return self.size

    def count(self, messages: Sequence[Message]) -> int:
        return sum(4 + sum(1 + len(word) // 12 for word in text.split()) for _, text in messages)

    def answer(self, prompt: Prompt) -> str:
        assert self.count(prompt.messages) < self.size, "the prompt is over the limit"
        self.prompts.append(prompt)
        answer = self.script[prompt.name.split()[0]]
        return answer(prompt) if callable(answer) else answer

    def write(
        self,
        prompt: Prompt,
        sampling: Sampling,
        on_text: Callable[[str], object] | None = None,
        stop: Callable[[], bool] | None = None,
    ) -> Written:
        self.samplings.append(sampling)
        text, answer = "", self.answer(prompt)
        if prompt.opening:
            answer = answer.removeprefix(prompt.opening) if answer.startswith(prompt.opening) else f" {answer}"
        for number, word in enumerate(answer.split(" ")):
            if stop and stop():
                return Written(text, "stopped")
            text += (piece := f" {word}" if number else word)
            if on_text and piece:
                on_text(piece)
        return Written(text, "stopped" if stop and stop() else "complete", self.certainty)

    def score(self, prompt: Prompt, answers: Sequence[str]) -> list[float]:
        chosen = self.answer(prompt).removeprefix(prompt.opening)
        return [0.0 if chosen.startswith(answer) else -5.0 for answer in answers]

    def read_ahead(self, prompt: Prompt, *, logged: bool = True) -> Future[bool]:
        self.read.append(prompt)
        future: Future[bool] = Future()
        if self.reads_finish:
            future.set_result(True)
        return future

    @contextmanager
    def foreground(self) -> Iterator[None]:
        self.window()
        yield

    def save(self, messages: Sequence[Message], folder: Path) -> None:
        if self.loaded:
            self.saved = messages
            folder.mkdir(exist_ok=True)
            (folder / "scripted.state").write_text(repr(messages), encoding="utf-8")

    def unload(self) -> None:
        self.loaded = False


class WordEncoder:
    """Texts are alike in so far as they share `terms`."""

    def __init__(self, terms: Callable[[str], set[str]], name: str = "words") -> None:
        self.name, self.loaded, self._terms = name, False, terms
        self.embedded: list[str] = []

    def load(self) -> None:
        self.loaded = True

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Vectors:
        self.loaded = True
        self.embedded += [] if query else texts
        vectors = np.full((len(texts), 384), 1e-3, np.float32)
        for vector, text in zip(vectors, texts, strict=True):
            vector[[zlib.crc32(term.encode()) % 384 for term in self._terms(text)]] = 1
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), np.float32)

    def rerank(self, query: str, texts: Sequence[str]) -> list[float]:
        return [5.0 if self._terms(query) & self._terms(text) else -15.0 for text in texts]

    def closeness(self, cosine: float) -> float:
        return 10 * (cosine - 0.15)

    def unload(self) -> None:
        self.loaded = False


class ScriptedBackend:
    def __init__(self, language: ScriptedModel, encoder: Encoder, label: Callable[[str, str], Sequence[str]]) -> None:
        """Given a classifier's name and a text, `label` returns the labels that fit. With none, the first does."""
        self.name, self.language, self.encoder, self._label = "scripted", language, encoder, label
        self._profile: Profile | None = Profile(trust=0.7, time_sure_at=0.5, translates=True)

    def prepare(self) -> None:
        self.language.window()

    def profile(self) -> Profile | None:
        return self._profile

    def keep_profile(self, profile: Profile) -> None:
        self._profile = profile

    def classifier(self, name: str, examples: Mapping[str, Sequence[str]]) -> Classifier:
        def chances(text: str) -> Chances:
            fitting = [label for label in self._label(name, text) if label in examples] or list(examples)[:1]
            return {label: 1 / len(fitting) if label in fitting else 0.0 for label in examples}

        return lambda texts: [chances(text) for text in texts]

    def entails(self, pairs: Sequence[tuple[str, str]]) -> list[list[float]]:
        return []

    def scores(self) -> Scores:
        return "exact"

    def digest(self) -> str:
        return self.name

    def unload(self) -> None:
        self.language.unload()
        self.encoder.unload()

    close = unload
