"""One goal from start to finish: search for a plan, store the intent, act, check, and take the reward."""

import time
from collections.abc import Callable
from dataclasses import asdict, replace
from datetime import datetime

from companion.clock import Clock
from companion.errors import BrowserError, CompanionError, InputError
from companion.events import Announced, Events, LifeChanged
from companion.identity.record import load_identity
from companion.life.coherence import Coherence
from companion.life.curiosity import Curiosity
from companion.life.drive import Done, Drive, Plan, World
from companion.life.guardian import Guardian
from companion.life.mastery import Mastery
from companion.life.planner import Planner
from companion.life.relatedness import Relatedness
from companion.life.restraint import Restraint
from companion.life.reward import WORTH_DOING, reward_for
from companion.life.thought_search import Deliberation, Idea
from companion.memory.goals import Drive as DriveName
from companion.memory.goals import Goal, numbers_in

PACE = 15 * 60
"""It earns one goal for each so many seconds that the user is away, which spreads its work over the day."""
IN_THE_BROWSER = ("read", "practise", "retest")
_MOST_SAVED_UP = 4
_AIMS = {
    "read": "Read about one of the user's interests.",
    "follow up": "Ask the user how something went.",
    "breathe": "Help the user to feel less stressed.",
    "morning note": "Write the user a short morning note.",
    "rehearse": "Go over what the user told me.",
}


class GoalRunner:
    def __init__(self, world: World, guardian: Guardian, restraint: Restraint, clock: Clock, events: Events) -> None:
        self._world, self._guardian, self._restraint, self._clock, self._events = (
            world,
            guardian,
            restraint,
            clock,
            events,
        )
        self._goals, self._store = world.goals, world.goals.store
        self._drives: dict[DriveName, Drive] = {"mastery": Mastery(world)}
        if "memory" not in world.models.off:
            self._drives |= {"curiosity": Curiosity(world), "relatedness": Relatedness(world)}
            self._drives["coherence"] = Coherence(world)
        self.planner = Planner(world, {} if "drives" in world.models.off else self._drives)

    def recover(self) -> None:
        """A goal that a crash cut short is not run again, since nobody knows how far it got."""
        for goal in self._goals.where("status = 'running'"):
            self._goals.change(goal.id, status="unknown", result="It was cut short, so the outcome is unknown.")

    def next_goal(self, now: datetime) -> Goal | None:
        if not (planned := [goal for goal in self._goals.planned() if goal.predicted >= WORTH_DOING]):
            return None
        may_work = not self._restraint.why_not_working(now) and self._worked_until(now) + PACE <= now.timestamp()
        if may_work and self._world.browsers.missing():  # that is no failure of theirs, so they wait for it
            planned = [goal for goal in planned if goal.kind not in IN_THE_BROWSER]
        may_write = self._restraint.may_message(now)
        return next((goal for goal in planned if (may_write if goal.drive == "relatedness" else may_work)), None)

    def pursue(self, goal: Goal) -> None:
        now, started, presence = self._clock.now(), time.monotonic(), self._world.presence
        worked_until = self._worked_until(now)
        presence.begin_work()
        try:
            plan = self._deliberate(goal)
            done = self._act(goal, plan, now) if plan else None
        except CompanionError:
            if self._goals.where("id = ? AND status = 'running'", goal.id):
                self._goals.change(goal.id, status="planned")
            if not self._goals.where("id = ?", goal.id):
                return  # it was forgotten meanwhile
            raise
        finally:
            self._restraint.spend(time.monotonic() - started, now)
        if goal.drive != "relatedness":
            self._store.set_mark("worked until", int(worked_until + PACE))
        self._conclude(goal, done, time.monotonic() - started, now)

    def rate(self, goal: Goal, good: bool) -> None:
        if not goal.ended:
            raise InputError(f"Goal {goal.id} has not been carried out, so there is nothing to rate.")
        self._reward(replace(goal, rating=1 if good else -1))

    def _worked_until(self, now: datetime) -> float:
        moments = self._store.mark("worked until"), self._world.presence.away_since(now) or 0
        return max([now.timestamp() - _MOST_SAVED_UP * PACE, *(m for m in moments if m <= now.timestamp())])

    def _deliberate(self, goal: Goal) -> Plan | None:
        """The goal is the root, so it meets the guardian even where a trusted skill leaves only one plan."""
        harm = None if "guardian" in self._world.models.off else self._guardian.harm
        search = Deliberation[Callable[[], Done]](harm, [earlier.plan for earlier in self._goals.tried(goal.key)])
        aim = _AIMS.get(goal.kind, f"{goal.title} on a test page.")
        try:
            return search.choose(Idea(aim, then=lambda: self._drives[goal.drive].plans(goal)))
        finally:
            self._goals.keep_thoughts(goal.id, search.thoughts)

    def _act(self, goal: Goal, plan: Plan, now: datetime) -> Done:
        assert plan.act
        self._world.presence.yield_if_wanted()
        beta = self._world.presence.moods.beta(now.timestamp())
        self._goals.change(goal.id, status="running", plan=plan.text, at=now, beta=beta)
        self._events.emit(LifeChanged())
        try:
            with self._world.models.showing("reflecting" if goal.kind in ("rehearse", "follow up") else "browsing"):
                return plan.act()
        except BrowserError as error:
            self._world.presence.yield_if_wanted()
            return Done(False, str(error))

    def _conclude(self, goal: Goal, done: Done | None, seconds: float, now: datetime) -> None:
        with self._store.transaction():
            if not self._goals.where("id = ?", goal.id):
                return
            if not done:
                notes = dict.fromkeys(one.note for one in self._goals.thoughts(goal.id) if one.verdict == "pruned")
                result = " ".join(["I found no plan that I could stand behind.", *notes])
                self._goals.change(goal.id, status="refused", result=result, at=now)
            else:
                outcome = {"status": "verified" if done.passed else "failed", "result": done.result, "made": done.made}
                self._goals.change(goal.id, seconds=seconds, intrinsic=goal.grows * done.gain * done.passed, **outcome)
                self._reward(self._goals.get(goal.id))
        if done and goal.drive == "relatedness":
            for message in self._world.memory.episodes.among(numbers_in(done.made, "m")):
                self._events.emit(Announced(message.text))
        self._events.emit(LifeChanged())

    def _reward(self, goal: Goal) -> None:
        reward = reward_for(goal, load_identity(self._store).creed.sentences)
        self._goals.change(goal.id, rating=goal.rating, **asdict(reward))
