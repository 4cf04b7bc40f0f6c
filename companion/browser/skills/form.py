"""A skill as it is stored, exported and read. docs/skills.md describes the keys."""

import re
from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from companion.browser.figures import month_of, read_date, read_ordinal
from companion.browser.instruction import Shape
from companion.browser.page import ON_A_CONTROL, ControlVerb, Role
from companion.documents import Form

SkillVerb = ControlVerb | Literal["open", "scroll", "wait", "extract", "back"]
Values = Mapping[str, str]
SLOT = re.compile(r"\{\{|\}\}|\{(\w+)(?::(upper|lower|month|day))?\}")
Text = Annotated[str, Field(max_length=2000)]


def literal(text: str) -> str:
    """A template that stands for just this text."""
    return text.replace("{", "{{").replace("}", "}}")


def slots(template: str) -> list[str]:
    return [match[1] for match in SLOT.finditer(template) if match[1]]


def fill(template: str, values: Values) -> str:
    def one(match: re.Match[str]) -> str:
        if not match[1]:
            return match[0][0]
        value = values[match[1]]
        if match[2] in ("month", "day") and (day := read_date(value)):
            return month_of(day) if match[2] == "month" else str(day.day)
        return value.upper() if match[2] == "upper" else value.lower() if match[2] == "lower" else value

    return SLOT.sub(one, template)


def count(template: str, values: Values) -> int:
    return read_ordinal(fill(template, values))


class Look(Form):
    """One way that a control has been seen to look."""

    role: Role
    name: Text = ""
    hint: Text = ""
    kind: Text = ""


class Target(Form):
    """A control, by what it means. Every text but a look is a template."""

    looks: tuple[Look, ...] = Field(min_length=1, max_length=20)
    called: Text = ""
    loosely: bool = False
    """Its name need only hold `called`."""
    ending: Text = ""
    near: Text = ""
    """Its row or card says this."""
    also_near: Text = ""
    number: Text = ""
    least: Text = ""
    most: Text = ""

    def templates(self) -> tuple[str, ...]:
        return self.called, self.ending, self.near, self.also_near, self.number

    def __str__(self) -> str:
        look = self.looks[-1]
        name = self.called or " or ".join(dict.fromkeys(one.name for one in self.looks if one.name))
        details = {
            "ending in": self.ending,
            "near": self.near,
            "and": self.also_near,
            "number": self.number,
            "with the least": self.least,
            "with the most": self.most,
        }
        parts = [
            f'"{name}"' if name else f"the {look.role}",
            *(f"{key} {text}" for key, text in details.items() if text),
        ]
        return " ".join(parts)


class Step(Form):
    do: SkillVerb
    target: Target | None = None
    text: Annotated[str, Field(max_length=20000)] = ""
    copy_of: Target | None = None
    """The text is the content of this field."""
    adding: Annotated[str, StringConstraints(max_length=2000, strip_whitespace=False)] = ""
    """With it, this goes after that content."""
    value_of: Text = ""
    """The text is what the page shows under this label."""
    in_row: Text = ""
    """With it, `value_of` is a table's column, and its row says this."""
    line: int = Field(0, ge=0)
    """The text is this line of the page."""
    composed: bool = False
    """The model writes the text, so this step does cost a call."""
    onto: Target | None = None
    reply: Text = ""
    """For the prompt that the step raises."""
    for_each: str = ""
    """Once for each item of this list."""
    every: bool = False
    """Once for each control that matches."""
    times: Text = ""
    until_next: bool = False
    """As often as it takes, perhaps never, for the next step's control to show."""
    until_shows: Text = ""
    """This control or its opposite, until the month or number beside it is this one."""
    rising: bool = False
    optional: bool = False
    """Skipped if its control is not there."""

    @model_validator(mode="after")
    def _has_target(self) -> Self:
        if not self.target and self.do in ON_A_CONTROL and self.do != "press" and not self.until_shows:
            raise ValueError(f"{self.do} needs a target")
        if self.target and self.do in ("open", "scroll", "wait", "extract", "back"):
            raise ValueError(f"{self.do} takes no target")
        if (self.do == "drag") != bool(self.onto):
            raise ValueError("drag and onto go together")
        from_elsewhere = self.copy_of or self.value_of or self.line or self.composed
        if self.do == "upload" and (from_elsewhere or not re.fullmatch(r"\{\w+\}", self.text)):
            raise ValueError("the file to upload has to be a parameter, so that the user names it")
        return self

    def parameters(self) -> list[str]:
        texts = [self.text, self.adding, self.value_of, self.in_row, self.reply, self.times, self.until_shows]
        texts += [text for target in (self.target, self.copy_of, self.onto) if target for text in target.templates()]
        names = [name for text in texts for name in slots(text)]
        return [*names, self.for_each] if self.for_each else names

    def _text_in_words(self) -> str:
        if self.copy_of:
            return f"the text of {self.copy_of}"
        if self.value_of:
            return f"the value of {self.value_of}"
        if self.line:
            return f"line {self.line} of the page"
        if self.composed:
            return "its own words"
        return f'"{self.text}"' if self.text else ""

    def __str__(self) -> str:
        if self.until_shows:
            return f"step {self.target or 'the calendar'} up or down until it shows {self.until_shows}"
        text = self._text_in_words()
        manner = {
            f'adding "{self.adding.strip()}"': self.adding,
            f"in the row of {self.in_row}": self.in_row,
            f"onto {self.onto}": self.onto,
            f'replying "{self.reply}"': self.reply,
            f"for each of {{{self.for_each}}}": self.for_each,
            "every one": self.every,
            f"{self.times} times": self.times,
            "until the next step can be done": self.until_next,
            "if it is there": self.optional and not self.until_next,
        }
        parts = (self.do, text, "in" if text and self.target else "", str(self.target or ""))
        return ", ".join([" ".join(filter(None, parts)), *(words for words, holds in manner.items() if holds)])


class Parameter(Form):
    shape: Shape = "words"
    many: bool = False
    secret: bool = False


class Program(Form):
    wordings: tuple[Text, ...] = Field(min_length=1, max_length=200)
    page: Text = ""
    """Where it was learned. It is tried on any page that has its first control."""
    parameters: dict[str, Parameter] = Field({}, max_length=30)
    steps: tuple[Step, ...] = Field(min_length=1, max_length=200)
    dismiss: tuple[Target, ...] = ()
    """Clicked whenever something is in the way."""

    @model_validator(mode="after")
    def _is_closed(self) -> Self:
        needed = {name for step in self.steps for name in step.parameters()}
        needed |= {name for target in self.dismiss for text in target.templates() for name in slots(text)}
        for wording in self.wordings:
            if unknown := (needed | set(slots(wording))) - self.parameters.keys():
                raise ValueError(f"the parameter {min(unknown)!r} is not declared")
            if missing := needed - set(slots(wording)):
                raise ValueError(f"the wording {wording!r} lacks {{{min(missing)}}}")
        return self
