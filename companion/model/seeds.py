"""Repeatable sampling. Each kind of prompt has its own series, so that background work cannot change a reply."""

import zlib
from collections import Counter

from companion.model.protocol import Prompt, Sampling


class Seeds:
    def __init__(self, seed: int | None) -> None:
        self._seed, self._draws = seed, Counter[str]()

    def of(self, prompt: Prompt, sampling: Sampling) -> int | None:
        if self._seed is None or sampling.seed is not None or not sampling.temperature:
            return sampling.seed
        self._draws[prompt.name] += 1
        return zlib.crc32(f"{self._seed} {prompt.name} {self._draws[prompt.name]}".encode())
