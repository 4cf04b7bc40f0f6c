"""The companion's own life, put together: what is due, and what the user may see of it and do about it."""

import time
from collections.abc import Iterator, Mapping, Sequence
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
from companion.life.goal_runner import GoalRunner, needs_browser
from companion.life.guardian import Guardian
from companion.life.ideas.imagining import Imagination
from companion.life.ideas.occasions import Occasion
from companion.life.presence import Presence
from companion.life.projects.studio import Studio
from companion.life.projects.writer import Writer
from companion.life.restraint import Restraint
from companion.life.timetable import timetable
from companion.memory.goals import Goal, Goals
from companion.memory.projects.records import Projects
from companion.memory.stream import MemoryStream
from companion.model.models import Models
from companion.sources.library import Library

_REPLAN_SECONDS = 15 * 60
_THOUGHTS_AT_NIGHT = 2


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
    times: Mapping[int, datetime]
    """When each planned goal is expected to start, by its id."""
    day: date


class Life:
    def __init__(
        self,
        memory: MemoryStream,
        browsers: Browsers,
        library: Library,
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
        self.projects = Projects(memory.store)
        writer = Writer(self.projects, models, library, clock)
        world = World(memory, self.goals, browsers, models, self.presence, library, self.projects, writer)
        self.runner = GoalRunner(world, self.guardian, self.restraint, clock, events)
        self.studio = Studio(self.projects, writer, lambda: self.runner.pursuits.keep_going(clock.now()), clock, events)
        self._imagination = Imagination(world, self.runner.planner)
        self._critique = Critique(world, self.runner.planner, journal, self._think_of_tomorrow)
        self._planned_for: object = None
        self._thought_for: object = None
        if memory.store.writable:
            self.runner.recover()

    def due(self, now: datetime) -> Iterator[Due]:
        yield Due(Need.SENSE, self._sense, self._beliefs.version())
        if self.restraint.settings.paused:
            return
        if self.presence.left_alone(now) and not self.restraint.why_resting():
            if self._critique.due(now.date()):
                yield Due(Need.CRITIQUE, partial(self.critique, now.date()))
            elif days := self._critique.week_due(now.date()):
                yield Due(Need.CRITIQUE, partial(self.review_week, days), "the week")
        if (state := self._state(now)) != self._planned_for:
            yield Due(Need.PLAN, partial(self._plan, state), state)
            return
        if state != self._thought_for and not self.restraint.why_not_working(now):
            if occasion := self._imagination.due(now):
                yield Due(Need.PLAN, partial(self._think, occasion), (occasion.key, occasion.weight))
            else:
                self._thought_for = state
        if goal := self.runner.next_goal(now):
            need = Need.REACH_OUT if goal.writes_to_user else Need.PURSUE
            yield Due(need, partial(self.runner.pursue, goal), (goal.id, goal.next_step))

    def critique(self, before: date) -> None:
        with self._models.showing("reflecting"):
            self._critique.run(self._critique.due(before), self._clock.now())
        self._events.emit(LifeChanged())

    def review_week(self, days: list[date]) -> None:
        with self._models.showing("reflecting"):
            self._critique.review_week(days)
        self._events.emit(LifeChanged())

    def give(self, text: str, because: Sequence[str] = ()) -> Goal:
        goal = self.runner.pursuits.give(text, self._clock.now(), because)
        self._events.emit(LifeChanged())
        return goal

    def drop(self, goal_id: int) -> None:
        self.runner.pursuits.give_up(self.goals.get(goal_id))
        self._events.emit(LifeChanged())

    def _think(self, occasion: Occasion) -> None:
        now, started = self._clock.now(), time.monotonic()
        try:
            with self._models.showing("reflecting"):
                self._imagination.think(occasion, now)
        finally:
            self.restraint.spend(time.monotonic() - started, now)

    def _think_of_tomorrow(self, now: datetime) -> None:
        for _ in range(_THOUGHTS_AT_NIGHT):
            if self.restraint.seconds_left(now) > 0 and (occasion := self._imagination.due(now)):
                self._think(occasion)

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
        if any(goal.status == "planned" and needs_browser(goal) for goal in goals):
            resting = resting if self.restraint.settings.paused else self._browsers.missing() or resting
        beta, times = moods.beta(now.timestamp()), timetable(self.goals.planned(), self.restraint, now)
        return Today(
            goals, beta, spell.mood if spell else "", resting, self.restraint.settings.paused, times, now.date()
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
