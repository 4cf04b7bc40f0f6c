"""What the engine can do. A job is a generator that yields after each small step, with any text it produced."""

import codecs
import hashlib
import math
from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import llama_cpp
import numpy as np

from companion.config import ModelSettings
from companion.errors import ModelError
from companion.model.engine.guessing import guess
from companion.model.engine.native import BATCH, Context, Logits
from companion.model.engine.prefixes import KEPT, SCRATCH, Prefixes, shared_length
from companion.model.engine.reasoning import Visible
from companion.model.engine.sampler import sampler
from companion.model.engine.saved import SavedState, Shelf
from companion.model.engine.steering import Steering
from companion.model.engine.template import Template
from companion.model.files import fingerprint
from companion.model.protocol import Ending, Message, Prompt, Sampling
from companion.paths import models_folder

BACKGROUND_CHUNK = 16
"""Tokens between chances to yield: the most that the user ever waits behind."""
GPU_BACKGROUND_CHUNK = 64
T = TypeVar("T")
Steps = Generator[str, None, tuple[Ending, T]]


@dataclass
class Usage:
    prompt_tokens: int = 0
    evaluated_tokens: int = 0
    output_tokens: int = 0


class Engine:
    def __init__(self, path: Path, settings: ModelSettings) -> None:
        self.context = Context(path, settings)
        try:
            self.template = Template(self.context.template, self.context.vocabulary)
        except ModelError as error:
            raise ModelError(f"{path}: {error}.") from None
        self._prefixes = Prefixes(self.context)
        facts = (fingerprint(path), llama_cpp.__version__, settings.cache_type, settings.flash_attention)
        key = hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
        self.saved = SavedState(self.context, self._prefixes, key)
        self._shelf = Shelf(self.context, self._prefixes, models_folder() / "prefixes" / key)

    def write(self, prompt: Prompt, sampling: Sampling, seed: int | None, usage: Usage) -> Steps[float]:
        """Its result is the certainty."""
        vocabulary = self.context.vocabulary
        tokens = self._tokens(prompt, usage, room=1)
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        visible, steering = Visible(vocabulary.control_texts), Steering(vocabulary, prompt, sampling)
        ending: Ending = "length"
        text, log_chance = "", 0.0
        guessed: list[tuple[int, Logits]] = []  # tokens that may come next, each with the logits after it
        yield from self._read_start(prompt, usage)
        with sampler(vocabulary, sampling.temperature, sampling.grammar, seed) as choice:
            for _ in range(min(sampling.max_tokens, self.context.window - len(tokens))):
                if guessed and guessed[0][0] != tokens[-1]:
                    guessed = []
                if not guessed and text and sampling.copies:
                    guessed = self._check_guess(prompt, tokens, guess(vocabulary, choice, prompt, text))
                logits = guessed.pop(0)[1] if guessed else (yield from self._evaluate(prompt, tokens, usage))
                token = choice.choose(steering.steer(logits, text))
                if sampling.grammar:
                    log_chance += float(_log_softmax(logits)[token])
                if vocabulary.ends_turn(token) or (token == self.template.end_of_turn and not visible.is_reasoning):
                    ending = "complete"
                    break
                tokens.append(token)
                usage.output_tokens += 1
                text += (piece := decoder.decode(vocabulary.piece(token)))
                yield visible.feed(piece)
        yield visible.finish()
        return ending, math.exp(log_chance)

    def _check_guess(self, prompt: Prompt, tokens: list[int], guessed: list[int]) -> list[tuple[int, Logits]]:
        """Evaluates the last token and the guessed ones in one batch. A wrong guess is cut off at the next step."""
        if not guessed or not self.context.can_rewind or len(tokens) + len(guessed) > self.context.window:
            return []
        if len(self._prefixes.reuse(prompt.name, tokens[:-1]).tokens) < len(tokens) - 1:
            return []  # evicted while it waited
        batch = [tokens[-1], *guessed]
        return list(zip(batch, self._prefixes.append(prompt.name, batch, outputs=len(batch)), strict=True))

    def score(self, prompt: Prompt, answers: Sequence[str], usage: Usage) -> Steps[list[float]]:
        # Each answer is tokenized in place, since its first token can merge with the end of the prompt.
        whole = [self.template.tokens(prompt.messages, prompt.opening + answer) for answer in answers]
        tokens = self._tokens(prompt, usage, room=0)
        tokens = tokens[: min(shared_length(tokens, one) for one in whole)]
        self._check_length(max(map(len, whole)))
        yield from self._read_start(prompt, usage)
        first = _log_softmax((yield from self._evaluate(prompt, tokens, usage)))
        scores = []
        for one in whole:
            total = float(first[one[len(tokens)]]) if len(one) > len(tokens) else 0.0
            position = len(tokens)
            while position < len(one) - 1:
                yield ""
                if len(self._prefixes.reuse(SCRATCH, one[:position]).tokens) < position:
                    yield from self._evaluate(prompt, one[:position], usage)  # evicted while it waited
                    self._prefixes.reuse(SCRATCH, one[:position])
                part = one[position:-1][:BACKGROUND_CHUNK]
                rows = _log_softmax(self._prefixes.append(SCRATCH, part, outputs=len(part)))
                total += float(rows[np.arange(len(part)), one[position + 1 :][: len(part)]].sum())
                position += len(part)
                usage.output_tokens += len(part)
            scores.append(total)
        self._prefixes.drop(SCRATCH)
        return "complete", scores

    def read_ahead(self, prompt: Prompt, usage: Usage) -> Steps[None]:
        tokens = self._tokens(prompt, usage, room=1)
        if prompt.fixed == len(prompt.messages):
            if not self._shelf.has(prompt.name, self._before_next_message(prompt.messages)):
                yield from self._read_fixed(prompt, usage)
            return "complete", None
        if not self.context.can_rewind:  # a wrong guess would cost the whole prompt
            tokens = self._before_next_message(prompt.messages[:-1])
        yield from self._read_fixed(prompt, usage)
        yield from self._evaluate(prompt, tokens, usage)
        return "complete", None

    def save(self, messages: Sequence[Message], folder: Path) -> None:
        rewinds = self.context.can_rewind
        self.saved.save(self.template.tokens(messages) if rewinds else self._before_next_message(messages), folder)

    def _read_start(self, prompt: Prompt, usage: Usage) -> Generator[str, None, None]:
        yield from self._read_fixed(prompt, usage)
        if not self.context.can_rewind and len(prompt.messages) > 1:
            earlier = self._before_next_message(prompt.messages[:-1])
            if len(self._prefixes.reuse(prompt.name + KEPT, earlier).tokens) < len(earlier):
                yield from self._evaluate(replace(prompt, name=prompt.name + KEPT), earlier, usage)

    def _read_fixed(self, prompt: Prompt, usage: Usage) -> Generator[str, None, None]:
        if prompt.fixed:
            tokens = self._before_next_message(prompt.messages[: prompt.fixed])
            if not self._shelf.take(prompt.name, tokens):
                yield from self._evaluate(prompt, tokens, usage)
                self._shelf.put(prompt.name, tokens)

    def _before_next_message(self, messages: Sequence[Message]) -> list[int]:
        a, b = (self.template.tokens([*messages, ("user", text)]) for text in "ab")
        return a[: shared_length(a, b)]

    def _tokens(self, prompt: Prompt, usage: Usage, room: int) -> list[int]:
        tokens = self.template.tokens(prompt.messages, prompt.opening)
        usage.prompt_tokens = len(tokens)
        self._check_length(len(tokens) + room)
        return tokens

    def _check_length(self, length: int) -> None:
        if length > self.context.window:
            raise ModelError(f"The prompt has {length} tokens, and the model's window is {self.context.window}.")

    def _evaluate(self, prompt: Prompt, tokens: list[int], usage: Usage) -> Generator[str, None, Logits]:
        background = GPU_BACKGROUND_CHUNK if self.context.gpu_layers else BACKGROUND_CHUNK
        while True:
            count, logits = self._prefixes.advance(prompt.name, tokens, background if prompt.background else BATCH)
            usage.evaluated_tokens += 0 if usage.output_tokens else count
            if logits is not None:
                return logits
            yield ""


def _log_softmax(logits: Logits) -> Logits:
    shifted = logits - logits.max(axis=-1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True)), np.float32)
