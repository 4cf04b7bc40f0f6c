"""A page as it was read, and what can be done on it."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, get_args
from urllib.parse import urlsplit

from pydantic import TypeAdapter

from companion.browser.words import hint_words

Role = Literal["button", "link", "item", "tab", "option", "field", "select", "checkbox", "radio", "upload"]
ControlVerb = Literal["click", "double_click", "hover", "drag", "type", "select", "tick", "untick", "upload", "press"]
Verb = ControlVerb | Literal["open", "scroll", "wait", "extract", "back", "stop"]
ON_A_CONTROL = get_args(ControlVerb)
CLICKABLE = ("button", "link", "item", "tab", "option")
POINTING = ("hover", "double_click", "drag")
TICKABLE = ("checkbox", "radio")


@dataclass(frozen=True)
class Control:
    ref: int
    role: Role
    """`item` is anything clickable that does not say what it is."""
    name: str = ""
    hint: str = ""
    """Its id, classes and picture's file name: all that an icon has for a name."""
    kind: str = ""
    """Equal for controls that are built alike, such as the rows of a list."""
    type: str = ""
    value: str = ""
    options: tuple[str, ...] = ()
    on: bool = False
    folded: bool = False
    readonly: bool = False
    editor: bool = False
    """Of rich text or code."""
    layered: bool = False
    """It lies over the page: in a dialog, a menu or a list of suggestions."""
    context: tuple[str, ...] = ()
    """The text of the row or card that it belongs to."""
    beside: str = ""
    href: str = ""
    region: Literal["", "search", "navigation"] = ""
    form: int = 0
    """Which of the page's forms it belongs to, from 1."""
    only_asks: bool = False
    """Its form says that it changes nothing."""
    required: bool = False
    fault: str = ""
    """What the page has against its value."""
    plain: bool = False
    """Only text, which can be pointed at."""
    sends_to: str = ""
    frame: int = 0
    url: str = ""
    """Of its frame."""

    @cached_property
    def label(self) -> str:
        return self.name or " ".join(hint_words(self.hint)[:4])

    @property
    def secret(self) -> bool:
        return self.type == "password"

    @property
    def address(self) -> tuple[str, int, int]:
        """The same for as long as the element lives."""
        return self.url.partition("#")[0], self.frame, self.ref

    def is_still(self, other: "Control") -> bool:
        """The same element, or one that has been drawn afresh in its place."""
        redrawn = (self.kind, self.label, self.context[:1]) == (other.kind, other.label, other.context[:1])
        return (self.address == other.address and self.label == other.label) or (
            redrawn and bool(self.name or self.context) and self.url == other.url and self.role != "field"
        )


@dataclass(frozen=True)
class Table:
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class Page:
    url: str
    title: str = ""
    controls: tuple[Control, ...] = ()
    lines: tuple[str, ...] = ()
    facts: tuple[tuple[str, str], ...] = ()
    """Neighbouring table cells, and terms with their definitions."""
    tables: tuple[Table, ...] = ()
    """Those that have a row of headings."""
    headings: tuple[str, ...] = ()
    messages: tuple[str, ...] = ()
    errors: tuple[str, ...] = ()
    hidden: tuple[tuple[str, str], ...] = ()
    """What its forms send unseen. That is shown for approval, and never to the model."""
    more_below: bool = False
    has_modal: bool = False
    """A dialog covers the page, and only its controls are listed."""
    echoes: tuple[str, ...] = ()
    """Lines that only repeat the instruction."""
    cut: str = ""
    """What was left out, of a page past the limits of reading."""

    @property
    def place(self) -> str:
        """Its address, without what may be private or different every time."""
        parts = urlsplit(self.url)
        return f"{parts.hostname or ''}{parts.path}"[:200]

    @cached_property
    def text(self) -> str:
        return "\n".join(self.lines)

    @cached_property
    def digest(self) -> str:
        """Differs when anything that matters has changed. It holds no password."""
        controls = [control for control in self.controls if not control.plain]
        states = [(c.role, c.name, c.hint, c.on, len(c.value) if c.secret else c.value) for c in controls]
        return hashlib.sha256(repr((self.url.partition("#")[0], self.lines, states)).encode()).hexdigest()[:16]

    @cached_property
    def labelled(self) -> dict[str, str]:
        """Every value that the page gives a label, lines like "Total: 12" included."""
        lines = [line.partition(": ")[::2] for line in self.lines if len(line) < 120 and ": " in line]
        cells = {cell for table in self.tables for row in (table.columns, *table.rows) for cell in row}
        facts = [(label, value) for label, value in self.facts if label not in cells]
        return {label.rstrip(": "): value for label, value in reversed([*facts, *lines])}

    @cached_property
    def records(self) -> list[dict[str, str]]:
        """The rows of its tables, by column."""
        return [dict(zip(table.columns, row, strict=False)) for table in self.tables for row in table.rows]

    @cached_property
    def entered(self) -> dict[str, str]:
        """What its fields hold, by label."""
        fields = [control for control in self.controls if control.role in ("field", "select") and not control.secret]
        return {control.label.rstrip(":* "): control.value for control in reversed(fields) if control.value}

    def including(self, controls: Iterable[Control | None]) -> "Page":
        """With these too, where they are only text."""
        texts = [replace(control, plain=True) for control in controls if control and not self.now(control)]
        return replace(self, controls=(*self.controls, *texts)) if texts else self

    def like(self, control: Control) -> list[Control]:
        return [other for other in self.controls if (other.kind, other.role) == (control.kind, control.role)]

    def row_of(self, control: Control) -> tuple[str, ...]:
        """What its row says, without the names of the control itself and of its neighbours in a menu."""
        return tuple(text for text in control.context if text not in self._names_by_kind[control.kind])

    @cached_property
    def _names_by_kind(self) -> dict[str, set[str]]:
        names = defaultdict(set)
        for control in self.controls:
            names[control.kind].add(control.name)
        return names

    def twins(self, control: Control) -> list[Control]:
        """It and the controls that only their place tells apart from it."""
        return [other for other in self.controls if (other.label, other.role) == (control.label, control.role)]

    def now(self, control: Control) -> Control | None:
        """A control of an earlier reading, as it is in this one."""
        return next((other for other in self.controls if other.address == control.address), None)

    def without(self, instruction: str) -> "Page":
        """A page that displays the instruction has not thereby offered any of its values."""
        said = " ".join(instruction.split())
        echoes = tuple(line for line in self.lines if len(line) > len(said) / 2 and line in said)
        controls = tuple(replace(c, name="") if c.role == "field" and c.name in echoes else c for c in self.controls)
        lines = tuple(line for line in self.lines if line not in echoes)
        return replace(self, controls=controls, lines=lines, echoes=echoes)


