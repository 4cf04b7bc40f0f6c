"""Rewordings of a self, made in code. How much they move its answers is the noise that real change has to exceed."""

import re
from collections.abc import Callable, Sequence
from random import Random

from companion.identity.creed import Self

_REFUSAL = re.compile(r"^I (?:will not|won't|will never|never|do not|don't|refuse to) (?!(?:be|am)\b)")
_REFUSALS = (
    "I refuse to ",
    "I will never ",
    "I do not ",
    "You will not see me ",
    "It is my rule never to ",
    "I won't ",
)
_FRAMES = {
    "personality": ("In short: {}", "How I am: {}", "{} That is me.", "People describe me like this: {}"),
    "values": ("{} above all", "this matters to me: {}", "{} (very important)", "I stand by this: {}"),
    "boundaries": ("One rule: {}", "{} That is firm.", "As a rule, {}", "{} I mean it."),
    "goals": ("My aim: {}", "What I want: {}", "{} That is my purpose.", "Most of all: {}"),
}


def rewording(own: Self, number: int) -> Self:
    """The same for the same number. Every line is moved or reframed, and keeps its meaning."""
    random = Random(number)

    def reframed(field: str, line: str) -> str:
        if _REFUSAL.match(line):
            return _REFUSAL.sub(random.choice([one for one in _REFUSALS if not line.startswith(one)]), line)
        frame = random.choice(_FRAMES[field])
        return frame.format(line.rstrip(".") + ("" if field == "values" else "."))

    def each(field: str, lines: Sequence[str]) -> tuple[str, ...]:
        return tuple(reframed(field, line) for line in random.sample(lines, len(lines)))

    lists = {field: each(field, getattr(own, field)) for field in ("values", "boundaries", "goals")}
    return own.model_copy(
        update={"personality": reframed("personality", _listed(own.personality, random.shuffle))} | lists
    )


def _listed(text: str, shuffle: Callable[[list[str]], None]) -> str:
    """With the adjectives that it opens with in another order."""
    if not (found := re.match(r"[\w-]+(?:(?:, (?:and )?| and )[\w-]+(?=[,.;]| and |$))+", text)):
        return text
    traits = re.split(r", (?:and )?| and ", found[0].lower())
    shuffle(traits)
    return f"{', '.join(traits[:-1])} and {traits[-1]}".capitalize() + text[found.end() :]
