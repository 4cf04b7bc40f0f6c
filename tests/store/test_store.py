import sqlite3
from contextlib import closing

import pytest

from companion import Companion, StoreError


def test_a_newer_database_is_refused(companion, home):
    companion.close()
    with closing(sqlite3.connect(home / "companion.db")) as db, db:
        db.execute("INSERT INTO _sqlite_migrations (migration_set, name) VALUES ('companion', 'm999_future')")
    with pytest.raises(StoreError, match="newer release"):
        Companion.open(home)


def test_a_damaged_database_is_named_and_not_written_over(home):
    home.mkdir()
    (home / "companion.db").write_bytes(b"precious, but not SQLite" * 100)
    with pytest.raises(StoreError, match=r"companion\.db: file is not a database"):
        Companion.open(home)
    assert (home / "companion.db").read_bytes() == b"precious, but not SQLite" * 100


def test_a_second_opener_can_recall_and_is_told_why_it_cannot_write(companion, home):
    companion.remember("I took up rowing.")
    with Companion.open(home) as second:
        assert second.recall("rowing")[0].text == "I took up rowing."
        with pytest.raises(StoreError, match="open in another window"):
            second.say("Hello")


def test_a_failed_transaction_leaves_nothing(companion):
    with pytest.raises(ZeroDivisionError), companion._app.store.transaction():
        companion.remember("Half done")
        raise ZeroDivisionError
    assert not companion.memories()
