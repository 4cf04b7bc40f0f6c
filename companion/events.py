"""What the core tells a front end. Listeners are called on whichever thread did the work."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

Doing = Literal["asleep", "waking", "idle", "recalling", "thinking", "speaking", "reflecting", "browsing"]


@dataclass(frozen=True)
class Activity:
    doing: Doing


@dataclass(frozen=True)
class Progress:
    """A step of long work. `total` is 0 when its length is unknown."""

    label: str
    done: int = 0
    total: int = 0


@dataclass(frozen=True)
class Notice:
    """Something the user should know that is not part of a reply."""

    text: str


@dataclass(frozen=True)
class MemoryChanged:
    """Memories were added, corrected or erased outside the conversation."""


@dataclass(frozen=True)
class Announced:
    """It has begun a message of its own, which is now in the inbox."""

    text: str


@dataclass(frozen=True)
class LifeChanged:
    """Its plan, a goal, the journal or its self has changed."""


@dataclass(frozen=True)
class PlansChanged:
    """A reminder or a list has changed."""


Event = Activity | Progress | Notice | MemoryChanged | Announced | LifeChanged | PlansChanged
Listener = Callable[[Event], None]
OnProgress = Callable[[Progress], None]
"""May raise `CancelledError` to stop the work, which can then be resumed."""


def unwatched(_: Progress) -> None:
    """For work whose progress nobody sees."""


class Events:
    def __init__(self) -> None:
        self._listeners: list[Listener] = []

    def subscribe(self, listener: Listener) -> None:
        self._listeners.append(listener)

    def emit(self, event: Event) -> None:
        for listener in self._listeners:
            listener(event)
