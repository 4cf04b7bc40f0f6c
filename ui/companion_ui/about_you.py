"""The About you page: a card for each section, and under each line its words and history."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QWidget

from companion.api import Belief, Line, Section
from companion_ui.messages import quoted
from companion_ui.widgets import button, column, frame, label, row_led_by, when

OnBelief = Callable[[Belief], object]


def section_card(section: Section, correct: OnBelief, forget: OnBelief) -> QFrame:
    lines = [LineRow(line, correct, forget) for line in section.lines]
    more = [label(f"And {section.left_out:,} more, which a search finds.", "faint")] if section.left_out else []
    return frame("card", column(label(section.title, "heading"), *lines, *more, spacing=2, margin=12))


class LineRow(QWidget):
    def __init__(self, line: Line, correct: OnBelief, forget: OnBelief) -> None:
        super().__init__()
        self._line = line
        self._source: QWidget | None = None
        text = label(line.text)
        text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        actions = [
            button("Source", self._show_source, "quiet", checkable=True),
            button("Correct", partial(correct, line.belief), "quiet"),
            button("Forget", partial(forget, line.belief), "quiet"),
        ]
        for action in actions:
            action.setAccessibleName(f"{action.text()}: {line.text}")
        top = row_led_by(text, *actions, spacing=2)
        self._column = column(top, spacing=2)
        self.setLayout(self._column)

    def _show_source(self) -> None:
        if self._source:
            self._source.setVisible(self._source.isHidden())
            return
        belief, said = self._line.belief, self._line.said
        words = [label(f"From your words “{belief.quote}”", "faint")] if belief.quote != said.text else []
        history = [label(f"Before: {one.words} ({when(one.at)})", "faint") for one in self._line.earlier]
        self._source = frame("", column(*words, quoted(said), *history, spacing=4, margin=6))
        self._column.addWidget(self._source)
