"""The conversation."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

from companion import Companion
from companion.errors import CancelledError
from companion.memory.dates import spoken_with_weekday
from companion.memory.episodes import Memory
from companion.mind.converse import Reply
from companion_ui.bridge import Bridge
from companion_ui.composer import Composer
from companion_ui.dialogs import ask_text
from companion_ui.messages import ReplyMessage, UserMessage
from companion_ui.widgets import Banner, button, centred, clear, column, frame, label, row, scrolling

PAGE = 30
Page = list[tuple[Memory, list[Memory]]]


class ChatView(QWidget):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._bridge = bridge
        self._stop = threading.Event()
        self._oldest: int | None = None
        self._unshown: Page = []
        self._from_bottom = 0
        self.last_reply: ReplyMessage | None = None
        self.messages = column(spacing=14)
        self.earlier = button("Show earlier messages", self._load_earlier, "quiet")
        remark = label("Your last message has no reply yet.", "faint", wrap=False)
        self._unanswered = frame("", row(remark, button("Answer it", self.retry, "quiet"), None))
        self._scroll = scrolling(centred(column(None, self.earlier, self.messages, self._unanswered)))
        self.banner = Banner()
        self.composer = Composer()
        self.setLayout(column(self._scroll, centred(column(self.banner, self.composer), (24, 4, 24, 18)), spacing=0))
        self.earlier.hide()
        self._unanswered.hide()
        self.setFocusProxy(self.composer.entry)

        self._filling = QTimer(self)
        self._filling.timeout.connect(self._show_one_earlier)
        bar = self._scroll.verticalScrollBar()
        bar.rangeChanged.connect(lambda _, most: bar.setValue(most - self._from_bottom))
        bar.actionTriggered.connect(self._note_position)
        self.composer.sent.connect(self.send)
        self.composer.stopped.connect(self.stop)
        self.composer.privacy_changed.connect(self._set_privacy)
        self.composer.entry.textChanged.connect(self._read_ahead)
        QShortcut(QKeySequence("Escape"), self, self.stop)

    def reload(self) -> None:
        """Show the latest messages as the database has them."""
        if not self.composer.busy:
            self._bridge.run(partial(self._read_page, None), self._show_latest)

    def show_announcement(self, text: str) -> None:
        """Added as it is, since reloading would drop a reply under way, and whatever is off the record."""
        message = ReplyMessage(self.retry, self._rate)
        message.prose.show_text(text)
        self.messages.addWidget(message)
        if self.last_reply:
            self.last_reply.retry.hide()

    def send(self, text: str) -> None:
        private = self.composer.private.isChecked()
        self.messages.addWidget(UserMessage(text, private=private))
        self._answer(lambda **how: self._companion_for(private).say(text, **how))

    def greet(self) -> None:
        if not self.composer.busy and not self.messages.count():
            self._answer(lambda **how: self._bridge.companion.greet(**how), again=self.greet)

    def retry(self) -> None:
        if not self.composer.busy:
            self._drop_last_reply()
            self._answer(lambda **how: self._bridge.companion.retry(**how))

    def stop(self) -> None:
        self._stop.set()

    def _companion_for(self, private: bool) -> Companion:
        """Set beside the message itself, so that no race between threads can put it on the record."""
        self._bridge.companion.off_the_record = private
        return self._bridge.companion

    def _answer(self, speak: Callable[..., Reply], again: Callable[[], None] | None = None) -> None:
        if self.last_reply:
            self.last_reply.retry.hide()
        message = self.last_reply = ReplyMessage(self.retry, self._rate)
        message.prose.show_text("…")
        self.messages.addWidget(message)
        self._stop, self._from_bottom = threading.Event(), 0
        self._scroll.verticalScrollBar().setValue(self._scroll.verticalScrollBar().maximum())
        self.banner.hide()
        self._unanswered.hide()
        self.composer.show_busy(True)
        pieces: list[str] = []

        def grow(piece: str) -> None:
            pieces.append(piece)
            message.prose.show_text("".join(pieces))

        def finish(reply: Reply) -> None:
            message.prose.show_text(reply.text)
            message.finish(reply.id, reply.recalled, reply.ending, reply.notices)
            message.retry.setVisible(not again)
            self.composer.show_busy(False)
            self._read_ahead()

        def fail(cause: str) -> None:
            self._drop_last_reply()
            self.composer.show_busy(False)
            self.banner.show_message(cause or "The reply was interrupted.", {"Try again": again or self.retry})

        self._bridge.run(partial(speak, on_text=partial(self._bridge.later, grow), stop=self._stop), finish, fail)

    def _drop_last_reply(self) -> None:
        last = self.messages.itemAt(self.messages.count() - 1)
        if self.last_reply and last and last.widget() is self.last_reply:
            self.messages.removeWidget(self.last_reply)
            self.last_reply.deleteLater()
        self.last_reply = None

    def _rate(self, message: ReplyMessage, good: bool) -> None:
        message.show_rating(1 if good else -1)
        if (number := message.memory_id) is not None:
            question = "What should it keep doing?" if good else "What should it do differently?"
            hint = "Optional. A comment becomes a standing lesson, such as “Keep your answers shorter”."
            comment = ask_text(self, question, hint) or ""
            self._bridge.run(lambda: self._bridge.companion.rate(number, good, comment))

    def _read_ahead(self) -> None:
        if not self.composer.busy and self.composer.entry.document().characterCount() < 4000:
            with suppress(CancelledError):  # the model is being changed
                self._bridge.companion.draft(self.composer.entry.toPlainText())

    def _set_privacy(self, private: bool) -> None:
        if self.last_reply:
            self.last_reply.retry.hide()
        self._bridge.run(partial(self._companion_for, private), lambda _: None if private else self.reload())

    def _note_position(self) -> None:
        bar = self._scroll.verticalScrollBar()
        self._from_bottom = bar.maximum() - bar.sliderPosition()

    def _load_earlier(self) -> None:
        self.earlier.hide()
        self._note_position()
        self._bridge.run(partial(self._read_page, self._oldest), self._show_earlier)

    def _read_page(self, before: int | None) -> Page:
        companion = self._bridge.companion
        return [(message, companion.sources(message.id, "recalled")) for message in companion.history(PAGE, before)]

    def _show_latest(self, page: Page) -> None:
        if self.composer.busy:
            return
        clear(self.messages)
        self.last_reply, self._from_bottom = None, 0
        self._show_earlier(page)
        self._unanswered.setVisible(bool(page) and (page[-1][0].voice, page[-1][0].status) == ("user", "current"))

    def _show_earlier(self, page: Page) -> None:
        """One message per pass of the event loop, newest first, so that the window never stalls."""
        self._unshown = list(page)
        self._oldest = page[0][0].id if page else None
        self.earlier.setVisible(len(page) == PAGE)
        self._show_one_earlier()
        self._filling.start()

    def _show_one_earlier(self) -> None:
        if not self._unshown:
            self._filling.stop()
            return
        memory, recalled = self._unshown.pop()
        self.messages.insertWidget(0, self._widget(memory, recalled))
        if not self._unshown or self._unshown[-1][0].at.date() != memory.at.date():
            day = label(spoken_with_weekday(memory.at.date()), "faint")
            day.setAlignment(Qt.AlignmentFlag.AlignCenter)
            self.messages.insertWidget(0, day)

    def _widget(self, memory: Memory, recalled: list[Memory]) -> QWidget:
        if memory.status == "forgotten":
            gap = label("Forgotten", "faint")
            gap.setAlignment(Qt.AlignmentFlag.AlignRight if memory.voice == "user" else Qt.AlignmentFlag.AlignLeft)
            return gap
        if memory.voice == "user":
            return UserMessage(memory.text)
        message = ReplyMessage(self.retry, self._rate)
        message.prose.show_text(memory.text)
        message.finish(memory.id, recalled, memory.ending)
        message.show_rating(memory.rating)
        if not self.messages.count():
            self.last_reply = message
            message.retry.setVisible(bool(self._unshown) and not memory.origin)
        return message
