"""What the window remembers for itself, whichever companion it shows: its geometry, text size and way of closing."""

from PySide6.QtCore import QByteArray, QSettings
from PySide6.QtWidgets import QWidget

from companion.api import state_folder

_TEXT_PERCENTS = (90, 100, 115, 130, 150)


class Preferences:
    def __init__(self) -> None:
        self._file = QSettings(str(state_folder() / "window.ini"), QSettings.Format.IniFormat)

    def restore_geometry(self, window: QWidget) -> None:
        if isinstance(saved := self._file.value("geometry"), QByteArray):
            window.restoreGeometry(saved)

    def save_geometry(self, window: QWidget) -> None:
        self._file.setValue("geometry", window.saveGeometry())
        self._file.sync()

    def text_percent(self) -> int:
        saved = str(self._file.value("text_percent"))
        return next((percent for percent in _TEXT_PERCENTS if str(percent) == saved), 100)

    def step_text_size(self, by: int) -> None:
        """By 0 is back to the usual size."""
        step = min(max(_TEXT_PERCENTS.index(self.text_percent()) + by, 0), len(_TEXT_PERCENTS) - 1)
        self._file.setValue("text_percent", _TEXT_PERCENTS[step] if by else 100)

    def stays_in_tray(self) -> bool:
        return bool(self._file.value("stays_in_tray", False, bool))

    def set_stays_in_tray(self, stays: bool) -> None:
        self._file.setValue("stays_in_tray", stays)
