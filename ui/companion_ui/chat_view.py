"""The conversation."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QHideEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from companion.api import Action, CancelledError, Companion, InputError, Memory, Reply
from companion_ui.bridge import Bridge, Failure
from companion_ui.composer import Composer, files_in
from companion_ui.dialogs import ask_text
from companion_ui.extras import offer_or_tell
from companion_ui.messages import ReplyHandlers, ReplyMessage, UserMessage
from companion_ui.receipts import ReceiptCard
from companion_ui.talking import Talking
from companion_ui.transcript import Transcript
from companion_ui.widgets import Banner, button, centred, column, frame, label, row


class ChatView(QWidget):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._bridge = bridge
        self._stop, self._switching, self._private = threading.Event(), threading.Lock(), False
        self.last_reply: ReplyMessage | None = None
        self._handlers = ReplyHandlers(self.retry, self._rate, self._undo, self._answer_question)
        remark = label("Your last message has no reply yet.", "faint", wrap=False)
        self._unanswered = frame("", row(remark, button("Answer it", self.retry, "quiet"), None))
        self.transcript = Transcript(bridge, self._widget, self._unanswered)
        self._latest = button("Back to the latest ↓", partial(self._at_latest, self.transcript.follow), "quiet")
        self.banner, self.composer = Banner(), Composer()
        self.offer = Banner()
        """For what is offered only once, and so must outlast the news in `banner`."""
        self.talking = Talking(bridge, self.composer, self.banner)
        foot = centred(column(self._latest, self.offer, self.banner, self.composer, spacing=4), (24, 4, 24, 18))
        self.setLayout(column(self.transcript, foot, spacing=0))
        self._latest.hide()
        self._unanswered.hide()
        self.setFocusProxy(self.composer.entry)

        self.transcript.reloaded.connect(self._show_latest)
        self.transcript.strayed.connect(self._latest.setVisible)
        self.composer.sent.connect(self.send)
        self.composer.stopped.connect(self.stop)
        self.composer.new_conversation_wanted.connect(self.new_conversation)
        self.composer.privacy_changed.connect(self._set_privacy)
        self.composer.entry.textChanged.connect(self._read_ahead)
        self.talking.heard.connect(partial(self.send, aloud=True))
        self.talking.interrupted.connect(self._stop_writing)
        self.setAcceptDrops(True)
        QShortcut(QKeySequence("Escape"), self, self.stop)
        QShortcut(QKeySequence("Ctrl+O"), self, self.composer.choose_files)
        bar = self.transcript.verticalScrollBar()
        QShortcut(QKeySequence("PgUp"), self, partial(bar.triggerAction, bar.SliderAction.SliderPageStepSub))
        QShortcut(QKeySequence("PgDown"), self, partial(bar.triggerAction, bar.SliderAction.SliderPageStepAdd))

    def hideEvent(self, _: QHideEvent) -> None:
        """Out of sight, it could not show that it listens, or what it heard."""
        self.talking.switch_off()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(files_in(event.mimeData())))

    def dropEvent(self, event: QDropEvent) -> None:
        self.composer.attach(files_in(event.mimeData()))

    def reload(self) -> None:
        if not self.composer.busy:
            self.transcript.reload()

    def show_announcement(self, text: str) -> None:
        """Added as it is, since reloading would drop a reply under way, and whatever is off the record."""
        if self.transcript.at_end:
            message = ReplyMessage(self._handlers)
            message.show_words(text)
            self.transcript.append(message)
        self._retire_last_reply()

    def send(self, text: str, aloud: bool = False) -> None:
        files = self.composer.take_files()
        heard, bubble = threading.Event(), UserMessage(text, files, private=self._private)

        def speak(companion: Companion, **how: Any) -> Reply:
            before, was_refused = companion.history(1), False
            try:
                return companion.say(text, files=files, **how)
            except InputError:
                was_refused = True
                raise
            finally:
                if companion.writable and ((self._private and not was_refused) or companion.history(1) != before):
                    heard.set()

        def take_back() -> bool:
            """A message that could not be stored goes back to where it was typed."""
            if not heard.is_set():
                self.transcript.remove_last(bubble)
                self.composer.entry.setPlainText(f"{text}\n{self.composer.entry.toPlainText()}".strip())
                self.composer.attach(files)
            return not heard.is_set()

        def now() -> None:
            self.transcript.append(bubble)
            self._answer(speak, take_back, aloud)

        self.composer.show_busy(True)
        self._at_latest(now)

    def greet(self) -> None:
        def now() -> None:
            if not self.composer.busy and not self.transcript.rows:
                self._answer(Companion.greet)

        self._at_latest(now)

    def retry(self) -> None:
        def now() -> None:
            self._drop_last_reply()
            self._answer(Companion.retry)

        if not self.composer.busy:
            self._at_latest(now)

    def new_conversation(self) -> None:
        def work() -> int | None:
            companion = self._companion()
            companion.new_conversation()
            return next((message.id for message in companion.history(1)), None)

        def divide(after: int | None) -> None:
            self._retire_last_reply()
            self.last_reply = None
            self._unanswered.hide()
            self.transcript.divide(after)
            self.transcript.follow()
            self._show_busy(False)

        def fail(cause: str) -> None:
            self._show_busy(False)
            self.banner.tell(cause)

        if not self.composer.busy:
            self._show_busy(True)  # or a message could overtake it
            self.setFocus()
            self._bridge.run(work, lambda after: self._at_latest(partial(divide, after)), fail)

    def stop(self) -> None:
        self._stop_writing()
        self.talking.hold()
        self.talking.hush()
        self.talking.carry_on()

    def _stop_writing(self) -> None:
        self._stop.set()

    def _companion(self) -> Companion:
        """Set beside each message, and from the switch as it is now, so that no race can put one on the record."""
        with self._switching:
            (companion := self._bridge.companion).off_the_record = self._private
            return companion

    def _answer(
        self, speak: Callable[..., Reply], take_back: Callable[[], bool] = lambda: False, aloud: bool = False
    ) -> None:
        self._retire_last_reply()
        message = self.last_reply = ReplyMessage(self._handlers)
        message.show_words("…")
        self._stop, row = threading.Event(), self.transcript.append(message)
        self.transcript.follow()
        self.banner.hide()
        self._unanswered.hide()
        self._show_busy(True)
        pieces, stop, greeting = list[str](), self._stop, speak is Companion.greet
        speech = self.talking.reply_begins(aloud)

        def pass_on(show: Callable[[Any], object], news: Action | str) -> None:
            if speech:
                speech.feed(news if isinstance(news, str) else f"{news.receipt}\n")
            self._bridge.later(show, news)

        def grow(piece: str) -> None:
            pieces.append(piece)
            message.show_words("".join(pieces))

        def act(action: Action) -> None:
            message.add_receipt(action).undo.setEnabled(False)  # until the reply is stored
            message.show_words("".join(pieces))

        def finish(reply: Reply) -> None:
            message.finish(reply)
            latest = self.last_reply is message and self.transcript.rows[-1] is row
            message.retry.setVisible(latest and not greeting)
            message.set_answerable(latest)
            row.memory_id = reply.id
            self._show_busy(False)
            self._read_ahead()
            self._show_effects(reply)
            self.talking.reply_ends(speech)

        def fail(failure: Failure) -> None:
            if message.cards:  # what was done stays done, though the words failed
                message.show_receipts([card.action for card in message.cards])
                message.show_words("")
            else:
                self._drop_last_reply()
            self._show_busy(False)
            self.talking.reply_ends(speech)
            if take_back():
                offer_or_tell(self.banner, self._bridge, replace(failure, text=f"That was not sent. {failure.text}"))
            else:
                again = self.greet if greeting else self.retry
                self.banner.show_message(failure.text or "The reply was interrupted.", {"Try again": again})

        how: dict[str, Any] = {"on_text": partial(pass_on, grow), "stop": stop}
        if not greeting:
            how["on_action"] = partial(pass_on, act)
        self._bridge.attempt(lambda: speak(self._companion(), **how), finish, fail)

    def _show_effects(self, reply: Reply) -> None:
        """A turn can erase earlier messages, and answer or undo their cards."""
        erased = any((action.tool, action.status) == ("forget", "done") for action in reply.actions)
        if erased and not self._private:
            self.reload()
            return
        unsettled = {
            row.memory_id: row.widget
            for row in self.transcript.rows
            if isinstance(row.widget, ReplyMessage)
            and row.memory_id
            and row.memory_id != reply.id
            and any(card.may_change for card in row.widget.cards)
        }

        def show(replies: dict[int, Reply]) -> None:
            for number, message in unsettled.items():
                if isValid(message):
                    message.show_receipts(replies[number].receipts)

        if unsettled:
            self._bridge.run(lambda: {n: self._bridge.companion.reply(n) for n in unsettled}, show, lambda _: None)

    def _undo(self, card: ReceiptCard) -> None:
        def fail(cause: str) -> None:
            if isValid(card):
                card.undo.setEnabled(True)
            self.banner.tell(cause)

        if (number := card.action.id) is not None:
            self.setFocus()
            card.undo.setEnabled(False)
            self._bridge.run(lambda: self._bridge.companion.undo(number), card.show_action, fail)

    def _answer_question(self, word: str) -> None:
        if not self.composer.busy:
            self.setFocus()
            self.send(word)

    def _drop_last_reply(self) -> None:
        if self.last_reply:
            self.transcript.remove_last(self.last_reply)
        self.last_reply = None

    def _retire_last_reply(self) -> None:
        if any(row.widget is self.last_reply for row in self.transcript.rows) and self.last_reply:
            self.last_reply.retry.hide()
            self.last_reply.set_answerable(False)

    def _show_busy(self, busy: bool) -> None:
        self.composer.show_busy(busy)
        self.transcript.holds_end = busy or self._private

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
        self._private = private
        self._retire_last_reply()
        self._show_busy(False)
        self._bridge.run(self._companion, lambda _: None if private else self.reload())

    def _at_latest(self, then: Callable[[], object]) -> None:
        if self.transcript.at_end:
            then()
        else:
            self.transcript.reload(then)

    def _show_latest(self, latest: Memory | None) -> None:
        self._latest.hide()
        self._unanswered.setVisible(bool(latest and (latest.voice, latest.status) == ("user", "current")))
        last = self.transcript.rows[-1].widget if self.transcript.rows else None
        if latest and isinstance(last, ReplyMessage):
            self.last_reply = last
            last.retry.setVisible(not latest.origin and latest.id > 1)
            last.set_answerable(True)

    def _widget(self, memory: Memory, reply: Reply | None) -> QWidget:
        if memory.status == "forgotten":
            gap = label("Forgotten", "faint")
            gap.setAlignment(Qt.AlignmentFlag.AlignRight if memory.voice == "user" else Qt.AlignmentFlag.AlignLeft)
            return gap
        if memory.voice == "user":
            return UserMessage(memory.text, memory.files)
        message = ReplyMessage(self._handlers)
        if reply:
            message.finish(reply)
        else:
            message.show_words(memory.text)
        message.show_rating(memory.rating)
        return message
