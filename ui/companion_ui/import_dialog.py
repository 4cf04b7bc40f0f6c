"""An import: preview, progress and report."""

import threading
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from companion.api import ImportReport
from companion_ui.bridge import Bridge
from companion_ui.dialogs import Dialog
from companion_ui.widgets import Banner, label

_MOST_LINES = 16


class ImportDialog(Dialog):
    """Cancelling keeps what is in so far, and importing the same thing again carries on from there."""

    def __init__(self, parent: QWidget, bridge: Bridge, path: Path) -> None:
        self.report, self._banner = label(), Banner()
        super().__init__(parent, f"Import {path.name}", [self.report, self._banner], "Import")
        self._bridge, self._path = bridge, path
        self._cancelled = threading.Event()
        self._report_progress = bridge.reporter(self._banner.show_progress, self._cancelled)
        self.finished_importing = False
        self.rejected.connect(self._cancelled.set)
        self.go.setEnabled(False)
        bridge.run(partial(bridge.companion.preview_import, path, self._report_progress), self._show, self._fail)

    def act(self) -> None:
        if self.finished_importing:
            self.accept()
        else:
            self.go.setEnabled(False)
            work = partial(self._bridge.companion.import_from, self._path, self._report_progress)
            self._bridge.run(work, self._finish, self._fail)

    def _show(self, report: ImportReport) -> None:
        lines = report.lines()
        more = [f"… and {len(lines) - _MOST_LINES:,} more."] if len(lines) > _MOST_LINES else []
        self.report.setText("\n".join([*lines[:_MOST_LINES], *more]))
        self._banner.hide()
        self.go.setEnabled(report.new > 0)
        self.adjustSize()

    def _finish(self, report: ImportReport) -> None:
        self._show(report)
        self.finished_importing = True
        self.title.setText(f"Imported {report.new:,} from {self._path.name}")
        self.cancel.hide()
        self.go.setText("Close")
        self.go.setEnabled(True)

    def _fail(self, cause: str) -> None:
        self._banner.show_message(cause, {})
        self.adjustSize()
