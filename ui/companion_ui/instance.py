"""One window for each home. A second launch knocks by writing a file, so no socket is needed."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout
from PySide6.QtCore import QFileSystemWatcher, QObject, Signal

from companion.api import state_folder


class Instance(QObject):
    knocked = Signal()

    def __init__(self, home: Path) -> None:
        super().__init__()
        name = hashlib.sha256(os.fsencode(home.resolve())).hexdigest()[:16]
        self._door, self._lock = state_folder() / f"{name}.knock", FileLock(state_folder() / f"{name}.lock")
        self._watcher = QFileSystemWatcher(self)
        self._watcher.fileChanged.connect(lambda _: self.knocked.emit())

    def claim(self) -> bool:
        """False if another window has it. Where nothing can be written, the database's own lock still holds."""
        try:
            self._door.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lock.acquire(timeout=0)
            self._door.touch()
        except Timeout:
            return False
        except OSError:
            return True
        self._watcher.addPath(str(self._door))
        return True

    def knock(self) -> None:
        with suppress(OSError):
            self._door.touch()

    def release(self) -> None:
        self._lock.release()
