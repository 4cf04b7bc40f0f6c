"""Where the user types, talks and hands over files."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QMimeData, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QFileDialog, QFrame, QPlainTextEdit

from companion_ui.widgets import button, clear, column, frame, label, restyle, row, row_led_by

_MOST_LINES = 7
_TALK_KEY = Qt.Key.Key_F2


def files_in(data: QMimeData) -> list[str]:
    return [url.toLocalFile() for url in data.urls() if url.isLocalFile()]


class Entry(QPlainTextEdit):
    """Enter sends, and Shift+Enter starts a new line."""

    entered = Signal()
    talk_key = Signal(bool)
    """Whether it is down."""
    files_given = Signal(list)

    def __init__(self) -> None:
        super().__init__()
        self._talk_key_is_down = False
        self.setAccessibleName("Message")
        self.setTabChangesFocus(True)
        self.document().documentLayout().documentSizeChanged.connect(self._grow)
        self._grow()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if (
            event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
            and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        ):
            self.entered.emit()
        elif event.key() != _TALK_KEY:
            super().keyPressEvent(event)
        elif not event.isAutoRepeat():
            self._hold_talk_key(True)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == _TALK_KEY and not event.isAutoRepeat():
            self._hold_talk_key(False)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        """The key's release would go elsewhere."""
        super().focusOutEvent(event)
        self._hold_talk_key(False)

    def insertFromMimeData(self, source: QMimeData) -> None:
        if paths := files_in(source):
            self.files_given.emit(paths)
        else:
            super().insertFromMimeData(source)

    def _hold_talk_key(self, down: bool) -> None:
        if down != self._talk_key_is_down:
            self._talk_key_is_down = down
            self.talk_key.emit(down)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self._grow()

    def _grow(self) -> None:
        self.ensurePolished()
        lines = min(max(int(self.document().size().height()), 1), _MOST_LINES)
        self.setFixedHeight(lines * self.fontMetrics().lineSpacing() + 18)


class Composer(QFrame):
    sent = Signal(str)
    stopped = Signal()
    new_conversation_wanted = Signal()
    privacy_changed = Signal(bool)

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("composer")
        self.entry = Entry()
        self.entry.entered.connect(self._send)
        self.private = button("Off the record", self._toggle_privacy, "quiet", checkable=True)
        self.private.setToolTip("Nothing said while this is on is stored.")
        self.new = button("New conversation", self.new_conversation_wanted.emit, "quiet")
        self.new.setToolTip("Start afresh (Ctrl+N). The history and its memories stay.")
        self.send = button("Send", self._send, "primary")
        self.send.setEnabled(False)
        self.entry.textChanged.connect(self._enable_send)
        self.stop = button("Stop", self.stopped.emit)
        self.files: list[str] = []
        self._chips, self._microphone = column(spacing=2), label("● The microphone is on", "warning", wrap=False)
        self.entry.files_given.connect(self.attach)
        add = button("File…", self.choose_files, "quiet")
        add.setToolTip("Ask about a document or a picture (Ctrl+O). You can also drop one here.")
        self.talk = button("Talk", None, "quiet", checkable=True)
        self.hands_free = button("Hands-free", None, "quiet", checkable=True)
        self.talk.setToolTip("Click, speak, and click again. Or hold F2.")
        self.hands_free.setToolTip("It listens until you stop speaking, answers aloud, and listens again.")
        self.entry.talk_key.connect(self.talk.setChecked)
        buttons = row(add, self.talk, self.hands_free, self.private, self.new, None, self.stop, self.send, spacing=0)
        self.setLayout(column(self._microphone, self._chips, self.entry, buttons, spacing=0, margin=10))
        self.show_microphone(False)
        self.show_busy(False)
        self.show_privacy(False)

    def show_busy(self, busy: bool) -> None:
        self.busy = busy
        self.stop.setVisible(busy)
        self.send.setVisible(not busy)
        self.private.setEnabled(not busy)
        self.new.setEnabled(not busy)

    def show_privacy(self, private: bool) -> None:
        self.private.setChecked(private)
        self.entry.setPlaceholderText("This will not be remembered" if private else "Say something")
        restyle(self, "private", private)

    def _toggle_privacy(self) -> None:
        self.show_privacy(self.private.isChecked())
        self.privacy_changed.emit(self.private.isChecked())

    def show_microphone(self, on: bool) -> None:
        self._microphone.setVisible(on)

    def choose_files(self) -> None:
        self.attach(QFileDialog.getOpenFileNames(self, "Ask about a file")[0])

    def attach(self, paths: Sequence[str]) -> None:
        self._show_files(list(dict.fromkeys([*self.files, *paths])))
        self.entry.setFocus()

    def take_files(self) -> list[str]:
        files = self.files
        self._show_files([])
        return files

    def _show_files(self, files: list[str]) -> None:
        self.files = files
        clear(self._chips)
        for path in files:
            remove = button("Remove", partial(self._show_files, [one for one in files if one != path]), "quiet")
            remove.setAccessibleName(f"Remove {Path(path).name}")
            line = row_led_by(label(Path(path).name, "heading"), remove, margin=2)
            self._chips.addWidget(frame("quote", line))
        self._enable_send()

    def _enable_send(self) -> None:
        self.send.setEnabled(bool(self.entry.toPlainText().strip() or self.files))

    def _send(self) -> None:
        if ((text := self.entry.toPlainText().strip()) or self.files) and not self.busy:
            self.entry.clear()
            self.sent.emit(text)
