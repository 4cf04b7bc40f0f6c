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
_CANDIDATE = np.dtype([("id", np.int32), ("logit", np.float32), ("p", np.float32)])


class Sampler:
    def __init__(self, temperature: float, grammar: int | None, seed: int | None) -> None:
        self._temperature = temperature
        self._grammar = grammar
        self._random = np.random.default_rng(seed)

    def legal_start(self, tokens: Sequence[int]) -> list[int]:
        """As many of these as the grammar would allow next. Its state does not change."""
        if not self._grammar:
            return list(tokens)
        trial, legal = lib.llama_sampler_clone(self._grammar), []
        for token in tokens:
            if not _allowed(trial, np.array([token])).size:
                break
            lib.llama_sampler_accept(trial, token)
            legal.append(token)
        lib.llama_sampler_free(trial)
        return legal

    def choose(self, logits: Logits) -> int:
        """Draw first and check that one token. Only a refusal has the grammar look at more, likeliest first."""
        token = self._draw(_likeliest(logits, _TOP_K), logits) if self._temperature else int(logits.argmax())
        if not self._grammar:
            return token
        if not _allowed(self._grammar, np.array([token])).size:
            searches = (_allowed(self._grammar, _likeliest(logits, width)) for width in (_TOP_K, 1024, logits.size))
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
        return int(self._random.choice(tokens, p=weights / weights.sum()))


def _allowed(grammar: int, tokens: NDArray[np.intp]) -> NDArray[np.intp]:
    candidates = np.zeros(tokens.size, _CANDIDATE)
    candidates["id"] = tokens
    array = lib.llama_token_data_array(candidates.ctypes.data_as(lib.llama_token_data_p), tokens.size, -1, False)
    lib.llama_sampler_apply(grammar, ctypes.byref(array))
    return np.compress(np.isfinite(candidates["logit"]), tokens)


def _likeliest(logits: Logits, count: int) -> NDArray[np.intp]:
    count = min(count, logits.size)
    return np.argpartition(logits, -count)[-count:]


@contextmanager
def sampler(vocabulary: Vocabulary, temperature: float, grammar: str, seed: int | None) -> Iterator[Sampler]:
    handle = lib.llama_sampler_init_grammar(vocabulary.handle, grammar.encode(), b"root") if grammar else None
    if grammar and not handle:
        raise ModelError("The grammar is not valid GBNF.")
    try:
        yield Sampler(temperature, handle, seed)
    finally:
        if handle:
            lib.llama_sampler_free(handle)
