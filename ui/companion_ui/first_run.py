"""The first screen: a name, a creed and a model."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QButtonGroup, QFileDialog, QLineEdit, QPushButton, QWidget

from companion.api import Card, Catalogue, CreedFile
from companion_ui.avatar import Avatar
from companion_ui.bridge import Bridge
from companion_ui.model_picker import ModelPicker
from companion_ui.widgets import button, centred, column, label, row, row_led_by, scrolling


class FirstRun(QWidget):
    begun = Signal(object)
    """The keyword arguments for `Companion.open`."""

    def __init__(self, bridge: Bridge, model: str, restore: Callable[[], object]) -> None:
        super().__init__()
        self._bridge = bridge
        creeds = Catalogue.creeds()
        default = next(iter(creeds))
        self._creed, self._card = default, ""
        self.user = QLineEdit(placeholderText="Optional", maxLength=60)
        self.name = QLineEdit(maxLength=60)
        self.user.setAccessibleName("Your name")
        self.name.setAccessibleName("Its name")
        self.model = ModelPicker(bridge, model)
        self.begin = button("Begin", self._begin, "primary")
        self.problem = label("", "warning")
        self._sentences, self._card_note = label("", "faint"), label("", "faint")
        self._group = QButtonGroup(self)
        self.choices = {name: self._choice(name, file) for name, file in creeds.items()}

        welcome = label("It lives on this computer and remembers what you tell it. Nothing you say leaves it.", "faint")
        heading = row(
            Avatar(76), column(None, label("Meet your companion", "title"), welcome, None, spacing=2), spacing=14
        )
        own = (
            button("My own creed…", self._choose_creed, "quiet"),
            button("From a character card…", self._choose_card, "quiet"),
        )
        form = column(
            heading,
            row(label("Its creed, which never changes", "heading", wrap=False), None, *own),
            row(*self.choices.values()),
            self._sentences,
            self._card_note,
            row(column(label("Its name", "heading"), self.name), column(label("Your name", "heading"), self.user)),
            label("Its language model", "heading"),
            self.model,
            spacing=10,
        )
        footer = row_led_by(self.problem, button("Restore a backup…", restore, "quiet"), self.begin)
        self.setLayout(
            column(scrolling(centred(column(None, form, None))), centred(footer, (24, 4, 24, 18)), spacing=0)
        )
        self._card_note.hide()
        self.choices[default].setChecked(True)
        self._take_creed(default, creeds[default])

    def fail(self, cause: str) -> None:
        self.problem.setText(cause)
        self.begin.setEnabled(True)

    def use_creed(self, path: str) -> None:
        self._bridge.run(partial(Catalogue.read_creed, path), partial(self._take_creed, path), self.fail)

    def use_card(self, path: str) -> None:
        self._bridge.run(partial(Catalogue.read_card, path), partial(self._take_card, path), self.fail)

    def _choice(self, name: str, file: CreedFile) -> QPushButton:
        choice = button("", partial(self._take_creed, name, file), "choice", checkable=True)
        choice.setAccessibleName(f"{file.self.name}: {file.about}")
        parts = label(file.self.name, "heading"), label(file.about, "faint")
        for part in parts:
            part.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        choice.setLayout(column(*parts, None, spacing=2, margin=11))
        choice.setMinimumHeight(66)
        self._group.addButton(choice)
        return choice

    def _take_creed(self, creed: str, file: CreedFile) -> None:
        self._creed = creed
        self._group.setExclusive(False)
        for name, choice in self.choices.items():
            choice.setChecked(name == creed)
        self._group.setExclusive(True)
        self._sentences.setText("\n".join([*file.creed.sentences, f"Lifelong goal: {file.creed.lifelong_goal}"]))
        self.problem.clear()
        if not self._card and not self.name.isModified():
            self.name.setText(file.self.name)

    def _take_card(self, path: str, card: Card) -> None:
        self._card = path
        self.name.setText(card.name or self.name.text())
        lead = f"{card.name or 'The card'} will be its original self, under this creed."
        self._card_note.setText(" ".join([lead, *card.notices]))
        self._card_note.show()
        self.problem.clear()

    def _choose_creed(self) -> None:
        self._choose("Creeds (*.toml *.json)", self.use_creed)

    def _choose_card(self) -> None:
        self._choose("Character cards (*.png *.json *.charx)", self.use_card)

    def _choose(self, kinds: str, use: Callable[[str], None]) -> None:
        if path := QFileDialog.getOpenFileName(self, "Choose a file", filter=kinds)[0]:
            use(path)

    def _begin(self) -> None:
        self.begin.setEnabled(False)
        names = {"name": self.name.text().strip(), "user": self.user.text().strip()}
        self.begun.emit({"creed": self._creed, "card": self._card, "model": self.model.chosen, **names})
