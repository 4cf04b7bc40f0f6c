"""What it remembers and believes: search it, follow its sources, correct, pin and forget."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QButtonGroup, QFileDialog, QFrame, QLineEdit, QMenu, QWidget

from companion.api import INTERVIEW, Backlog, Belief, Companion, Describe, Memory, Section
from companion_ui.about_you import section_card
from companion_ui.bridge import Bridge
from companion_ui.cards import Cards
from companion_ui.dialogs import ask_text
from companion_ui.forget_dialog import ForgetDialog
from companion_ui.import_dialog import ImportDialog
from companion_ui.messages import quoted, speaker
from companion_ui.prose import Prose
from companion_ui.widgets import button, column, frame, label, row, row_led_by, when

_MOST = 100
_TABS = {
    "beliefs": ("About you", "What you tell it about yourself appears here, with the words that show it."),
    "recent": ("Recent", "Nothing yet. Everything you say on the record is remembered."),
    "pinned": ("Pinned", "Pin a memory to make it easier to recall."),
    "insights": ("Insights", "Once enough has happened, the patterns it finds appear here with their evidence."),
    "summaries": ("Days", "Each finished day is summed up here, in your words."),
}
_KIND_TITLES = {"insight": "Insight", "summary": "Day summary", "feedback": "Your feedback"}


@dataclass(frozen=True)
class Item:
    memory: Memory
    title: str
    sources: list[Memory]


Shown = Item | Section | Backlog


def _items(companion: Companion, tab: str, query: str) -> list[Shown]:
    if tab == "beliefs" and not query:
        return [*([waiting] if (waiting := companion.backlog()).messages else []), *companion.about_you()]
    memories = companion.recall(query, 20) if query else companion.memories(tab, _MOST)
    return [
        Item(memory, _KIND_TITLES.get(memory.kind) or speaker(memory), companion.sources(memory.id))
        for memory in memories
    ]


class MemoryView(Cards[Shown]):
    erased = Signal()

    def __init__(self, bridge: Bridge) -> None:
        super().__init__(bridge)
        self._tab = "beliefs"
        self.search = QLineEdit(placeholderText="Search by words, meaning or date", clearButtonEnabled=True)
        self.search.setAccessibleName("Search memory")
        self.tabs = {
            tab: button(title, partial(self.show_tab, tab), "tab", checkable=True) for tab, (title, _) in _TABS.items()
        }
        group = QButtonGroup(self)
        for tab in self.tabs.values():
            group.addButton(tab)
        self.tabs[self._tab].setChecked(True)
        importing, menu = button("Import…", None), QMenu(self)
        menu.addAction("A file (zip, JSON, JSONL, Markdown, text)…", self._choose_file)
        menu.addAction("A folder…", self._choose_folder)
        importing.setMenu(menu)
        actions = (
            button("Interview", self.interview),
            importing,
            button("Forget…", lambda: self.forget(self.search.text())),
        )
        heading = row(label("Memory", "title", wrap=False), None, *actions)
        self.lay_out(heading, self.search, row(*self.tabs.values(), None, spacing=2), margin=20)
        self.setFocusProxy(self.search)

        self._pause = QTimer(self, singleShot=True, interval=300)
        self._pause.timeout.connect(self.reload)
        self.search.textChanged.connect(lambda: self._pause.start())
        bridge.memory_changed.connect(self.reload)

    def show_tab(self, tab: str) -> None:
        self._tab = tab
        self.search.clear()
        self.reload()

    def reader(self) -> Callable[[Companion], list[Shown]]:
        self._pause.stop()
        return partial(_items, tab=self._tab, query=self.search.text().strip())

    def when_empty(self) -> str:
        return "Nothing is remembered yet." if self.search.text().strip() else _TABS[self._tab][1]

    def interview(self) -> None:
        answers = {}
        for number, question in enumerate(INTERVIEW, 1):
            hint = f"Question {number} of {len(INTERVIEW)}. Leave it empty to skip it. Cancel keeps the answers so far."
            if (answer := ask_text(self, question.text, hint, action="Next")) is None:
                break
            answers[question.text] = answer
        self.run(lambda companion: companion.interview(answers.get))

    def forget(self, what: str | int | Belief) -> None:
        if ForgetDialog(self, self.bridge, what).ask():
            self.search.clear()
            self.erased.emit()

    def card(self, item: Shown) -> QWidget:
        if isinstance(item, Backlog):
            return label(item.in_words(), "faint")
        return (
            section_card(item, self._correct_belief, self.forget) if isinstance(item, Section) else self._memory(item)
        )

    def _memory(self, item: Item) -> QFrame:
        memory = item.memory
        facts = [item.title, when(memory.at), "fiction" if memory.fiction else ""]
        sources = frame(
            "",
            column(
                *map(quoted, item.sources),
                *([label(f"From {memory.origin}", "faint")] if memory.origin else []),
            ),
        )
        follow = button("Source", lambda: sources.setVisible(sources.isHidden()), "quiet", checkable=True)
        pin = button(
            "Pinned" if memory.pinned else "Pin",
            lambda: self.run(lambda c: c.pin(memory.id, not memory.pinned)),
            "quiet",
            checkable=True,
        )
        pin.setChecked(memory.pinned)
        correct = button("Correct", partial(self._correct, memory.id), "quiet")
        forget = button("Forget", partial(self.forget, memory.id), "quiet")
        text = Prose(memory.text if len(memory.text) < 700 else Describe.briefly(memory.text, 700))
        heading = row_led_by(label(" · ".join(filter(None, facts)), "faint"), follow, pin, correct, forget, spacing=2)
        card = frame("card", column(heading, text, sources, spacing=4, margin=12))
        sources.hide()
        follow.setVisible(bool(item.sources or memory.origin))
        correct.setVisible(memory.kind != "summary")
        return card

    def _correct(self, memory_id: int) -> None:
        def edit(memory: Memory) -> None:
            hint = "The old wording is kept as history, and is never recalled again."
            if (text := ask_text(self, "What is true?", hint, memory.text)) and text != memory.text:
                self.run(lambda companion: companion.correct(memory_id, text))

        self.run(lambda companion: companion.memory(memory_id), edit)

    def _correct_belief(self, belief: Belief) -> None:
        text = ask_text(self, "What is true?", "What it believed before is kept as history.", belief.words)
        if text and text != belief.words:
            self.run(lambda companion: companion.correct_belief(belief.id, text))

    def _choose_file(self) -> None:
        self._import(QFileDialog.getOpenFileName(self, "Import a file")[0])

    def _choose_folder(self) -> None:
        self._import(QFileDialog.getExistingDirectory(self, "Import a folder"))

    def _import(self, path: str) -> None:
        if path:
            ImportDialog(self, self.bridge, Path(path)).ask()
            self.reload()
