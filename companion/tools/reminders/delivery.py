"""Delivering the reminders that have come due. It needs no model."""

import re
from datetime import timedelta

from companion.clock import MONTHS, WEEKDAYS, Clock
from companion.events import Announced, Events, PlansChanged
from companion.journal.markdown import escape, quoted
from companion.memory.episodes import CHAT_THREAD, Memory
from companion.memory.stream import MemoryStream
from companion.memory.text import sentences
from companion.tools.reminders.book import LATE_AFTER, Reminders
from companion.tools.reminders.series import spoken_moment

_JUST_SAID = timedelta(minutes=15)
_SOMEONE_MEANT = re.compile(r"(?i)\b(?:her|him|his|them)\b")


class Delivery:
    def __init__(self, book: Reminders, memory: MemoryStream, clock: Clock, events: Events) -> None:
        self._book, self._memory, self._store, self._clock, self._events = book, memory, memory.store, clock, events

    def deliver(self, after: float = 0) -> None:
        now = self._clock.now()
        if not self._book.due(after):
            return
        with self._store.transaction():
            messages = []
            for reminder in self._book.take_due(after):
                late = now.timestamp() - reminder.due.timestamp() > LATE_AFTER.total_seconds()
                text = f"Reminder: {escape(reminder.text) or 'the time is up'}"
                if late:
                    text += f" (late: it was due on {spoken_moment(reminder.due)})"
                sources = self._memory.episodes.among([reminder.asked_in])
                if sources and (meant := self._who_was_meant(reminder.text, sources[0])):
                    text += f"\n\nWhen you asked, you had just said {quoted(meant[0], 200)}"
                    sources.append(meant[1])
                messages.append(self._memory.announce(text, sources, "reminder"))
        for message in messages:
            self._events.emit(Announced(message.text))
        self._events.emit(PlansChanged())

    def _who_was_meant(self, task: str, request: Memory) -> tuple[str, Memory] | None:
        """Days later, "call her" needs the sentence that came before it."""
        if not _SOMEONE_MEANT.search(task) or _names_someone(task):
            return None
        before = "thread = ? AND voice = 'user' AND id <= ? ORDER BY id DESC LIMIT 2"
        for said in self._memory.episodes.where(before, CHAT_THREAD, request.id):
            if said.status == "current" and request.at - said.at < _JUST_SAID:
                people = [one.quote for one in self._memory.beliefs.shown_by([said.id]) if one.about]
                for sentence in reversed(sentences(said.text)):
                    if (_names_someone(sentence) or any(one in sentence for one in people)) and task not in sentence:
                        return sentence, said
        return None


def _names_someone(text: str) -> bool:
    names = set(re.findall(r"(?<= )[A-ZÀ-Þ][a-zà-ÿ]+", text)) - {*WEEKDAYS, *MONTHS}
    return bool(names)
