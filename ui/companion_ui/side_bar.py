"""The side bar: who it is and what it is doing, a button for each view, and its model."""

from collections.abc import Callable, Iterable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QButtonGroup, QFrame

from companion_ui.avatar import Avatar
from companion_ui.widgets import button, column, label, row

_STATUS = {
    "asleep": "Asleep",
    "waking": "Waking up…",
    "idle": "Ready",
    "recalling": "Remembering…",
    "thinking": "Thinking…",
    "listening": "Listening",
    "speaking": "Speaking",
    "reflecting": "Reflecting…",
    "browsing": "Browsing…",
}


class SideBar(QFrame):
    def __init__(
        self, titles: Iterable[str], show: Callable[[str], object], choose_model: Callable[[], object]
    ) -> None:
        super().__init__()
        self._doing, self._voice, self._browsing = "asleep", "", False
        self.avatar, self.name, self.status = Avatar(108), label("", "title"), label("", "faint")
        self.entries = {title: button(title, partial(show, title), "nav", checkable=True) for title in titles}
        group = QButtonGroup(self)
        for number, entry in enumerate(self.entries.values(), 1):
            entry.setShortcut(QKeySequence(f"Ctrl+{number}"))
            entry.setToolTip(entry.shortcut().toString(QKeySequence.SequenceFormat.NativeText))
            group.addButton(entry)
        group.buttons()[0].setChecked(True)
        for text in (self.name, self.status):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.model = button("", choose_model, "quiet")
        self.model.setToolTip("Change the language model")
        who = column(row(None, self.avatar, None), self.name, self.status, spacing=0)
        who.setContentsMargins(0, 0, 0, 12)
        self.setLayout(column(who, *self.entries.values(), None, self.model, spacing=2, margin=14))
        self.setObjectName("side")
        self.setFixedWidth(184)

    def show_activity(self, doing: str) -> None:
        self._doing = doing
        self._show()

    def show_voice(self, doing: str) -> None:
        self._voice = doing
        self._show()

    def show_browsing(self, browsing: bool) -> None:
        self._browsing = browsing
        self._show()

    def _show(self) -> None:
        doing = self._voice or ("browsing" if self._browsing and self._doing in ("idle", "asleep") else self._doing)
        self.avatar.show_doing(doing)
        self.status.setText(_STATUS[doing])
