"""How far each snapshot's choices had moved, against the noise."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPalette, QPen
from PySide6.QtWidgets import QWidget

from companion.api import Snapshot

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
        line = self.fontMetrics().height()
        plot = QRectF(2 * line, 8, self.width() - 2 * line - 8, self.height() - line - 14)
        slot, previous = plot.width() / len(self._snapshots), None

        def height(value: float) -> float:
            return plot.bottom() - plot.height() * value / top

        with QPainter(self) as painter:

            def write(x: float, y: float, words: str) -> None:
                painter.drawText(
                    QRectF(x - 2 * line, y - line / 2, 4 * line, line), Qt.AlignmentFlag.AlignCenter, words
                )

            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(faint)
            painter.drawLine(plot.bottomLeft(), plot.bottomRight())
            for tick in range(0, int(top) + 1, max(int(top) // 3, 1)):
                write(line, height(tick), str(tick))
            for index, one in enumerate(self._snapshots):
                x = plot.left() + slot * (index + 0.5)
                painter.setPen(faint)
                if index % (int(4 * line / slot) + 1) == 0:
                    write(x, plot.bottom() + 4 + line / 2, f"{one.at.day} {one.at:%b}")
                if not (row := one.behaviour):
                    write(x, plot.bottom() - line / 2, "×")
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
