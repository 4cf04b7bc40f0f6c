"""The change to the self that the model suggests for something that the companion has noticed."""

from dataclasses import dataclass, replace

from companion.identity.creed import Self
from companion.identity.history import FIELDS, lines_of
from companion.memory.support import unsupported_names
from companion.memory.text import content_words, shorten
from companion.model.models import Models
from companion.model.prompting import by_example, chances
from companion.model.protocol import Prompt, Sampling

SINGULAR = {"personality": "trait", "values": "value", "boundaries": "boundary", "goals": "goal"}
_LINE = r'root ::= " " [A-Za-z] [^.\n"]{2,160} "."'
_WORTH_A_CHANGE = 0.25
"""Left to its likeliest word, a small model never changes at all."""
_SURE_OF_THE_LINE = 0.4
"""Below this it would change a line at random, so it adds one."""
_MOST_SHOWN = 8


@dataclass(frozen=True)
class Edit:
    field: str
    line: str
    drops: bool = False
    replaces: str = ""


def suggested(models: Models, current: Self, notice: str, original: Self | None, asked_by: str = "grow") -> Edit | None:
    """Showing the model the `original` may itself invite change, so that is the caller's choice."""
    model, lines = models.for_work(), _nearest(models, current, notice)
    began = original and shorten(" ".join(line for field in FIELDS[1:] for line in lines_of(original)[field]), 400)
    shown = [f"{SINGULAR[field].capitalize()}: {shorten(line, 160)}" for field, line in lines]
    prompt = by_example(asked_by, lines=shown, original=began, notice=notice)
    ways = chances(model, prompt, ["No", "Add", "Reword", "Drop"])
    if 1 - ways.pop("No") < _WORTH_A_CHANGE:
        return None
    way, numbers = max(ways, key=ways.__getitem__), [str(number) for number in range(1, len(lines) + 1)]
    which = {} if way == "Add" else chances(model, replace(prompt, opening=f"{way} "), numbers)
    if max(which.values(), default=0) < _SURE_OF_THE_LINE:
        fields = {f" {word}": field for field, word in SINGULAR.items()}
        word = _likeliest(models, replace(prompt, opening="Add a"), list(fields))
        line = _line(models, replace(prompt, opening=f"Add a{word}:"), fields[word])
        return Edit(fields[word], line) if line else None
    number = max(which, key=which.__getitem__)
    field, old = lines[int(number) - 1]
    if way == "Drop":
        return Edit(field, old, drops=True)
    line = _line(models, replace(prompt, opening=f"Reword {number}:"), field)
    return Edit(field, line, replaces=old) if line and line.rstrip(".") != old.rstrip(".") else None


def _nearest(models: Models, own: Self, notice: str) -> list[tuple[str, str]]:
    """The self's lines that have most to do with the notice, in their order."""
    lines = [(field, line) for field in FIELDS[1:] for line in lines_of(own)[field]]
    cosines = models.encoder.embed([line for _, line in lines]) @ models.encoder.embed([notice], query=True)[0]
    return [lines[index] for index in sorted((-cosines).argsort(kind="stable")[:_MOST_SHOWN])]


def _likeliest(models: Models, prompt: Prompt, answers: list[str]) -> str:
    found = chances(models.for_work(), prompt, answers)
    return max(found, key=found.__getitem__)


def _line(models: Models, prompt: Prompt, field: str) -> str:
    written = models.for_work().write(prompt, Sampling(32, grammar=_LINE))
    line = written.text.strip()
    if written.ending != "complete" or not content_words(line) or unsupported_names(line, prompt.messages[-1].text):
        return ""
    return line.rstrip(".") if field == "values" else line[0].upper() + line[1:]
