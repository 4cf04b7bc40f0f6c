"""The stored identity. Triggers refuse any change to the birth record, and its hash is checked at every start."""

import hashlib
import json
from dataclasses import dataclass
from datetime import datetime

from companion.errors import DamagedError
from companion.identity.creed import Creed, Self
from companion.identity.history import revise
from companion.store.backups import remedy
from companion.store.database import Store


@dataclass(frozen=True)
class Identity:
    born: datetime
    creed: Creed
    original: Self
    current: Self


def give_birth(store: Store, creed: Creed, original: Self, at: datetime, card: str = "") -> None:
    record = {"at": at.isoformat(), "creed": creed.model_dump_json(), "original_self": original.model_dump_json()}
    with store.transaction():
        store.insert("birth", id=1, hash=_hash(*record.values()), card=card, **record)
        revise(store, original, "birth", at, "birth")


def is_born(store: Store) -> bool:
    return bool(store.value("SELECT EXISTS (SELECT 1 FROM birth) OR EXISTS (SELECT 1 FROM selves)"))


def load_identity(store: Store) -> Identity:
    rows = store.rows("SELECT at, creed, original_self, hash FROM birth")
    current = store.value("SELECT self FROM selves ORDER BY id DESC LIMIT 1")
    if not rows or not current or _hash(*rows[0][:3]) != rows[0]["hash"]:
        raise DamagedError(
            f"{store.path}: the creed or the original self has been altered since birth.",
            remedy=remedy(store.path.parent),
        )
    return Identity(
        born=datetime.fromisoformat(rows[0]["at"]),
        creed=Creed.model_validate_json(rows[0]["creed"]),
        original=Self.model_validate_json(rows[0]["original_self"]),
        current=Self.model_validate_json(current),
    )


def _hash(*fields: str) -> str:
    return hashlib.sha256(json.dumps(fields).encode()).hexdigest()
