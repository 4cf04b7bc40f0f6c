"""Carrying a goal on: search for a plan, store the intent, act, check, and take the reward."""

import time
from collections.abc import Callable, Iterable
from dataclasses import asdict, replace
from datetime import datetime
from typing import TypeVar

from companion.clock import Clock
from companion.errors import BrowserError, CompanionError, InputError
from companion.events import Announced, Events, LifeChanged
from companion.identity.record import load_identity
from companion.life.coherence import Coherence
from companion.life.curiosity import Curiosity
from companion.life.drive import Done, Drive, World
from companion.life.guardian import Guardian
from companion.life.ideas.plans import Planning
from companion.life.ideas.pursuit import Pursuits, outcome
from companion.life.ideas.steps import Steps, asks_after_a_message
from companion.life.mastery import Mastery
from companion.life.planner import Planner
from companion.life.relatedness import Relatedness
from companion.life.restraint import Restraint
from companion.life.reward import WORTH_DOING, reward_for
from companion.life.thought_search import Deliberation, Idea
from companion.life.told import told_since
from companion.memory.goals import Drive as DriveName
from companion.memory.goals import Goal

Act = TypeVar("Act")
_ALREADY_TOLD, _NOTHING_FAINT = "You told me before I could ask.", "I could find it all already."
_AIMS = {
    "read": "Read about one of the user's interests.",
    "follow up": "Ask the user how something went.",
    "breathe": "Help the user to feel less stressed.",
    "morning note": "Write the user a short morning note.",
    "rehearse": "Go over what the user told me.",
}
"""What the guardian reads in place of a title that quotes the user, whose troubles it would take for the plan."""


def needs_browser(goal: Goal) -> bool:
    return goal.proposer == "template" and goal.kind in ("read", "practise", "retest")


