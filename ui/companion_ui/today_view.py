"""The reminders that are set, and the messages that it has begun."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import partial

from PySide6.QtWidgets import QWidget

from companion import Companion
from companion.memory.episodes import Memory
from companion.memory.reminders.book import Reminder
from companion_ui.bridge import Bridge
from companion_ui.cards import Cards, card
from companion_ui.prose import Prose
from companion_ui.widgets import button, label, when

Entry = str | Reminder | Memory
_MOST_MESSAGES = 30


def _entries(companion: Companion) -> Sequence[Entry]:
    reminders, inbox = companion.reminders(), companion.inbox()[::-1][:_MOST_MESSAGES]
    return [*["Reminders"] * bool(reminders), *reminders, *["Inbox"] * bool(inbox), *inbox]


class TodayView(Cards[Entry]):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__(bridge)
        self.lay_out(label("Today", "title"), margin=20)
        bridge.announced.connect(self.reload)

    def reader(self) -> Callable[[Companion], Sequence[Entry]]:
        return _entries

    def when_empty(self) -> str:
        return "Nothing is coming up. Say something like “Remind me Friday at 3 to call the bank”."

    def card(self, item: Entry) -> QWidget:
        if isinstance(item, str):
            return label(item, "heading")
        if isinstance(item, Memory):
            return card(when(item.at), [], Prose(item.text, markdown=True))
        later = button("An hour later", partial(self.change, lambda c: c.snooze(item.id, timedelta(hours=1))), "quiet")
        cancel = button("Cancel", partial(self.change, lambda c: c.cancel_reminder(item.id)), "quiet")
        return card(item.when, [cancel] if item.repeats else [later, cancel], Prose(item.text or "Timer"))
