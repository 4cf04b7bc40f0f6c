"""How far each language model is relied on, and what help it gets. docs/models.md says how the figures are found."""

from dataclasses import dataclass, replace
from typing import Literal

Workaround = Literal["begin_admission"]
"""`begin_admission`: told that it has no memory of something, the model invents one unless its reply is begun."""


@dataclass(frozen=True)
class Profile:
    trust: float = 0.5
    """The weight of its choice against the embedder's, from 0 to 1."""
    time_sure_at: float = 2.0
    """The certainty from which its reading of a time is acted on. Below it, the user is asked first."""
    untold_at: float = 0.5
    """The chance of "not told" above which the nearest memories are taken not to hold an answer."""
    unsaid_at: float = 0.5
    """The same, for passages from the user's sources."""
    in_view_at: float = 0.1
    """Its chance of "unknown" up to which the portrait is taken to hold an answer, so that no notes are needed."""
    searches_again: bool = False
    """Whether it may search memory in words of its own, when the first notes do not answer."""
    writes_notes: bool = True
    """Whether it can say what a message shows. Otherwise the embedder picks out sentences."""
    notes_at: float = 0.3
    """The chance that a message shows something, from which it is made to write that down."""
    more_notes_at: float = 0.35
    """The same, once it has written one."""
    portrait_characters: int = 2000
    translates: bool = False
    """Whether it may put what code has worded into the user's language."""
    most_calls: int = 4
    """For one message."""
    most_notes: int = 3
    workarounds: tuple[Workaround, ...] = ()


_TINY = Profile(trust=0.0, untold_at=0.4, writes_notes=False, most_calls=1, workarounds=("begin_admission",))
PROFILES = {
    "smollm3-3b": Profile(trust=0.5, time_sure_at=0.2, untold_at=0.6, searches_again=True, translates=True),
    "granite-3.3-2b": Profile(trust=0.54, time_sure_at=0.58, untold_at=0.63, searches_again=True, translates=True),
    "smollm2-1.7b": Profile(trust=0.4, untold_at=0.48, most_calls=3, workarounds=("begin_admission",)),
    "smollm2-360m": replace(_TINY, trust=0.1),
    "smollm2-135m": _TINY,
}