class GoalRunner:
    def __init__(self, world: World, guardian: Guardian, restraint: Restraint, clock: Clock, events: Events) -> None:
        self._world, self._guardian, self._restraint = world, guardian, restraint
        self._clock, self._events, self._goals, self._store = clock, events, world.goals, world.goals.store
        self._drives: dict[DriveName, Drive] = {} if "practice" in world.models.off else {"mastery": Mastery(world)}
        self._coherence = Coherence(world)
        if "memory" not in world.models.off:
            self._drives |= {"curiosity": Curiosity(world), "relatedness": Relatedness(world)}
            self._drives["coherence"] = self._coherence
        self.planner = Planner(world, {} if "drives" in world.models.off else self._drives)
        self.pursuits, self._steps = Pursuits(world, self.planner), Steps(world)

    def recover(self) -> None:
        """Stored steps carry on. Any other goal that a crash cut short is not run again, lest it act twice."""
        self._world.writer.tasks.recover()
        for goal in self._goals.where("status = 'running'"):
            if goal.proposer == "template":
                self._goals.change(goal.id, status="unknown", result="It was cut short, so the outcome is unknown.")
            else:
                self._goals.change(goal.id, status="planned")

    def next_goal(self, now: datetime) -> Goal | None:
        planned = [goal for goal in self._goals.planned() if goal.predicted >= WORTH_DOING]
        planned = [goal for goal in planned if not 0 < goal.not_before - now.timestamp() <= 2 * 86400]
        if not planned:
            return None
        may_work = not self._restraint.why_not_working(now) and self._restraint.next_work(now) <= now
        if may_work and any(map(needs_browser, planned)) and self._world.browsers.missing():
            planned = [goal for goal in planned if not needs_browser(goal)]  # that is no failure of theirs
        may_write = self._restraint.may_message(now)

        def may(goal: Goal) -> bool:
            if goal.proposer == "user" and goal.writes_to_user:
                return self._restraint.may_disturb(now)
            return may_write if goal.writes_to_user else may_work

        return next(filter(may, planned), None)

    def pursue(self, goal: Goal) -> None:
        now, started = self._clock.now(), time.monotonic()
        sent = self._store.value("SELECT coalesce(max(episode_id), 0) FROM inbox")
        self._world.presence.begin_work()
        try:
            if goal.kind in ("ask", "follow up") and (told := told_since(self._world, goal)):
                self._goals.change(goal.id, status="dropped", result=_ALREADY_TOLD, made=(f"m{told.id}",))
            elif goal.kind == "rehearse" and self._coherence.has_nothing_faint(goal):
                self._goals.change(goal.id, status="dropped", result=_NOTHING_FAINT)
            elif goal.proposer == "template":
                self._in_one_go(goal, now)
            else:
                self._one_step(goal, now)
        except CompanionError:
            if self._goals.where("id = ? AND status = 'running'", goal.id):
                self._goals.change(goal.id, status="planned")
            if self._goals.where("id = ?", goal.id):  # or it was forgotten meanwhile
                raise
        finally:
            seconds = time.monotonic() - started
            self._restraint.spend(seconds, now)
            self._store.execute("UPDATE goals SET seconds = seconds + ? WHERE id = ?", [seconds, goal.id])
        if not goal.writes_to_user:
            self._restraint.note_work(now)
        for message in self._world.memory.episodes.where("id > ? AND id IN inbox", sent):
            if goal.id in [one.id for one in self._goals.behind(message.id)]:
                self._events.emit(Announced(message.text))
        self._events.emit(LifeChanged())

    def rate(self, goal: Goal, good: bool) -> None:
        if not goal.ended:
            raise InputError(f"Goal {goal.id} has not been carried out, so there is nothing to rate.")
        self._reward(replace(goal, rating=1 if good else -1))

    def _in_one_go(self, goal: Goal, now: datetime) -> None:
        goal, aim = replace(goal, at=now), _AIMS.get(goal.kind, f"{goal.title} on a test page.")
        if not (plan := self._deliberate(goal, aim, lambda: self._drives[goal.drive].plans(goal), now)):
            return
        assert plan.act
        self._begin(goal, now, plan=plan.text)
        try:
            with self._world.models.showing("reflecting" if goal.kind in ("rehearse", "follow up") else "browsing"):
                done = plan.act()
        except BrowserError as error:
            self._world.presence.yield_if_wanted()
            done = Done(False, str(error))
        self._conclude(goal, done)

    def _one_step(self, goal: Goal, now: datetime) -> None:
        with self._world.models.showing("reflecting"):
            if not goal.steps:
                aim = _AIMS["follow up"] if asks_after_a_message(goal) else f"{goal.title}."
                if not (plan := self._deliberate(goal, aim, Planning(self._world, goal, now).ideas, now)):
                    return
                assert plan.act
                may_write, goal = goal.writes_to_user, self.pursuits.adopt(goal, plan.act, now)
                if goal.writes_to_user and not may_write:
                    return
            self._begin(goal, now)
            if goal.next_step:
                self._steps.take(goal, goal.next_step, now)
        if (goal := self._goals.get(goal.id)).status == "running":
            if not goal.plan:
                self._goals.change(goal.id, status="refused")
            elif done := outcome(goal):
                self._conclude(goal, done)
            else:
                self._goals.change(goal.id, status="planned")

    def _deliberate(
        self, goal: Goal, aim: str, plans: Callable[[], Iterable[Idea[Act]]], now: datetime
    ) -> Idea[Act] | None:
        """The goal is the root, so it meets the guardian even where a trusted skill leaves only one plan."""
        harm = None if "guardian" in self._world.models.off else self._guardian.harm
        search = Deliberation[Act](harm, [earlier.plan for earlier in self._goals.tried(goal.key)])
        try:
            plan = search.choose(Idea(aim, then=plans))
        finally:
            self._goals.keep_thoughts(goal.id, search.thoughts)
        if not plan:
            notes = dict.fromkeys(one.note for one in search.thoughts if one.verdict == "pruned")
            result = " ".join(["I found no plan that I could stand behind.", *notes])
            self._goals.change(goal.id, status="refused", result=result, at=now)
            if goal.proposer == "user":  # it stays on the plan until they have been told
                self._goals.add_step(goal.id, "tell", "")
                self._goals.change(goal.id, status="planned")
        return plan

    def _begin(self, goal: Goal, now: datetime, **values: str) -> None:
        self._world.presence.yield_if_wanted()
        beta = self._world.presence.moods.beta(now.timestamp())
        self._goals.change(goal.id, status="running", at=now, beta=beta, **values)
        self._events.emit(LifeChanged())

    def _conclude(self, goal: Goal, done: Done) -> None:
        with self._store.transaction():
            status, gained = ("verified", done.gain) if done.passed else ("failed", 0.0)
            self._goals.change(goal.id, status=status, result=done.result, made=done.made, intrinsic=gained)
            self._reward(self._goals.get(goal.id))

    def _reward(self, goal: Goal) -> None:
        reward = reward_for(goal, load_identity(self._store).creed.sentences)
        self._goals.change(goal.id, rating=goal.rating, **asdict(reward))
