"""What it has to read: archives, documents and feeds."""

import threading
from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog, QLineEdit, QWidget

from companion.api import Companion, MissingExtraError, Progress, Source
from companion_ui.bridge import Bridge
from companion_ui.cards import Cards, card
from companion_ui.dialogs import Dialog
from companion_ui.widgets import button, label, row

_KIWIX = "https://library.kiwix.org/#category=wikipedia"
_FILES = "Things to read (*.zim *.pdf *.docx *.epub *.txt *.md *.html *.xml *.rss *.atom);;All files (*)"
_FIRST = (
    "Wikipedia makes a good first source, and needs no connection once it is here. Kiwix packs it as one ZIM file, "
    "from a few megabytes on one subject to all of it. Download one, then add the file. Or begin with a folder of your "
    "own documents."
)
_LIBZIM = "ZIM files are opened by libzim. It is free software under the GPL, so it does not come with Companion."
_MOST_TROUBLES = 5


class SourcesView(Cards[Source | None]):
    """None stands for the suggestion of a first one."""

    def __init__(self, bridge: Bridge) -> None:
        super().__init__(bridge)
        self.entry = QLineEdit(placeholderText="A feed's address, or the path of a file or folder")
        self.entry.setAccessibleName("Source to add")
        self.entry.returnPressed.connect(self._add_typed)
        choices = button("Add a file…", self._choose_file), button("Add a folder…", self._choose_folder)
        about = label(
            "It answers from these in chat, and says where. What they say is never taken as your word.", "faint"
        )
        heading = row(label("Sources", "title", wrap=False), None, *choices)
        self.lay_out(heading, row(self.entry, button("Add", self._add_typed)), about, margin=20)
        self.setFocusProxy(self.entry)
        bridge.memory_changed.connect(self.reload)

    def reader(self) -> Callable[[Companion], Sequence[Source | None]]:
        return lambda companion: [*companion.library()] or [None]

    def card(self, item: Source | None) -> QWidget:
        if not item:
            get = button("Open Kiwix's library", lambda: QDesktopServices.openUrl(QUrl(_KIWIX)), "quiet")
            return card("Nothing to read yet", [get], label(_FIRST))
        actions = [
            button("Read again", partial(self._add, item.location), "quiet"),
            button("Remove", partial(self.change, lambda companion: companion.remove_source(item.id)), "quiet"),
        ]
        more = len(item.troubles) - _MOST_TROUBLES
        lines = [item.location, *item.troubles[:_MOST_TROUBLES], *[f"And {more:,} more."] * (more > 0)]
        return card(item.size, actions, label(item.title, "heading"), *(label(line, "faint") for line in lines))

    def _add_typed(self) -> None:
        self._add(self.entry.text().strip())

    def _choose_file(self) -> None:
        self._add(QFileDialog.getOpenFileName(self, "Add a file", "", _FILES)[0])

    def _choose_folder(self) -> None:
        self._add(QFileDialog.getExistingDirectory(self, "Add a folder"))

    def _add(self, location: str, *, install: bool = False) -> None:
        stop = threading.Event()
        show = partial(self.banner.show_progress, cancel=stop.set)

        def work() -> bool:
            if install:
                Companion.install_zim()
            try:
                return bool(self.bridge.companion.add_source(location, self.bridge.reporter(show, stop)))
            except MissingExtraError:
                return False

        if location:
            show(Progress("Installing libzim" if install else "Opening"))
            self.bridge.run(work, partial(self._added, location), self._failed)

    def _added(self, location: str, was_added: bool) -> None:
        self.banner.hide()
        if was_added:
            self.entry.clear()
            self.reload()
        elif Dialog(self, "Install libzim?", [label(_LIBZIM)], "Download and install it").ask():
            self._add(location, install=True)

    def _failed(self, text: str) -> None:
        self.banner.hide()
        self.banner.tell(text)
        self.reload()
