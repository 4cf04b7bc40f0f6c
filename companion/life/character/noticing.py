"""What may change the self: an insight into the user, or something that it has itself done more than once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from companion.browser.attempts import Attempts
from companion.memory.episodes import Episodes, Memory
from companion.memory.goals import Goals, numbers_in
from companion.memory.text import shorten
from companion.model.prompting import prompt_file

_OCCASIONS_APART, _LATELY = timedelta(hours=6), timedelta(days=30)
_MOST_CITED = 3
_CAUSES = {
    "replies": "More than once you disliked my reply: {}",
    "unwelcome": "More than once you found this unwelcome: {}",
    "helpful": "More than once you found this helpful: {}",
    "failed": "More than once I failed at this: {}",
}


@dataclass(frozen=True)
class Noticed:
    words: str
    """As the model is told it."""
    cause: str
    memories: tuple[int, ...]
    acts: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Act:
    reference: str
    at: datetime
    words: str
    memories: Sequence[int] = ()


def _recurs(moments: Sequence[datetime]) -> bool:
    return bool(moments) and max(moments) - min(moments) >= _OCCASIONS_APART


def in_insight(episodes: Episodes, insight: Memory) -> Noticed | None:
    sources = [one for one in episodes.sources(insight.id, "cites") if one.source == "user"]
    if insight.status != "current" or not _recurs([source.at for source in sources]):
        return None
    cause = f"I noticed this about you: “{insight.text}”"
    return Noticed(insight.text, cause, tuple(one.id for one in (insight, *sources)))


def in_own_acts(episodes: Episodes, after: float, now: datetime) -> Iterator[Noticed]:
    """Each has happened again since the moment `after`."""
    for (name, _), acts in _acts(episodes, str((now - _LATELY).date())).items():
        if _recurs([act.at for act in acts]) and acts[-1].at.timestamp() > after:
            cited = [acts[0], *acts[1:][1 - _MOST_CITED :]]
            listed = " ".join(dict.fromkeys(f"“{shorten(act.words, 100)}”" for act in cited))
            memories = tuple(dict.fromkeys(number for act in cited for number in act.memories))
            words = prompt_file("grow")["wording"][name].format(listed)
            yield Noticed(words, _CAUSES[name].format(listed), memories, tuple(act.reference for act in cited))


def _acts(episodes: Episodes, since: str) -> dict[tuple[str, str], list[_Act]]:
    """By how they went and their kind."""
    found: dict[tuple[str, str], list[_Act]] = {}
    for reply in episodes.where("day >= ? AND rating < 0 AND status = 'current' ORDER BY +id", since):
        found.setdefault(("replies", ""), []).append(_Act(f"m{reply.id}", reply.at, reply.text, [reply.id]))
    for goal in Goals(episodes.store).where("day >= ? AND (rating OR +status = 'failed') ORDER BY at", since):
        went = "helpful" if goal.rating > 0 else "unwelcome" if goal.rating else "failed"
        act = _Act(f"g{goal.id}", goal.at, goal.title, numbers_in(goal.because, "m"))
        found.setdefault((went, goal.kind), []).append(act)
    for attempt in Attempts(episodes.store).where(
        "day >= ? AND result = 'failed' AND goal_id IS NULL ORDER BY +id", since
    ):
        found.setdefault(("failed", "errand"), []).append(_Act(f"a{attempt.id}", attempt.at, attempt.goal))
    return found
