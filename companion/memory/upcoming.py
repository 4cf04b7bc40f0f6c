"""Things that the user said were coming."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta

from companion.memory.beliefs import Beliefs
from companion.memory.episodes import Episodes, Memory
from companion.memory.text import sentences, stems

_JUST_OVER = timedelta(7)


@dataclass(frozen=True)
class Upcoming:
    belief_id: int
    memory: Memory
    quote: str
    """The sentence that told of it."""
    first: date
    last: date
    words: frozenset[str]
    """What it is about, apart from when."""


def upcoming(episodes: Episodes, now: datetime) -> list[Upcoming]:
    """With those of the past week, and without any that the user has moved or called off. The latest told first."""
    found = []
    for event in Beliefs(episodes.store).events(since=now.date() - _JUST_OVER):
        assert event.first_day and event.last_day
        memory = episodes.get(event.memory_id)
        quote = next((one for one in sentences(memory.text) if event.quote in one), event.quote)
        words = frozenset(stems(event.topic))
        found.append(Upcoming(event.id, memory, quote, event.first_day, event.last_day, words))
    return found
