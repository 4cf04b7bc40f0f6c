"""What a message shows. `prompts/read.toml` has the form in which the model writes it."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from companion.memory.dates import Days

BeliefKind = Literal["fact", "person", "preference", "interest", "goal", "knowledge", "event", "mood", "instruction"]
Meant = Literal["now", "past", "unreal"]
"""`unreal` is quoted, supposed or a joke."""


class Matter(NamedTuple):
    kind: BeliefKind
    importance: int
    single: bool = False
    """One has only one at a time, as a rule."""


MATTERS = {
    "name": Matter("fact", 8, single=True),
    "age": Matter("fact", 7, single=True),
    "home": Matter("fact", 8, single=True),
    "occupation": Matter("fact", 8, single=True),
    "health": Matter("fact", 8),
    "fact": Matter("fact", 5),
    "person": Matter("person", 6),
    "interest": Matter("interest", 6),
    "taste": Matter("preference", 5),
    "goal": Matter("goal", 6),
    "skill": Matter("knowledge", 5),
    "event": Matter("event", 6),
    "past": Matter("fact", 4),
    "wish": Matter("instruction", 5),
}
"""By the labels of `prompts/matters.toml`. What is `passing` is not kept."""


@dataclass(frozen=True)
class Statement:
    quote: str
    """The words that show it, as they were typed."""
    kind: BeliefKind
    topic: str = ""
    """The matter in a word or two. For `person` it is who, and for `mood` which."""
    text: str = ""
    """In plain English and the first person: "I live in Leeds." Empty until the message has been read."""
    meant: Meant = "now"
    days: Days | None = None
    importance: int = 1
    context_id: int | None = None
    """An earlier message that it also draws on."""
    doubt: float = 0.0
    """From 0 to 1: that its message was not meant in earnest, or has been misread."""
    is_as_said: bool = False
    """The user's whole sentence, kept because the note on it did not follow. It replaces nothing."""
