"""Reasoning blocks are switched off where a model allows it, and hidden where it does not."""

import re
from collections.abc import Collection

_BLOCKS = {
    "<think>": "</think>",
    "[THINK]": "[/THINK]",
    "<seed:think>": "</seed:think>",
    "<|START_THINKING|>": "<|END_THINKING|>",
    "<|channel>": "<channel|>",
    "<|channel|>": "final<|message|>",
}
_OPENING = re.compile("|".join(map(re.escape, _BLOCKS)))


def close_open_block(prompt: str) -> str:
    """Some templates end by opening a block, whatever they were told."""
    tail = prompt.rstrip()
    return next((f"{prompt}\n{end}\n\n" for start, end in _BLOCKS.items() if tail.endswith(start)), prompt)


class Visible:
    """Filters a stream of text, holding back only what could still turn out to be a marker."""

    def __init__(self, control_texts: Collection[str]) -> None:
        self._control_texts = control_texts
        self._held = ""
        self._awaited = ""
        self._after_block = False

    @property
    def is_reasoning(self) -> bool:
        return bool(self._awaited)

    def feed(self, piece: str) -> str:
        if piece in self._control_texts and not self._awaited and piece not in _BLOCKS:
            return ""
        self._held += piece
        shown = ""
        while True:
            if self._awaited:
                _, found, rest = self._held.partition(self._awaited)
                if not found:
                    self._held = self._held[-len(self._awaited) :]
                    return shown
                self._held, self._awaited, self._after_block = rest, "", True
            if self._after_block:
                self._held = self._held.lstrip()
                self._after_block = not self._held
            if not (match := _OPENING.search(self._held)):
                return shown + self._release()
            shown += self._held[: match.start()]
            self._held, self._awaited = self._held[match.end() :], _BLOCKS[match[0]]

    def finish(self) -> str:
        return "" if self._awaited else self._held

    def _release(self) -> str:
        text = self._held
        cut = next((i for i in range(len(text)) if any(start.startswith(text[i:]) for start in _BLOCKS)), len(text))
        self._held = text[cut:]
        return text[:cut]
