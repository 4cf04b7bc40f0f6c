"""What the rest of the program may ask of the models."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from companion.model.profiles import Profile

Chances = dict[str, float]
Vectors = NDArray[np.float32]
Role = Literal["system", "user", "assistant"]
Ending = Literal["complete", "length", "stopped"]
Scores = Literal["exact", "top", "none"]
"""What `score` rests on: every token's probability, only the likeliest tokens', or what the model writes."""


class Message(NamedTuple):
    role: Role
    text: str


@dataclass(frozen=True)
class Prompt:
    name: str
    """The kind of question. The model keeps one cached prefix per name."""
    messages: Sequence[Message]
    opening: str = ""
    """Words that the answer must start with. They are not repeated in the result."""
    background: bool = False
    """Yield to the user between small chunks."""
    fixed: int = 0
    """How many leading messages are the project's own, with no word of the user's. They are read once for each model
    and kept on disk."""


@dataclass(frozen=True)
class Sampling:
    max_tokens: int
    temperature: float = 0.0
    grammar: str = ""
    """GBNF that the text must follow."""
    not_first: Sequence[str] = ()
    """Words that the text may not start with."""
    avoid: Sequence[str] = ()
    """Sentences to lean away from writing again. A small model otherwise copies itself for ever."""
    copies: bool = False
    """The text is mostly copied from the prompt, so several tokens can be guessed and checked at once."""
    seed: int | None = None


@dataclass(frozen=True)
class Written:
    text: str
    ending: Ending
    certainty: float = 1.0
    """Under a grammar, the chance that the model gave to the whole text."""


@dataclass(frozen=True)
class Call:
    """One request, for the log. It holds no text, so there is nothing in it to forget."""

    prompt: str
    operation: str
    outcome: str
    seconds: float
    prompt_tokens: int = 0
    evaluated_tokens: int = 0
    """Prompt tokens that were not already cached."""
    output_tokens: int = 0


class LanguageModel(Protocol):
    """Safe to call from several threads. Loads on first need, and again after a crash or `unload`."""

    @property
    def loaded(self) -> bool: ...

    def window(self) -> int:
        """The most tokens that a prompt and its answer can have together."""

    def count(self, messages: Sequence[Message]) -> int: ...

    def write(
        self,
        prompt: Prompt,
        sampling: Sampling,
        on_text: Callable[[str], object] | None = None,
        stop: Callable[[], bool] | None = None,
    ) -> Written: ...

    def score(self, prompt: Prompt, answers: Sequence[str]) -> list[float]:
        """The log-likelihood of each answer's text. The prompt is evaluated once."""

    def read_ahead(self, prompt: Prompt, *, logged: bool = True) -> Future[bool]:
        """Cache a prompt in the background. The result is False if a newer one of that name replaced it.

        One that has only fixed messages is put on disk, once nothing else is waiting.
        """

    def foreground(self) -> AbstractContextManager[None]:
        """Hold background requests back, leaving every core to the user."""

    def save(self, messages: Sequence[Message], folder: Path) -> None:
        """Write what is cached of these messages, and of nothing else, for the next load to start from."""

    def unload(self) -> None: ...


class Encoder(Protocol):
    name: str

    @property
    def loaded(self) -> bool: ...

    def load(self) -> None: ...

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Vectors:
        """One unit vector per text."""

    def rerank(self, query: str, texts: Sequence[str]) -> list[float]:
        """From about -11 (unrelated) to 10 (answers it). All 0 where there is no reranker."""

    def closeness(self, cosine: float) -> float:
        """A cosine between two of its vectors, on the reranker's scale."""

    def unload(self) -> None: ...


Classifier = Callable[[Sequence[str]], list[Chances]]
"""For each text, the chance of each label."""


class Backend(Protocol):
    """All the models of one companion. `Companion.open` takes one in place of a model's name."""

    name: str

    @property
    def language(self) -> LanguageModel: ...

    @property
    def encoder(self) -> Encoder: ...

    def prepare(self) -> None:
        """Fetch and check whatever chat needs."""

    def profile(self) -> Profile | None:
        """None until it has been calibrated."""

    def keep_profile(self, profile: Profile) -> None: ...

    def classifier(self, name: str, examples: Mapping[str, Sequence[str]]) -> Classifier:
        """One that is fitted to these examples of each label."""

    def entails(self, pairs: Sequence[tuple[str, str]]) -> list[list[float]]: ...

    def unload(self) -> None: ...

    def scores(self) -> Scores: ...

    def digest(self) -> str:
        """Tells this language model from any other."""

    def close(self) -> None: ...
