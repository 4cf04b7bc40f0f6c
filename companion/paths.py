"""Where things live on disk, and how a file is replaced safely."""

import os
from pathlib import Path

import platformdirs

APP = "desk-companion"


def home_folder(given: str | os.PathLike[str] | None = None) -> Path:
    chosen = given or os.environ.get("COMPANION_HOME") or platformdirs.user_data_path(APP, appauthor=False)
    return Path(chosen).expanduser().absolute()


def models_folder() -> Path:
    """Models are shared by all of one user's companions."""
    chosen = os.environ.get("COMPANION_MODELS") or platformdirs.user_cache_path(APP, appauthor=False) / "models"
    return Path(chosen).expanduser().absolute()


def shipped(name: str) -> Path:
    """A data folder: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    inside = package / "_data" / name
    return inside if inside.is_dir() else package.parent / name


def write_atomically(path: Path, text: str) -> None:
    """After a crash the file holds either the old text or the new."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.tmp")
    with scratch.open("w", encoding="utf-8", newline="\n") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    scratch.replace(path)
