"""Forgetting, among what the browser has stored."""

import json
from collections.abc import Callable, Collection
from dataclasses import dataclass
from urllib.parse import unquote_plus

from companion.store.database import Store


@dataclass(frozen=True)
class Traces:
    attempts: tuple[int, ...]
    skills: tuple[int, ...]
    watches: tuple[int, ...]

    def remarks(self) -> tuple[str, ...]:
        counts = {"Browser tasks": self.attempts, "Skills": self.skills, "Watched pages": self.watches}
        return tuple(f"{what} erased with it: {len(found):,}." for what, found in counts.items() if found)


def find_traces(store: Store, mentions: Callable[[str], bool], episodes: Collection[int]) -> Traces:
    """The attempts, skills and watches that `mentions` picks, and the watches asked for in one of these episodes."""

    def among(sql: str) -> list[int]:
        return [number for number, text in store.tuples(sql) if mentions(text) or mentions(unquote_plus(text))]

    attempts = among("SELECT id, goal || ' ' || url || ' ' || lesson FROM attempts")
    attempts += among("SELECT attempt_id, action || ' ' || url FROM attempt_steps")
    skills = among(
        """SELECT skills.id, atom FROM skills, json_tree(program)
           WHERE type = 'text' AND key NOT IN ('do', 'role', 'shape')"""
    )
    watches = among("SELECT id, url FROM watches")
    watches += [number for number, asked in store.tuples("SELECT id, episode_id FROM watches") if asked in episodes]
    return Traces(*(tuple(dict.fromkeys(found)) for found in (attempts, skills, watches)))


def erase_traces(store: Store, traces: Traces, *, screenshots: bool) -> None:
    with store.transaction():
        for table, numbers in vars(traces).items():
            store.execute(f"DELETE FROM {table} WHERE id IN (SELECT value FROM json_each(?))", [json.dumps(numbers)])
        if screenshots:
            store.execute("UPDATE attempt_steps SET screenshot = x'' WHERE screenshot != x''")


def count_screenshots(store: Store) -> int:
    return int(store.value("SELECT count(*) FROM attempt_steps WHERE screenshot != x''"))
