"""What a message shows, and the form in which the model writes that down. `prompts/read.toml` has examples."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, cast, get_args

from companion.memory.dates import Days
from companion.memory.moods import Mood
from companion.memory.quoting import as_typed, literal, span_rules

BeliefKind = Literal["fact", "person", "preference", "interest", "goal", "knowledge", "event", "mood", "instruction"]
Meant = Literal["now", "past", "quoted", "supposed", "joke"]

_MOST_LINES = 8
_NOTED: dict[str, BeliefKind] = {
    "fact": "fact",
    "person": "person",
    "interest": "interest",
    "taste": "preference",
    "goal": "goal",
    "skill": "knowledge",
    "event": "event",
    "past": "fact",
}
_UNREAL = ("quoted", "supposed", "joke")
_LINE = re.compile(r'"(?P<quote>[^"]+)" (?P<label>\w+)(?: \((?P<topic>[^)]+)\))?(?:: (?P<note>.+))?')


@dataclass(frozen=True)
class Statement:
    quote: str
    """The words that show it, as they were typed."""
    kind: BeliefKind
    topic: str = ""
    """The matter in a word or two. For `person` it is who, and for `mood` which."""
    text: str = ""
    """In plain English, with the user as its unspoken subject: "Lives in Leeds." Empty until the model has read it."""
    meant: Meant = "now"
    days: Days | None = None


@dataclass(frozen=True)
class Reading:
    importance: int
    statements: tuple[Statement, ...]


def grammar(shown: str) -> str:
    """`shown` is the quotable form of the message."""

    def one_of(words: Iterable[str]) -> str:
        return f"({' | '.join(map(literal, words))})"

    rules = [
        f"root ::= [1-9] line{{0,{_MOST_LINES}}}",
        rf'line ::= "\n\"" from0 "\" " (noted | mood | wish | {one_of(_UNREAL)})',
        rf'noted ::= {one_of(_NOTED)} topic ": " [^"\n]{{3,160}}',
        f'mood ::= "mood (" {one_of(get_args(Mood))} ")"',
        'wish ::= "wish" topic',
        r'topic ::= " (" [^()"\n]{1,30} ")"',
    ]
    return "\n".join([*rules, *span_rules(shown, skipping=False)])


def parse(written: str, message: str) -> Reading:
    """A line is left out if its words are not in the message."""
    rating, *lines = written.split("\n")
    found = (match for line in dict.fromkeys(lines) if (match := _LINE.fullmatch(line)))
    statements = (_statement(match, quote) for match in found if (quote := as_typed(match["quote"], message)))
    return Reading(int(rating) if re.fullmatch("[1-9]", rating) else 1, tuple(filter(None, statements)))


def _statement(line: re.Match[str], quote: str) -> Statement | None:
    label, topic = line["label"], (line["topic"] or "").strip()
    if label in _UNREAL:
        return Statement(quote, "fact", meant=cast(Meant, label))
    if label == "mood":
        return Statement(quote, "mood", topic, f"Feels {topic}.")
    if label == "wish":
        return Statement(quote, "instruction", topic, " ".join(quote.split()))
    if label in _NOTED and line["note"]:
        return Statement(quote, _NOTED[label], topic, line["note"].strip(), "past" if label == "past" else "now")
    return None
