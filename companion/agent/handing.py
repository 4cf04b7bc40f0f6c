"""Files that come with a message. They are kept among the sources or, off the record, only until it is back on."""

from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path

from companion.agent.files import InHand
from companion.errors import InputError
from companion.events import OnProgress
from companion.memory.episodes import Memory
from companion.memory.stream import MemoryStream
from companion.sources.document import Document
from companion.sources.excerpts import Passage
from companion.sources.library import Library
from companion.sources.limits import MOST_AT_ONCE

Read = dict[str, Document]
"""By the file's whole path."""


class Handing:
    def __init__(self, library: Library, memory: MemoryStream) -> None:
        self._library, self._memory = library, memory
        self.unrecorded: Read = {}

    def read(self, files: Sequence[str], tell: OnProgress) -> Read:
        """Nothing is stored yet, so a file that cannot be read costs no message."""
        if len(files) > MOST_AT_ONCE:
            raise InputError(f"A message can have at most {MOST_AT_ONCE} files. Add their folder as a source instead.")
        return dict(self._library.read_file(given, tell) for given in files)

    def hear(self, text: str, read: Read) -> Memory:
        with self._memory.store.transaction():
            for location, document in read.items():
                self._library.keep_file(location, document)
            return self._memory.hear(text, list(read))

    def forget(self, mentions: Callable[[str], bool]) -> None:
        if any(mentions(f"{at} {one.text}") for at, read in self.unrecorded.items() for one in read.sections):
            self.unrecorded = {}

    def in_hand(self, message: Memory | None, read: Read, since: datetime) -> InHand:
        """Those of this message, or else of the last one in the conversation that had any."""
        troubles = tuple(document.trouble for document in read.values() if document.trouble)
        if not message and self.unrecorded:
            passages = (
                Passage(one.text, document.title, one.place, Path(location).name, location)
                for location, document in self.unrecorded.items()
                for one in document.passages()
            )
            return InHand(tuple(self.unrecorded), tuple(passages), bool(read), troubles)
        if not (last := self._memory.last_with_files(since)):
            return InHand()
        stored = self._library.excerpts.within(last.files)
        return InHand(last.files, tuple(stored), bool(message and last.id == message.id), troubles, (last.id,))
