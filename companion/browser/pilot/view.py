"""A page, an action and what came of it, in as few words as will do for the model."""

from companion.browser import widgets
from companion.browser.page import TICKABLE, Action, Control, Move, Page
from companion.browser.words import meaning, overlap
from companion.memory.text import shorten

_MOST_FIELDS, _MOST_NEW, _LONGEST_NAME = 7, 4, 40
_PLAIN = {"stop": "finish: the task is done", "back": "go back", "scroll": "scroll down"}


def heading(page: Page) -> str:
    """Without the site's name, which a title has after its last bar."""
    return shorten(page.title.rsplit(" | ", 1)[0] or next(iter(page.headings), ""), 60)


def overview(page: Page) -> list[str]:
    """The page's title, its errors, its fields with their values, and its tables' columns."""
    fields = [c for c in page.controls if c.role in ("field", "select") and not widgets.searches(c)]
    fields = sorted(fields, key=lambda control: not (control.fault or control.required))[:_MOST_FIELDS]
    parts = {
        "Dialog" if page.has_modal else "Page": heading(page),
        "Errors": "; ".join(shorten(error, 100) for error in page.errors[:3]),
        "Fields": ", ".join(map(_field, fields)),
        "Table": ", ".join(shorten(name, 16) for table in page.tables[:1] for name in table.columns[:7] if name),
    }
    return [f"{name}: {text}" for name, text in parts.items() if text]


def _field(control: Control) -> str:
    value = "(filled)" if control.secret and control.value else f'"{shorten(control.value, 24)}"'
    fault = f" ({shorten(control.fault, 50)})" if control.fault else ""
    return f"{shorten(control.label.rstrip(':* '), 24)} {value}{fault}"


def option(action: Action, page: Page, task: str) -> str:
    control = action.control
    if not control:
        return _PLAIN.get(action.verb, str(action))
    words = f'write something in "{shorten(control.label, 40)}"' if action.composed else str(action)
    if widgets.searches(control):
        return f"{words} (site search)"
    cells = [text for text in page.row_of(control) if text != control.name]
    row = max(cells, key=lambda text: (any(map(str.isalpha, text)), overlap(meaning(text), meaning(task))), default="")
    if row and control.role in TICKABLE and len(control.name) > _LONGEST_NAME:
        return f'{action.verb} the box by "{shorten(row, 30)}"'
    if len(twins := page.twins(control)) > 1 or not control.name:
        if row:
            return f'{words} by "{shorten(row, 30)}"'
        if len({one.href or one.address for one in twins}) > 1:
            return f"{words} number {twins.index(control) + 1}"
    return f"{words} (menu)" if control.region == "navigation" else words


def new_messages(move: Move) -> list[str]:
    said = (*move.after.errors, *move.after.messages)
    return [text for text in dict.fromkeys(said) if text not in (*move.before.errors, *move.before.messages)]


def outcome(move: Move) -> str:
    """What an action did."""
    before, after, control = move.before, move.after, move.action.control
    if not move.took:
        return f"failed: {shorten(move.remark, 80)}"
    if said := new_messages(move):
        return f'the page says "{shorten(said[0], 110)}"'
    if heading(before) != heading(after):
        return f'opened "{heading(after)}"'
    if not move.changed:
        return shorten(move.remark, 110) or "nothing happened"
    known, left = {*before.lines, *(one.label for one in before.controls)}, set(after.lines)
    new = [text for text in dict.fromkeys([*after.lines, *(one.label for one in move.appeared)]) if text not in known]
    gone = [line for line in before.lines if line not in left]
    is_entry = control and control.role in ("field", "select", *TICKABLE) and move.action.verb != "press"
    parts = {"new": new, "gone": [] if is_entry or len(gone) > _MOST_NEW else gone}
    told = {name: ", ".join(shorten(text, 30) for text in texts[:_MOST_NEW]) for name, texts in parts.items()}
    return "; ".join(f"{name}: {text}" for name, text in told.items() if text) or "ok"


def history(moves: list[Move], task: str) -> list[str]:
    return [f"{option(move.action, move.before, task)} → {outcome(move)}" for move in moves]


def passages(page: Page) -> list[str]:
    """All that the page says, in order, in pieces that make sense alone: a table's row has its columns' names."""
    cells = {text for table in page.tables for row in (table.columns, *table.rows) for text in row}
    facts = {label: value for label, value in page.facts if label not in cells}
    cells |= {*facts, *facts.values()}
    boxes = {c.name: "ticked" if c.on else "not ticked" for c in page.controls if c.role in TICKABLE and c.name}
    named = {label.rstrip(":* "): text for label, text in facts.items()} | page.entered
    return [
        *(f"{line} ({boxes[line]})" if line in boxes else line for line in page.lines if line not in cells),
        *(f"{label}: {text}" for label, text in named.items()),
        *rows(page),
    ]


def rows(page: Page) -> list[str]:
    return [" | ".join(f"{name}: {cell}".lstrip(": ") for name, cell in row.items() if cell) for row in page.records]
