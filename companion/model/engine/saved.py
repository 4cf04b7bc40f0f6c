"""The chat's cached prefix on disk. llama.cpp checks only a state's shape, so its file name carries the rest."""

import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from companion.model.engine.native import Context
from companion.model.engine.prefixes import CHAT, SCRATCH, Prefixes


class SavedState:
    """Only ever a cache: any fault in reading or writing it costs time and nothing else."""

    def __init__(self, context: Context, prefixes: Prefixes, key: str) -> None:
        self._context, self._prefixes, self._key = context, prefixes, key
        self._on_disk: tuple[Path | None, list[int]] = None, []

    def restore(self, folder: Path) -> None:
        for path in folder.glob("*.state"):
            with suppress(OSError):
                if path.name.startswith(self._key) and path.name == self._name(path):
                    prefix = self._prefixes.reuse(CHAT, [])
                    prefix.tokens = self._context.load(prefix.sequence, path)
                    self._on_disk = path, list(prefix.tokens)
                    if prefix.tokens:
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
        checksum = 0
        with path.open("rb") as file:
            while block := file.read(1 << 22):
                checksum = zlib.crc32(block, checksum)
        return f"{self._key}-{checksum:08x}.state"
