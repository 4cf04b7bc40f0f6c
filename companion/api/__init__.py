"""What a front end may use. It imports nothing else from the core.

The names here are cheap, and enough to find a window that is already open. Those of `companion.api.names` load the
whole core, so they are imported on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from companion.errors import (
    CancelledError,
    CompanionError,
    InputError,
    MissingExtraError,
    ModelError,
    RemoteError,
    RestoreBackup,
    StoreError,
    in_words,
)
from companion.paths import PYTHON, home_folder, is_usual_home, shipped, state_folder, write_atomically
from companion.system import APP

if TYPE_CHECKING:
    from companion.api.names import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        if not name.startswith("_") and name in (names := import_module("companion.api.names")).__all__:
            return getattr(names, name)
        raise AttributeError(f"module 'companion.api' has no attribute {name!r}")


__all__ = [
    "APP",
    "PYTHON",
    "CancelledError",
    "CompanionError",
    "InputError",
    "MissingExtraError",
    "ModelError",
    "RemoteError",
    "RestoreBackup",
    "StoreError",
    "home_folder",
    "in_words",
    "is_usual_home",
    "shipped",
    "state_folder",
    "write_atomically",
]
