"""What a task wants of a page, in order. The model writes it; without one, it is the values that stand out."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, cast

from companion.browser.instruction import Instruction, Value
from companion.browser.words import GENERIC, meaning
from companion.memory.quoting import as_typed, quotable, span_rules

Verb = Literal["use", "find", "click", "enter", "tick", "untick", "drag", "write", "read"]
"""`use` is a value whose part is not known."""
MOST_LINES = 14
_LINE = re.compile(
    r'(?P<verb>find|click|enter|tick|untick|drag|write|read) (?:"(?P<text>[^"]+)"(?: onto "(?P<onto>[^"]+)"| as )?)?'
    r"(?P<about>.*)"
)
_RULES = r"""
root ::= line ("\n" line){0,%d}
line ::= ("find " | "click " | "tick " | "untick ") said | "enter " said " as " words | "drag " said " onto " said | own
own ::= ("click " | "write " | "read ") words
said ::= "\"" from0 "\""
"""
_WORDS = 'words ::= [a-z]{1,16} (" " [a-z]{1,16}){0,3}'


@dataclass(frozen=True)
class Want:
    verb: Verb
    value: Value | None = None
    """The user's own words for it. A want that has none is only the model's guess at the page."""
    about: str = ""
    """What the model would call its field or control."""
    onto: str = ""
    means: str = ""
    """What the page calls it, where that is not what the user did."""

    @property
    def text(self) -> str:
        return self.means or (self.value.text if self.value else "")

    @property
    def secret(self) -> bool:
        return self.verb == "enter" and self.about.endswith("password")

    def __str__(self) -> str:
        text = f'"{self.text}"' if self.text else ""
        about = f"as {self.about}" if self.text and self.about else self.about
        onto = f'onto "{self.onto}"' if self.onto else ""
        return " ".join(filter(None, (self.verb, text, about, onto)))


@dataclass(frozen=True)
class Plan:
    task: Instruction
    wants: tuple[Want, ...]
    only_asks: bool = False
    """It is a question, and may change nothing."""

    @property
    def is_written(self) -> bool:
        return any(want.verb != "use" for want in self.wants)

    @property
    def reads(self) -> bool:
        """Whether it ends in an answer."""
        return self.only_asks or any(want.verb == "read" for want in self.wants)

    @cached_property
    def words(self) -> frozenset[str]:
        """Those of the task outside its values."""
        values = meaning(" ".join(want.text for want in self.wants if want.verb != "click"))
        return self.task.words - values - GENERIC

    @cached_property
    def secrets(self) -> frozenset[str]:
        return frozenset([*self.task.passwords(), *(want.text for want in self.wants if want.secret)])


def bare_plan(task: Instruction) -> Plan:
    return Plan(task, tuple(Want("use", value) for value in task.values if value.shape != "ordinal"))


def plan_grammar(text: str) -> str:
    """Whatever a plan quotes is the task's own words."""
    return "\n".join([_RULES % (MOST_LINES - 1), _WORDS, *span_rules(quotable(text), skipping=False)])


def read_plan(task: Instruction, written: str, *, only_asks: bool) -> Plan:
    """A value that stands out and that the model left out is still wanted."""
    wants: list[Want] = []
    for line in filter(None, map(_LINE.fullmatch, dict.fromkeys(written.splitlines()))):
        value = _value(task, line["text"], wants) if line["text"] else None
        want = Want(cast(Verb, line["verb"]), value, line["about"], as_typed(line["onto"] or "", task.text))
        if only_asks and value:
            want = replace(want, verb="find")
        if value or not line["text"]:
            wants.append(want)
    taken = [want.value for want in wants if want.value]
    left = [want for want in bare_plan(task).wants if want.value and not any(map(want.value.overlaps, taken))]
    named = {text.lower() for want in wants for text in (want.onto, want.about if want.verb == "enter" else "")}
    return Plan(task, (*wants, *(want for want in left if want.text.lower() not in named)), only_asks)


def _value(task: Instruction, words: str, earlier: list[Want]) -> Value | None:
    """What the user put in quotation marks is taken whole, and without them."""
    text = as_typed(words.strip("“”'‘’"), task.text)
    places = [task.value_at(*place.span()) for place in re.finditer(re.escape(text), task.text)] if text else []
    places.sort(key=lambda one: (task.text[one.start - 1 : one.start].isalnum(), any(w.value == one for w in earlier)))
    if not places:
        return None
    marked = (one for one in task.values if one.overlaps(places[0]) and (one.shape == "quoted" or one.text == text))
    return next(marked, places[0])
