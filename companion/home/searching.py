"""A rough search of files, zips and databases for something that is being forgotten. It changes nothing."""

import io
import sqlite3
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import IO

from companion.documents import ZIP_FAULTS
from companion.paths import models_folder
from companion.store.archive import DATABASE, reading
from companion.store.backups import automatic, replaced
from companion.store.encryption import is_encrypted

Mentions = Callable[[str], bool]
_NO_TEXT = ("birth", "model_calls", "vectors", "passage", "links", "journal_pages", "sqlite_", "_sqlite_")
_BLOCK, _OVERLAP = 1 << 22, 1 << 12


def may_hold(path: Path, mentions: Mentions) -> bool:
    """A file, a zip or a folder. Headings and dates that the companion wrote count too."""
    with suppress(OSError):
        if path.is_dir():
            return any(may_hold(part, mentions) for part in path.iterdir() if not part.is_symlink())
        if path.name == DATABASE:
            with suppress(sqlite3.Error), reading(path) as database:
                return _in_database(database, mentions)
        with suppress(*ZIP_FAULTS, sqlite3.Error), zipfile.ZipFile(path) as archive:
            return any(_in_member(archive, name, mentions) for name in archive.namelist())
        with path.open("rb") as file:
            return _in_bytes(file, mentions)
    return False


def left_alone(home: Path, mentions: Mentions) -> Iterator[str]:
    """The user's own files in the home that have it or cannot be searched, each with the reason."""
    # Opening a database that is in use as a plain file would cancel SQLite's locks on it.
    ours, models = set(_our_files(home)), models_folder()
    for path in sorted(home.rglob("*")):
        if path.is_file() and path not in ours and not path.is_relative_to(models):
            if is_encrypted(path):
                yield f"{path}: your own file, which is encrypted and could not be searched"
            elif may_hold(path, mentions):
                yield f"{path}: your own file, which was left alone"


def _our_files(home: Path) -> Iterator[Path]:
    yield from (home / f"{DATABASE}{suffix}" for suffix in ("", "-wal", "-shm"))
    yield from automatic(home)
    yield from home.glob("*/*.state")
    with suppress(sqlite3.Error), reading(home / DATABASE) as database:
        pages = database.execute("SELECT * FROM journal_pages").fetchall()
        yield from (home / "journal" / f"{name}.md" for name, _ in pages)
    for folder in replaced(home):
        yield from _our_files(folder)


def _in_member(archive: zipfile.ZipFile, name: str, mentions: Mentions) -> bool:
    if name == DATABASE:
        with closing(sqlite3.connect(":memory:")) as database:
            database.deserialize(archive.read(name))
            return _in_database(database, mentions)
    with archive.open(name) as file:
        return _in_bytes(file, mentions)


def _in_database(database: sqlite3.Connection, mentions: Mentions) -> bool:
    """Row by row, since in the file a long text is split across pages."""
    tables = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
    rows = (
        row for name in tables if not name.startswith(_NO_TEXT) for row in database.execute(f'SELECT * FROM "{name}"')
    )
    return any(mentions("\n".join(value for value in row if isinstance(value, str))) for row in rows)


def _in_bytes(file: IO[bytes], mentions: Mentions) -> bool:
    text, last = io.TextIOWrapper(file, encoding="utf-8", errors="ignore"), ""
    while block := text.read(_BLOCK):
        last = last[-_OVERLAP:] + block.replace("\0", "")
        if mentions(last):
            return True
    return False
