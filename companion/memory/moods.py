"""How the user is, as spells of one mood, and the weight beta that follows from them.

A spell holds one of three words and no text, so there is nothing in it to forget but its link to a message.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from companion.store.database import Store

Mood = Literal["stressed", "low", "calm"]
CALM_BETA, CARING_BETA = 0.3, 0.85
_RISE_HALF_LIFE, _FALL_HALF_LIFE = 20 * 60, 90 * 60
_WORDS: dict[Mood, str] = {
    "stressed": r"stress\w*|anxi\w+|overwhelmed|panic\w*|tense|frazzled|frustrated|nervous|worried|angry|freaking out",
    "low": r"sad|lonely|depressed|miserable|hopeless|upset|exhausted|tired|down|low|awful|terrible",
    "calm": r"calm\w*|relaxed|relieved|better|fine|good|great|happy|okay|ok|content|neutral|focused|excited|rested",
}


def _opposite(mood: Mood | None) -> Mood:
    return "low" if mood == "calm" else "calm"


def mood_named(words: str) -> Mood | None:
    """For the labels that a feed or a program may give."""
    mood = next((mood for mood, known in _WORDS.items() if re.search(rf"(?i)\b(?:{known})\b", words)), None)
    return _opposite(mood) if mood and re.match(r"(?i)\s*not\b", words) else mood


@dataclass(frozen=True)
class Spell:
    id: int
    start: float
    until: float
    mood: Mood
    beta: float
    """At its start."""
    episode_id: int | None

    def beta_at(self, moment: float) -> float:
        cared = 0.0 if self.mood == "calm" else max(min(moment, self.until) - self.start, 0)
        peak = CARING_BETA + (self.beta - CARING_BETA) * 0.5 ** (cared / _RISE_HALF_LIFE)
        return float(CALM_BETA + (peak - CALM_BETA) * 0.5 ** (max(moment - self.start - cared, 0) / _FALL_HALF_LIFE))


class Moods:
    """Moments are seconds since the epoch."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def note(self, mood: Mood, moment: float, holds_for: float, episode_id: int | None = None) -> None:
        with self._store.transaction():
            last, until = self._last(), moment + holds_for
            if last and moment < last.start:
                return
            if last and last.mood == mood and (moment <= last.until or mood == "calm"):
                self._store.update("moods", last.id, until=max(until, last.until))
                return
            if last:
                self._store.update("moods", last.id, until=min(moment, last.until))
            facts = {"mood": mood, "beta": self.beta(moment), "episode_id": episode_id}
            self._store.insert("moods", start=moment, until=until, **facts)

    def beta(self, moment: float) -> float:
        return last.beta_at(moment) if (last := self._last()) else CALM_BETA

    def current(self, moment: float) -> Spell | None:
        last = self._last()
        return last if last and last.start <= moment <= last.until else None

    def drop_after(self, moment: float) -> None:
        """Those of a clock that ran ahead, which would keep out every later one."""
        if (last := self._last()) and last.start > moment:
            self._store.execute("DELETE FROM moods WHERE start > ?", [moment])

    def erase(self, episodes: Collection[int]) -> None:
        for number in episodes:
            self._store.execute("DELETE FROM moods WHERE episode_id = ?", [number])

    def _last(self) -> Spell | None:
        return next((Spell(*row) for row in self._store.tuples("SELECT * FROM moods ORDER BY id DESC LIMIT 1")), None)
