"""Uses the window as a person does: by keys, clicks and what can be read."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QLineEdit, QPlainTextEdit, QTextBrowser


class Driver:
    def __init__(self, qtbot, window):
        self.qtbot, self.window = qtbot, window

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=180_000)

    def text(self):
        shown = [part.text() for part in self.window.findChildren(QLabel) if part.isVisible()]
        return "\n".join(
            shown + [part.toPlainText() for part in self.window.findChildren(QTextBrowser) if part.isVisible()]
        )

    def see(self, text):
        self.until(lambda: text in self.text())

    def click(self, title):
        def found():
            buttons = (QApplication.activeModalWidget() or self.window).findChildren(QAbstractButton)
            return [b for b in buttons if title in (b.text(), b.accessibleName()) and b.isVisible() and b.isEnabled()]

        self.until(found)
        self.qtbot.mouseClick(found()[-1], Qt.MouseButton.LeftButton)

    def can_click(self, title):
        buttons = self.window.findChildren(QAbstractButton)
        return any(title in (b.text(), b.accessibleName()) and b.isVisible() and b.isEnabled() for b in buttons)

    def enter(self, name, text):
        """Type over what is in the field of that name, and press Enter."""

        def found():
            entries = (QApplication.activeModalWidget() or self.window).findChildren(QLineEdit)
            return [entry for entry in entries if entry.accessibleName() == name and entry.isVisible()]

        self.until(found)
        (entry := found()[-1]).selectAll()
        self.qtbot.keyClicks(entry, text)
        self.qtbot.keyClick(entry, Qt.Key.Key_Return)

    def send(self, text):
        self.qtbot.keyClicks(self.window.chat.composer.entry, text)
        self.qtbot.keyClick(self.window.chat.composer.entry, Qt.Key.Key_Return)

    def say(self, text):
        self.send(text)
        self.idle()

    def idle(self):
        self.until(lambda: not self.window.chat.composer.busy and self.window.side.status.text() in ("Ready", "Asleep"))

    def begin(self):
        self.click("Begin")
        self.until(lambda: self.window.chat.last_reply)
        self.idle()

    def in_dialog(self, opener, steps):
        """Click `opener`, and take `steps` in the dialog that it opens."""

        finished = []

        def once_open():
            if not (dialog := QApplication.activeModalWidget()):
                QTimer.singleShot(10, once_open)
                return
            try:
                steps(dialog)
                finished.append(True)
            finally:
                if dialog.isVisible():
                    dialog.reject()

        QTimer.singleShot(0, once_open)
        self.click(opener)
        self.until(lambda: finished)

    def answer(self, opener, text):
        def fill(dialog):
            dialog.findChild(QPlainTextEdit).setPlainText(text)
            self.click("Save")

        self.in_dialog(opener, fill)
