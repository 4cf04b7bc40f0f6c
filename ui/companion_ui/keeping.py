"""Backing up, exporting, restoring, moving and checking the companion, each behind a dialog that reports on it."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QFileDialog, QWidget

from companion.api import OnProgress
from companion_ui.bridge import Bridge
from companion_ui.dialogs import Dialog, PassphraseDialog, WorkDialog
from companion_ui.widgets import label

_PLAIN, _ENCRYPTED, _EITHER = "Backup (*.zip)", "Encrypted backup (*.age)", "Backups (*.zip *.age)"
_HELD = "It is paused, and holds back overdue reminders, until you resume it in Today."


class Keeping(QObject):
    leaving = Signal()
    """The companion is about to be closed."""
    returned = Signal()
    """It can be opened again."""
    moved = Signal(object)

    def __init__(self, window: QWidget, bridge: Bridge) -> None:
        super().__init__(window)
        self._window, self._bridge = window, bridge

    def back_up(self) -> None:
        self._back_up(".zip", _PLAIN, None)

    def back_up_encrypted(self) -> None:
        if passphrase := PassphraseDialog(self._window, new=True).passphrase():
            self._back_up(".zip.age", _ENCRYPTED, passphrase)

    def _back_up(self, suffix: str, kind: str, passphrase: str | None) -> None:
        def work(tell: OnProgress) -> str:
            self._bridge.companion.backup(path, tell, passphrase=passphrase)
            return f"Wrote {path}, and checked it."

        if path := QFileDialog.getSaveFileName(
            self._window, "Back up", str(Path.home() / _dated_name()) + suffix, kind
        )[0]:
            self._work("Backing up", work)

    def export(self) -> None:
        def work(tell: OnProgress) -> str:
            self._bridge.companion.export(folder := Path(parent, _dated_name()), tell)
            return f"Wrote {folder}."

        if parent := QFileDialog.getExistingDirectory(self._window, "Export into"):
            self._work("Exporting", work)

    def check_up(self) -> None:
        self._work("Check-up", lambda tell: "\n".join(self._bridge.home.check_up(tell)))

    def restore_from_file(self) -> None:
        start = str(folder) if (folder := self._bridge.home.backups_folder).is_dir() else ""
        if path := QFileDialog.getOpenFileName(self._window, "Restore a backup", start, _EITHER)[0]:
            about = label(f"{path}\n\nWhatever it replaces is kept, in the data folder under “replaced”.")
            if not Dialog(self._window, "Restore this backup?", [about], "Restore").ask():
                return
            if not self._bridge.home.needs_passphrase(Path(path)):
                self.restore(Path(path))
            elif passphrase := PassphraseDialog(self._window, new=False).passphrase():
                self.restore(Path(path), passphrase)

    def restore(self, source: Path | None, passphrase: str | None = None) -> None:
        def work(tell: OnProgress) -> str:
            self._bridge.let_go()
            return "\n\n".join([*self._bridge.home.restore(source, tell, passphrase=passphrase).lines(), _HELD])

        self.leaving.emit()
        self._work("Restoring", work)
        self.returned.emit()

    def move(self) -> None:
        def work(tell: OnProgress) -> str:
            self._bridge.let_go()
            self._bridge.home.move(Path(folder), tell)
            return f"The data folder is now {folder}."

        title = "Choose an empty folder to move to, or one that has a companion"
        if folder := QFileDialog.getExistingDirectory(self._window, title):
            self.leaving.emit()
            if self._work("Changing the data folder", work):
                self.moved.emit(Path(folder).absolute())
            else:
                self.returned.emit()

    def _work(self, title: str, work: Callable[[OnProgress], str]) -> bool:
        (dialog := WorkDialog(self._window, self._bridge, title, work)).ask()
        return dialog.succeeded


def _dated_name() -> str:
    return f"companion-{datetime.now().astimezone():%Y-%m-%d-%H%M}"
