"""A screenshot, as large as there is room for."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QWidget


class Picture(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.image = QImage()
        self.setAccessibleName("Picture of the page")
        self.setMinimumHeight(120)

    def show_jpeg(self, jpeg: bytes) -> None:
        self.image = QImage.fromData(jpeg)
        self.update()

    def paintEvent(self, _: QPaintEvent) -> None:
        if self.image.isNull():
            return
        size = self.image.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio)
        area = QRectF((self.width() - size.width()) / 2, 0, size.width(), size.height()).adjusted(1, 1, -1, -1)
        outline = QPainterPath()
        outline.addRoundedRect(area, 8, 8)
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            painter.setPen(Qt.GlobalColor.gray)
            painter.drawPath(outline)
            painter.setClipPath(outline)
            pixels = size * self.devicePixelRatioF()  # the painter's own scaling skips rows of small print
            painter.drawImage(area, self.image.scaled(pixels, mode=Qt.TransformationMode.SmoothTransformation))
