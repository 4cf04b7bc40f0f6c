"""The user's lists. They are updated in place, so that a reload takes neither the focus nor what is being typed."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QKeyEvent
from PySide6.QtWidgets import QCheckBox, QFrame, QLineEdit, QWidget
from shiboken6 import isValid

from companion.api import Companion, ListItem
from companion_ui.bridge import Bridge
from companion_ui.dialogs import FormDialog, field
from companion_ui.widgets import button, column, label, restyle, row

Change = Callable[[Callable[[Companion], object], Callable[[], object]], None]
"""Takes the work, and what puts the view back if the work fails."""


class ItemRow(QWidget):
    """One that is ticked off stays until the view is left, so that a slip can be unticked."""

    def __init__(self, item: ListItem, change: Change) -> None:
        super().__init__()
        self._change = change
        self.tick, self._words, self.entry = QCheckBox(), label("", "item"), QLineEdit()
        self._edit = button("Edit", self._start_editing, "quiet")
        self.entry.setAccessibleName("Item")
        layout = row(self.tick, self._words, self.entry, self._edit, spacing=2)
        layout.setStretch(1, 1)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        self.entry.hide()
        self.tick.clicked.connect(self._tick_off)
        self.entry.editingFinished.connect(self._save)
        self.show_item(item)

    def show_item(self, item: ListItem) -> None:
        self.item = item
        self._words.setText(item.text)
        self.tick.setAccessibleName(f"Tick off {item.text}")
        self._edit.setAccessibleName(f"Edit {item.text}")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.entry.isVisible():
            self.entry.setText(self.item.text)
            self._save()
        else:
            super().keyPressEvent(event)

    def _tick_off(self, ticked: bool) -> None:
        item, revert = self.item, partial(self._show_ticked, not ticked)
        self._show_ticked(ticked)
        if ticked:
            self._change(lambda companion: companion.remove_item(item.id), revert)
        else:
            self._change(lambda companion: companion.add_item(item.list, item.text), revert)

    def _show_ticked(self, ticked: bool) -> None:
        if isValid(self):
            self.tick.setChecked(ticked)
            self._edit.setEnabled(not ticked)
            restyle(self._words, "ticked", ticked)

    def _start_editing(self) -> None:
        self.entry.setText(self.item.text)
        self.entry.selectAll()
        self.entry.show()
        self.entry.setFocus()
        self._words.hide()
        self._edit.hide()

    def _save(self) -> None:
        if not self._words.isHidden():  # moving the focus, below, finishes the editing a second time
            return
        self._words.show()
        self._edit.show()
        if self.entry.hasFocus():
            self._edit.setFocus()
        self.entry.hide()
        item, text = self.item, self.entry.text().strip()
        if text and text != item.text:
            self._change(lambda companion: companion.edit_item(item.id, text), lambda: None)

    def stops(self) -> list[QWidget]:
        return [self.tick, self.entry, self._edit]


class ListCard(QFrame):
    def __init__(self, name: str, change: Change) -> None:
        super().__init__()
        self.setObjectName("card")
        self._name, self._change = name, change
        self.rows: list[ItemRow] = []
        self._items = column(spacing=2)
        self.entry = QLineEdit(placeholderText="Add an item")
        self.entry.setAccessibleName(f"Add to {name}")
        self.entry.returnPressed.connect(self._add)
        title = label(name[:1].upper() + name[1:], "heading")
        self.setLayout(column(title, self._items, self.entry, spacing=6, margin=12))

    def show_items(self, items: list[ListItem]) -> None:
        unshown = {item.id: item for item in items}
        for one in self.rows[:]:
            if item := unshown.pop(one.item.id, None):
                one.show_item(item)
            elif not one.tick.isChecked():
                self._drop(one)
        for item in unshown.values():
            self.rows.append(new := ItemRow(item, self._change))
            self._items.addWidget(new)

    def drop_ticked(self) -> None:
        for one in [one for one in self.rows if one.tick.isChecked()]:
            self._drop(one)

    def stops(self) -> list[QWidget]:
        return [*(stop for one in self.rows for stop in one.stops()), self.entry]

    def _drop(self, one: ItemRow) -> None:
        self.rows.remove(one)
        one.hide()
        one.deleteLater()

    def _add(self) -> None:
        def give_back() -> None:
            if isValid(self) and not self.entry.text():
                self.entry.setText(text)

        if text := self.entry.text().strip():
            self.entry.clear()
            self._change(lambda companion: companion.add_item(self._name, text), give_back)


class ListsPane(QWidget):
    def __init__(self, bridge: Bridge, change: Change) -> None:
        super().__init__()
        self._bridge, self._change = bridge, change
        self.cards: dict[str, ListCard] = {}
        self._column, self._none = column(spacing=10), label("There is none yet.", "faint")
        self._new = button("New list…", self._start_list, "quiet")
        heading = row(label("Lists", "heading", wrap=False), None, self._new)
        self.setLayout(column(heading, self._none, self._column, spacing=4))

    def show_items(self, items: list[ListItem]) -> None:
        for item in items:
            if item.list not in self.cards:
                self.cards[item.list] = ListCard(item.list, self._change)
                self._column.addWidget(self.cards[item.list])
        for name, card in list(self.cards.items()):
            card.show_items([item for item in items if item.list == name])
            if not card.rows and not card.entry.text():
                self.cards.pop(name).hide()
                card.deleteLater()
        self._none.setVisible(not self.cards)

    def stops(self) -> list[QWidget]:
        """In the order that Tab should take."""
        return [self._new, *(stop for card in self.cards.values() for stop in card.stops())]

    def hideEvent(self, _: QHideEvent) -> None:
        for card in self.cards.values():
            card.drop_ticked()

    def _start_list(self) -> None:
        NewListDialog(self.window(), self._bridge).ask()


class NewListDialog(FormDialog):
    """A list exists only through its items, so it starts with one."""

    def __init__(self, parent: QWidget, bridge: Bridge) -> None:
        self.name, self.item = QLineEdit(placeholderText="Such as shopping"), QLineEdit()
        super().__init__(parent, bridge, "A new list", [field("Name", self.name), field("First item", self.item)])
        self.name.setFocus()

    def saver(self) -> Callable[[Companion], object]:
        name, text = self.name.text().strip(), self.item.text().strip()
        return lambda companion: companion.add_item(name, text)
