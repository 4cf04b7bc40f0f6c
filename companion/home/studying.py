"""Getting through the messages that wait to be read, and keeping the portrait in step with what they show."""

import threading
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from companion.agent.conversation import Conversation
from companion.agent.scheduler import Due, Need
from companion.errors import ModelError
from companion.events import Events, MemoryChanged, Notice, Progress
from companion.life.restraint import Restraint
from companion.memory.beliefs import Belief
from companion.memory.episodes import Memory
from companion.memory.reading import Reader
from companion.memory.stream import MemoryStream
from companion.model.models import Models

_PAUSE = timedelta(minutes=3)
"""A new portrait has the model read the whole conversation again, so it waits for a pause this long."""
_SHOWN_FROM = 10
_PACE = "milliseconds to read a message"
_USUAL_PACE = 4000
"""On a laptop, until this computer has been timed."""


@dataclass(frozen=True)
class Backlog:
    messages: int
    seconds_each: float
    can_read: bool

    def in_words(self) -> str:
        return f"Messages still to read: {self.messages:,}, which takes {self.duration()}."

    def offer(self, messages: int) -> str:
        """The offer to read so many imported messages. Empty if there is nothing to offer."""
        words = f"Read the {messages:,} that are your own, to get to know you? It takes {self.duration(messages)}"
        return f"{words}, while you are not talking." if messages and self.can_read else ""

    def duration(self, messages: int | None = None) -> str:
        """In words, of reading these or so many others."""
        minutes = self.seconds_each * (self.messages if messages is None else messages) / 60
        if minutes < 1.5:
            return "about a minute"
        return f"about {round(minutes)} minutes" if minutes < 90 else f"about {round(minutes / 60):,} hours"


class Studying:
    def __init__(
        self,
        reader: Reader,
        models: Models,
        memory: MemoryStream,
        conversation: Conversation,
        restraint: Restraint,
        events: Events,
    ) -> None:
        self._reader, self._models, self._memory = reader, models, memory
        self._conversation, self._restraint, self._events = conversation, restraint, events
        self._reading = threading.Lock()
        self._done = 0
        self._portrayed: object = None
        self.in_background = False

    def due(self, now: datetime) -> Iterator[Due]:
        if not self._can_read():
            return
        waiting = self._memory.unread.next()
        if waiting and not (waiting.past and self._restraint.why_resting()):
            yield Due(Need.READ_PAST if waiting.past else Need.READ, self._read_next, waiting.episode_id)
        last = self._memory.episodes.last_from_user()
        talking = self.in_background and last and abs(now - last.at) < _PAUSE
        state = (self._memory.beliefs.version(), now.date())
        if state != self._portrayed and not talking and not self._reads_on():
            yield Due(Need.PORTRAY, partial(self._portray, state), state)

    def read_new(self) -> None:
        """For a program that asks for beliefs and has nothing running in the background."""
        if self.in_background or not self._memory.store.writable or not self._can_read():
            return
        try:
            while self._memory.unread.first_new():
                self._read_next()
        except ModelError as error:
            self._events.emit(Notice(f"New messages could not be read. {error}"))

    def correct(self, belief_id: int, text: str, message: Memory | None = None, quote: str = "") -> Belief:
        """With no `message` that says so, the text is stored as the user's own words."""
        self._memory.store.require_writer()
        with self._conversation.lock:
            with self._memory.store.transaction():
                old, said = self._memory.beliefs.get(belief_id), message or self._memory.note_correction(text)
                new = self._reader.correct(old, said, quote or said.text, text if message else said.text)
            self._conversation.withdraw({old.memory_id})
        self._events.emit(MemoryChanged())
        return self._memory.beliefs.get(new)

    def take_imported(self, to_read: Collection[str], disowned: Collection[str]) -> None:
        """Both are import keys. What was read from words that turn out to be someone else's is no longer believed."""
        with self._conversation.lock, self._memory.store.transaction():
            self._memory.unread.add_imported(to_read)
            if others := self._memory.unread.disown(disowned):
                self._memory.beliefs.unlearn(others)
                self._memory.store.note_edit()
                self._conversation.withdraw(others)

    def backlog(self) -> Backlog:
        waiting = self._memory.unread.count() if self._can_read() else 0
        return Backlog(waiting, (self._memory.store.mark(_PACE) or _USUAL_PACE) / 1000, self._can_read())

    def _can_read(self) -> bool:
        return "memory" not in self._models.off

    def _reads_on(self) -> bool:
        """In a long backlog the portrait is redrawn now and then, and not after every message."""
        return bool(self._done % 50 and self._memory.unread.next() and not self._restraint.why_resting())

    def _read_next(self) -> None:
        with self._conversation.lock:
            pass  # wait out a turn in progress, whose tools may use the message up
        with self._reading:
            if not (waiting := self._memory.unread.next()):
                return
            if self._models.profile.writes_notes:
                self._models.for_work()
            before, started = self._memory.beliefs.version(), time.monotonic()
            self._reader.read(waiting)
            self._note_pace(time.monotonic() - started)
            self._done += 1
            left = self.backlog()
            if self._done + left.messages >= _SHOWN_FROM and not self.in_background:
                label = f"Reading messages, {left.duration()} to go"
                self._events.emit(Progress(label, self._done, self._done + left.messages))
            if not left.messages:
                self._done = 0
        if waiting.past or self._memory.beliefs.version() != before:
            self._events.emit(MemoryChanged())

    def _note_pace(self, seconds: float) -> None:
        """A running mean. One reading counts for little, since it may have waited for the user."""
        usual = self.backlog().seconds_each
        self._memory.store.set_mark(_PACE, max(round(950 * usual + 50 * min(seconds, 5 * usual)), 1))

    def _portray(self, state: object) -> None:
        self._memory.keys.catch_up()
        self._conversation.redraw_portrait()
        self._portrayed = state
