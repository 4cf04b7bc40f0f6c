"""What a tool is: a method with typed arguments and an effect, whose receipt code words.

Related tools form a toolset. Its prompt file, named after it, has the worked calls that the model sees, and under
`[requests]` the many ways of asking that the shortlist is fitted to.
"""

import inspect
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Any, Literal, TypeVar, get_type_hints

from companion.memory.episodes import Memory

Effect = Literal["reads", "changes", "cannot be undone", "goes outward"]
Json = dict[str, Any]

Quote = Annotated[str, "quote"]
"""Words of the user's, in their order. The model cannot put any of its own into one."""
When = Annotated[str, "when"]
"""A quote that speaks of a time. Each answer to a question about it is added as a further line."""
Address = Annotated[str, "address"]
"""One of the web addresses in the message, or none."""


@dataclass(frozen=True)
class Request:
    """The circumstances of a call."""

    text: str
    message: Memory | None
    """The message that asked. None off the record."""
    at: datetime
    english: bool = True
    quotes: Sequence[str] = ()
    """All that the calls for this message took from its text."""
    agreed: Json | None = None
    """Once the user has said yes, what the tool bound to its question."""
    stop: threading.Event = field(default_factory=threading.Event)

    @property
    def asked_in(self) -> int:
        """Only a tool that reads is run off the record."""
        assert self.message
        return self.message.id


@dataclass(frozen=True)
class Result:
    receipt: str
    """In Markdown, with all outside text escaped."""
    undo: Json | None = None
    """What the toolset's `undo` needs."""
    material: Sequence[str] = ()
    """Lines for the model to answer from, if the receipt is not the whole answer."""
    sources: Sequence[Memory] = ()
    """Shown with the reply."""
    made_from: Sequence[int] = ()
    """Other memories that the receipt depends on, so that forgetting one takes it too."""
    subject: str = ""
    """What the `material` is to answer, since by then the message may be only a yes."""


class ToolError(Exception):
    """Nothing was done. The message says why, in Markdown."""

    def __init__(self, reason: str, *, made_from: Sequence[int] = ()) -> None:
        super().__init__(reason)
        self.made_from = made_from


class QuestionError(Exception):
    """Nothing was done yet. The message is a question for the user, in Markdown."""

    def __init__(
        self,
        question: str,
        *,
        about: str = "",
        binds: Json | None = None,
        sources: Sequence[Memory] = (),
        made_from: Sequence[int] = (),
    ) -> None:
        """An answer fills the argument `about`. If it `binds` something, yes runs the tool again with that agreed."""
        super().__init__(question)
        self.about, self.binds, self.sources, self.made_from = about, binds, sources, made_from


@dataclass(frozen=True)
class Tool:
    name: str
    effect: Effect
    parameters: Mapping[str, Any]
    run: Callable[..., Result]
    toolset: "Toolset"
    question: Callable[..., QuestionError | None] | None
    """Given the same arguments, what to ask before it runs."""
    looks_back: tuple[str, ...]
    """Arguments that are sought in the last exchange if the message lacks them, as in "add those to my list"."""


@dataclass(frozen=True)
class AddedTool(Tool):
    """One of a server that the user added. Its description and its schema are a stranger's text."""

    description: str
    schema: Json
    folders: tuple[str, ...]
    """Those that its server was given."""
    notations: Callable[[str, str], dict[str, str]]
    """How programs write some words of a message, given the message and what it says for the arguments."""


F = TypeVar("F", bound=Callable[..., Result])


def tool(
    effect: Effect, *, asks: Callable[..., QuestionError | None] | None = None, looks_back: tuple[str, ...] = ()
) -> Callable[[F], F]:
    """Marks a toolset's method. One that cannot be undone or goes outward must say what it `asks` first."""
    assert asks or effect in ("reads", "changes")

    def mark(method: F) -> F:
        vars(method).update(effect=effect, asks=asks, looks_back=looks_back)
        return method

    return mark


class Toolset:
    name: str

    def tools(self) -> list[Tool]:
        found = []
        for name, function in vars(type(self)).items():
            if inspect.isfunction(function) and "effect" in (marks := vars(function)):
                hints = get_type_hints(function, include_extras=True)
                parameters = {key: hint for key, hint in hints.items() if key not in ("request", "return")}
                asks = marks["asks"] and getattr(self, marks["asks"].__name__)
                found.append(
                    Tool(name, marks["effect"], parameters, getattr(self, name), self, asks, marks["looks_back"])
                )
        return found

    def follow_on(self, last_tool: str, text: str) -> tuple[str, Json] | None:
        """A tool and its arguments, if a message carries on from the last call without asking for anything."""
        return None

    def undo(self, state: Json) -> None:
        raise NotImplementedError
