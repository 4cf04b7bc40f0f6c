"""Cached prefixes on disk. llama.cpp checks only a state's shape, so its file name carries the rest."""

import os
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from companion.model.engine.native import Context
from companion.model.engine.prefixes import CHAT, SCRATCH, Prefixes

_MOST_RESIDENT = 2


class SavedState:
    """Only ever a cache: any fault in reading or writing it costs time and nothing else."""

    def __init__(self, context: Context, prefixes: Prefixes, key: str) -> None:
        self._context, self._prefixes, self._key = context, prefixes, key
        self._on_disk: tuple[Path | None, list[int]] = None, []

    def restore(self, folder: Path) -> None:
        for path in folder.glob("*.state"):
            with suppress(OSError):
                if path.name.startswith(self._key) and path.name == self._name(path):
                    self._on_disk = path, list(self._prefixes.load(CHAT, path))
                    if self._on_disk[1]:
                        continue
                path.unlink()

    def save(self, tokens: Sequence[int], folder: Path) -> None:
        """A copy is cut to `tokens` first, so a draft that follows them in the cache is left behind."""
        prefix = self._prefixes.reuse(SCRATCH, tokens)
        path, saved = self._on_disk
        if prefix.tokens and not (saved == prefix.tokens and path and path.exists()):
            scratch = folder / "unfinished.state"
            with suppress(OSError):
                folder.mkdir(exist_ok=True)
                for old in folder.glob("*.state"):
                    old.unlink()
                if self._context.save(prefix.sequence, prefix.tokens, scratch):
                    self._on_disk = scratch.replace(folder / self._name(scratch)), prefix.tokens
                scratch.unlink(missing_ok=True)
        self._prefixes.drop(SCRATCH)

    def _name(self, path: Path) -> str:
        return f"{self._key}-{_checksum(path)}.state"


class Shelf:
    """The fixed starts of prompts, which take most of a minute to read and a twentieth of a second to load.

    They hold no word of the user's, so all companions share them. Every cached token slows every new one a little,
    so only the last few stay in memory.
    """

    def __init__(self, context: Context, prefixes: Prefixes, folder: Path) -> None:
        self._context, self._prefixes, self._folder = context, prefixes, folder
        self._resident: list[str] = []

    def has(self, name: str, tokens: Sequence[int]) -> bool:
        return any(self._folder.glob(f"{_stem(name, tokens)}-*.state"))

    def take(self, name: str, tokens: list[int]) -> bool:
        """Whether the prefix `name` now starts with these tokens."""
        self._resident = [*(other for other in self._resident if other != name), name]
        while len(self._resident) > _MOST_RESIDENT:
            self._prefixes.drop(self._resident.pop(0))
        if self._prefixes.holds(name, tokens):
            return True
        for path in self._folder.glob(f"{_stem(name, tokens)}-*.state"):
            with suppress(OSError):
                if not path.stem.endswith(_checksum(path)):
                    path.unlink()
                elif self._prefixes.load(name, path, len(tokens)) == tokens:
                    return True
        return False

    def put(self, name: str, tokens: Sequence[int]) -> None:
        prefix, scratch = self._prefixes.reuse(name, tokens), self._folder / f"{os.getpid()}.unfinished"
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            for outdated in self._folder.glob(f"{name}-*.state"):
                outdated.unlink()
            if self._context.save(prefix.sequence, prefix.tokens, scratch):
                scratch.replace(self._folder / f"{_stem(name, tokens)}-{_checksum(scratch)}.state")
            scratch.unlink(missing_ok=True)


def _stem(name: str, tokens: Sequence[int]) -> str:
    return f"{name}-{zlib.crc32(repr(tokens).encode()):08x}"


def _checksum(path: Path) -> str:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 22):
            checksum = zlib.crc32(block, checksum)
    return f"{checksum:08x}"
