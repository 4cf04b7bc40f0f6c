"""A cached prefix for each kind of question, in one capped pool."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from companion.errors import ModelError
from companion.model.engine.native import Context, Logits

CHAT = "chat"
"""The prefix that is given up last."""
SCRATCH = "scratch"
KEPT = " kept"
"""After a name: that prefix as it stood before its last message, for a model that cannot rewind."""


@dataclass
class Prefix:
    sequence: int
    tokens: list[int] = field(default_factory=list)
    logits: Logits | None = None
    """After the last token, if they were computed."""


def shared_length(one: Sequence[int], other: Sequence[int]) -> int:
    length = min(len(one), len(other))
    if one[:length] == other[:length]:
        return length
    return next(index for index in range(length) if one[index] != other[index])


class Prefixes:
    """Jobs say which tokens they want and ask again at every step, so none is harmed by what ran in between."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._by_name: dict[str, Prefix] = {}  # least recently used first

    def reuse(self, name: str, tokens: Sequence[int]) -> Prefix:
        """Make `name` the longest start of `tokens` that any prefix holds, without evaluating anything."""
        prefix = self._by_name.pop(name) if name in self._by_name else Prefix(self._free_sequence(name))
        self._by_name[name] = prefix
        usable = [(self._usable(other, tokens), other is prefix, other) for other in self._by_name.values()]
        length, _, source = max(usable, key=lambda entry: entry[:2])
        if source is not prefix:
            self._context.copy(source.sequence, prefix.sequence, length)
        elif length < len(prefix.tokens):
            self._context.cut(prefix.sequence, length)
        prefix.logits = source.logits if length == len(source.tokens) else None
        prefix.tokens = source.tokens[:length]
        return prefix

    def advance(self, name: str, tokens: Sequence[int], chunk: int) -> tuple[int, Logits | None]:
        """Evaluate up to `chunk` more of `tokens`. Returns how many, and the final logits once all are in."""
        prefix = self.reuse(name, tokens)
        if len(prefix.tokens) == len(tokens):
            if prefix.logits is not None:
                return 0, prefix.logits
            self._shorten(prefix, len(tokens) - 1)
        more = tokens[len(prefix.tokens) :][:chunk]
        self.append(name, more, outputs=int(len(prefix.tokens) + len(more) == len(tokens)))
        return len(more), prefix.logits

    def append(self, name: str, tokens: Sequence[int], outputs: int) -> Logits:
        prefix = self._by_name[name]
        while (logits := self._context.decode(prefix.sequence, len(prefix.tokens), tokens, outputs)) is None:
            self._evict(sparing=name)
        prefix.tokens += tokens
        prefix.logits = logits[-1].copy() if outputs else None
        return logits

    def holds(self, name: str, tokens: list[int]) -> bool:
        return name in self._by_name and self._usable(self._by_name[name], tokens) == len(tokens)

    def load(self, name: str, path: Path, length: int = 0) -> list[int]:
        """Make `name` a saved state of about `length` tokens. Returns them, or none if the file was refused."""
        prefix = self.reuse(name, [])
        while len(self._by_name) > 1 and length + self._cells_at_most() > self._context.cells:
            self._evict(sparing=name)
        prefix.tokens, prefix.logits = self._context.load(prefix.sequence, path), None
        return prefix.tokens

    def _cells_at_most(self) -> int:
        return sum(len(prefix.tokens) for prefix in self._by_name.values())

    def drop(self, name: str) -> None:
        if prefix := self._by_name.pop(name, None):
            self._context.cut(prefix.sequence, 0)

    def _usable(self, prefix: Prefix, tokens: Sequence[int]) -> int:
        length = shared_length(prefix.tokens, tokens)
        return length if length == len(prefix.tokens) or self._context.can_go_back(prefix.sequence, length) else 0

    def _shorten(self, prefix: Prefix, length: int) -> None:
        del prefix.tokens[length if self._context.can_go_back(prefix.sequence, length) else 0 :]
        self._context.cut(prefix.sequence, len(prefix.tokens))

    def _free_sequence(self, name: str) -> int:
        if len(self._by_name) == self._context.sequences:
            self._evict(sparing=name)
        return min(set(range(self._context.sequences)) - {prefix.sequence for prefix in self._by_name.values()})

    def _evict(self, sparing: str) -> None:
        others = sorted((name for name in self._by_name if name != sparing), key=lambda n: n in (CHAT, CHAT + KEPT))
        if not others:
            raise ModelError("The prompt does not fit in the model's cache.")
        self.drop(others[0])
