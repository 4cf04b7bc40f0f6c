"""Reading ahead while the user types, without working on every keystroke."""

import threading
from collections.abc import Callable
from contextlib import suppress

from companion.errors import CompanionError

_PAUSE_SECONDS = 0.5


class Drafts:
    """The latest draft is read once a word is finished or typing pauses. Older ones are never read."""

    def __init__(self, read: Callable[[str], None]) -> None:
        self._read = read
        self._changed = threading.Condition()
        self._waiting = ""
        self._reading = False

    def offer(self, text: str) -> None:
        with self._changed:
            self._waiting = text
            self._changed.notify()
            if text and not self._reading:
                self._reading = True
                threading.Thread(target=self._work, daemon=True).start()

    def _work(self) -> None:
        while text := self._next():
            with suppress(CompanionError):  # sending the message will meet the same fault, and report it
                self._read(text)

    def _next(self) -> str:
        with self._changed:
            while self._waiting[-1:].isalnum() and self._changed.wait(_PAUSE_SECONDS):
                pass
            text, self._waiting = self._waiting, ""
            self._reading = bool(text)
            return text