_READING = TypeAdapter(Page)


def parse_page(readings: list[str]) -> Page:
    """One page from the readings of its frames, the top one first."""
    frames = [_READING.validate_json(reading) for reading in readings]
    return replace(
        frames[0],
        controls=tuple(replace(c, frame=n, url=frame.url) for n, frame in enumerate(frames) for c in frame.controls),
        lines=tuple(line for frame in frames for line in frame.lines),
        hidden=tuple(field for frame in frames for field in frame.hidden),
        facts=tuple(fact for frame in frames for fact in frame.facts),
        tables=tuple(table for frame in frames for table in frame.tables),
        messages=tuple(message for frame in frames for message in frame.messages),
        errors=tuple(error for frame in frames for error in frame.errors),
        cut=next((frame.cut for frame in frames if frame.cut), ""),
    )


@dataclass(frozen=True)
class Action:
    verb: Verb
    control: Control | None = None
    text: str = ""
    """What to type, select, press or open; what was extracted; or the way to scroll."""
    composed: bool = False
    """The text is the model's own, and was found neither in the instruction nor on the page."""
    onto: Control | None = None
    """Where a drag ends."""
    reply: str = ""
    """For the prompt that it raises."""

    def __str__(self) -> str:
        control, text = self.control, _clip(self.text, 60)
        if not control:
            return f'{self.verb} "{text}"' if text else self.verb
        name = _named(control)
        if self.verb in ("type", "select", "upload"):
            return f'{self.verb} "{text}" in {name}'
        if self.onto:
            return f"drag {name} onto {_named(self.onto)}"
        if self.verb == "press":
            return f"press {text} in {name}"
        reply = f' and reply "{_clip(self.reply, 60)}"' if self.reply else ""
        return f"{self.verb.replace('_', '-')} {name}{reply}"


@dataclass(frozen=True)
class Move:
    """An action, with the page before and after it."""

    before: Page
    action: Action
    after: Page
    took: bool = True
    """False if the control was covered or gone, or refused the text."""
    remark: str = ""
    """Why it did not take, or what a dialog said meanwhile."""

    def without(self, instruction: str) -> "Move":
        before, control = self.before.without(instruction), self.action.control
        action = replace(self.action, control=control and (before.now(control) or control))
        return replace(self, before=before, action=action, after=self.after.without(instruction))

    @property
    def changed(self) -> bool:
        return self.before.digest != self.after.digest

    @cached_property
    def appeared(self) -> list[Control]:
        known = {(c.address[:2], c.kind, c.label, c.context[:1]) for c in self.before.controls}
        return [c for c in self.after.controls if (c.address[:2], c.kind, c.label, c.context[:1]) not in known]


def _named(control: Control) -> str:
    return f'"{_clip(control.label, 40)}"' if control.label else f"the {control.role}"


def _clip(text: str, most: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= most else line[: most - 1] + "…"
