"""The journal's pages as they are on disk, with the user's own lines."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices, QShowEvent
from PySide6.QtWidgets import QWidget

from companion.api import Audit, JournalPage
from companion_ui.bridge import Bridge
from companion_ui.prose import Prose
from companion_ui.widgets import Banner, button, centred, column, label, row, scrolling

_LONGEST_SHOWN = 60_000


class JournalView(QWidget):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._bridge, self._folder = bridge, bridge.home.journal_folder
        self._path: Path | None = None
        self._evidence: Mapping[str, str] = {}
        self.page, self.banner = Prose(markdown=True), Banner()
        self.page.anchorClicked.connect(self._follow)
        actions = (
            button("Latest", partial(self.open, None), "tab"),
            button("Index", partial(self.open, self._folder / "index.md"), "tab"),
            button("Check", self._check, "tab"),
            button("Folder", partial(QDesktopServices.openUrl, QUrl.fromLocalFile(self._folder)), "tab"),
        )
        actions[2].setToolTip("Check every claim against its evidence")
        top = column(row(label("Journal", "title", wrap=False), None, *actions, spacing=2), self.banner)
        self._scroll = scrolling(centred(column(self.page, None), (24, 6, 24, 16)))
        self.setLayout(column(centred(top, (24, 20, 24, 4)), self._scroll, spacing=0))

    def showEvent(self, _: QShowEvent) -> None:
        self.open(self._path)

    def open(self, path: Path | None) -> None:
        """With no path, the latest day."""
        self._path = path
        self.banner.hide()
        self._bridge.run(partial(self._bridge.home.journal_page, path), self._show, self.banner.tell)

    def _show(self, page: JournalPage | None) -> None:
        self._evidence = page.evidence if page else {}
        text = page.markdown if page else "Nothing has been written yet."
        if len(text) > _LONGEST_SHOWN:
            text = f"{text[:_LONGEST_SHOWN]}\n\n*The rest is in the file.*"
        self.page.show_text(text)
        self._scroll.verticalScrollBar().setValue(0)

    def _follow(self, address: QUrl) -> None:
        if address.scheme() == "evidence":
            self.banner.tell(self._evidence.get(address.path(), "That footnote is missing."), failed=False)
        elif address.isRelative():
            target = ((self._path.parent if self._path else self._folder) / address.path()).resolve()
            if target.suffix == ".md" and target.is_relative_to(self._folder.resolve()):
                self.open(target)

    def _check(self) -> None:
        def report(audit: Audit) -> None:
            faults = [f"{fault.page}, line {fault.line}: {fault.problem}." for fault in audit.faults[:5]]
            self.banner.tell(
                "\n".join(faults) or f"All {audit.claims:,} claims have their evidence.", failed=bool(faults)
            )

        self._bridge.run(lambda: self._bridge.companion.check_journal(), report, self.banner.tell)
