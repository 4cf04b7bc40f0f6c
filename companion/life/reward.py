"""Reward: beta x extrinsic + (1 - beta) x intrinsic. A goal's expected reward decides whether and when it is run."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from companion.memory.goals import Goal, Goals, Kind, Proposal

WORTH_DOING = 0.1
_FAILURE = -0.3
_THUMB = 0.8
_COST_OF_A_STEP = 0.03
_SURPRISING = 0.25
_LEARNS_FROM = timedelta(days=14)  # so that a kind of goal that went badly gets another chance
_ACTIVITIES: dict[Kind, str] = {
    "read": "reading",
    "practise": "practice",
    "follow up": "asking how things went",
    "breathe": "offering the breathing exercise",
    "morning note": "morning notes",
    "rehearse": "going over memories",
    "retest": "testing my skills",
    "make": "making things",
    "ask": "asking after you",
}


def mixed(beta: float, extrinsic: float, intrinsic: float) -> float:
    return beta * extrinsic + (1 - beta) * intrinsic


def surprises(goals: Goals, now: datetime) -> dict[Kind, float]:
    """For each kind, how much better than first hoped its recent goals have turned out.

    A message is not worth less for being like the last, so only the user's thumb says how one turned out.
    """
    recent = goals.where(
        "day >= ? AND +status IN ('verified', 'failed') ORDER BY +id", str((now - _LEARNS_FROM).date())
    )
    judged: dict[Kind, list[Goal]] = {}
    for goal in (one for one in recent if one.rating or one.drive != "relatedness"):
        judged.setdefault(goal.kind, []).append(goal)
    return {kind: _surprise(found[-8:]) for kind, found in judged.items()}


def _surprise(goals: Sequence[Goal]) -> float:
    """A thumb tells at once. It takes more than two failures to give up a kind of goal."""
    as_hoped = 1 if any(goal.rating for goal in goals) else 4
    return sum(goal.reward - mixed(goal.beta, goal.serves, goal.grows) for goal in goals) / (len(goals) + as_hoped)


def expected(goal: Proposal, beta: float, learned: dict[Kind, float]) -> float:
    return round(mixed(beta, goal.serves, goal.grows) + learned.get(goal.kind, 0), 2)


@dataclass(frozen=True)
class Reward:
    extrinsic: float
    reward: float
    reward_words: str
    lesson: str


def reward_for(goal: Goal, creed: Sequence[str]) -> Reward:
    """For a goal that has ended. It is worked out again if the user rates it. A reply to it earns nothing."""
    passed, cost = goal.status == "verified", _COST_OF_A_STEP * max(len(goal.steps), 1)
    extrinsic = (goal.serves * goal.intrinsic if passed else _FAILURE) - cost + _THUMB * goal.rating
    total = mixed(goal.beta, extrinsic, goal.intrinsic)
    verdict = [f"the check passed with a gain of {goal.intrinsic:.2f}" if passed else "the check failed"]
    if goal.rating:
        verdict.append(f"you found it {'helpful' if goal.rating > 0 else 'unwelcome'}")
    words = (
        f"I {'kept' if passed else 'tried to keep'} line {goal.creed_line} of my creed, “{creed[goal.creed_line - 1]}”:"
        f" {', and '.join(verdict)}. With beta at {goal.beta:.2f}, that is worth {total:+.2f}."
    )
    lesson = ""
    if abs(total - goal.predicted) >= _SURPRISING and (goal.rating or goal.drive != "relatedness"):
        more = "more" if total > goal.predicted else "less"
        lesson = (
            f"I expected {goal.predicted:+.2f} and got {total:+.2f}, so I expect {more} of {_ACTIVITIES[goal.kind]}."
        )
    return Reward(extrinsic, total, words, lesson)
