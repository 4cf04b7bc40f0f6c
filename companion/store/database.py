"""One connection, shared by all threads, and one writing process.

SQLite before 3.51.3 can lose commits when two connections write and checkpoint one WAL, so a second process gets a
connection that only reads.
"""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from sqlite_utils import Database

from companion.errors import StoreError
from companion.store.schema import migrations

FILE = "companion.db"


class Store:
    def __init__(self, home: Path) -> None:
        self.path = home / FILE
        self._mutex = threading.RLock()
        self._lock = FileLock(home / "writer.lock", thread_local=False)
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lock.acquire(timeout=0)
        except Timeout:
            pass
        except OSError as error:
            raise StoreError(f"{home}: cannot be used as a home: {error.strerror}.") from None
        self.writable = self._lock.is_locked
        try:
            with self._guarded():
                self._open()
        except StoreError:
            self.close()
            raise

    def _open(self) -> None:
        address = f"{self.path.as_uri()}?mode={'rwc' if self.writable else 'ro'}"
        self._connection = sqlite3.connect(address, uri=True, check_same_thread=False, isolation_level=None)
        database = Database(self._connection, execute_plugins=False)
        applied = self._applied(database)
        if unknown := applied - {migration.name for migration in migrations._migrations}:
            raise StoreError(f"{self.path}: was written by a newer release ({min(unknown)}). Update Companion.")
        if len(applied) < len(migrations._migrations):
            self.require_writer()
            migrations.apply(database)
        if self.writable:
            for pragma in ("journal_mode=WAL", "synchronous=FULL", "secure_delete=ON", "foreign_keys=ON"):
                self._connection.execute(f"PRAGMA {pragma}")
        self._connection.row_factory = sqlite3.Row

    def _applied(self, database: Database) -> set[str]:
        tables = database.table_names()
        if tables and migrations.migrations_table not in tables:
            raise StoreError(f"{self.path}: is some other program's database.")
        return {row["name"] for row in database.table(migrations.migrations_table).rows} if tables else set()

    def require_writer(self) -> None:
        if not self.writable:
            raise StoreError(
                f"{self.path.parent}: this companion is open in another window or terminal, so it can only be read "
                "from here. Use that one, or close it first."
            )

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
            self._lock.release()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        with self._mutex:
            try:
                yield
            except sqlite3.Error as error:
                raise StoreError(f"{self.path}: {error}.") from error
