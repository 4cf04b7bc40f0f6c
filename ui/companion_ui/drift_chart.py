"""How far each snapshot's choices had moved, against the noise."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPalette, QPen
from PySide6.QtWidgets import QWidget

from companion.identity.snapshots import Snapshot

_MOST = 26


class DriftChart(QWidget):
    def __init__(self, snapshots: Sequence[Snapshot]) -> None:
        super().__init__()
        self._snapshots = snapshots[-_MOST:]
        self.setFixedHeight(170)
        self.setAccessibleName("Drift chart")
        figures = (f"{one.at:%d %b}: {one.behaviour['distance']:.2f}" for one in self._snapshots if one.behaviour)
        self.setAccessibleDescription(", ".join(figures))

    def paintEvent(self, _: QPaintEvent) -> None:
        roles = QPalette.ColorRole
        accent, faint = self.palette().color(roles.Link), self.palette().color(roles.PlaceholderText)
        band = QColor(faint)
        band.setAlpha(45)
        rows = [one.behaviour for one in self._snapshots if one.behaviour]
        top = 1.1 * max([1, *(max(row["interval"][1], row["noise"]) for row in rows)])
        plot = QRectF(34, 8, self.width() - 42, self.height() - 32)
        slot, previous = plot.width() / len(self._snapshots), None

        def height(value: float) -> float:
            return plot.bottom() - plot.height() * value / top

        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(faint)
            painter.drawLine(plot.bottomLeft(), plot.bottomRight())
            for tick in range(0, int(top) + 1, max(int(top) // 3, 1)):
                painter.drawText(QRectF(0, height(tick) - 9, 26, 18), Qt.AlignmentFlag.AlignRight, str(tick))
            for index, one in enumerate(self._snapshots):
                x = plot.left() + slot * (index + 0.5)
                painter.setPen(faint)
                if index % (int(70 / slot) + 1) == 0:
                    words = f"{one.at.day} {one.at:%b}"
                    painter.drawText(QRectF(x - 35, plot.bottom() + 4, 70, 18), Qt.AlignmentFlag.AlignCenter, words)
                if not (row := one.behaviour):
                    painter.drawText(QRectF(x - 10, plot.bottom() - 20, 20, 18), Qt.AlignmentFlag.AlignCenter, "×")
                    continue
                painter.fillRect(
                    QRectF(QPointF(x - slot / 2, height(row["noise"])), QPointF(x + slot / 2, plot.bottom())), band
                )
                point = QPointF(x, height(row["distance"]))
                painter.setPen(QPen(accent, 2))
                painter.setBrush(accent)
                painter.drawLine(QPointF(x, height(row["interval"][0])), QPointF(x, height(row["interval"][1])))
                if previous and not one.facts["swap"]:
                    painter.drawLine(previous, point)
                painter.drawEllipse(point, 3.5, 3.5)
                previous = point
