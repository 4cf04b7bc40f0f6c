"""What it has to read: archives, documents, feeds and calendars."""

import threading
from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog, QLineEdit, QWidget

from companion.api import Companion, Progress, Source
from companion_ui.bridge import Bridge, Failure
from companion_ui.cards import Cards, card
from companion_ui.extras import offer_or_tell
from companion_ui.widgets import button, label, row

_KIWIX = "https://library.kiwix.org/#category=wikipedia"
_FILES = "Things to read (*.zim *.pdf *.docx *.epub *.txt *.md *.html *.xml *.rss *.atom *.ics);;All files (*)"
_FIRST = (
    "Wikipedia makes a good first source, and needs no connection once it is here. Kiwix packs it as one ZIM file, "
    "from a few megabytes on one subject to all of it. Download one, then add the file. Or begin with a folder of your "
    "own documents."
)
_MOST_TROUBLES = 5


class SourcesView(Cards[Source | None]):
    """None stands for the suggestion of a first one."""

    def __init__(self, bridge: Bridge) -> None:
        super().__init__(bridge)
        self.entry = QLineEdit(placeholderText="The address of a feed or calendar, or the path of a file or folder")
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
        actions = actions[1:] if item.kind == "file" else actions
        lines = [item.location, *item.troubles[:_MOST_TROUBLES]]
        if unlisted := item.troubles[_MOST_TROUBLES:]:
            lines.append(f"And {len(unlisted):,} more.")
        return card(item.size, actions, label(item.title, "heading"), *(label(line, "faint") for line in lines))

    def _add_typed(self) -> None:
        self._add(self.entry.text().strip())

    def _choose_file(self) -> None:
        self._add(QFileDialog.getOpenFileName(self, "Add a file", "", _FILES)[0])

    def _choose_folder(self) -> None:
        self._add(QFileDialog.getExistingDirectory(self, "Add a folder"))

    def _add(self, location: str) -> None:
        stop = threading.Event()
        show = partial(self.banner.show_progress, cancel=stop.set)

        def work() -> Source:
            return self.bridge.companion.add_source(location, self.bridge.reporter(show, stop))

        if location:
            show(Progress("Opening"))
            self.bridge.attempt(work, self._added, partial(self._failed, location))

    def _added(self, _: Source) -> None:
        self.banner.hide()
        self.entry.clear()
        self.reload()

    def _failed(self, location: str, failure: Failure) -> None:
        self.banner.hide()
        offer_or_tell(self.banner, self.bridge, failure, partial(self._add, location))
        self.reload()
