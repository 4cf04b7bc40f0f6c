"""Everything that a run depends on, besides the model's answers."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

Policy = Literal["model", "scripted", "random"]
Json = dict[str, Any]


class Fork(BaseModel):
    """After this turn, the run goes on with another seed or other settings."""

    turn: int
    seed: int
    settings: Json


class Spec(BaseModel):
    model_config = ConfigDict(frozen=True)

    world: str
    """A shipped world's name, or the path of a Python file."""
    arm: str
    seed: int
    policy: Policy
    model: str = ""
    settings: Json = {}
    inputs: Any = None
    """What the world read from files, so that the run needs them no longer."""
    forks: tuple[Fork, ...] = ()
