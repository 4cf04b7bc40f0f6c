"""Where things live on disk, and how a file is replaced safely."""

import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from companion import system
from companion.errors import InputError

SAVED_STATE = "model-state"
PYTHON = (sys.executable, "-I" if sys.flags.isolated else "-P")
"""Starts a child that imports what this process does, and nothing from the working folder."""


def home_folder(given: str | os.PathLike[str] | None = None) -> Path:
    return Path(given or os.environ.get("COMPANION_HOME") or usual_home()).expanduser().absolute()


def usual_home() -> Path:
    """One that the user chose may be on a drive that is unplugged, and must not be born afresh there."""
    if not (pointer := _pointer()).exists():
        return system.data_folder()
    if not (home := Path(os.fsdecode(pointer.read_bytes()).strip("\r\n"))).is_dir():
        raise InputError(f"{home}: the data folder is not there. Connect its drive, or delete {pointer} to start anew.")
    return home


def is_usual_home(home: Path) -> bool:
    with suppress(InputError):
        return home == usual_home()
    return False


def choose_home(folder: Path) -> None:
    write_atomically(_pointer(), f"{folder.absolute()}\n")


def _pointer() -> Path:
    return system.config_path("home.txt")


def state_folder() -> Path:
    """What the window keeps for itself, whichever companion it shows."""
    return system.state_path("window")


def in_home(home: Path, setting: str) -> Path:
    """A file that a setting names, counted from the home unless its path is whole."""
    return home / Path(setting).expanduser()


def models_folder() -> Path:
    """Models are shared by all of one user's companions."""
    chosen = os.environ.get("COMPANION_MODELS") or system.cache_path("models")
    return Path(chosen).expanduser().absolute()


def saved_state_folder(home: Path) -> Path:
    """The model's cache of the conversation."""
    return home / SAVED_STATE


def drop_saved_state(home: Path) -> None:
    """0.1.0 kept it in `cache`, which on Windows was also the folder of the models. So only its own files go."""
    for folder in (saved_state_folder(home), home / "cache"):
        for path in folder.glob("*.state"):
            path.unlink(missing_ok=True)
        with suppress(OSError):
            folder.rmdir()


def shipped(name: str) -> Path:
    """A data folder: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    inside = package / "_data" / name
    return inside if inside.is_dir() else package.parent / name


def write_atomically(path: Path, content: str | bytes, *, private: bool = False) -> None:
    """After a crash the file holds either the old content or the new. Only its owner can read a `private` one."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.tmp")
    try:
        scratch.touch(0o600 if private else 0o666)
        with scratch.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        system.replace(scratch, path)
    except OSError as error:
        with suppress(OSError):
            scratch.unlink()
        raise OSError(error.errno, error.strerror, str(path)) from None


def remove(path: Path) -> None:
    """A file or a folder, if it is there. A link goes, and what it points to stays."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def sync_folder(folder: Path) -> None:
    """Make a rename in it last through a power cut. Windows has no such call."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
