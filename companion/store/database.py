"""One connection, shared by all threads, and one writing process.

SQLite before 3.51.3 can lose commits when two connections write and checkpoint one WAL, so a second process gets a
connection that only reads.
"""

import errno
import os
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from sqlite_utils import Database

from companion import system
from companion.errors import DamagedError, StoreError
from companion.paths import SAVED_STATE
from companion.store.archive import CONTENTS, DATABASE, address_to_read
from companion.store.backups import FOLDER, REPLACED, STAGED, automatic, back_up, finish_restore, remedy
from companion.store.upgrades import migrations

FILE = DATABASE
LOCK = "writer.lock"
OURS = {*CONTENTS, LOCK, f"{FILE}-wal", f"{FILE}-shm", SAVED_STATE, "cache", "feed.jsonl", FOLDER, REPLACED}
OURS |= {"logins", "downloads"}
_CHECKED_UP_TO = 64 << 20
"""A larger database is checked only by its backups, since that would hold up the start."""
_OPEN_ELSEWHERE = "this companion is open in another window or terminal"


def _lock(home: Path) -> FileLock:
    """The writer's lock, which is not held if another process has it."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not os.access(home, os.W_OK):
        raise OSError(errno.EROFS, "the folder is read-only", str(home))
    lock = FileLock(home / LOCK, thread_local=False)
    with suppress(Timeout):
        lock.acquire(timeout=0)
    # A folder that also holds other files may be shared, and keeps its permissions.
    if lock.is_locked and {path.name.lower() for path in home.iterdir()} <= OURS | system.LITTER:
        with suppress(OSError):
            home.chmod(0o700)
    return lock


@contextmanager
def sole_writer(home: Path) -> Iterator[None]:
    if not (lock := _lock(home)).is_locked:
        raise StoreError(f"{home}: {_OPEN_ELSEWHERE}. Close that first.")
    try:
        yield
    finally:
        lock.release()


def exists(home: Path) -> bool:
    """Whether there is a database, or should be."""
    return (home / FILE).exists() or (home / STAGED).exists() or bool(automatic(home))


class OutdatedError(StoreError):
    """The database needs a migration, which only its writer can run."""


class Store:
    def __init__(self, home: Path, *, only_read: bool = False) -> None:
        self.path = home / FILE
        self._mutex = threading.RLock()
        self.copying = threading.RLock()
        """Held while a backup is made in the home, and while forgetting works on them."""
        self._lock: FileLock | None = None
        self._refusal = f"{_OPEN_ELSEWHERE}, so it can only be read from here. Use that one, or close it first"
        try:
            self._lock = None if only_read else _lock(home)
        except OSError as error:
            if not os.path.exists(self.path):  # noqa: PTH110  (`Path.exists` raises where it may not look)
                raise StoreError(f"{home}: cannot be used as a home: {error.strerror}.") from None
            self._refusal = f"nothing can be stored there: {error.strerror}"
        self.writable = bool(self._lock and self._lock.is_locked)
        try:
            with self._guarded():
                self._open(home)
        except BaseException:
            self.close()
            raise

    def _open(self, home: Path) -> None:
        if self.writable:
            finish_restore(home)
        if not (self.path.exists() and self.path.stat().st_size) and automatic(home):
            raise DamagedError(f"{self.path}: is missing or empty.", remedy=remedy(home))
        if self.writable and not self.path.exists():
            self.path.touch(mode=0o600)
        address = f"{system.sqlite_address(self.path)}?mode=rw" if self.writable else address_to_read(self.path)
        self._connection = sqlite3.connect(address, uri=True, check_same_thread=False, isolation_level=None)
        database = Database(self._connection, execute_plugins=False)
        applied = self._applied(database)
        if unknown := applied - {migration.name for migration in migrations._migrations}:
            raise StoreError(f"{self.path}: was written by a newer release ({min(unknown)}). Update Companion.")
        if self.writable:
            if self.path.stat().st_size < _CHECKED_UP_TO and self.value("PRAGMA quick_check(1)") != "ok":
                raise DamagedError(f"{self.path}: is damaged, and has been left as it is.", remedy=remedy(home))
            for pragma in ("journal_mode=WAL", "synchronous=FULL", "fullfsync=ON", "secure_delete=ON"):
                self._connection.execute(f"PRAGMA {pragma}")
            with self.transaction():
                pass  # fails now, rather than at the first message, if another program has it locked
        if len(applied) < len(migrations._migrations):
            if not self.writable:
                raise OutdatedError(f"{self.path}: is from an earlier release, and {self._refusal}.")
            if applied:
                back_up(home, datetime.now(UTC), "migration")
            migrations.apply(database)
        self._connection.execute("PRAGMA foreign_keys=ON")
        self._connection.row_factory = sqlite3.Row

    def _applied(self, database: Database) -> set[str]:
        tables = database.table_names()
        if tables and migrations.migrations_table not in tables:
            raise StoreError(f"{self.path}: is some other program's database.")
        return {row["name"] for row in database.table(migrations.migrations_table).rows} if tables else set()

    def require_writer(self) -> None:
        if not self.writable:
            raise StoreError(f"{self.path.parent}: {self._refusal}.")

    def rows(self, sql: str, values: Sequence[Any] = ()) -> list[sqlite3.Row]:
        with self._guarded():
            return self._connection.execute(sql, values).fetchall()

    def tuples(self, sql: str, values: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
        """Rows without their column names, for results in the thousands."""
        with self._guarded():
            cursor = self._connection.cursor()
            cursor.row_factory = None
            return cursor.execute(sql, values).fetchall()

    def value(self, sql: str, values: Sequence[Any] = ()) -> Any:
        rows = self.rows(sql, values)
        return rows[0][0] if rows else None

    def execute(self, sql: str, values: Sequence[Any] = ()) -> int:
        """Returns the id of the row last inserted."""
        with self.transaction():
            return self._connection.execute(sql, values).lastrowid or 0

    def insert(self, table: str, /, **columns: Any) -> int:
        marks = ", ".join("?" * len(columns))
        return self.execute(f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({marks})", list(columns.values()))

    def update(self, table: str, number: int, /, **columns: Any) -> None:
        assignments = ", ".join(f"{name} = ?" for name in columns)
        self.execute(f"UPDATE {table} SET {assignments} WHERE id = ?", [*columns.values(), number])

    def mark(self, name: str) -> int:
        """How far some upkeep has got, usually as an episode id."""
        return int(self.value("SELECT value FROM marks WHERE name = ?", [name]) or 0)

    def set_mark(self, name: str, value: int) -> None:
        self.execute("INSERT OR REPLACE INTO marks VALUES (?, ?)", [name, value])

    def note_edit(self) -> None:
        """Tells each index to read its rows again, and work under way that its inputs may be out of date."""
        self.set_mark("edits", self.mark("edits") + 1)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, and on disk when the outermost block ends."""
        self.require_writer()
        with self._guarded():
            if self._connection.in_transaction:
                yield
                return
            self._connection.execute("BEGIN IMMEDIATE")
            with self._connection:
                yield

    def scrub(self) -> bool:
        """Leave no deleted bytes in the file or its log. False if another program's open read prevents that."""
        with self._guarded():
            self._connection.execute("VACUUM")
            return not self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]

    def close(self) -> None:
        with self._mutex:
            if hasattr(self, "_connection"):
                self._connection.close()
            if self._lock:
                self._lock.release()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        with self._mutex:
            try:
                yield
            except sqlite3.Error as error:
                raise self._explained(error) from error

    def _explained(self, error: sqlite3.Error) -> StoreError:
        code, home = getattr(error, "sqlite_errorcode", 0) & 0xFF, self.path.parent
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return DamagedError(f"{self.path}: {error}. It has been left as it is.", remedy=remedy(home))
        if code == sqlite3.SQLITE_BUSY:
            return StoreError(f"{self.path}: is locked by another program. Close that, and try again.")
        advice = " Free some space. All that it had acknowledged is safe." if code == sqlite3.SQLITE_FULL else ""
        return StoreError(f"{self.path}: {error}.{advice}")
