"""Short questions to the user."""

import threading
from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QDialog, QLayout, QLineEdit, QPlainTextEdit, QPushButton, QWidget

from companion.api import Companion, OnProgress, Progress
from companion_ui.bridge import Bridge
from companion_ui.widgets import Banner, Part, button, column, label, row


class Dialog(QDialog):
    """A title, some parts, and Cancel beside one action."""

    def __init__(self, parent: QWidget, title: str, parts: Sequence[Part], action: str, style: str = "primary") -> None:
        super().__init__(parent)
        self.setWindowTitle("Companion")
        self.setMinimumWidth(520)
        self.cancel = button("Cancel", self.reject)
        self.go: QPushButton = button(action, self.act, style)
        self.go.setDefault(style == "primary")
        self.title = label(title, "heading")
        self.setLayout(column(self.title, *parts, row(None, self.cancel, self.go), spacing=12, margin=20))

    def act(self) -> None:
        self.accept()

    def ask(self) -> bool:
        accepted = self.exec() == QDialog.DialogCode.Accepted
        self.deleteLater()
        return accepted


def tell(parent: QWidget, title: str, *parts: Part) -> None:
    dialog = Dialog(parent, title, parts, "Close")
    dialog.cancel.hide()
    dialog.ask()


def ask_text(parent: QWidget, question: str, hint: str, text: str = "", action: str = "Save") -> str | None:
    entry = QPlainTextEdit(text, tabChangesFocus=True)
    entry.setAccessibleName(question)
    entry.setFixedHeight(110)
    dialog = Dialog(parent, question, [label(hint, "faint"), entry], action)
    entry.setFocus()
    return entry.toPlainText().strip() if dialog.ask() else None


def field(title: str, entry: QWidget) -> QLayout:
    entry.setAccessibleName(title)
    return column(label(title, "faint"), entry, spacing=3)


class PassphraseDialog(Dialog):
    """A `new` one is typed twice."""

    def __init__(self, parent: QWidget, new: bool) -> None:
        titles = ["Passphrase", "The same again"] if new else ["Passphrase"]
        self._entries = [QLineEdit(echoMode=QLineEdit.EchoMode.Password) for _ in titles]
        hint = "Without it the backup cannot be opened, by anyone." if new else "This backup is encrypted."
        super().__init__(parent, "Its passphrase", [label(hint, "faint"), *map(field, titles, self._entries)], "Go on")
        for entry in self._entries:
            entry.textChanged.connect(self._check)
        self._entries[0].setFocus()
        self._check()

    def passphrase(self) -> str | None:
        return self._entries[0].text() if self.ask() else None

    def _check(self) -> None:
        typed = {entry.text() for entry in self._entries}
        self.go.setEnabled(len(typed) == 1 and "" not in typed)


class FormDialog(Dialog):
    """It stays open, with the reason, until the core accepts what was typed."""

    def __init__(self, parent: QWidget, bridge: Bridge, title: str, parts: Sequence[Part]) -> None:
        self._bridge, self._problem = bridge, label("", "warning")
        super().__init__(parent, title, [*parts, self._problem], "Save")
        self._problem.hide()

    def saver(self) -> Callable[[Companion], object]:
        """Called on Qt's thread. What it returns is called on another."""
        raise NotImplementedError

    def act(self) -> None:
        save = self.saver()
        self.go.setEnabled(False)
        self._bridge.run(lambda: save(self._bridge.companion), self._saved, self._refused)

    def _saved(self, _: object) -> None:
        self.accept()

    def _refused(self, cause: str) -> None:
        self._problem.setText(cause)
        self._problem.show()
        self.go.setEnabled(True)


class WorkDialog(Dialog):
    """Shows the progress of some work, and then what it returned. It stays until the work has ended or stopped."""

    def __init__(self, parent: QWidget, bridge: Bridge, title: str, work: Callable[[OnProgress], str]) -> None:
        self._banner, self._stop = Banner(), threading.Event()
        super().__init__(parent, title, [self._banner], "Close")
        self._ended = self.succeeded = False
        self.go.hide()
        self._banner.show_progress(Progress("Getting ready"))
        tell = bridge.reporter(self._banner.show_progress, self._stop)
        bridge.run(partial(work, tell), partial(self._end, succeeded=True), self._end)

    def reject(self) -> None:
        self._stop.set()
        self.cancel.setEnabled(False)
        if self._ended:
            super().reject()

    def _end(self, text: str, succeeded: bool = False) -> None:
        self._ended, self.succeeded = True, succeeded
        self._banner.show_message(text, {}, failed=not succeeded)
        self.cancel.hide()
        self.go.show()
        self.go.setFocus()
        self.adjustSize()
        if not text:
            self.reject()
