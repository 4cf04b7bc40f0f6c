"""The change to the self that an insight may suggest."""

import math
import re
from dataclasses import dataclass, replace

from companion.identity.creed import Self
from companion.memory.support import unsupported_names
from companion.memory.text import content_words, shorten
from companion.model.prompting import by_example
from companion.model.protocol import LanguageModel, Sampling

_LINE = r'root ::= " " [^.\n]+ "."'
_WORTH_A_CHANGE = 0.25
"""Left to its likeliest word, a small model never changes at all."""


@dataclass(frozen=True)
class Edit:
    field: str
    line: str
    drops: bool = False


def suggested(model: LanguageModel, current: Self, insight: str, original: Self | None) -> Edit | None:
    """Showing it the `original` may itself invite change, so that is the caller's choice."""

    def described(own: Self) -> str:
        return " ".join([shorten(own.personality, 200), *own.goals])

    prompt = by_example("grow", current=described(current), original=original and described(original), insight=insight)
    none, goal, value = map(math.exp, model.score(prompt, ["No", "Goal", "Value"]))
    if goal + value < _WORTH_A_CHANGE * (none + goal + value):
        return None
    opening = "Goal:" if goal >= value else "Value:"
    written = model.write(replace(prompt, opening=opening), Sampling(24, grammar=_LINE))
    line = re.sub(
        r"\b(?:them|they|their)\b", lambda found: "your" if found[0] == "their" else "you", written.text.strip()
    )
    if written.ending != "complete" or not content_words(line) or unsupported_names(line, insight):
        return None
    return Edit("goals", line) if opening == "Goal:" else Edit("values", line.rstrip("."))
