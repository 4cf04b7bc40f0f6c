"""What a night's critique adds to the facts of a day: words of its own, lessons, and what it will try next."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

from companion.store.database import Store

Section = Literal["voice", "noticed", "wondered", "wrong", "wants", "lesson", "tomorrow", "theme"]
PARAGRAPHS: tuple[Section, ...] = ("voice", "noticed", "wondered", "wrong", "wants")
"""With which a day's page opens. 0.1.0 wrote only the first."""


@dataclass(frozen=True)
class Remark:
    section: Section
    text: str
    evidence: tuple[str, ...]


class Remarks:
    def __init__(self, store: Store) -> None:
        self._store = store

    def on(self, day: date) -> list[Remark]:
        return self._where("day = ?", str(day))

    def lessons(self, since: date) -> list[Remark]:
        return self._where("day >= ? AND section = 'lesson'", str(since))

    def _where(self, condition: str, day: str) -> list[Remark]:
        rows = self._store.tuples(f"SELECT section, text, evidence FROM remarks WHERE {condition} ORDER BY id", [day])
        return [Remark(section, text, tuple(evidence.split())) for section, text, evidence in rows]

    def keep(self, day: date, remarks: Sequence[Remark], sections: Collection[Section]) -> None:
        """In place of those that the day has in these sections."""
        with self._store.transaction():
            for section in sections:
                self._store.execute("DELETE FROM remarks WHERE day = ? AND section = ?", [str(day), section])
            for one in remarks:
                evidence = " ".join(one.evidence)
                self._store.insert("remarks", day=str(day), section=one.section, text=one.text, evidence=evidence)

    def touching(self, mentions: Callable[[str], bool], gone: Collection[str]) -> list[int]:
        rows = self._store.tuples("SELECT id, text, evidence FROM remarks")
        return [number for number, text, cited in rows if mentions(text) or any(one in gone for one in cited.split())]

    def erase(self, numbers: Collection[int]) -> None:
        for number in numbers:
            self._store.execute("DELETE FROM remarks WHERE id = ?", [number])
