"""The models as a run sees them: each answer comes from its file, and from the real model only the first time."""

import base64
from collections.abc import Callable, Sequence
from dataclasses import astuple, replace
from random import Random
from typing import Any

import numpy as np

from companion.model.protocol import Backend, Encoder, Prompt, Sampling, Vectors, Written
from companion.model.scripted import ScriptedModel

Answer = Callable[[str, Any, Callable[[Backend], Any]], Any]
"""Takes a call's name, all that its answer depends on, and how to get that from the real models."""


class RecordedModel(ScriptedModel):
    def __init__(self, answer: Answer, random: Callable[[str], Random]) -> None:
        super().__init__({})
        self._recorded, self._random, self.loaded = answer, random, True
        self.words = 0
        """Read and written, cached or not. Unlike tokens, they can be counted with no model."""

    def write(
        self,
        prompt: Prompt,
        sampling: Sampling,
        on_text: Callable[[str], object] | None = None,
        stop: Callable[[], bool] | None = None,
    ) -> Written:
        if sampling.temperature:
            sampling = replace(sampling, seed=self._random(prompt.name).getrandbits(31))
        asked = self._asked(prompt) | {"sampling": astuple(sampling)}
        at_once = replace(prompt, background=False)
        written = Written(*self._recorded(prompt.name, asked, lambda m: astuple(m.language.write(at_once, sampling))))
        self.words += len(written.text.split())
        return written

    def score(self, prompt: Prompt, answers: Sequence[str]) -> list[float]:
        asked, at_once = self._asked(prompt) | {"answers": answers}, replace(prompt, background=False)
        return list(self._recorded(prompt.name, asked, lambda models: models.language.score(at_once, answers)))

    def _asked(self, prompt: Prompt) -> dict[str, Any]:
        self.words += sum(len(message.text.split()) for message in prompt.messages[prompt.fixed :])
        return {"messages": prompt.messages, "opening": prompt.opening}


class RecordedEncoder:
    name, loaded = "recorded", True

    def __init__(self, answer: Answer) -> None:
        self._recorded = answer
        self._line: list[float] = []

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Vectors:
        """One at a time, since a text's last digits depend on its batch."""
        return np.array([np.frombuffer(base64.b64decode(self._one(text, query)), "<f2") for text in texts], np.float32)

    def rerank(self, query: str, texts: Sequence[str]) -> list[float]:
        return list(self._recorded("rerank", [query, texts], lambda models: models.encoder.rerank(query, texts)))

    def closeness(self, cosine: float) -> float:
        self._line = self._line or self._recorded("closeness", "closeness", lambda models: _line(models.encoder))
        return self._line[0] + cosine * self._line[1]

    def load(self) -> None:
        """The real one is loaded on first need."""

    unload = load

    def _one(self, text: str, query: bool) -> str:
        def embedded(models: Backend) -> str:
            return base64.b64encode(models.encoder.embed([text], query=query)[0].astype("<f2").tobytes()).decode()

        return str(self._recorded("embed", {"text": text, "query": query}, embedded))


def _line(encoder: Encoder) -> list[float]:
    return [encoder.closeness(0), encoder.closeness(1) - encoder.closeness(0)]
