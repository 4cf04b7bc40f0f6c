"""What it believes about the user, each belief in their own words.

Statements about one matter form a line. The latest in a line is current and the rest are history, so correcting or
forgetting one needs no repair of the others. A statement's `place` in its line is its time, except that one made now
always stands after those made before it, whatever the clock said of them.
"""

import math
import re
import sqlite3
from dataclasses import dataclass
from datetime import date, datetime

from companion.memory.episodes import CHAT_THREAD, Memory
from companion.memory.statements import BeliefKind, Statement, order_topic, retracted_words, statements
from companion.memory.text import content_words, shorten
from companion.store.database import Store

_MOST_INSTRUCTIONS = 8
_FOR_TODAY = re.compile(
    r"(?i)(?<!from )(?<!starting )(?<!as of )\b(?:today|tonight|this (?:morning|afternoon|evening))\b"
)
_SELECT = """
    SELECT b.*, e.at, (
        SELECT later.id FROM beliefs AS later JOIN episodes AS le ON le.id = later.episode_id
        WHERE later.line = b.line AND le.status = 'current' AND later.place = b.place AND later.id > b.id
        ORDER BY later.id LIMIT 1) AS next_at_once, (
        SELECT later.id FROM beliefs AS later JOIN episodes AS le ON le.id = later.episode_id
        WHERE later.line = b.line AND le.status = 'current' AND later.place > b.place
        ORDER BY later.place, later.id LIMIT 1) AS next_afterwards
    FROM beliefs AS b JOIN episodes AS e ON e.id = b.episode_id WHERE e.status = 'current' AND """


@dataclass(frozen=True)
class Belief:
    id: int
    kind: BeliefKind
    topic: str
    quote: str
    at: datetime
    memory_id: int
    superseded_by: int | None
    """The id of the belief that replaced this one. None while it is current."""


class Beliefs:
    def __init__(self, store: Store) -> None:
        self._store = store

    def notice(self, memory: Memory, *, instructions: bool = True, backdated: bool = False) -> None:
        """Only what the user gave it directly counts: never its own words, a page or an import."""
        if memory.source == "user":
            for statement in statements(memory.text):
                if statement.kind != "instruction" or (instructions and memory.voice == "user"):
                    self.add(memory, statement, backdated)

    def add(self, memory: Memory, statement: Statement, backdated: bool = False) -> int:
        holder = "" if memory.voice == "user" else memory.speaker
        relation, name = statement.relation, statement.name
        with self._store.transaction():
            if name and not relation:
                sql = "SELECT relation FROM beliefs WHERE holder = ? AND name = ? ORDER BY id DESC LIMIT 1"
                relation = self._store.value(sql, [holder, name]) or ""
            line = self._line(holder, statement, relation)
            about = {"kind": statement.kind, "topic": statement.topic, "relation": relation, "name": name}
            number = self._store.insert("beliefs", episode_id=memory.id, holder=holder, quote=statement.quote, **about)
            place = max(memory.at.timestamp(), self._place_to_follow(line, memory, backdated) or -math.inf)
            self._store.update("beliefs", number, line=line or number, place=place)
        return number

    def instruct(self, memory: Memory, words: str) -> int:
        """A standing instruction, in the user's words."""
        return self.add(memory, Statement(shorten(words, 300), "instruction", order_topic(words)))

    def remove(self, number: int) -> None:
        self._store.execute("DELETE FROM beliefs WHERE id = ?", [number])

    def about_user(self) -> list[Belief]:
        """Newest first. Saying the same thing again is not a change, so only the latest saying is listed."""
        beliefs = self._where("b.holder = '' ORDER BY b.place DESC, b.id DESC")
        return list({(belief.topic, belief.quote.lower()): belief for belief in reversed(beliefs)}.values())[::-1]

    def lasting(self, first: date, last: date) -> list[Belief]:
        """What the user said of their life on these days, and still holds. Oldest first."""
        said = """b.episode_id IN (SELECT id FROM episodes WHERE day BETWEEN ? AND ?) AND +b.holder = ''
                  AND b.kind NOT IN ('mood', 'instruction') ORDER BY b.id"""
        return [belief for belief in self._where(said, str(first), str(last)) if not belief.superseded_by]

    def instructions(self, *, ever: bool = False) -> list[Belief]:
        """The standing instructions that hold, or all there have been. Oldest first."""
        held = self._where("b.kind = 'instruction' AND b.holder = '' ORDER BY b.place, b.id")
        today = self._store.value("SELECT day FROM episodes WHERE thread = ? ORDER BY id DESC LIMIT 1", [CHAT_THREAD])
        lapsed = {one.id for one in held if _FOR_TODAY.search(one.quote) and str(one.at.date()) < (today or "")}
        latest = {one.quote.lower(): one for one in held if not one.superseded_by and one.id not in lapsed}
        return held if ever else list(latest.values())[-_MOST_INSTRUCTIONS:]

    def replacing(self, memory_id: int) -> list[Belief]:
        """What is now believed in place of anything that this memory said."""
        said = "b.episode_id = ? AND b.kind != 'mood'"
        outdated = [belief for belief in self._where(said, memory_id) if belief.superseded_by]
        latest = "b.line = (SELECT line FROM beliefs WHERE id = ?) ORDER BY b.place DESC, b.id DESC LIMIT 1"
        pairs = [(old, self._where(latest, old.id)[0]) for old in outdated]
        return [new for old, new in pairs if new.memory_id != memory_id and new.quote.lower() != old.quote.lower()]

    def _place_to_follow(self, line: int | None, memory: Memory, backdated: bool) -> float | None:
        sql = "SELECT max(place) FROM beliefs WHERE line = ?"
        corrected = "episode_id IN (SELECT source_id FROM links WHERE episode_id = ? AND relation = 'corrects')"
        place: float | None = (
            self._store.value(f"{sql} AND {corrected}", [line, memory.id])
            if backdated
            else self._store.value(sql, [line])
        )
        return place

    def _line(self, holder: str, statement: Statement, relation: str) -> int | None:
        if statement.topic:
            # Two people are the same if their names agree, or, where one has no name, their relations do.
            line = self._store.value(
                """SELECT line FROM beliefs WHERE holder = ?1 AND topic = ?2
                   AND iif(name != '' AND ?3 != '', name = ?3, relation = ?4 AND (relation != '' OR name = ?3))
                   ORDER BY id DESC LIMIT 1""",
                [holder, statement.topic, statement.name, relation],
            )
            if line:
                return int(line)
        if statement.retracts and (ended := retracted_words(statement.quote)):
            sql = "SELECT line, quote FROM beliefs WHERE +holder = ? AND kind NOT IN ('person', 'instruction', 'mood')"
            for line, quote in self._store.tuples(f"{sql} ORDER BY id DESC LIMIT 2000", [holder]):
                if 2 * len(ended & set(content_words(quote))) > len(ended):
                    return int(line)
        return None

    def _where(self, condition: str, *values: object) -> list[Belief]:
        return [_belief(row) for row in self._store.rows(_SELECT + condition, values)]


def _belief(row: sqlite3.Row) -> Belief:
    at = datetime.fromisoformat(row["at"])
    superseded_by = row["next_at_once"] or row["next_afterwards"]
    return Belief(row["id"], row["kind"], row["topic"], row["quote"], at, row["episode_id"], superseded_by)
