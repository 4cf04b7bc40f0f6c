"""Where the user types."""

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QPlainTextEdit

from companion_ui.widgets import button, column, restyle, row

_MOST_LINES = 7


class Entry(QPlainTextEdit):
    """Enter sends, and Shift+Enter starts a new line."""

    entered = Signal()

    def __init__(self) -> None:
        super().__init__()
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
        else:
            super().keyPressEvent(event)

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
        self.entry.textChanged.connect(lambda: self.send.setEnabled(bool(self.entry.toPlainText().strip())))
        self.stop = button("Stop", self.stopped.emit)
        self.setLayout(
            column(self.entry, row(self.private, self.new, None, self.stop, self.send, spacing=4), spacing=0, margin=10)
        )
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

    def _send(self) -> None:
        if (text := self.entry.toPlainText().strip()) and not self.busy:
            self.entry.clear()
            self.sent.emit(text)
