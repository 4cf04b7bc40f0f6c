"""Lists, when asked for in chat. With no name, the list that was last added to is meant."""

from collections.abc import Sequence

from companion.agent.tool import Json, QuestionError, Quote, Request, Result, ToolError, Toolset, tool
from companion.journal.markdown import escape
from companion.memory.text import content_words, words
from companion.tools.lists.items import ListItem, ListItems, same_words

_NO_LISTS = "You have no lists."


class ListTools(Toolset):
    name = "lists"

    def __init__(self, items: ListItems) -> None:
        self._items = items

    @tool("changes", looks_back=("items",))
    def add_items(self, request: Request, list: str, items: list[Quote]) -> Result:
        if not items:
            raise QuestionError("Nothing is added yet. What shall I put on the list?", about="items")
        if not (name := list.strip() or next((item.list for item in reversed(self._items.open())), "")):
            raise QuestionError("Nothing is added yet. Which list: shopping, to-do, or another?", about="list")
        name = self._items.name_of(name)
        if not (added := self._items.add(name, items, request.asked_in)):
            return Result(f"Already on **{escape(name)}**: {escape(', '.join(items))}")
        return Result(f"Added to **{escape(name)}**: {_named(added)}", {"close": [item.id for item in added]})

    @tool("changes")
    def remove_items(self, request: Request, list: str, items: list[Quote]) -> Result:
        if not items:
            raise QuestionError("Nothing is taken off yet. Which item?", about="items")
        found = {text: _meant(text, self._on(list)) or _meant(text, self._items.open()) for text in items}
        for text, meant in found.items():
            if len(meant) > 1:
                question = f"“{escape(text)}” could be {_named(meant)}. Which item?"
                raise QuestionError(question, about="items", made_from=_requests(meant))
        missing = escape(", ".join(text for text, meant in found.items() if not meant))
        if not (gone := [meant[0] for meant in found.values() if meant]):
            raise ToolError(f"Not on any list, so nothing was taken off: {missing}")
        return self._take_off(gone, f". Not found: {missing}" if missing else "")

    @tool("reads")
    def show_list(self, request: Request, list: str) -> Result:
        items = self._on(list)
        lead = [f"Nothing is on **{escape(list)}**."] if list.strip() and not items else []
        items = items or self._items.open()
        lines = [
            "\n".join([f"**{escape(name)}**\n", *(f"- {escape(item.text)}" for item in items if item.list == name)])
            for name in dict.fromkeys(item.list for item in items)
        ]
        return Result("\n\n".join([*lead, *lines]) or _NO_LISTS, made_from=_requests(items))

    @tool("changes")
    def clear_list(self, request: Request, list: str) -> Result:
        if not (items := self._on(list)):
            raise ToolError(f"Nothing is on **{escape(list)}**." if list.strip() else _NO_LISTS)
        if len(names := dict.fromkeys(item.list for item in items)) > 1:
            raise QuestionError(f"Which list shall I clear: {escape(' or '.join(names))}?", about="list")
        return self._take_off(items)

    def undo(self, state: Json) -> None:
        self._items.set_open(state.get("close", ()), False)
        self._items.set_open(state.get("open", ()), True)

    def _on(self, name: str) -> Sequence[ListItem]:
        """With no name, on any list."""
        items = self._items.open()
        exact = [item for item in items if same_words(item.list, name)]
        return exact or [item for item in items if not name.strip() or set(words(item.list)) <= set(words(name))]

    def _take_off(self, items: Sequence[ListItem], remark: str = "") -> Result:
        numbers = [item.id for item in items]
        self._items.set_open(numbers, False)
        names = escape(" and ".join(dict.fromkeys(item.list for item in items)))
        return Result(f"Taken off **{names}**: {_named(items)}{remark}", {"open": numbers}, made_from=_requests(items))


def _meant(text: str, items: Sequence[ListItem]) -> list[ListItem]:
    if exact := [item for item in items if same_words(item.text, text)]:
        return exact[-1:]
    wanted = _roots(text)
    return [
        item
        for item in items
        if wanted and _roots(item.text) and (wanted <= _roots(item.text) or _roots(item.text) <= wanted)
    ]


def _roots(text: str) -> set[str]:
    return {word.removesuffix("s")[:5] for word in content_words(text)}


def _named(items: Sequence[ListItem]) -> str:
    return escape(", ".join(item.text for item in items))


def _requests(items: Sequence[ListItem]) -> list[int]:
    return [item.asked_in for item in items if item.asked_in]
