"""What the companion believes about the user, each belief with the words that show it.

Beliefs that cannot hold together form a line. The latest in a line is current and the rest are history, so correcting
or forgetting one needs no repair of the others. A belief's `place` in its line is its time, except that one stated now
always stands after those stated before it, whatever the clock said of them.
"""

import json
import re
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime

from companion.errors import InputError
from companion.memory.episodes import CHAT_THREAD, Memory
from companion.memory.keys import CHANGES
from companion.memory.statements import BeliefKind, Meant, Statement
from companion.memory.text import shorten
from companion.store.database import Store

_MOST_INSTRUCTIONS = 8
_FOR_TODAY = re.compile(
    r"(?i)(?<!from )(?<!starting )(?<!as of )\b(?:today|tonight|this (?:morning|afternoon|evening))\b"
)
_SELECT = """
    SELECT b.*, e.at, e.importance, (
        SELECT later.id FROM beliefs AS later JOIN episodes AS le ON le.id = later.episode_id
        WHERE later.line = b.line AND le.status = 'current' AND later.place = b.place AND later.id > b.id
        ORDER BY later.id LIMIT 1) AS next_at_once, (
        SELECT later.id FROM beliefs AS later JOIN episodes AS le ON le.id = later.episode_id
        WHERE later.line = b.line AND le.status = 'current' AND later.place > b.place
        ORDER BY later.place, later.id LIMIT 1) AS next_afterwards
    FROM beliefs AS b JOIN episodes AS e ON e.id = b.episode_id WHERE """
_AMONG = "IN (SELECT value FROM json_each(?))"
_NO_LABELS = "topic = '', name = '', relation = '', embedder = '', vector = x''"
_NO_STATEMENT = "statement = '', first_day = '', last_day = '', context_id = NULL"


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
    statement: str
    """In plain English. Empty while it rests on its quote alone."""
    about: str
    """Whom it is about. Empty for the user."""
    meant: Meant
    first_day: date | None
    last_day: date | None
    importance: int

    @property
    def words(self) -> str:
        return self.statement or self.quote

    @property
    def holds(self) -> bool:
        return self.meant != "unreal" and not self.superseded_by


