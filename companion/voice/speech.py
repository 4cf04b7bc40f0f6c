"""A reply that is spoken clause by clause, while it is still being written."""

import queue
import re
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from markdown_it import MarkdownIt

from companion.errors import CancelledError
from companion.voice.sound import Sound

Out = Callable[[Iterator[Sound], threading.Event], None]
_CLAUSE_END = re.compile(r"(?:[.!?;:,…]|\s[—–])[\"”’)*]*\s|[。！？，]|\n")
_FEWEST_WORDS = 3
_MARKDOWN = MarkdownIt()


def sayable(markdown: str) -> str:
    """The words alone, without marks, and an address only as its site."""
    inline = [child for token in _MARKDOWN.parse(markdown) for child in [*(token.children or ()), token]]
    words = ""
    for one in inline:
        if one.type in ("text", "code_inline"):
            words += one.content
        elif one.type.endswith("break") or one.block:
            words += " "
    return " ".join(re.sub(r"https?://([^/\s]+)\S*", r"\1", words).split())


class Speech:
    def __init__(self, synthesise: Callable[[str], Sound], out: Out, on_sound: Callable[[], object]) -> None:
        self._synthesise, self._on_sound = synthesise, on_sound
        self._unsaid, self._stopped = "", threading.Event()
        self._coming: queue.SimpleQueue[Future[Sound] | None] = queue.SimpleQueue()
        self._making, playing = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._played = playing.submit(out, self._sounds(), self._stopped)
        playing.shutdown(wait=False)

    def feed(self, piece: str) -> None:
        """A clause of a word or two waits for the next, unless it ends a line."""
        self._unsaid += piece
        start = 0
        for end in _CLAUSE_END.finditer(self._unsaid):
            clause = self._unsaid[start : end.end()]
            if len(clause.split()) >= _FEWEST_WORDS or end[0][-1] != " " or end[0][0] in "!?":
                self._say(clause)
                start = end.end()
        self._unsaid = self._unsaid[start:]

    def finish(self) -> None:
        """Returns once all has been said, or it has been stopped."""
        self._say(self._unsaid)
        self._coming.put(None)
        try:
            self._played.result()
        finally:
            self.stop()

    def stop(self) -> None:
        self._stopped.set()
        self._coming.put(None)
        self._making.shutdown(wait=False)

    def _say(self, clause: str) -> None:
        if re.search(r"\w", words := sayable(clause)):
            with suppress(RuntimeError):  # it has been stopped
                self._coming.put(self._making.submit(self._make, words))

    def _make(self, words: str) -> Sound:
        if self._stopped.is_set():
            raise CancelledError
        return self._synthesise(words)

    def _sounds(self) -> Iterator[Sound]:
        with suppress(CancelledError):
            while (coming := self._coming.get()) and not self._stopped.is_set():
                sound = coming.result()
                self._on_sound()
                yield sound
