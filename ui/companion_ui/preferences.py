"""What the window remembers for itself, whichever companion it shows: its geometry, and what closing it does."""

from PySide6.QtCore import QByteArray, QSettings
from PySide6.QtWidgets import QWidget

from companion.paths import state_folder


class Preferences:
    def __init__(self) -> None:
        self._file = QSettings(str(state_folder() / "window.ini"), QSettings.Format.IniFormat)

    def restore_geometry(self, window: QWidget) -> None:
        if isinstance(saved := self._file.value("geometry"), QByteArray):
            window.restoreGeometry(saved)

    def save_geometry(self, window: QWidget) -> None:
        self._file.setValue("geometry", window.saveGeometry())
        self._file.sync()

    def stays_in_tray(self) -> bool:
        return bool(self._file.value("stays_in_tray", False, bool))

    def set_stays_in_tray(self, stays: bool) -> None:
        self._file.setValue("stays_in_tray", stays)
