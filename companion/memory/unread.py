"""The user's messages that the model has yet to read."""

from collections.abc import Iterable
from dataclasses import dataclass

from companion.store.database import Store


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

    def add_imported(self, keys: Iterable[str]) -> None:
        """Those that were read before are left out."""
        with self._store.transaction():
            for key in keys:
                self._store.execute(
                    """INSERT OR IGNORE INTO unread SELECT id, 1, 1, epoch FROM episodes
                       WHERE import_key = ? AND status = 'current' AND NOT was_read""",
                    [key],
                )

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
