"""What the user has lately shown an interest in, in their own words."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from companion.memory.beliefs import Belief, Beliefs
from companion.memory.text import content_words

_LATELY = timedelta(days=30)
_MOST = 60


def _root(word: str) -> str:
    return re.sub(r"(?<=\w{3})(?:(?<=(\w))\1ing|ing|es|s|e)$", "", word)


@dataclass(frozen=True)
class Interest:
    quote: str
    memory_id: int
    topic: str
    statement: str

    @classmethod
    def of(cls, belief: Belief) -> "Interest":
        return cls(belief.quote, belief.memory_id, belief.topic, belief.words)

    def names(self, title: str) -> bool:
        """By its last word, which in English says what a title is about: "bees" in "Honey bees"."""
        own = content_words(f"{self.topic} {self.statement}")
        return bool((last := content_words(title)[-1:]) and _root(last[0]) in map(_root, own))


def interests(beliefs: Beliefs, now: datetime) -> list[Interest]:
    """The newest first: what they are keen on, are working towards or know about."""
    held = beliefs.lasting((now - _LATELY).date(), now.date())
    keen = [one for one in reversed(held) if one.kind in ("interest", "goal", "knowledge") and one.statement]
    return [Interest.of(one) for one in keen[:_MOST]]
