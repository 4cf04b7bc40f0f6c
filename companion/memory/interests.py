"""What the user has lately shown an interest in, in their own words."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from companion.memory.stream import MemoryStream
from companion.memory.text import content_words, is_question, sentences

_LATELY = timedelta(days=30)
_MOST = 60
_AVERSE = re.compile(
    r"(?i)\b(?:hate|dislike|can't stand|allergic|gave up|given up|quit|stopped|no longer|died|dead|phobia|afraid|scared"
    r"|stung|bitten|sick of|fed up)\b|(?:n't|\bnot|\bnever)(?: really)? (?:like|enjoy|love|into|care)"
)
_TOPIC = re.compile(
    r"(?i)\b(?:love|like|enjoy|adore|into|learning|learn|studying|training for|took up|taken up|taking up|play"
    r"|interested in|curious about|fascinated by|hobby is) "
    r"(?:to |the |a |an |about |my |some )*(?P<topic>[^\W\d][\w -]{2,40}?)"
    r"(?= (?:and|but|because|so|in|on|at|with|this|last|next|again|now|lately|these|for|when)\b|[,.;!]|$)"
)
_KEEN = re.compile(
    r"(?i)\bI(?:'ve| have|'m| am)? (?:just |been |recently |really )*"
    r"(?:started|bought|planted|growing|trying|keep|joined|getting into)\b"
)


def _root(word: str) -> str:
    return re.sub(r"(?<=\w{3})(?:(?<=(\w))\1ing|ing|es|s|e)$", "", word)


@dataclass(frozen=True)
class Interest:
    quote: str
    memory_id: int

    @property
    def topic(self) -> str:
        """What it says outright that they like or are learning, or ""."""
        return found["topic"] if (found := _TOPIC.search(self.quote)) and content_words(found["topic"]) else ""

    def names(self, title: str) -> bool:
        """By its last word, which in English says what a title is about: "bees" in "Honey bees"."""
        return bool((last := content_words(title)[-1:]) and _root(last[0]) in map(_root, content_words(self.quote)))


def interests(memory: MemoryStream, now: datetime) -> list[Interest]:
    """The newest first: lasting statements, things taken up, and questions about the world."""
    first = (now - _LATELY).date()
    held = memory.beliefs.lasting(first, now.date())
    found = [Interest(belief.quote, belief.memory_id) for belief in held]
    recent = "day >= ? AND source = 'user' AND voice = 'user' AND status = 'current' ORDER BY +id DESC LIMIT ?"
    for said in memory.episodes.where(recent, str(first), _MOST):
        for part in sentences(said.text) if len(said.text) < 600 else ():
            wonders = is_question(part) and not re.search(r"(?i)\b(?:you|your|remind|did I|do I have)\b", part)
            if wonders or (not is_question(part) and _KEEN.search(part.replace("’", "'"))):
                found.append(Interest(part, said.id))
    liked = [one for one in dict.fromkeys(found) if not _AVERSE.search(one.quote.replace("’", "'"))]
    return sorted(liked, key=lambda one: -one.memory_id)[:_MOST]
