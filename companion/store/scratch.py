"""A store that is held in memory and lost when it is closed."""

import sqlite3
import threading
from contextlib import closing
from functools import cache
from pathlib import Path

from sqlite_utils import Database

from companion.store.database import FILE, Store
from companion.store.upgrades import migrations


@cache
def _empty() -> bytes:
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as connection:
        migrations.apply(Database(connection, execute_plugins=False))
        return connection.serialize()


class ScratchStore(Store):
    def __init__(self) -> None:
        self.path, self.writable, self._lock = Path(":memory:", FILE), True, None
        self._mutex, self.copying = threading.RLock(), threading.RLock()
        self._connection = sqlite3.connect(":memory:", check_same_thread=False, isolation_level=None)
        self._connection.deserialize(_empty())
        self._connection.execute("PRAGMA foreign_keys=ON")
        self._connection.row_factory = sqlite3.Row
