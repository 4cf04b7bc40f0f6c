"""An import: preview, progress and report."""

import threading
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QComboBox, QWidget

from companion.api import ImportReport
from companion_ui.bridge import Bridge
from companion_ui.dialogs import Dialog, field
from companion_ui.widgets import Banner, frame, label, row

_MOST_LINES = 16


class ImportDialog(Dialog):
    """Cancelling keeps what is in so far, and importing the same thing again carries on from there."""

    def __init__(self, parent: QWidget, bridge: Bridge, path: Path) -> None:
        self.report, self._banner = label(), Banner()
        self.speaker, self.read, self._offer = QComboBox(), QCheckBox(), label()
        self.read.setAccessibleName("Read my own words")
        self._who = frame("", field("Which of them is you?", self.speaker))
        self._consent = frame("", consent := row(self.read, self._offer))
        consent.setStretch(1, 1)
        super().__init__(parent, f"Import {path.name}", [self.report, self._who, self._consent, self._banner], "Import")
        self._bridge, self._path = bridge, path
        self._cancelled, self._changes = threading.Event(), 0
        self._report_progress = bridge.reporter(self._banner.show_progress, self._cancelled)
        self.finished_importing = False
        self.rejected.connect(self._cancelled.set)
        self.speaker.activated.connect(self._look)
        self.read.toggled.connect(self._enable)
        self._who.hide()
        self._look()

    def act(self) -> None:
        if self.finished_importing:
            self.accept()
            return
        for part in (self.go, self.speaker, self.read):
            part.setEnabled(False)
        choices = {"me": self.speaker.currentData(), "read": self.read.isChecked() and not self._consent.isHidden()}
        work = partial(self._bridge.companion.import_from, self._path, self._report_progress, **choices)
        self._bridge.run(work, self._finish, self._fail)

    def _look(self) -> None:
        def preview() -> tuple[ImportReport, str]:
            report = companion.preview_import(self._path, self._report_progress, me=me)
            return report, companion.backlog().offer(report.own)

        companion, me = self._bridge.companion, self.speaker.currentData()
        self._consent.hide()
        for part in (self.go, self.speaker):
            part.setEnabled(False)
        self._bridge.run(preview, lambda found: self._show_preview(*found), self._fail)

    def _show_preview(self, report: ImportReport, offer: str) -> None:
        if report.speakers and not self.speaker.count():
            for name in ("", *report.speakers):
                self.speaker.addItem(name or "None of them", name)
            self.speaker.setCurrentIndex(max(self.speaker.findData(report.me), 0))
            self._who.show()
        self.speaker.setEnabled(True)
        self._offer.setText(offer)
        self._consent.setVisible(bool(offer))
        self._changes = report.changes
        self._enable()
        self._show(report)

    def _enable(self) -> None:
        self.go.setEnabled(self._changes > 0 or self.read.isChecked())

    def _show(self, report: ImportReport) -> None:
        lines = report.lines()
        more = [f"… and {len(lines) - _MOST_LINES:,} more."] if len(lines) > _MOST_LINES else []
        self.report.setText("\n".join([*lines[:_MOST_LINES], *more]))
        self._banner.hide()
        self.adjustSize()

    def _finish(self, report: ImportReport) -> None:
        for part in (self._who, self._consent, self.cancel):
            part.hide()
        self._show(report)
        self.finished_importing = True
        self.title.setText(f"Imported {report.new:,} from {self._path.name}")
        self.go.setText("Close")
        self.go.setEnabled(True)

    def _fail(self, cause: str) -> None:
        self._banner.show_message(cause, {})
        self.adjustSize()
