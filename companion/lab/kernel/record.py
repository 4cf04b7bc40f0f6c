"""A run's SQLite file. It holds no state to restore: a run is resumed by playing it again from its stored answers."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from companion.errors import CompanionError, InputError, StoreError
from companion.lab.kernel.spec import Json, Spec
from companion.system import sqlite_address

_APPLICATION, _FORMAT = 0x436C6162, 1
_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {_FORMAT};
CREATE TABLE run (spec TEXT NOT NULL, outcome TEXT);
CREATE TABLE calls (key TEXT PRIMARY KEY, turn INTEGER, name TEXT, prompt TEXT, answer TEXT);
CREATE TABLE decisions (turn INTEGER, agent TEXT, situation TEXT, options TEXT, chances TEXT, choice TEXT);
CREATE TABLE events (turn INTEGER, kind TEXT, agent TEXT, text TEXT, data TEXT);
CREATE TABLE turns (turn INTEGER PRIMARY KEY, hash TEXT, frame TEXT);
CREATE INDEX decisions_by_turn ON decisions (turn);
CREATE INDEX events_by_turn ON events (turn);
"""


class DivergedError(CompanionError):
    """Playing a run again did not give what its file holds."""


class Decision(NamedTuple):
    turn: int
    agent: str
    situation: str
    options: str
    chances: str
    """Like the options, a JSON object."""
    choice: str | None
    """None for a question whose chances are the answer."""


class Event(NamedTuple):
    turn: int
    kind: str
    agent: str
    text: str
    data: str


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False)


def _hash(*parts: Any) -> str:
    return hashlib.sha256(as_json(parts).encode()).hexdigest()[:32]


class Record:
    def __init__(self, connection: sqlite3.Connection, name: str | Path) -> None:
        self._db, self.name = connection, name
        facts = [connection.execute(f"PRAGMA {one}").fetchone()[0] for one in ("application_id", "user_version")]
        if facts[0] != _APPLICATION:
            raise InputError(f"{name}: is not the file of a lab run.")
        if facts[1] > _FORMAT:
            raise InputError(f"{name}: was written by a newer release. Update Companion.")
        try:
            self.spec = Spec.model_validate_json(self._value("SELECT spec FROM run") or "")
        except ValidationError:
            raise InputError(f"{name}: is damaged: it does not say what was run.") from None
        self._lent: dict[str, str] = {}

    @property
    def outcome(self) -> Json | None:
        """None until the run has ended."""
        return json.loads(text) if (text := self._value("SELECT outcome FROM run")) else None

    @property
    def turns(self) -> int:
        return int(self._value("SELECT count(*) FROM turns"))

    def answer(self, turn: int, name: str, prompt: Any, work: Callable[[], Any]) -> Any:
        """What `work` gave for this prompt, the first time that it was asked."""
        key = _hash(prompt)
        if not (answer := self._value("SELECT answer FROM calls WHERE key = ?", key)):
            answer = self._lent.get(key) or as_json(work())
            with self._db:
                self._db.execute("INSERT INTO calls VALUES (?, ?, ?, ?, ?)", [key, turn, name, as_json(prompt), answer])
        return json.loads(answer)

    def borrow(self, other: "Record") -> None:
        """Arms share many prompts, which the model then answers only once."""
        self._lent.update(other._db.execute("SELECT key, answer FROM calls"))

    def end_turn(self, turn: int, decisions: Sequence[Decision], events: Sequence[Event], frame: Json) -> None:
        """Stores a new turn, and checks one that it has already."""
        text = as_json(frame)
        digest = _hash(decisions, events, text)
        if stored := self._db.execute("SELECT hash, frame FROM turns WHERE turn = ?", [turn]).fetchone():
            if not digest == stored[0] == _hash(self.decisions(turn), self.events(turn), stored[1]):
                raise DivergedError(f"{self.name}: turn {turn} does not go as it was recorded.")
            return
        if self.outcome:
            raise DivergedError(f"{self.name}: has no turn {turn}.")
        with self._db:
            self._db.executemany("INSERT INTO decisions VALUES (?, ?, ?, ?, ?, ?)", decisions)
            self._db.executemany("INSERT INTO events VALUES (?, ?, ?, ?, ?)", events)
            self._db.execute("INSERT INTO turns VALUES (?, ?, ?)", [turn, digest, text])

    def finish(self, outcome: Json) -> None:
        text = as_json(outcome)
        if self.outcome not in (None, json.loads(text)):
            raise DivergedError(f"{self.name}: its results are not those that its turns give.")
        with self._db:
            self._db.execute("UPDATE run SET outcome = ?", [text])

    def decisions(self, turn: int | None = None) -> list[Decision]:
        return [Decision(*row) for row in self._rows("decisions", turn)]

    def events(self, turn: int | None = None) -> list[Event]:
        return [Event(*row) for row in self._rows("events", turn)]

    def frames(self, most: int) -> list[Json]:
        return [json.loads(row[0]) for row in self._db.execute("SELECT frame FROM turns ORDER BY turn LIMIT ?", [most])]

    def cut(self, turn: int, spec: Spec) -> None:
        """Drops all that came after `turn`, so that the record is the start of the run that `spec` describes."""
        with self._db:
            for table in ("calls", "decisions", "events", "turns"):
                self._db.execute(f"DELETE FROM {table} WHERE turn > ?", [turn])
            self._db.execute("UPDATE run SET spec = ?, outcome = NULL", [spec.model_dump_json()])
        self.spec = spec

    def contents(self) -> bytes:
        return self._db.serialize()

    def _rows(self, table: str, turn: int | None) -> list[Any]:
        where, values = ("", []) if turn is None else ("WHERE turn = ?", [turn])
        return self._db.execute(f"SELECT * FROM {table} {where} ORDER BY rowid", values).fetchall()

    def _value(self, sql: str, *values: object) -> Any:
        return (self._db.execute(sql, values).fetchone() or [None])[0]


@contextmanager
def _connected(address: str, name: str | Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(address, uri=True, timeout=2)) as connection:
            yield connection
    except sqlite3.Error as error:
        is_busy = getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_BUSY
        raise StoreError(f"{name}: {'is being run by another process' if is_busy else error}.") from error


@contextmanager
def recording(path: Path | None, spec: Spec) -> Iterator[Record]:
    """The file of this run, new or begun, which no other process can open meanwhile. With no path, it is in memory."""
    name = path or "The run"
    with _connected(sqlite_address(path) if path else ":memory:", name) as connection:
        connection.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
        if not connection.execute("SELECT 1 FROM sqlite_master").fetchone():
            connection.executescript(f"BEGIN; {_SCHEMA}")
            with connection:
                connection.execute("INSERT INTO run (spec) VALUES (?)", [spec.model_dump_json()])
        record = Record(connection, name)
        require_same(record, spec)
        yield record


def require_same(record: Record, spec: Spec) -> None:
    stored, wanted = record.spec.model_dump(mode="json"), spec.model_dump(mode="json")
    if differing := [name for name in wanted if wanted[name] != stored[name]]:
        raise InputError(f"{record.name}: holds a run that differs in its {differing[0]}. Choose another folder.")


@contextmanager
def copy_of(path: Path) -> Iterator[Record]:
    """A run's record, in memory, so that nothing that is done to it changes the file."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such file.")
    with _connected(":memory:", path) as copy:
        with _connected(f"{sqlite_address(path)}?mode=rw", path) as file:  # a killed run may have a turn to roll back
            file.execute("SELECT 1 FROM sqlite_master")  # a backup would wait for ever on a lock
            file.backup(copy)
        yield Record(copy, path)
