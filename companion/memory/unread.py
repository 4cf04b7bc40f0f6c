"""The user's messages that the model has yet to read."""

import json
from collections.abc import Collection
from dataclasses import dataclass

from companion.store.database import Store

_KEYED = "import_key IN (SELECT value FROM json_each(?))"


@dataclass(frozen=True)
class Waiting:
    episode_id: int
    past: bool
    """From an import or an earlier version, and so in no hurry."""
    backdated: bool
    """Its date was given, and says where it stands among the others."""


class Unread:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, episode_id: int, *, backdated: bool = False) -> None:
        self._store.execute("INSERT OR IGNORE INTO unread VALUES (?, 0, ?, 0)", [episode_id, backdated])

    def add_imported(self, keys: Collection[str]) -> None:
        """Those that were read before are left out."""
        self._store.execute(
            f"""INSERT OR IGNORE INTO unread SELECT id, 1, 1, epoch FROM episodes
                WHERE {_KEYED} AND status = 'current' AND NOT was_read""",
            [json.dumps(list(keys))],
        )

    def disown(self, keys: Collection[str]) -> set[int]:
        """For imported words that are no longer taken for the user's. Returns their ids."""
        rows = self._store.tuples(f"SELECT id FROM episodes WHERE {_KEYED}", [json.dumps(list(keys))])
        for (number,) in rows:
            self._store.update("episodes", number, was_read=False)
            self.remove(number)
        return {number for (number,) in rows}

    def next(self) -> Waiting | None:
        """New messages in their order, then past ones from the newest back."""
        rows = self._store.tuples(
            "SELECT episode_id, past, backdated FROM unread ORDER BY past, epoch DESC, episode_id LIMIT 1"
        )
        return next((Waiting(number, bool(past), bool(backdated)) for number, past, backdated in rows), None)

    def count(self) -> int:
        return int(self._store.value("SELECT count(*) FROM unread"))

    def first_new(self) -> int | None:
        waiting = self.next()
        return waiting.episode_id if waiting and not waiting.past else None

    def remove(self, episode_id: int) -> None:
        self._store.execute("DELETE FROM unread WHERE episode_id = ?", [episode_id])
