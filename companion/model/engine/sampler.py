"""Choosing the next token, with or without a grammar."""

import ctypes
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import llama_cpp as lib
import numpy as np
from numpy.typing import NDArray

from companion.errors import ModelError
from companion.model.engine.native import Logits, Vocabulary

_TOP_K = 40
_MIN_P = 0.1
_OPENING_TOKENS = 4
_VARY_FROM = 3
_SAME_OPENING_PENALTY = 1.5
_CANDIDATE = np.dtype([("id", np.int32), ("logit", np.float32), ("p", np.float32)])
_random = np.random.default_rng()


class Opening:
    """Steers the first few tokens, which settle what kind of answer follows."""

    def __init__(self, vocabulary: Vocabulary, banned: Sequence[str], earlier_answers: Sequence[str]) -> None:
        self._banned = [vocabulary.tokenize(word)[0] for word in banned]
        self._earlier = [vocabulary.tokenize(text[:60])[:_OPENING_TOKENS] for text in earlier_answers[-_VARY_FROM:]]

    def steer(self, logits: Logits, written: list[int]) -> Logits:
        if (position := len(written)) >= _OPENING_TOKENS:
            return logits
        logits = logits.copy()
        for opening in self._earlier:
            if len(opening) > position and opening[:position] == written:
                logits[opening[position]] -= _SAME_OPENING_PENALTY
        logits[[] if written else self._banned] = -np.inf
        return logits


class Sampler:
    def __init__(self, temperature: float, grammar: int | None) -> None:
        self._temperature = temperature
        self._grammar = grammar

    def choose(self, logits: Logits) -> int:
        """Draw first and check that one token. Only a refusal has the grammar look at more, likeliest first."""
        token = self._draw(_likeliest(logits, _TOP_K), logits) if self._temperature else int(logits.argmax())
        if not self._grammar:
            return token
        if not self._allowed(np.array([token])).size:
            searches = (self._allowed(_likeliest(logits, width)) for width in (_TOP_K, 1024, logits.size))
            allowed = next((tokens for tokens in searches if tokens.size), None)
            if allowed is None:
                raise ModelError("The grammar allows no way to go on.")
            token = self._draw(allowed, logits)
        lib.llama_sampler_accept(self._grammar, token)
        return token

    def _draw(self, tokens: NDArray[np.intp], logits: Logits) -> int:
        scores = logits[tokens].astype(np.float64)
        if not self._temperature:
            return int(tokens[scores.argmax()])
        scores -= scores.max()
        weights = np.where(scores >= np.log(_MIN_P), np.exp(scores / self._temperature), 0)
        return int(_random.choice(tokens, p=weights / weights.sum()))

    def _allowed(self, tokens: NDArray[np.intp]) -> NDArray[np.intp]:
        candidates = np.zeros(tokens.size, _CANDIDATE)
        candidates["id"] = tokens
        array = lib.llama_token_data_array(candidates.ctypes.data_as(lib.llama_token_data_p), tokens.size, -1, False)
        lib.llama_sampler_apply(self._grammar, ctypes.byref(array))
        return np.compress(np.isfinite(candidates["logit"]), tokens)


def _likeliest(logits: Logits, count: int) -> NDArray[np.intp]:
    count = min(count, logits.size)
    return np.argpartition(logits, -count)[-count:]


@contextmanager
def sampler(vocabulary: Vocabulary, temperature: float, grammar: str) -> Iterator[Sampler]:
    handle = lib.llama_sampler_init_grammar(vocabulary.handle, grammar.encode(), b"root") if grammar else None
    if grammar and not handle:
        raise ModelError("The grammar is not valid GBNF.")
    try:
        yield Sampler(temperature, handle)
    finally:
        if handle:
            lib.llama_sampler_free(handle)
