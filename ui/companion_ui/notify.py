"""Desktop notifications. They are a hint only: the inbox has everything."""

import html
import shutil
import sys

from markdown_it import MarkdownIt
from PySide6.QtCore import QProcess
from PySide6.QtWidgets import QApplication, QSystemTrayIcon, QWidget

from companion.api import APP, Describe

_APPLESCRIPT = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"


def notify(window: QWidget, tray: QSystemTrayIcon, markdown: str) -> None:
    pieces = [piece for block in MarkdownIt("js-default").parse(markdown) for piece in block.children or ()]
    text, title = Describe.briefly(" ".join(piece.content for piece in pieces), 200), window.windowTitle()
    if sys.platform == "linux":  # its notifications take markup, with images and links
        text = html.escape(text, quote=False)
    QApplication.alert(window)
    if sys.platform == "darwin":  # Qt's own way needs a bundle, which most Pythons are not in
        QProcess.startDetached("osascript", ["-e", _APPLESCRIPT, "--", title, text])
    elif command := shutil.which("notify-send"):  # GNOME has no tray
        QProcess.startDetached(
            command, ["--app-name=Companion", f"--icon={APP}", "--", title, text.replace("\\", "\\\\")]
        )
    else:
        tray.showMessage(title, text)
