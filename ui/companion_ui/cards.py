"""A list of cards that is read from the core whenever it is shown."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLayout, QWidget

from companion.api import Companion
from companion_ui.bridge import Bridge
from companion_ui.widgets import Banner, centred, clear, column, frame, label, row_led_by, scrolling

Item = TypeVar("Item")
T = TypeVar("T")


def card(facts: str, actions: Sequence[QWidget], *body: QWidget | QLayout) -> QWidget:
    heading = row_led_by(label(facts, "faint"), *actions, spacing=2)
    return frame("card", column(heading, *body, spacing=4, margin=12))


class Cards(QWidget, Generic[Item]):
    """Subclasses say what to read, how to show one item, and what to say when there is none."""

    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self.bridge, self.banner, self.cards = bridge, Banner(), column(spacing=10)
        self._unshown: list[Item] = []
        self._request = 0
        self._filling = QTimer(self)
        self._filling.timeout.connect(self._show_one)

    def lay_out(self, *top: QWidget | QLayout, margin: int = 4, lasting: Sequence[QWidget] = ()) -> None:
        """`lasting` parts scroll with the cards, above them, and are not rebuilt by a reload."""
        above = centred(column(*top, self.banner, spacing=12), (24, margin, 24, 4))
        body = centred(column(*lasting, self.cards, None, spacing=18), (24, 6, 24, 16))
        self.setLayout(column(above, scrolling(body), spacing=0))

    def reader(self) -> Callable[[Companion], Sequence[Item]]:
        """Called on Qt's thread. What it returns is called on another."""
        raise NotImplementedError

    def card(self, item: Item) -> QWidget:
        raise NotImplementedError

    def when_empty(self) -> str:
        return ""

    def showEvent(self, _: QShowEvent) -> None:
        self.reload()

    def reload(self) -> None:
        def show(items: Sequence[Item]) -> None:
            if request == self._request:
                clear(self.cards)
                if not items:
                    self.cards.addWidget(label(self.when_empty(), "faint"))
                self._unshown = list(items)[::-1]
                self._filling.start()

        if self.isVisible():
            request = self._request = self._request + 1
            self.run(self.reader(), show)

    def run(self, work: Callable[[Companion], T], done: Callable[[T], object] = lambda _: None) -> None:
        self.bridge.run(lambda: work(self.bridge.companion), done, self.banner.tell)

    def change(self, work: Callable[[Companion], object]) -> None:
        self.banner.hide()
        self.run(work, lambda _: self.reload())

    def _show_one(self) -> None:
        """One card per pass of the event loop, so that the window never stalls."""
        if self._unshown:
            self.cards.addWidget(self.card(self._unshown.pop()))
        else:
            self._filling.stop()
