"""Desktop notifications. They are a hint only: the inbox has everything."""

import html
import shutil

from markdown_it import MarkdownIt
from PySide6.QtCore import QProcess
from PySide6.QtWidgets import QApplication, QSystemTrayIcon, QWidget

from companion.memory.text import shorten


class Notifier:
    def __init__(self, window: QWidget) -> None:
        self._window = window
        self._tray: QSystemTrayIcon | None = None

    def notify(self, markdown: str) -> None:
        pieces = [piece for block in MarkdownIt("js-default").parse(markdown) for piece in block.children or ()]
        text, title = shorten(" ".join(piece.content for piece in pieces), 200), self._window.windowTitle()
        QApplication.alert(self._window)
        if command := shutil.which("notify-send"):  # GNOME has no tray
            QProcess.startDetached(command, ["--app-name=Companion", "--", title, html.escape(text, quote=False)])
        elif QSystemTrayIcon.isSystemTrayAvailable():
            self._tray = self._tray or QSystemTrayIcon(self._window.windowIcon(), self._window)
            self._tray.show()
            self._tray.showMessage(title, text)
