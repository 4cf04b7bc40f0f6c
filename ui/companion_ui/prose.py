"""Text from the user, the model or a file, shown so that it can never load a file, an image or a link by itself."""

import math

from markdown_it import MarkdownIt
from PySide6.QtCore import QSize, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QResizeEvent, QTextOption, QWheelEvent
from PySide6.QtWidgets import QMessageBox, QSizePolicy, QTextBrowser

from companion.api import Sites

_markdown = MarkdownIt("js-default", {"html": False, "breaks": True}).disable("image")
_STYLE = (
    "p, ul, ol, pre { margin-top: 0; margin-bottom: 8px } pre { white-space: pre-wrap } td, th { padding: 2px 8px }"
)
LONGEST_SHOWN = 4000
OFFLINE_SCHEME = "companion-offline"
"""The window handles it."""


class Prose(QTextBrowser):
    """As tall as its text."""

    def __init__(self, text: str = "", *, markdown: bool = False) -> None:
        super().__init__()
        self._is_markdown = markdown
        self.setOpenLinks(False)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.document().setDocumentMargin(0)
        self.document().setDefaultStyleSheet(_STYLE)
        self.anchorClicked.connect(self._offer_link)
        self.show_text(text)

    def show_text(self, text: str) -> None:
        self.text = text
        if self._is_markdown:
            self.setHtml(_markdown.render(text))
        else:
            more = len(text) - LONGEST_SHOWN
            self.setPlainText(f"{text[:LONGEST_SHOWN]}… ({more:,} more characters)" if more > 0 else text)
        self._fit()

    def sizeHint(self) -> QSize:
        widest = max(self.fontMetrics().horizontalAdvance(line[:200]) for line in self.text[:LONGEST_SHOWN].split("\n"))
        return QSize(widest + 4, self.height())

    def minimumSizeHint(self) -> QSize:
        return QSize(10, self.height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def _fit(self) -> None:
        self.setFixedHeight(math.ceil(self.document().size().height()))

    def _offer_link(self, address: QUrl) -> None:
        if address.toString().startswith(Sites.OFFLINE):  # only its own browser knows that site
            QDesktopServices.openUrl(QUrl(f"{OFFLINE_SCHEME}:{address.path()}"))
        elif address.scheme() in ("http", "https"):
            buttons = QMessageBox.StandardButton.Open | QMessageBox.StandardButton.Cancel
            box = QMessageBox(QMessageBox.Icon.NoIcon, "Open in your browser?", "", buttons, self)
            box.setTextFormat(Qt.TextFormat.PlainText)
            box.setText(bytes(address.toEncoded().data()).decode())
            if box.exec() == QMessageBox.StandardButton.Open:
                QDesktopServices.openUrl(address)
            box.deleteLater()
