"""`Companion`'s calls for its own life."""

from pathlib import Path

from companion.api.memory import AnyPath
from companion.app import App
from companion.browser.capabilities import Capability, capabilities
from companion.life.life import Today
from companion.life.projects.studio import Studio
from companion.life.training import export_training
from companion.memory.goals import Goal, Thought
from companion.memory.projects.records import Project


class LifeCalls:
    _app: App

    def today(self) -> Today:
        return self._app.life.today()

    def goals(self, limit: int = 50) -> list[Goal]:
        """Newest first."""
        return self._app.life.goals.where("1 ORDER BY id DESC LIMIT ?", limit)

    def add_goal(self, text: str) -> Goal:
        """It plans and pursues it while the user is away, and then says what came of it."""
        return self._app.life.give(text)

    def drop_goal(self, goal_id: int) -> None:
        self._app.life.drop(goal_id)

    def thoughts(self, goal_id: int) -> list[Thought]:
        """The plans that it weighed for a goal, with the guardian's verdicts."""
        return self._app.life.goals.thoughts(self._app.life.goals.get(goal_id).id)

    def rate_goal(self, goal_id: int, good: bool) -> None:
        self._app.life.runner.rate(self._app.life.goals.get(goal_id), good)

    def capabilities(self) -> list[Capability]:
        return capabilities(self._app.store)

    def observe(self, *, emotion: str = "", idle_minutes: float | None = None) -> None:
        """Tell it how the user is, or how long the keyboard has been still."""
        self._app.life.presence.observe(emotion, idle_minutes)

    def pause(self, paused: bool = True) -> None:
        self._app.life.pause(paused)

    def projects(self) -> list[Project]:
        """Oldest first."""
        return self._app.life.projects.all()

    @property
    def studio(self) -> Studio:
        return self._app.life.studio

    def export_training(self, folder: AnyPath) -> dict[str, int]:
        """Returns how many lines each file has."""
        return export_training(self._app.memory.episodes, Path(folder))
