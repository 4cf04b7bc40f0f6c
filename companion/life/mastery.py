"""Mastery: practise the tasks that failed, and try what the user may ask for next. Only the offline site can be
practised on, since practice needs tasks that can be set up again and checked."""

from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, timedelta
from functools import partial

from companion.browser.attempts import Attempts
from companion.browser.capabilities import track_record
from companion.browser.site.tasks import DOING, TASKS, tasks_at
from companion.life.drive import Done, Plan, World
from companion.life.thought_search import Idea
from companion.memory.goals import Goal, Proposal

TRIALS = 3
TEST = f"It passes {TRIALS} new instances in a row."
EPISODES_PER_GOAL = 1000
"""Goal n uses episodes from n times this, so that none is seen twice. Negative ones are left for exams."""
_MOST_SECONDS = 600
"""Practice is limited in moves, so that a simulation repeats. This is for a browser that crawls."""
_RECENT = timedelta(days=14)


def put_to_test(world: World, goal: Goal, moves: int = 0) -> Done:
    task, first, record = goal.subject, goal.id * EPISODES_PER_GOAL, track_record(world.goals.store, goal.subject)
    made: list[str] = []
    with closing(world.browsers.open(goal_id=goal.id)) as browser:
        practised = browser.practise_task(task, _MOST_SECONDS, first=first + TRIALS, moves=moves) if moves else None
        lead = f"After {practised.episodes} practice episodes " if practised else ""
        for number in range(TRIALS):
            world.presence.yield_if_wanted()
            outcome = browser.do(*browser.start_task(task, first + number))
            world.presence.yield_if_wanted()
            if outcome.attempt_id:
                made.append(f"a{outcome.attempt_id}")
            if not outcome.succeeded:
                return Done(
                    False, f"{lead}I failed new instance {number + 1} of {TRIALS}. {outcome.reason}", tuple(made)
                )
    rise = 1 - sum(attempt.succeeded for attempt in record) / max(len(record), 1)
    gain = rise if practised else 1 / (1 + len(record))  # a test tells less, the more it has been tried
    return Done(True, f"{lead}I passed {TRIALS} new instances in a row.", tuple(made), gain)


class Mastery:
    def __init__(self, world: World) -> None:
        self._world, self._store = world, world.goals.store

    def propose(self, now: datetime) -> Iterator[Proposal]:
        since = str((now - _RECENT).date())
        records = {task: track_record(self._store, task) for task in TASKS}
        for task, record in records.items():
            # Since its last pass in practice, or else every failure there would call for more of it.
            mended = [goal for goal in self._practices(task) if goal.status == "verified"]
            after = max((int(made[1:]) for goal in mended for made in goal.made), default=0)
            failed = [one for one in record if not one.succeeded and one.id > after and str(one.at.date()) >= since]
            if failed:
                why = (
                    f"I failed {len(failed)} of my last {len(record)} tries." if record[1:] else "I failed my only try."
                )
                serves = 0.8 if any(one.goal_id is None for one in failed) else 0.5
                title, because = f"Practise {DOING[task]}", tuple(f"a{one.id}" for one in failed)
                yield Proposal(
                    "practise", f"practise {task} after {after}", task, title, why, TEST, because, serves, 0.5
                )
        for asked in Attempts(self._store).where("day >= ? AND goal_id IS NULL AND task != '' ORDER BY +id", since):
            for task in tasks_at(asked.url):
                if not records[task] and task != asked.task:
                    why = (
                        f"You gave me the task of {DOING[asked.task]}. This is on the same page, and I never tried it."
                    )
                    title = f"Learn {DOING[task]}"
                    yield Proposal("practise", f"learn {task}", task, title, why, TEST, (f"a{asked.id}",), 0.3, 0.5)

    def plans(self, goal: Goal) -> Iterator[Plan]:
        for words, moves, value in (("briefly", 600, 0.8), ("at length", 2400, 0.6)):
            text = f"Practise {DOING[goal.subject]} {words} on a test page, then test myself."
            yield Idea(text, value, partial(put_to_test, self._world, goal, moves))

    def _practices(self, task: str) -> list[Goal]:
        prefix = f"practise {task} after "
        return self._world.goals.where("key BETWEEN ? AND ? ORDER BY id DESC LIMIT 5", prefix, f"{prefix}~")
