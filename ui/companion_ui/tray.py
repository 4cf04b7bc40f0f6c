"""The tray icon. Nothing depends on it, since many desktops have no tray."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QSystemTrayIcon, QWidget

from companion_ui.bridge import Bridge


def has_tray() -> bool:
    return QSystemTrayIcon.isSystemTrayAvailable()


class Tray(QSystemTrayIcon):
    opened = Signal()
    quit = Signal()

    def __init__(self, window: QWidget, bridge: Bridge) -> None:
        super().__init__(window.windowIcon(), window)
        self._bridge, menu = bridge, QMenu(window)
        menu.addAction("Open", self.opened.emit)
        self.pause = menu.addAction("Pause its own work")
        self.pause.setCheckable(True)
        self.pause.triggered.connect(lambda paused: bridge.run(lambda: bridge.companion.pause(paused)))
        menu.addAction("Quit", self.quit.emit)
        menu.aboutToShow.connect(self._show_pause)
        self.setContextMenu(menu)
        self.setToolTip("Companion")
        self.activated.connect(lambda how: self.opened.emit() if how == self.ActivationReason.Trigger else None)
        self.messageClicked.connect(self.opened)
        if not self.icon().isNull():
            self.show()  # it appears if a tray turns up later, as at login

    def _show_pause(self) -> None:
        self._bridge.run(lambda: self._bridge.companion.today().paused, self.pause.setChecked)
