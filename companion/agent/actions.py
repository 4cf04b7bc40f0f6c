"""The record of every call: its intent, stored before it runs, and then its outcome."""

import json
import sqlite3
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal

from companion.agent.tool import Json
from companion.errors import InputError
from companion.store.database import Store

Status = Literal["started", "done", "failed", "needs consent", "needs detail", "answered", "declined", "undone"]


@dataclass(frozen=True)
class Action:
    tool: str
    arguments: Json
    status: Status
    at: datetime
    receipt: str = ""
    """In Markdown. Code words it, and never the model."""
    asked_in: int | None = None
    """The message that asked for it."""
    state: Json = field(default_factory=dict)
    """What undoing it needs, or what answering its question does."""
    id: int | None = None
    """None off the record."""
    message_id: int | None = None
    """The message in whose turn it was run or asked about."""

    @property
    def ok(self) -> bool:
        return self.status in ("done", "undone")

    @property
    def was_run(self) -> bool:
        return self.ok or self.status == "failed"

    @property
    def is_question(self) -> bool:
        return self.status in ("needs consent", "needs detail")

    @property
    def can_undo(self) -> bool:
        return self.status == "done" and "undo" in self.state


class Actions:
    def __init__(self, store: Store) -> None:
        self._store = store

    def save(self, action: Action, message_id: int | None = None) -> Action:
        """A new one belongs to the turn of `message_id`. With none it is off the record."""
        columns = {"status": action.status, "receipt": action.receipt, "state": _json(action.state)}
        if action.id:
            self._store.update("actions", action.id, **columns)
        elif message_id:
            intent = {"at": action.at.isoformat(), "tool": action.tool, "arguments": _json(action.arguments)}
            asked_in = action.asked_in or message_id
            number = self._store.insert("actions", asked_in=asked_in, message_id=message_id, **intent, **columns)
            return replace(action, id=number, asked_in=asked_in, message_id=message_id)
        return action

    def attach(self, actions: Sequence[Action], reply_id: int) -> None:
        for action in actions:
            self._store.update("actions", action.id or 0, reply_id=reply_id)

    def exists(self, number: int) -> bool:
        return bool(self._where("id = ?", number))

    def get(self, number: int) -> Action:
        if found := self._where("id = ?", number):
            return found[0]
        raise InputError(f"There is no action {number}.")

    def of_message(self, message_id: int) -> list[Action]:
        return self._where("message_id = ? AND status != 'started' ORDER BY id", message_id)

    def of_reply(self, reply_id: int) -> list[Action]:
        return self._where("reply_id = ? ORDER BY id", reply_id)

    def latest_changes(self, limit: int) -> list[Action]:
        """Newest first."""
        return self._where("status = 'done' AND json_extract(state, '$.changed') ORDER BY id DESC LIMIT ?", limit)

    def keep_trace(self, reply_id: int, lines: Sequence[str]) -> None:
        self._store.insert("traces", reply_id=reply_id, lines="\n".join(" ".join(line.split()) for line in lines))

    def trace(self, reply_id: int) -> tuple[str, ...]:
        return tuple((self._store.value("SELECT lines FROM traces WHERE reply_id = ?", [reply_id]) or "").splitlines())

    def touching(self, mentions: Callable[[str], bool], episodes: Collection[int]) -> list[int]:
        sql = """SELECT id, asked_in, message_id, reply_id, receipt || ' ' || coalesce((
                     SELECT group_concat(atom, ' ') FROM json_tree('[' || arguments || ',' || state || ']')), '')
                 FROM actions"""
        rows = self._store.tuples(sql)
        return [
            n for n, *turn, text in rows if any(one in episodes for one in turn) or mentions(text.replace("\\", ""))
        ]

    def erase(self, numbers: Collection[int]) -> None:
        for number in numbers:
            self._store.execute("DELETE FROM actions WHERE id = ?", [number])

    def count_traces(self) -> int:
        return int(self._store.value("SELECT count(*) FROM traces"))

    def erase_traces(self) -> None:
        self._store.execute("DELETE FROM traces")

    def _where(self, condition: str, *values: Any) -> list[Action]:
        return [_action(row) for row in self._store.rows(f"SELECT * FROM actions WHERE {condition}", values)]


def _json(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)


def _action(row: sqlite3.Row) -> Action:
    return Action(
        tool=row["tool"],
        arguments=json.loads(row["arguments"]),
        status=row["status"],
        at=datetime.fromisoformat(row["at"]),
        receipt=row["receipt"],
        asked_in=row["asked_in"],
        state=json.loads(row["state"]),
        id=row["id"],
        message_id=row["message_id"],
    )
