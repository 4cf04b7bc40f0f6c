"""One message in the conversation."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from companion.memory.episodes import Memory
from companion.memory.text import shorten
from companion_ui.prose import Prose
from companion_ui.widgets import button, column, frame, label, restyle, row, when

_ENDINGS = {"stopped": "Stopped.", "length": "Cut off at the length limit."}


def quoted(memory: Memory) -> QFrame:
    """A memory as a source of something else."""
    status = "" if memory.status == "current" else f" · {memory.status}"
    heading = label(f"{speaker(memory)} · {when(memory.at)}{status}", "faint")
    layout = column(heading, Prose(shorten(memory.text, 400)), spacing=2)
    layout.setContentsMargins(10, 2, 0, 2)
    return frame("quote", layout)


def thumbs(what: str, on_rate: Callable[[bool], object], rating: int = 0) -> list[QPushButton]:
    """Drawn by the style sheet, since a system may have no emoji font."""
    made = []
    for sign, way, word in ((1, "up", "Good"), (-1, "down", "Bad")):
        made.append(thumb := button("", partial(on_rate, sign > 0), "quiet", checkable=True))
        thumb.setProperty("thumb", way)
        thumb.setChecked(rating == sign)
        thumb.setAccessibleName(f"{word} {what}")
        thumb.setToolTip(f"{word} {what}")
    return made


def speaker(memory: Memory) -> str:
    return "You" if memory.voice == "user" else memory.speaker


class UserMessage(QWidget):
    def __init__(self, text: str, *, private: bool = False) -> None:
        super().__init__()
        self.prose = Prose(text)
        inside = column(self.prose)
        inside.setContentsMargins(14, 9, 14, 9)
        bubble = frame("mine", inside)
        restyle(bubble, "private", private)
        layout = row(None, bubble)
        layout.setContentsMargins(70, 0, 0, 0)
        self.setLayout(layout)


class ReplyMessage(QWidget):
    def __init__(self, on_retry: Callable[[], object], on_rate: Callable[["ReplyMessage", bool], object]) -> None:
        super().__init__()
        self.memory_id: int | None = None
        self.recalled: Sequence[Memory] = ()
        self.prose = Prose(markdown=True)
        self.remark = label("", "faint")
        self.retry = button("Retry", on_retry, "quiet")
        self.good, self.bad = thumbs("reply", partial(on_rate, self))
        self.sources = button("", self._toggle_sources, "quiet", checkable=True)
        self._quotes = frame("", column())
        actions = row(self.sources, self.good, self.bad, self.retry, None, spacing=2)
        layout = column(self.prose, self.remark, actions, self._quotes, spacing=4)
        layout.setContentsMargins(0, 0, 50, 0)
        self.setLayout(layout)
        for part in (self.remark, self.retry, self.good, self.bad, self.sources, self._quotes):
            part.hide()

    def finish(
        self, memory_id: int | None, recalled: Sequence[Memory], ending: str, notices: Sequence[str] = ()
    ) -> None:
        self.memory_id, self.recalled = memory_id, recalled
        self.remark.setText(" ".join(filter(None, (_ENDINGS.get(ending), *notices))))
        self.remark.setVisible(bool(self.remark.text()))
        verb = "Quoted" if all(memory.source == "web" for memory in recalled) else "Recalled"
        self.sources.setText(f"{verb} {len(recalled)} {'memory' if len(recalled) == 1 else 'memories'}")
        self.sources.setVisible(bool(recalled))
        self.good.setVisible(memory_id is not None)
        self.bad.setVisible(memory_id is not None)

    def show_rating(self, rating: int) -> None:
        self.good.setChecked(rating > 0)
        self.bad.setChecked(rating < 0)

    def _toggle_sources(self) -> None:
        if (layout := self._quotes.layout()) is not None and not layout.count():
            for memory in self.recalled:
                layout.addWidget(quoted(memory))
        self._quotes.setVisible(self.sources.isChecked())
