"""What a night's critique adds to the facts of a day: words of its own, and what it will try next."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

from companion.store.database import Store


@dataclass(frozen=True)
class Remark:
    section: Literal["voice", "tomorrow"]
    text: str
    evidence: tuple[str, ...]


class Remarks:
    def __init__(self, store: Store) -> None:
        self._store = store

    def on(self, day: date) -> list[Remark]:
        rows = self._store.tuples("SELECT section, text, evidence FROM remarks WHERE day = ? ORDER BY id", [str(day)])
        return [Remark(section, text, tuple(evidence.split())) for section, text, evidence in rows]

    def keep(self, day: date, remarks: Sequence[Remark]) -> None:
        with self._store.transaction():
            self._store.execute("DELETE FROM remarks WHERE day = ?", [str(day)])
            for one in remarks:
                evidence = " ".join(one.evidence)
                self._store.insert("remarks", day=str(day), section=one.section, text=one.text, evidence=evidence)

    def touching(self, mentions: Callable[[str], bool], gone: Collection[str]) -> list[int]:
        rows = self._store.tuples("SELECT id, text, evidence FROM remarks")
        return [number for number, text, cited in rows if mentions(text) or any(one in gone for one in cited.split())]

    def erase(self, numbers: Collection[int]) -> None:
        for number in numbers:
            self._store.execute("DELETE FROM remarks WHERE id = ?", [number])