class Beliefs:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, memory: Memory, statement: Statement) -> int:
        """The new belief starts a line of its own."""
        with self._store.transaction():
            blank = dict.fromkeys(("holder", "kind", "topic", "relation", "name", "quote"), "")
            number = self._store.insert("beliefs", episode_id=memory.id, place=memory.at.timestamp(), **blank)
            self.restate(number, statement)
        return number

    def restate(self, number: int, statement: Statement) -> None:
        """The belief leaves the line that it was in."""
        first, last = map(str, statement.days) if statement.days else ("", "")
        with self._changing():
            self._store.update(
                "beliefs",
                number,
                kind=statement.kind,
                topic=statement.topic,
                name=statement.topic if statement.kind == "person" else "",
                quote=statement.quote,
                statement=statement.text,
                meant=statement.meant,
                first_day=first,
                last_day=last,
                context_id=statement.context_id,
                embedder="",
                line=self._store.value("SELECT coalesce(max(line), 0) + 1 FROM beliefs"),
            )

    def join(self, number: int, other: int, *, follows: bool) -> None:
        """Put two beliefs, with their histories, on one line. If the first `follows`, it stands after all in that
        line that was stored before it."""
        line_of = "(SELECT line FROM beliefs WHERE id = ?{})"
        with self._changing():
            self._store.execute(
                f"UPDATE beliefs SET line = {line_of.format(2)} WHERE line = {line_of.format(1)}", [number, other]
            )
            if follows:
                self._store.execute(
                    """UPDATE beliefs SET place = (SELECT max(earlier.place) FROM beliefs AS earlier
                       WHERE earlier.line = beliefs.line AND earlier.episode_id <= beliefs.episode_id) WHERE id = ?""",
                    [number],
                )

    def instruct(self, memory: Memory, words: str) -> int:
        """A standing instruction, in the user's words. Reading the message settles which earlier one it replaces."""
        return self.add(memory, Statement(shorten(words, 300), "instruction"))

    def remove(self, number: int) -> None:
        with self._changing():
            self._store.execute("DELETE FROM beliefs WHERE id = ?", [number])

    def unlearn(self, episodes: Collection[int]) -> None:
        with self._changing():
            self._store.execute(f"DELETE FROM beliefs WHERE episode_id {_AMONG}", [json.dumps(list(episodes))])

    def erase(self, left: dict[int, str], mentions: Callable[[str], bool]) -> set[int]:
        """`left` is what remains of each erased episode. A statement may draw on any part of its message, or on the
        one before, so those that keep their quote lose the rest. Returns the episodes that need reading again."""
        touched = f"(episode_id {_AMONG} OR context_id {_AMONG}) AND kind != 'mood'"
        values = [json.dumps(list(left))] * 2
        with self._changing():
            for number, text in left.items():
                self._store.execute("DELETE FROM beliefs WHERE episode_id = ? AND instr(?, quote) = 0", [number, text])
            again = self._store.tuples(f"SELECT episode_id FROM beliefs WHERE {touched} AND holder = ''", values)
            self._store.execute(f"UPDATE beliefs SET {_NO_LABELS}, {_NO_STATEMENT} WHERE {touched}", values)
            for number, *labels in self._store.tuples("SELECT id, topic, relation, name FROM beliefs"):
                if any(map(mentions, labels)):
                    self._store.execute(f"UPDATE beliefs SET {_NO_LABELS} WHERE id = ?", [number])
        return {number for (number,) in again}

    def stating(self, mentions: Callable[[str], bool]) -> list[Belief]:
        """Beliefs whose statement mentions it. The user may have called it something else, or used another language."""
        rows = self._store.tuples("SELECT id, statement FROM beliefs WHERE statement != '' AND kind != 'mood'")
        return self._where(f"b.id {_AMONG}", json.dumps([number for number, text in rows if mentions(text)]), ever=True)

    def version(self) -> tuple[int, int]:
        return self._store.mark(CHANGES), self._store.mark("edits")

    def get(self, number: int) -> Belief:
        if not (found := self._where("b.id = ?", number)):
            raise InputError(f"There is no belief {number}.")
        return found[0]

    def among(self, numbers: Iterable[int]) -> list[Belief]:
        return self._where(f"b.id {_AMONG}", json.dumps(list(numbers)))

    def shown_by(self, episodes: Collection[int]) -> list[Belief]:
        return self._where(f"b.episode_id {_AMONG} AND +b.holder = '' ORDER BY b.id", json.dumps(list(episodes)))

    def in_context(self, episode: int) -> list[Belief]:
        """Those of its statements that draw on an earlier message too."""
        return self._where("b.episode_id = ? AND b.context_id IS NOT NULL AND b.statement != ''", episode)

    def line_of(self, belief: Belief) -> list[Belief]:
        """The belief with its history, oldest first."""
        return self._where("b.line = (SELECT line FROM beliefs WHERE id = ?) ORDER BY b.place, b.id", belief.id)

    def neighbours(self, belief: Belief) -> list[Belief]:
        """The one that it replaced, and the one that replaced it."""
        return [one for one in self.line_of(belief) if belief.id == one.superseded_by or one.id == belief.superseded_by]

    def about_user(self) -> list[Belief]:
        """Newest first. Saying the same thing again is not a change, so only the latest saying is listed."""
        beliefs = self._where("b.holder = '' AND b.meant != 'unreal' ORDER BY b.place DESC, b.id DESC")
        return list({(belief.words.lower(), belief.last_day): belief for belief in reversed(beliefs)}.values())[::-1]

    def weightiest(self, most: int) -> list[Belief]:
        """Of what has been read and still holds, apart from moods and instructions."""
        read = """b.holder = '' AND b.statement != '' AND b.kind NOT IN ('mood', 'instruction')
                  AND coalesce(next_at_once, next_afterwards) IS NULL ORDER BY e.pinned DESC, e.importance DESC"""
        return self._where(f"{read}, b.place DESC LIMIT ?", most)

    def lasting(self, first: date, last: date) -> list[Belief]:
        """What the user said of their life on these days, and still holds. Oldest first."""
        said = """b.episode_id IN (SELECT id FROM episodes WHERE day BETWEEN ? AND ?) AND +b.holder = ''
                  AND b.kind NOT IN ('mood', 'instruction') ORDER BY b.id"""
        return [belief for belief in self._where(said, str(first), str(last)) if belief.holds]

    def events(self, since: date) -> list[Belief]:
        """Those that end on that day or later, and have not been moved or called off. The latest told first."""
        dated = self._where("b.kind = 'event' AND b.last_day >= ? ORDER BY b.place DESC, b.id DESC", str(since))
        return [belief for belief in dated if belief.holds]

    def moods(self, after: int) -> list[Belief]:
        """Those that the model has read since the one of that id."""
        return self._where("b.kind = 'mood' AND b.id > ? AND b.statement != '' ORDER BY b.id", after)

    def latest_mood(self) -> Belief | None:
        return next(iter(self._where("b.kind = 'mood' AND +b.holder = '' ORDER BY b.id DESC LIMIT 1")), None)

    def instructions(self, *, ever: bool = False) -> list[Belief]:
        """The standing instructions that hold, or all there have been. Oldest first."""
        held = self._where("b.kind = 'instruction' AND b.holder = '' ORDER BY b.place, b.id")
        today = self._store.value("SELECT day FROM episodes WHERE thread = ? ORDER BY id DESC LIMIT 1", [CHAT_THREAD])
        lapsed = {one.id for one in held if _FOR_TODAY.search(one.quote) and str(one.at.date()) < (today or "")}
        latest = {one.quote.lower(): one for one in held if one.holds and one.id not in lapsed}
        return held if ever else list(latest.values())[-_MOST_INSTRUCTIONS:]

    def replacing(self, memory_id: int) -> list[Belief]:
        """What is now believed in place of anything that this memory said."""
        said = "b.episode_id = ? AND b.kind != 'mood'"
        outdated = [belief for belief in self._where(said, memory_id) if belief.superseded_by]
        pairs = [(old, self.line_of(old)[-1]) for old in outdated]
        return [new for old, new in pairs if new.memory_id != memory_id and new.words.lower() != old.words.lower()]

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self._store.transaction():
            yield
            self._store.set_mark(CHANGES, self._store.mark(CHANGES) + 1)

    def _where(self, condition: str, *values: object, ever: bool = False) -> list[Belief]:
        """With `ever`, those of memories that have been corrected count too."""
        current = "" if ever else "e.status = 'current' AND "
        return [_belief(row) for row in self._store.rows(_SELECT + current + condition, values)]


def _belief(row: sqlite3.Row) -> Belief:
    first, last = (date.fromisoformat(day) if day else None for day in (row["first_day"], row["last_day"]))
    return Belief(
        id=row["id"],
        kind=row["kind"],
        topic=row["topic"],
        quote=row["quote"],
        at=datetime.fromisoformat(row["at"]),
        memory_id=row["episode_id"],
        superseded_by=row["next_at_once"] or row["next_afterwards"],
        statement=row["statement"],
        about=row["name"] or row["relation"],
        meant=row["meant"],
        first_day=first,
        last_day=last,
        importance=row["importance"],
    )
