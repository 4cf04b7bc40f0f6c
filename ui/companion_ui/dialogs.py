"""Short questions to the user."""

from collections.abc import Sequence

from PySide6.QtWidgets import QDialog, QPlainTextEdit, QPushButton, QWidget

from companion_ui.widgets import Part, button, column, label, row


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
