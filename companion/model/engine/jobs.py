"""What the engine can do. A job is a generator that yields after each small step, with any text it produced."""

import codecs
import hashlib
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from pathlib import Path

import llama_cpp
import numpy as np

from companion.config import ModelSettings
from companion.errors import ModelError
from companion.model.engine.native import BATCH, Context, Logits
from companion.model.engine.prefixes import SCRATCH, Prefixes, shared_length
from companion.model.engine.reasoning import Visible
from companion.model.engine.sampler import Opening, sampler
from companion.model.engine.saved import SavedState
from companion.model.engine.template import Template
from companion.model.files import fingerprint
from companion.model.protocol import Ending, Prompt, Sampling

BACKGROUND_CHUNK = 16
"""Tokens between chances to yield: the most that the user ever waits behind."""
GPU_BACKGROUND_CHUNK = 64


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
        self.saved = SavedState(self.context, self._prefixes, hashlib.sha256(repr(facts).encode()).hexdigest()[:16])

    def write(self, prompt: Prompt, sampling: Sampling, usage: Usage) -> Generator[str, None, Ending]:
        vocabulary = self.context.vocabulary
        tokens = self._tokens(prompt, usage, room=1)
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        visible = Visible(vocabulary.control_texts)
        earlier = [text for role, text in prompt.messages if role == "assistant" and sampling.vary]
        opening = Opening(vocabulary, sampling.not_first, [] if prompt.opening else earlier)
        ending: Ending = "length"
        with sampler(vocabulary, sampling.temperature, sampling.grammar) as choice:
            for _ in range(min(sampling.max_tokens, self.context.window - len(tokens))):
                logits = yield from self._evaluate(prompt, tokens, usage)
                token = choice.choose(opening.steer(logits, tokens[usage.prompt_tokens :]))
                if vocabulary.ends_turn(token):
                    ending = "complete"
                    break
                tokens.append(token)
                usage.output_tokens += 1
                yield visible.feed(decoder.decode(vocabulary.piece(token)))
        yield visible.finish()
        return ending

    def score(self, prompt: Prompt, answers: Sequence[str], usage: Usage) -> Generator[str, None, list[float]]:
        # Each answer is tokenized in place, since its first token can merge with the end of the prompt.
        whole = [self.template.tokens(prompt.messages, prompt.opening + answer) for answer in answers]
        tokens = self._tokens(prompt, usage, room=0)
        tokens = tokens[: min(shared_length(tokens, one) for one in whole)]
        self._check_length(max(map(len, whole)))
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
        return scores

    def read_ahead(self, prompt: Prompt, usage: Usage) -> Generator[str, None, Ending]:
        tokens = self._tokens(prompt, usage, room=1)
        if not self.context.can_rewind:
            # A wrong guess would cost the whole prompt, so stop short of the last message.
            a, b = (self.template.tokens([*prompt.messages[:-1], ("user", text)]) for text in "ab")
            tokens = a[: shared_length(a, b)]
        yield from self._evaluate(prompt, tokens, usage)
        return "complete"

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
