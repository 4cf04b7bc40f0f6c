"""The items of the user's lists. A list exists while it has an open item."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from companion.documents import clean
from companion.errors import InputError
from companion.events import Events, PlansChanged
from companion.memory.text import words
from companion.store.database import Store

_LONGEST_ITEM, _LONGEST_NAME = 500, 60


@dataclass(frozen=True)
class ListItem:
    id: int
    list: str
    text: str
    asked_in: int | None = None
    """The message that added it, unless that was done by hand."""


def same_words(one: str, other: str) -> bool:
    """ "To do" is "to-do", and "Eggs" is "eggs"."""
    return "".join(words(one)) == "".join(words(other))


class ListItems:
    def __init__(self, store: Store, events: Events) -> None:
        self._store, self._events = store, events

    def open(self) -> list[ListItem]:
        rows = self._store.tuples("SELECT id, list, text, asked_in FROM list_items WHERE open ORDER BY id")
        return [ListItem(*row) for row in rows]

    def by_list(self) -> dict[str, list[str]]:
        lists: dict[str, list[str]] = {}
        for item in self.open():
            lists.setdefault(item.list, []).append(item.text)
        return lists

    def name_of(self, name: str) -> str:
        """As it is spelled already, if there is such a list."""
        name = _checked(name, "A list's name", _LONGEST_NAME)
        return next((known for known in self.by_list() if same_words(known, name)), name)

    def add(self, name: str, texts: Sequence[str], asked_in: int | None = None) -> list[ListItem]:
        """Returns those that were not on it already."""
        name, added = self.name_of(name), []
        with self._store.transaction():
            for text in (_checked(text, "An item", _LONGEST_ITEM) for text in texts):
                if not any(same_words(text, known) for known in self.by_list().get(name, ())):
                    number = self._store.insert("list_items", list=name, text=text, asked_in=asked_in)
                    added.append(ListItem(number, name, text, asked_in))
        self._events.emit(PlansChanged())
        return added

    def edit(self, number: int, text: str) -> None:
        self._store.update("list_items", self._require(number), text=_checked(text, "An item", _LONGEST_ITEM))
        self._events.emit(PlansChanged())

    def remove(self, number: int) -> None:
        self.set_open([self._require(number)], False)

    def set_open(self, numbers: Collection[int], is_open: bool) -> None:
        with self._store.transaction():
            for number in numbers:
                self._store.update("list_items", number, open=is_open)
        self._events.emit(PlansChanged())

    def _require(self, number: int) -> int:
        if number not in (item.id for item in self.open()):
            raise InputError(f"There is no open item {number}.")
        return number


def items_mentioning(store: Store, mentions: Callable[[str], bool], episodes: Collection[int]) -> list[int]:
    rows = store.tuples("SELECT id, list, text, asked_in FROM list_items")
    return [number for number, name, text, asked_in in rows if mentions(name) or mentions(text) or asked_in in episodes]


def erase_items(store: Store, numbers: Collection[int]) -> None:
    for number in numbers:
        store.execute("DELETE FROM list_items WHERE id = ?", [number])


def _checked(text: str, what: str, longest: int) -> str:
    if not 0 < len(text := " ".join(clean(text).split())) <= longest:
        raise InputError(f"{what} must have from 1 to {longest} characters.")
    return text
