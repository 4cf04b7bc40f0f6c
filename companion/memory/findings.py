"""What the companion has found out by itself: a question, its answer, and the passage that holds it."""

from dataclasses import dataclass
from datetime import date

from companion.memory.episodes import Episodes, Memory
from companion.memory.goals import Goal, Goals, numbers_in


@dataclass(frozen=True)
class Finding:
    question: str
    answer: str
    note: Memory
    goal_id: int


def found_for(episodes: Episodes, goal: Goal) -> list[Finding]:
    return [
        Finding(step.argument, step.result, note, goal.id)
        for step in goal.steps
        if (step.tool, step.status) == ("read", "passed")
        for note in episodes.among(numbers_in(step.made, "m"))
        if note.status == "current"
    ]


def findings(episodes: Episodes, since: date) -> list[Finding]:
    goals = Goals(episodes.store).where("day >= ? AND proposer != 'template' ORDER BY +id", str(since))
    return [one for goal in goals for one in found_for(episodes, goal)]
