"""Small parts that every view uses. Text is plain unless it has been through `Prose`."""

from collections.abc import Callable, Mapping
from datetime import datetime

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from companion.api import Progress

READING_WIDTH = 760
Part = QWidget | QLayout | None
"""None stretches."""


def label(text: str = "", style: str = "", *, wrap: bool = True) -> QLabel:
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setObjectName(style)
    if wrap:
        made.setMinimumWidth(40)  # or one long word would widen the window
    return made


def button(text: str, action: Callable[[], object] | None, style: str = "", *, checkable: bool = False) -> QPushButton:
    made = QPushButton(text.replace("&", "&&"))
    made.setObjectName(style)
    made.setCheckable(checkable)
    made.setAutoDefault(False)
    made.setCursor(Qt.CursorShape.PointingHandCursor)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if action:
        made.clicked.connect(lambda: action())
    return made


def _fill(layout: QBoxLayout, parts: tuple[Part, ...], spacing: int, margin: int) -> None:
    layout.setSpacing(spacing)
    layout.setContentsMargins(margin, margin, margin, margin)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part, stretch=isinstance(part, QScrollArea))


def row(*parts: Part, spacing: int = 8, margin: int = 0) -> QHBoxLayout:
    _fill(layout := QHBoxLayout(), parts, spacing, margin)
    return layout


def column(*parts: Part, spacing: int = 8, margin: int = 0) -> QVBoxLayout:
    _fill(layout := QVBoxLayout(), parts, spacing, margin)
    return layout


def row_led_by(first: QWidget | QLayout, *others: Part, spacing: int = 8, margin: int = 0) -> QHBoxLayout:
    """The first part takes all the spare width."""
    layout = row(first, *others, spacing=spacing, margin=margin)
    layout.setStretch(0, 1)
    return layout


def frame(style: str, layout: QLayout) -> QFrame:
    made = QFrame()
    made.setObjectName(style)
    made.setLayout(layout)
    return made


def centred(layout: QLayout, margins: tuple[int, int, int, int] = (24, 16, 24, 16)) -> QFrame:
    """A column no wider than is comfortable to read."""
    inner = frame("", layout)
    inner.setMaximumWidth(READING_WIDTH)
    outer = row(None, inner, None, spacing=0)
    outer.setStretch(1, 1000)
    outer.setContentsMargins(*margins)
    return frame("page", outer)


def scrolling(content: QWidget) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
    area.setWidget(content)
    return area


def clear(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()


def restyle(widget: QWidget, name: str, value: bool | str) -> None:
    widget.setProperty(name, value)
    widget.style().unpolish(widget)
    widget.style().polish(widget)


def when(at: datetime) -> str:
    return f"{at.day} {at:%b %Y, %H:%M}"


class Banner(QFrame):
    """Progress, or a message with what can be done about it."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.message = label()
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._bar = QProgressBar(textVisible=False)
        self._actions, self._first = row(), ""
        self.setLayout(column(self.message, self._bar, self._actions, margin=12))
        self.hide()

    def show_progress(self, progress: Progress, cancel: Callable[[], object] | None = None) -> None:
        share = f"  {progress.done / progress.total:.0%}" if progress.total else ""
        size = f" of {progress.total / 1e6:,.0f} MB" if progress.total > 5e6 else ""
        if self._bar.isHidden() or self.isHidden():
            self._show("", {"Cancel": cancel} if cancel else {}, failed=False)
        self.message.setText(f"{progress.label}…{share}{size}")
        self._bar.setRange(0, 1000 if progress.total else 0)
        self._bar.setValue(1000 * progress.done // max(progress.total, 1))
        self._bar.show()

    def end_progress(self) -> None:
        if not self._bar.isHidden():
            self.hide()

    def show_message(self, text: str, actions: Mapping[str, Callable[[], object]], *, failed: bool = True) -> None:
        self._show(text, actions, failed)
        self._bar.hide()

    def tell(self, text: str, failed: bool = True) -> None:
        """Nothing is shown for "", which is how cancelled work ends."""
        if text:
            self.show_message(text, {"Dismiss": self.hide}, failed=failed)

    def add(self, text: str) -> None:
        """News from the background goes under a message that is showing, which keeps its buttons."""
        if self.isHidden() or not self._first:
            self.tell(text)
        elif text not in self._first:
            self.message.setText(f"{self._first}\n\n{text}")

    def _show(self, text: str, actions: Mapping[str, Callable[[], object]], failed: bool) -> None:
        self._first = text
        self.message.setText(text)
        clear(self._actions)
        for title, action in actions.items():
            self._actions.addWidget(button(title, action))
        self._actions.addStretch(1)
        restyle(self, "failed", failed)
        self.show()
