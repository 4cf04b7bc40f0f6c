"""One message in the conversation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from companion.api import Action, Describe, Memory, Reply
from companion_ui.prose import Prose
from companion_ui.receipts import ReceiptCard
from companion_ui.widgets import button, column, frame, label, restyle, row, when

_ENDINGS = {"stopped": "Stopped.", "length": "Cut off at the length limit."}


def quoted(memory: Memory) -> QFrame:
    """A memory as a source of something else."""
    status = "" if memory.status == "current" else f" · {memory.status}"
    heading = label(f"{speaker(memory)} · {when(memory.at)}{status}", "faint")
    layout = column(heading, Prose(Describe.briefly(memory.text, 400)), spacing=2)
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


class Divider(QWidget):
    """Where a new conversation starts."""

    def __init__(self) -> None:
        super().__init__()
        layout = row(frame("rule", row()), label("New conversation", "faint", wrap=False), frame("rule", row()))
        layout.setStretch(0, 1)
        layout.setStretch(2, 1)
        self.setLayout(layout)


class UserMessage(QWidget):
    def __init__(self, text: str, files: Sequence[str] = (), *, private: bool = False) -> None:
        super().__init__()
        self.prose = Prose(text)
        inside = column(*(Prose(f"File: {Path(path).name}") for path in files), self.prose, spacing=2)
        inside.setContentsMargins(14, 9, 14, 9)
        if not text:
            self.prose.hide()
        bubble = frame("mine", inside)
        restyle(bubble, "private", private)
        layout = row(None, bubble)
        layout.setContentsMargins(70, 0, 0, 0)
        self.setLayout(layout)


@dataclass(frozen=True)
class ReplyHandlers:
    """What the buttons of a reply do."""

    retry: Callable[[], object]
    rate: Callable[["ReplyMessage", bool], object]
    undo: Callable[[ReceiptCard], object]
    answer: Callable[[str], object]


class ReplyMessage(QWidget):
    def __init__(self, handlers: ReplyHandlers) -> None:
        super().__init__()
        self._handlers = handlers
        self.memory_id: int | None = None
        self.recalled: Sequence[Memory] = ()
        self._trace: Sequence[str] = ()
        self.cards: list[ReceiptCard] = []
        self.prose = Prose(markdown=True)
        self.remark = label("", "faint")
        self.retry = button("Retry", handlers.retry, "quiet")
        self.good, self.bad = thumbs("reply", partial(handlers.rate, self))
        self.sources = button("", self._toggle_sources, "quiet", checkable=True)
        self.why = button("Why?", self._toggle_trace, "quiet", checkable=True)
        self._receipts, self._quotes, self._reasons = column(spacing=6), frame("", column()), frame("quote", column())
        actions = row(self.sources, self.good, self.bad, self.retry, self.why, None, spacing=2)
        layout = column(self._receipts, self.prose, self.remark, actions, self._quotes, self._reasons, spacing=4)
        layout.setContentsMargins(0, 0, 50, 0)
        self.setLayout(layout)
        for part in (self.remark, self.retry, self.good, self.bad, self.sources, self.why, self._quotes, self._reasons):
            part.hide()

    def show_words(self, words: str) -> None:
        self.prose.show_text(words)
        self.prose.setVisible(bool(words.strip()))

    def add_receipt(self, action: Action) -> ReceiptCard:
        self.cards.append(card := ReceiptCard(action, self._handlers.undo, self._handlers.answer))
        self._receipts.addWidget(card)
        self._receipts.setContentsMargins(0, 0, 0, 4)
        return card

    def show_receipts(self, actions: Sequence[Action]) -> None:
        for card in self.cards[len(actions) :]:
            self.cards.remove(card)
            card.hide()
            card.deleteLater()
        for card, action in zip(self.cards, actions, strict=False):
            card.show_action(action)
        for action in actions[len(self.cards) :]:
            self.add_receipt(action)

    def set_answerable(self, answerable: bool) -> None:
        for card in self.cards:
            card.set_answerable(answerable)

    def finish(self, reply: Reply) -> None:
        self.memory_id, self.recalled, self._trace = reply.id, reply.recalled, reply.trace
        self.show_receipts(reply.receipts)
        self.show_words(reply.words)
        self.remark.setText(" ".join(filter(None, (_ENDINGS.get(reply.ending), *reply.notices))))
        self.remark.setVisible(bool(self.remark.text()))
        count = len(reply.recalled)
        verb = "Quoted" if all(memory.source == "web" for memory in reply.recalled) else "Recalled"
        one, many = ("passage", "passages") if verb == "Quoted" else ("memory", "memories")
        self.sources.setText(f"{verb} {count} {one if count == 1 else many}")
        self.sources.setVisible(bool(count))
        self.why.setVisible(bool(reply.trace))
        self.good.setVisible(reply.id is not None)
        self.bad.setVisible(reply.id is not None)

    def show_rating(self, rating: int) -> None:
        self.good.setChecked(rating > 0)
        self.bad.setChecked(rating < 0)

    def _toggle_sources(self) -> None:
        if (layout := self._quotes.layout()) is not None and not layout.count():
            for memory in self.recalled:
                layout.addWidget(quoted(memory))
        self._quotes.setVisible(self.sources.isChecked())

    def _toggle_trace(self) -> None:
        if (layout := self._reasons.layout()) is not None and not layout.count():
            layout.setContentsMargins(10, 2, 0, 2)
            layout.setSpacing(3)
            for line in self._trace:
                layout.addWidget(step := Prose(line))
                step.setObjectName("faint")
        self._reasons.setVisible(self.why.isChecked())
