"""How far each language model is relied on, and what help it gets. docs/models.md says how the figures are found."""

from dataclasses import dataclass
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
    translates: bool = False
    """Whether it may put what code has worded into the user's language."""
    most_calls: int = 4
    """For one message."""
    most_notes: int = 3
    workarounds: tuple[Workaround, ...] = ()


PROFILES = {
    "smollm3-3b": Profile(trust=0.5, time_sure_at=0.2, untold_at=0.6, translates=True),
    "granite-3.3-2b": Profile(trust=0.54, time_sure_at=0.58, untold_at=0.63, translates=True),
    "smollm2-1.7b": Profile(trust=0.4, untold_at=0.48, most_calls=3, workarounds=("begin_admission",)),
    "smollm2-360m": Profile(trust=0.1, untold_at=0.4, most_calls=1, workarounds=("begin_admission",)),
    "smollm2-135m": Profile(trust=0.0, untold_at=0.4, most_calls=1, workarounds=("begin_admission",)),
}
