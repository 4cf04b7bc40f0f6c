"""A local-first desktop companion. docs/python.md lists the public names; everything else is internal."""

from typing import TYPE_CHECKING, Any

from companion.clock import ManualClock
from companion.errors import BrowserError, CompanionError, InputError, ModelError, StoreError

if TYPE_CHECKING:
    from companion.api import Companion

__all__ = ["BrowserError", "Companion", "CompanionError", "InputError", "ManualClock", "ModelError", "StoreError"]


def __getattr__(name: str) -> Any:
    """`Companion` is imported on first use, so that the model processes do not load the whole program."""
    if name == "Companion":
        from companion.api import Companion

        return Companion
    raise AttributeError(f"module 'companion' has no attribute {name!r}")
