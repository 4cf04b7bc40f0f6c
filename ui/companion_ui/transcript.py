"""The scrolling list of messages. Only those near the view have widgets, so the history's length costs nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QScrollArea, QWidget

from companion.api import Companion, Describe, Memory, Reply
from companion_ui.bridge import Bridge
from companion_ui.messages import Divider
from companion_ui.widgets import centred, column, label

PAGE = 30
MOST_WIDGETS = 90
_SCREENS_AHEAD = 1.5
Page = list[tuple[Memory, Reply | None]]
"""Each message, with its cards and sources if it is the companion's."""


@dataclass
class Row:
    widget: QWidget
    day: date
    memory_id: int | None = None
    """Reading can carry on from a row that has one."""


class Transcript(QScrollArea):
    reloaded = Signal(object)
    """With the latest message, or None."""
    strayed = Signal(bool)
    """Whether the view is far from the latest message."""

    def __init__(self, bridge: Bridge, make: Callable[[Memory, Reply | None], QWidget], footer: QWidget) -> None:
        super().__init__(widgetResizable=True)
        self._bridge, self._make = bridge, make
        self.rows: list[Row] = []
        self.holds_end = False
        """Set while the last rows are not to be had from the database: a reply under way, or off the record."""
        self.at_end, self._at_start = True, True
        self._unshown: Page = []
        self._breaks: set[int] = set()
        """The ids of the messages that a new conversation has followed since the window opened."""
        self._waiting: list[Callable[[], object]] = []
        self._upwards, self._reading, self._epoch = True, False, 0
        self._anchor: tuple[QWidget, int] | None = None
        self._list, self._last_page = column(spacing=14), False
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAccessibleName("Conversation")
        self._content = centred(column(None, self._list, footer))
        self.setWidget(self._content)
        self._filling = QTimer(self)
        self._filling.timeout.connect(self._step)
        self.verticalScrollBar().rangeChanged.connect(self._hold_position)
        self.verticalScrollBar().actionTriggered.connect(self._note_position)

    def reload(self, then: Callable[[], object] = lambda: None) -> None:
        """Show the latest messages as the database has them."""

        def show(page: Page) -> None:
            while self.rows:
                self._drop(-1)
            self.at_end, self._anchor = True, None
            self._take(page, upwards=True)
            self._step()
            self.reloaded.emit(page[-1][0] if page else None)
            waiting, self._waiting = self._waiting, []
            for call in waiting:
                call()

        self.at_end = False
        self._waiting.append(then)
        self._read(show)

    def append(self, widget: QWidget) -> Row:
        """A message that has just come. Call it only `at_end`."""
        self._insert(len(self.rows), row := Row(widget, date.today()))  # noqa: DTZ011
        self._filling.start()
        return row

    def divide(self, after: int | None) -> None:
        """Mark the start of a new conversation. Call it only `at_end`."""
        if after:
            self._breaks.add(after)
        if self.rows and not isinstance(self.rows[-1].widget, Divider):
            self._insert(len(self.rows), Row(Divider(), self.rows[-1].day))

    def remove_last(self, widget: QWidget) -> None:
        if self.rows and self.rows[-1].widget is widget:
            self._drop(-1)

    def follow(self) -> None:
        self._anchor = None
        self._hold_position()
        self.strayed.emit(False)

    def _read(self, done: Callable[[Page], None], before: int | None = None, after: int | None = None) -> None:
        def work() -> Page:
            companion = self._bridge.companion
            messages = companion.history(PAGE, before, after=after)
            return [(message, _reply(companion, message)) for message in messages]

        def arrive(page: Page) -> None:
            if epoch == self._epoch:
                self._reading = False
                done(page)

        def fail(cause: str) -> None:
            """It carries on as if there were no more, so that the chat can still be used."""
            arrive([])
            if cause:
                self._bridge.notice.emit(cause)

        self._epoch = epoch = self._epoch + 1
        self._reading, self._unshown = True, []
        self._bridge.run(work, arrive, fail)

    def _take(self, page: Page, upwards: bool) -> None:
        self._unshown, self._upwards = page[:] if upwards else page[::-1], upwards
        self._last_page = len(page) < PAGE
        self._at_start = self._at_start and not upwards
        self._filling.start()

    def _step(self) -> None:
        """One message in or out for each pass of the event loop, so that the window never stalls."""
        if self._unshown:
            self._show(*self._unshown.pop())
        elif self._reading:
            self._filling.stop()
        elif self._last_page:
            self._last_page = False
            self._at_start, self.at_end = self._at_start or self._upwards, self.at_end or not self._upwards
            if not self._upwards and self.rows and self.rows[-1].memory_id in self._breaks:
                self.divide(None)
            if self._upwards and self.rows:
                self._insert(0, _heading(self.rows[0].day))
        elif not self._trim():
            self._filling.stop()
            self._read_on()

    def _show(self, memory: Memory, reply: Reply | None) -> None:
        day = memory.at.date()
        if self._upwards and memory.id in self._breaks:
            self._insert(0, Row(Divider(), day))
        elif not self._upwards and self.rows and self.rows[-1].memory_id in self._breaks:
            self.divide(None)
        self._insert(0 if self._upwards else len(self.rows), Row(self._make(memory, reply), day, memory.id))

    def _room(self) -> tuple[float, float]:
        """In screens, above the view and below it."""
        bar, screen = self.verticalScrollBar(), max(self.viewport().height(), 1)
        return bar.value() / screen, (bar.maximum() - bar.value()) / screen

    def _read_on(self) -> None:
        above, below = self._room()
        if not self.rows or not self.isVisible():
            return
        if above < _SCREENS_AHEAD and not self._at_start and self.rows[0].memory_id:
            self._read(partial(self._take, upwards=True), before=self.rows[0].memory_id)
        elif below < _SCREENS_AHEAD and not self.at_end:
            self._read(partial(self._take, upwards=False), after=self.rows[-1].memory_id)

    def _trim(self) -> bool:
        above, below = self._room()
        end = 0 if above > below else -1
        inwards = self.rows if end == 0 else self.rows[::-1]
        count = next((n for n, row in enumerate(inwards) if n and row.memory_id), 0)
        going = sum(row.widget.height() for row in inwards[:count]) / max(self.viewport().height(), 1)
        far = count and max(above, below) - going >= 2 * _SCREENS_AHEAD
        if len(self.rows) <= MOST_WIDGETS or not far or (end and self.holds_end):
            return False
        for _ in range(count):
            self._drop(end)
        self._at_start, self.at_end = self._at_start and bool(end), self.at_end and not end
        return True

    def _insert(self, index: int, row: Row) -> None:
        """At either end, with a heading where the day changes."""
        neighbour = self.rows[min(index, len(self.rows) - 1)] if self.rows else row
        for one in [row] if neighbour.day == row.day else [_heading(max(row.day, neighbour.day)), row]:
            place = len(self.rows) if index else 0
            self.rows.insert(place, one)
            self._list.insertWidget(place, one.widget)

    def _drop(self, index: int) -> None:
        widget = self.rows.pop(index).widget
        if self._anchor and self._anchor[0] is widget:
            self._anchor = None
        self._list.removeWidget(widget)
        widget.hide()
        widget.deleteLater()

    def _note_position(self) -> None:
        """The user has scrolled. From now on the message at the top of the view keeps its place."""
        bar = self.verticalScrollBar()
        top, shown = bar.sliderPosition(), [row.widget for row in self.rows if row.widget.isVisible()]
        first = next((widget for widget in shown if self._top_of(widget) + widget.height() > top), None)
        following = self.at_end and top >= bar.maximum()
        self._anchor = None if following or not first else (first, top - self._top_of(first))
        self.strayed.emit(not self.at_end or bar.maximum() - top > self.viewport().height())
        self._filling.start()

    def _hold_position(self) -> None:
        bar = self.verticalScrollBar()
        bar.setValue(self._top_of(self._anchor[0]) + self._anchor[1] if self._anchor else bar.maximum())

    def _top_of(self, widget: QWidget) -> int:
        return widget.mapTo(self._content, widget.rect().topLeft()).y()


def _reply(companion: Companion, message: Memory) -> Reply | None:
    return companion.reply(message.id) if message.voice == "self" and message.status != "forgotten" else None


def _heading(day: date) -> Row:
    heading = label(Describe.day(day), "faint")
    heading.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return Row(heading, day)
