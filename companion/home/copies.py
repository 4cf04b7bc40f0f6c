"""Forgetting in the copies that it has made of itself: automatic backups, and what a restore replaced."""

import sqlite3
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from companion.errors import DamagedError, StoreError
from companion.paths import remove
from companion.store.archive import DATABASE, reading
from companion.store.backups import automatic, back_up, leftovers, replaced

Mentions = Callable[[str], bool]


def replaced_holding(home: Path, mentions: Mentions) -> list[Path]:
    """The others stay, since each may be the only copy of something."""
    return [
        folder
        for folder in replaced(home)
        if _in_database(folder / DATABASE, mentions)
        or any(file_holds(path, mentions) for path in folder.rglob("*") if not path.name.startswith(DATABASE))
    ]


def renew_backups(home: Path, now: datetime) -> None:
    """The new one comes first, but the old ones go even if there is no room for it. If it is damaged they stay."""
    fresh = None
    try:
        fresh = back_up(home, now, "routine")
    except DamagedError:
        raise
    except StoreError:
        pass
    for copy in (*automatic(home), *leftovers(home)):
        if copy != fresh:
            remove(copy)
    if not fresh:
        with suppress(StoreError):  # the routine one will report it
            back_up(home, now, "routine")


def file_holds(path: Path, mentions: Mentions) -> bool:
    try:
        with path.open(encoding="utf-8", errors="ignore") as file:
            return any(mentions(line.replace("\0", "")) for line in file)
    except OSError:
        return False


def _in_database(path: Path, mentions: Mentions) -> bool:
    try:
        with reading(path) as database:
            tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND name != 'birth'")
            rows = (row for (table,) in tables.fetchall() for row in database.execute(f'SELECT * FROM "{table}"'))
            return any(mentions(value) for row in rows for value in row if isinstance(value, str))
    except sqlite3.Error:
        return any(file_holds(part, mentions) for part in path.parent.glob(f"{DATABASE}*"))
