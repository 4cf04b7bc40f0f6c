"""When each planned goal can be expected to start, by the same rules that hold it back."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from companion.life.restraint import PACE, Restraint
from companion.life.reward import WORTH_DOING
from companion.memory.goals import Goal

_BETWEEN_MESSAGES = timedelta(minutes=30)


def timetable(planned: Sequence[Goal], restraint: Restraint, now: datetime) -> dict[int, datetime]:
    """By the goal's id. It assumes that the user goes away now, and answers each message."""
    times: dict[int, datetime] = {}
    free = {True: now, False: restraint.next_work(now)}
    for goal in sorted(planned, key=lambda goal: max(goal.not_before, now.timestamp())):
        if goal.predicted >= WORTH_DOING and not restraint.settings.paused:
            start = max(free[goal.writes_to_user], datetime.fromtimestamp(goal.not_before, now.tzinfo))
            if at := restraint.next_message(start) if goal.writes_to_user else start:
                times[goal.id] = at
                free[goal.writes_to_user] = at + (_BETWEEN_MESSAGES if goal.writes_to_user else timedelta(seconds=PACE))
    return times
