"""The small character that shows what the companion is doing. At rest it only blinks, so it costs nothing."""

import math
import time

from PySide6.QtCore import QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QLinearGradient, QPainter, QPainterPath, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

_FRAME_MS = 110  # few frames: while it moves, the model needs every core
_BLINK_EVERY_MS, _BLINK_MS = 5200, 140
_AT_REST = ("idle", "asleep")
_INK = QColor("#23382f")


class Avatar(QWidget):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.setFixedSize(size, size)
        self.doing = "idle"
        self._blinking = False
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._advance)
        self.show_doing("idle")

    def show_doing(self, doing: str) -> None:
        self.doing, self._blinking = doing, True
        self.setAccessibleName(f"The companion, {doing}")
        self._advance()

    def _advance(self) -> None:
        self._blinking = self.doing == "idle" and not self._blinking
        if self.doing not in _AT_REST:
            self._timer.start(_FRAME_MS)
        elif self.doing == "idle":
            self._timer.start(_BLINK_MS if self._blinking else _BLINK_EVERY_MS)
        self.update()

    def paintEvent(self, _: QPaintEvent) -> None:
        with QPainter(self) as painter:
            _draw(painter, self.width(), self.doing, self._blinking, 0 if self.doing in _AT_REST else time.monotonic())


def _draw(painter: QPainter, size: int, doing: str, blinking: bool, seconds: float) -> None:
    """On a canvas of 100 by 100."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.scale(size / 100, size / 100)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(0, 0, 0, 28))
    painter.drawEllipse(QPointF(50, 93), 24, 3.5)
    painter.translate(0, 2 * math.sin(3 * seconds))
    _draw_sprout(painter, 38 if doing == "asleep" else 9 * math.sin(2.2 * seconds))
    body = QPainterPath(QPointF(50, 27))
    body.cubicTo(72, 27, 84, 48, 84, 66)
    body.cubicTo(84, 84, 68, 89, 50, 89)
    body.cubicTo(32, 89, 16, 84, 16, 66)
    body.cubicTo(16, 48, 28, 27, 50, 27)
    shade = QLinearGradient(30, 27, 66, 92)
    shade.setColorAt(0, QColor("#b9ecd0"))
    shade.setColorAt(1, QColor("#63c09c"))
    painter.fillPath(body, shade)
    _draw_face(painter, doing, blinking, seconds)
    if doing == "listening":
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for wave in range(3):
            painter.setPen(QPen(QColor(99, 192, 156, int(150 + 100 * math.sin(5 * seconds + wave))), 2))
            reach = 5 + 5 * wave
            painter.drawArc(QRectF(80 - reach, 44 - reach, 2 * reach, 2 * reach), -15 * 16, 90 * 16)
    if doing in ("thinking", "recalling", "reflecting", "waking", "browsing"):
        painter.setPen(Qt.PenStyle.NoPen)
        for dot in range(3):
            painter.setBrush(QColor(99, 192, 156, int(150 + 100 * math.sin(4 * seconds - dot))))
            painter.drawEllipse(QPointF(78 + 7 * dot, 33 - 7 * dot), 2 + 0.8 * dot, 2 + 0.8 * dot)


def _draw_sprout(painter: QPainter, lean: float) -> None:
    painter.save()
    painter.translate(50, 29)
    painter.rotate(lean)
    for side, length in ((1, 19), (-1, 13)):
        leaf = QPainterPath(QPointF(0, 0))
        leaf.cubicTo(-2 * side, -length * 0.8, side * length * 0.4, -length * 1.1, side * length, -length)
        leaf.cubicTo(side * length, -length * 0.4, side * length * 0.4, -length * 0.2, 0, 0)
        painter.fillPath(leaf, QColor("#3f9f72"))
    painter.restore()


def _draw_face(painter: QPainter, doing: str, blinking: bool, seconds: float) -> None:
    gaze = {"thinking": QPointF(2.5, -3), "recalling": QPointF(3 * math.sin(2 * seconds), -2)}.get(doing, QPointF())
    line = QPen(_INK, 2.2, c=Qt.PenCapStyle.RoundCap)
    for x in (38, 62):
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(255, 150, 140, 120))
        painter.drawEllipse(QPointF(50 + (x - 50) * 1.75, 68), 5, 3)
        if blinking or doing in ("asleep", "reflecting"):
            painter.setPen(line)
            painter.drawArc(QRectF(x - 4.5, 55, 9, 6), 200 * 16, 140 * 16)
        else:
            painter.setBrush(_INK)
            painter.drawEllipse(QPointF(x, 59) + gaze, 3.8, 2.4 if doing == "waking" else 4.8)
            painter.setBrush(QColor("white"))
            painter.drawEllipse(QPointF(x + 1.2, 57.6) + gaze, 1.2, 1.2)
    if doing == "speaking":
        painter.setBrush(_INK)
        painter.drawEllipse(QPointF(50, 70), 4, 2.6 + 1.6 * math.sin(11 * seconds))
    else:
        painter.setPen(line)
        painter.drawArc(QRectF(45, 64, 10, 7), 205 * 16, 130 * 16)
