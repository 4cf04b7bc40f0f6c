"""Coherence: the companion checks that it can find what it was told, and still do what it lists as capabilities."""

from collections.abc import Iterator
from datetime import date, datetime, timedelta
from functools import partial

from companion.browser.capabilities import track_record
from companion.browser.site.tasks import DOING, TASKS
from companion.clock import WEEKDAYS
from companion.life.drive import Done, Plan, World
from companion.life.mastery import TEST, TRIALS, put_to_test
from companion.life.thought_search import Idea
from companion.memory.beliefs import Belief
from companion.memory.goals import Goal, Proposal
from companion.memory.text import content_words

_DAYS_BACK = 3
_STALE_AFTER, _DISUSED_AFTER = timedelta(days=21), timedelta(days=90)
_WITHIN = 3
_MOST_REHEARSED = 20


class Coherence:
    def __init__(self, world: World) -> None:
        self._world, self._memory = world, world.memory

    def propose(self, now: datetime) -> Iterator[Proposal]:
        for day in (now.date() - timedelta(back) for back in range(1, _DAYS_BACK + 1)):
            if len(told := self._told_on(day)) > 1:
                yield Proposal(
                    "rehearse",
                    f"rehearse {day}",
                    str(day),
                    f"Go over what you told me on {WEEKDAYS[day.weekday()]}",
                    f"You told me {len(told)} lasting things, and I want to be able to find them.",
                    f"A few of its words bring each one back among the first {_WITHIN}.",
                    tuple(dict.fromkeys(f"m{belief.memory_id}" for belief in told)),
                    serves=0.4,
                    grows=0.4,
                )
        for task in TASKS:
            record = track_record(self._memory.store, task)
            asked = [one for one in record if one.goal_id is None]
            if not asked or not all(one.succeeded for one in record[-TRIALS:]) or now - asked[-1].at > _DISUSED_AFTER:
                continue
            if len(record) < TRIALS:
                tries = "try" if len(record) == 1 else "tries"
                why, key = f"I list it as a capability on only {len(record)} {tries}.", 0
            elif now - record[-1].at > _STALE_AFTER:
                why, key = f"I have not done it for {_STALE_AFTER.days} days or more.", record[-1].id
            else:
                continue
            title, because = f"Check that I am really good at {DOING[task]}", (f"a{record[-1].id}",)
            yield Proposal("retest", f"retest {task} after {key}", task, title, why, TEST, because, 0.3, 0.45)

    def plans(self, goal: Goal) -> Iterator[Plan]:
        if goal.kind == "retest":
            text = f"Test my skill at {DOING[goal.subject]} on a test page."
            yield Idea(text, 1, partial(put_to_test, self._world, goal))
        else:
            text = "Check that I can recall what the user told me, and strengthen what is faint."
            yield Idea(text, 1, partial(self._rehearse, date.fromisoformat(goal.subject)))

    def has_nothing_faint(self, goal: Goal) -> bool:
        """For a goal to go over a day. `propose` cannot tell, since searching takes the embedder."""
        return not self._faint_on(date.fromisoformat(goal.subject))

    def _faint_on(self, day: date) -> list[Belief]:
        self._memory.catch_up()
        return [belief for belief in self._told_on(day) if not self._found(belief)]

    def _told_on(self, day: date) -> list[Belief]:
        return self._memory.beliefs.lasting(day, day)[-_MOST_REHEARSED:]

    def _rehearse(self, day: date) -> Done:
        told, faint, episodes = self._told_on(day), self._faint_on(day), self._memory.episodes
        for belief in faint:
            episodes.change(belief.memory_id, importance=min(episodes.get(belief.memory_id).importance + 3, 10))
        if lost := [belief for belief in faint if not self._found(belief)]:
            return Done(False, f"I could not find {len(lost)} of {len(told)}, even after strengthening them.")
        result = f"I found all {len(told)} again, after strengthening {len(faint)}."
        return Done(True, result, gain=len(faint) / max(len(told), 1))

    def _found(self, belief: Belief) -> bool:
        self._world.presence.yield_if_wanted()
        cue = " ".join(sorted(content_words(belief.quote), key=len)[-2:]) or belief.quote
        hits = self._memory.recall.search(cue, _WITHIN, told_only=True).hits
        return any(belief.quote.lower() in hit.memory.text.lower() or hit.memory.id == belief.memory_id for hit in hits)
