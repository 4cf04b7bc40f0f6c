"""A page as it was read, and what can be done on it."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal
from urllib.parse import urlsplit

from pydantic import TypeAdapter

from companion.browser.words import hint_words

Role = Literal["button", "link", "item", "tab", "option", "field", "select", "checkbox", "radio", "slider"]
Verb = Literal[
    "open", "click", "type", "select", "tick", "untick", "press", "scroll", "wait", "extract", "back", "stop"
]
CLICKABLE = ("button", "link", "item", "tab", "option")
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
    layered: bool = False
    """It lies over the page: in a dialog, a menu or a list of suggestions."""
    context: tuple[str, ...] = ()
    """The text of the row or card that it belongs to."""
    beside: str = ""
    href: str = ""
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


@dataclass(frozen=True)
class Page:
    url: str
    title: str = ""
    controls: tuple[Control, ...] = ()
    lines: tuple[str, ...] = ()
    facts: tuple[tuple[str, str], ...] = ()
    """Neighbouring table cells, and terms with their definitions."""
    more_below: bool = False
    echoes: tuple[str, ...] = ()
    """Lines that only repeat the instruction."""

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
        states = [(c.role, c.name, c.on, len(c.value) if c.secret else c.value) for c in self.controls]
        return hashlib.sha256(repr((self.url.partition("#")[0], self.lines, states)).encode()).hexdigest()[:16]

    @cached_property
    def labelled(self) -> dict[str, str]:
        """Every value that the page gives a label, lines like "Total: 12" included."""
        lines = [line.partition(": ")[::2] for line in self.lines if len(line) < 120 and ": " in line]
        return {label.rstrip(": "): value for label, value in reversed([*self.facts, *lines])}

    def like(self, control: Control) -> list[Control]:
        return [other for other in self.controls if (other.kind, other.role) == (control.kind, control.role)]

    def twins(self, control: Control) -> list[Control]:
        """It and the controls that only their place tells apart from it."""
        return [other for other in self.controls if (other.label, other.role) == (control.label, control.role)]

    def now(self, control: Control) -> Control | None:
        """A control of an earlier reading, as it is in this one."""
        return next((other for other in self.controls if other.address == control.address), None)

    def without(self, instruction: str) -> "Page":
        """A page that displays the instruction has not thereby offered any of its values."""
        said = " ".join(instruction.split())
        echoes = tuple(line for line in self.lines if len(line) >= 12 and line in said)
        return replace(self, lines=tuple(line for line in self.lines if line not in echoes), echoes=echoes)


_READING = TypeAdapter(Page)


def parse_page(readings: list[str]) -> Page:
    """One page from the readings of its frames, the top one first."""
    frames = [_READING.validate_json(reading) for reading in readings]
    return replace(
        frames[0],
        controls=tuple(replace(c, frame=n, url=frame.url) for n, frame in enumerate(frames) for c in frame.controls),
        lines=tuple(line for frame in frames for line in frame.lines),
        facts=tuple(fact for frame in frames for fact in frame.facts),
    )


@dataclass(frozen=True)
class Action:
    verb: Verb
    control: Control | None = None
    text: str = ""
    """What to type, select, press or open; what was extracted; or the way to scroll."""
    composed: bool = False
    """The text is the model's own, and was found neither in the instruction nor on the page."""

    def __str__(self) -> str:
        control, text = self.control, _clip(self.text, 60)
        if not control:
            return f'{self.verb} "{text}"' if text else self.verb
        name = f'"{_clip(control.label, 40)}"' if control.label else f"the {control.role}"
        if self.verb in ("type", "select"):
            return f'{self.verb} "{text}" in {name}'
        return f"press {text} in {name}" if self.verb == "press" else f"{self.verb} {name}"


@dataclass(frozen=True)
class Move:
    """An action, with the page before and after it."""

    before: Page
    action: Action
    after: Page
    took: bool = True
    """False if the control was covered or gone, or refused the text."""

    @property
    def changed(self) -> bool:
        return self.before.digest != self.after.digest

    @cached_property
    def appeared(self) -> list[Control]:
        known = {(control.address, control.name) for control in self.before.controls}
        return [control for control in self.after.controls if (control.address, control.name) not in known]


def _clip(text: str, most: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= most else line[: most - 1] + "…"
