"""What a drive is given, and what it gives back."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from companion.browser.browsers import Browsers
from companion.life.presence import Presence
from companion.life.projects.writer import Writer
from companion.life.thought_search import Idea
from companion.memory.goals import Goal, Goals, Proposal
from companion.memory.projects.records import Projects
from companion.memory.stream import MemoryStream
from companion.model.models import Models
from companion.sources.library import Library


@dataclass(frozen=True)
class Done:
    passed: bool
    """What the goal's check in code says."""
    result: str
    made: tuple[str, ...] = ()
    gain: float = 1.0
    """What was measured of its gain, from 0 to 1: how new it is, or the rise in success."""


Plan = Idea[Callable[[], Done]]


@dataclass(frozen=True)
class World:
    memory: MemoryStream
    goals: Goals
    browsers: Browsers
    models: Models
    presence: Presence
    library: Library
    projects: Projects
    writer: Writer


class Drive(Protocol):
    def propose(self, now: datetime) -> Iterable[Proposal]:
        """From the records alone: with no language model, and at a cost that does not grow with age."""

    def plans(self, goal: Goal) -> Iterable[Plan]: ...
