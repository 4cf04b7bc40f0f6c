"""Snapshots, in a chain. A link's hash covers the link before, its figures, and a salted hash of its text.

Forgetting erases a snapshot's text and its salt. The chain still holds, and the hash can no longer confirm a guess.
"""

import hashlib
import json
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from companion.store.database import Store

Reason = Literal["schedule", "revision", "model", "prompts", "asked", "simulation", "gap"]
Json = dict[str, Any]


@dataclass(frozen=True)
class Snapshot:
    id: int
    at: datetime
    reason: Reason
    facts: Json
    """Hashes and figures. docs/drift.md lists the keys."""
    body: Json | None
    """The self, its changes, and every probe's readings. None for a gap, and once forgetting has erased it."""
    hash: str

    @property
    def behaviour(self) -> Json | None:
        return self.facts.get("behaviour")


def _digest(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()


class Snapshots:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, at: datetime, reason: Reason, facts: Json, body: Json | None) -> Snapshot:
        head, text = json.dumps({"at": at.isoformat(), "reason": reason} | facts), json.dumps(body, ensure_ascii=False)
        salt = secrets.token_hex(16)
        with self._store.transaction():
            last = self._store.tuples("SELECT id, hash FROM snapshots ORDER BY id DESC LIMIT 1")
            number, before = last[0] if last else (0, "")
            sealed = _digest(salt, text)
            hashes = {"body_hash": sealed, "hash": _digest(before, head, sealed)}
            self._store.insert("snapshots", id=number + 1, facts=head, salt=salt, body=text, **hashes)
        return self.get(number + 1)

    def get(self, number: int) -> Snapshot:
        return self._where("id = ?", number)[0]

    def all(self, *, bodies: bool = True) -> list[Snapshot]:
        return self._where("1 ORDER BY id", bodies=bodies)

    def latest(self) -> Snapshot | None:
        """The latest snapshot that is not a gap."""
        return next(iter(self._where("json_extract(facts, '$.reason') != 'gap' ORDER BY id DESC LIMIT 1")), None)

    def broken_at(self) -> int | None:
        """The first whose record has been altered, or that follows one that was taken out."""
        before = ""
        for row in self._store.rows("SELECT * FROM snapshots ORDER BY id"):
            intact = not (row["salt"] or row["body"]) or _digest(row["salt"], row["body"]) == row["body_hash"]
            if not intact or _digest(before, row["facts"], row["body_hash"]) != row["hash"]:
                return int(row["id"])
            before = row["hash"]
        return None

    def mentioning(self, mentions: Callable[[str], bool]) -> set[int]:
        texts = self._store.tuples(
            "SELECT s.id, atom FROM snapshots AS s, json_tree(nullif(body, '')) WHERE type = 'text'"
        )
        return {number for number, text in texts if mentions(text)}

    def erase(self, numbers: set[int]) -> None:
        for number in numbers:
            self._store.update("snapshots", number, salt="", body="")

    def _where(self, condition: str, *values: object, bodies: bool = True) -> list[Snapshot]:
        found = []
        columns = f"id, facts, hash, {'body' if bodies else 'NULL'} AS body"
        for row in self._store.rows(f"SELECT {columns} FROM snapshots WHERE {condition}", values):
            facts = json.loads(row["facts"])
            at, reason = datetime.fromisoformat(facts.pop("at")), facts.pop("reason")
            found.append(Snapshot(row["id"], at, reason, facts, json.loads(row["body"] or "null"), row["hash"]))
        return found
