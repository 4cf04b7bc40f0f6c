"""The card for one action. Code words it, and its frame and mark are things that a model's Markdown cannot draw."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPaintEvent, QPen
from PySide6.QtWidgets import QFrame, QWidget

from companion.api import Action
from companion_ui.prose import Prose
from companion_ui.widgets import button, column, frame, label, restyle, row

Stroke = tuple[tuple[float, float], ...]
"""Points on a square of 20."""


@dataclass(frozen=True)
class _Look:
    caption: str
    tone: str
    """The style sheet colours the card by it."""
    strokes: tuple[Stroke, ...]


_TICK = (((6, 10.4), (8.8, 13.2), (14, 7.2)),)
_CROSS = (((7, 7), (13, 13)), ((13, 7), (7, 13)))
_DASH = (((6.5, 10), (13.5, 10)),)
_BACK = (((14, 10), (6, 10)), ((9.2, 6.8), (6, 10), (9.2, 13.2)))
_QUESTION = (
    ((7.5, 7.6), (8.2, 6.1), (10, 5.4), (11.8, 6.1), (12.4, 7.7), (11.7, 9.2), (10.3, 10.2), (10, 11.4)),
    ((10, 14.3), (10, 14.5)),
)
_LOOKS = {
    "done": _Look("Done", "done", _TICK),
    "failed": _Look("Not done", "failed", _CROSS),
    "needs consent": _Look("Needs your word", "asking", _QUESTION),
    "needs detail": _Look("Needs a detail", "asking", _QUESTION),
    "answered": _Look("Answered", "past", _QUESTION),
    "declined": _Look("Declined", "past", _DASH),
    "undone": _Look("Undone", "past", _BACK),
}


class _Mark(QWidget):
    """Drawn, since a system may have no emoji font."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("mark")
        self.setFixedSize(24, 24)
        self.strokes: tuple[Stroke, ...] = ()

    def paintEvent(self, _: QPaintEvent) -> None:
        path = QPainterPath()
        path.addEllipse(QRectF(1, 1, 18, 18))
        for first, *rest in self.strokes:
            path.moveTo(QPointF(*first))
            for point in rest:
                path.lineTo(QPointF(*point))
        pen = QPen(self.palette().windowText(), 1.5)
        pen.setCapStyle(Qt.PenCapStyle.RoundCap)
        pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.scale(self.width() / 20, self.height() / 20)
            painter.strokePath(path, pen)


class ReceiptCard(QFrame):
    def __init__(
        self, action: Action, on_undo: Callable[["ReceiptCard"], object], on_answer: Callable[[str], object]
    ) -> None:
        super().__init__()
        self.setObjectName("receipt")
        self._mark, self.caption, self.prose = _Mark(), label("", "caption"), Prose(markdown=True)
        self.undo = button("Undo", partial(on_undo, self), "quiet")
        yes, no = (button(word, partial(on_answer, word)) for word in ("Yes", "No"))
        answers = row(yes, no, None)
        answers.setContentsMargins(0, 6, 0, 2)
        self._answers = frame("", answers)
        self._answerable = False
        words = column(self.caption, self.prose, self._answers, spacing=3)
        layout = row(column(self._mark, None), words, column(self.undo, None), spacing=10, margin=10)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.show_action(action)

    def show_action(self, action: Action) -> None:
        self.action, look = action, _LOOKS[action.status]
        self.caption.setText(look.caption)
        self.setAccessibleName(look.caption)
        self.prose.show_text(action.receipt)
        self._mark.strokes = look.strokes
        for part in (self, self._mark, self.caption, self.prose):
            restyle(part, "tone", look.tone)
        self._mark.update()
        self.undo.setVisible(action.can_undo and action.id is not None)
        self.undo.setEnabled(True)
        self.set_answerable(self._answerable)

    def set_answerable(self, answerable: bool) -> None:
        """Only the latest reply's question can be answered, since "Yes" is sent as an ordinary message."""
        self._answerable = answerable
        self._answers.setVisible(answerable and self.action.status == "needs consent")

    @property
    def may_change(self) -> bool:
        """Whether a later message could undo it or answer it."""
        return self.action.can_undo or _LOOKS[self.action.status].tone == "asking"
