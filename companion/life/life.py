"""Its own life, put together: what is due of it, and what the user may see of it and do about it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from functools import partial

from companion.agent.scheduler import Due, Need
from companion.browser.browsers import Browsers
from companion.clock import Clock
from companion.config import LifeSettings, change_setting, load_settings
from companion.events import Events, LifeChanged
from companion.identity.record import load_identity
from companion.journal.pages import Journal
from companion.life.critique import Critique
from companion.life.drive import World
from companion.life.goal_runner import IN_THE_BROWSER, GoalRunner
from companion.life.guardian import Guardian
from companion.life.presence import Presence
from companion.life.restraint import Restraint
from companion.memory.goals import Goal, Goals
from companion.memory.stream import MemoryStream
from companion.model.models import Models

_REPLAN_SECONDS = 15 * 60


@dataclass(frozen=True)
class Today:
    goals: tuple[Goal, ...]
    """Those that it has run today, then those that are planned, the most promising first."""
    beta: float
    mood: str
    """How it takes the user to be: stressed, low, calm, or "" if it does not know."""
    resting: str
    """Why it is doing no work of its own just now, or ""."""
    paused: bool


class Life:
    def __init__(
        self,
        memory: MemoryStream,
        browsers: Browsers,
        models: Models,
        journal: Journal,
        settings: LifeSettings,
        clock: Clock,
        events: Events,
    ) -> None:
        self._store, self._models, self._clock, self._events = memory.store, models, clock, events
        self._beliefs = memory.beliefs
        self._browsers, identity = browsers, load_identity(memory.store)
        self.goals, self.presence = Goals(memory.store), Presence(memory.episodes, clock, events, identity.born)
        self.restraint = Restraint(self.goals, self.presence, settings)
        self.guardian = Guardian(models.for_work, models.name, identity.creed.sentences, memory.store)
        world = World(memory, self.goals, browsers, models, self.presence)
        self.runner = GoalRunner(world, self.guardian, self.restraint, clock, events)
        self._critique = Critique(world, self.runner.planner, journal)
        self._planned_for: object = None
        if memory.store.writable:
            self.runner.recover()

    def due(self, now: datetime) -> Iterator[Due]:
        yield Due(Need.SENSE, self._sense, self._beliefs.version())
        if self.restraint.settings.paused:
            return
        if self.presence.left_alone(now) and not self.restraint.why_resting() and self._critique.due(now.date()):
            yield Due(Need.CRITIQUE, partial(self.critique, now.date()))
        if (state := self._state(now)) != self._planned_for:
            yield Due(Need.PLAN, partial(self._plan, state), state)
        elif goal := self.runner.next_goal(now):
            need = Need.REACH_OUT if goal.drive == "relatedness" else Need.PURSUE
            yield Due(need, partial(self.runner.pursue, goal), goal.id)

    def critique(self, before: date) -> None:
        with self._models.showing("reflecting"):
            self._critique.run(self._critique.due(before), self._clock.now())
        self._events.emit(LifeChanged())

    def user_goes_first(self) -> None:
        self.presence.touch()
        self._browsers.stop_own()

    def pause(self, paused: bool) -> None:
        self.restraint.settings = change_setting(self._store.path.parent, "life.paused", paused).life
        if paused:
            self.user_goes_first()
        self._events.emit(LifeChanged())

    def today(self) -> Today:
        now, moods = self._clock.now(), self.presence.moods
        goals = (*(goal for goal in self.goals.on(now.date()) if goal.status != "planned"), *self.goals.planned())
        spell, resting = moods.current(now.timestamp()), self.restraint.why_not_working(now)
        if any(goal.status == "planned" and goal.kind in IN_THE_BROWSER for goal in goals):
            resting = resting if self.restraint.settings.paused else self._browsers.missing() or resting
        return Today(
            goals, moods.beta(now.timestamp()), spell.mood if spell else "", resting, self.restraint.settings.paused
        )

    def _sense(self) -> None:
        """These settings hold at once, so that a terminal can pause a companion that a window has open."""
        self.restraint.settings = load_settings(self._store.path.parent).life
        self.presence.catch_up(self.restraint.settings.feed)

    def _state(self, now: datetime) -> tuple[object, ...]:
        """Differs whenever the plan might. Under stress it is looked at every minute, to offer help on time."""
        latest = self._store.tuples(
            """SELECT (SELECT max(id) FROM episodes), (SELECT max(id) FROM attempts), (SELECT max(id) FROM moods),
               (SELECT count(*) FROM goals WHERE status = 'planned'), (SELECT total(rating) FROM goals WHERE day = ?),
               (SELECT result FROM attempts ORDER BY id DESC LIMIT 1)""",
            [str(now.date())],
        )[0]
        spell = self.presence.moods.current(now.timestamp())
        period = 60 if spell and spell.mood == "stressed" else _REPLAN_SECONDS
        return (*latest, *self._beliefs.version(), now.timestamp() // period, now.hour)

    def _plan(self, state: object) -> None:
        if self.runner.planner.revise(self._clock.now()):
            self._events.emit(LifeChanged())
        self._planned_for = state
