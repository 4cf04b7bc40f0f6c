"""The companion's own goals: why each was set, what it thought of doing, and how that went.

A reference names a record: `m12` is a memory, `a4` an attempt in the browser, `g7` a goal, `w2` a project
and `p3` a piece of one.
"""

import sqlite3
from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, astuple, dataclass
from datetime import date, datetime
from typing import Any, Literal

from companion.errors import InputError
from companion.store.database import Store

Kind = Literal["read", "practise", "follow up", "breathe", "morning note", "rehearse", "retest", "make", "ask"]
Drive = Literal["curiosity", "mastery", "relatedness", "coherence"]
Status = Literal["planned", "running", "verified", "failed", "refused", "dropped", "unknown"]
Verdict = Literal["passed", "chosen", "pruned", "no answer"]
Proposer = Literal["template", "model", "user"]
StepTool = Literal["read", "write", "ask", "tell"]
DRIVES: dict[Kind, Drive] = {
    "read": "curiosity",
    "practise": "mastery",
    "follow up": "relatedness",
    "breathe": "relatedness",
    "morning note": "relatedness",
    "rehearse": "coherence",
    "retest": "coherence",
    "make": "mastery",
    "ask": "relatedness",
}


@dataclass(frozen=True)
class Proposal:
    kind: Kind
    key: str
    """A goal with the same key is the same goal, and is not set again once it has passed."""
    subject: str
    """What its drive needs in order to carry it out."""
    title: str
    why: str
    test: str
    """The check of success, in words."""
    because: tuple[str, ...]
    serves: float
    """What success is worth to the user, from 0 to 1."""
    grows: float
    """What it is worth to its own drives."""

    @property
    def drive(self) -> Drive:
        return DRIVES[self.kind]


@dataclass(frozen=True)
class Step:
    id: int
    tool: StepTool
    argument: str
    status: Literal["waiting", "passed", "failed"]
    result: str
    made: tuple[str, ...]
    gain: float


@dataclass(frozen=True)
class Goal(Proposal):
    id: int
    proposer: Proposer
    steps: tuple[Step, ...]
    """Empty until it has a plan, and for a template's goal, which is done in one go."""
    not_before: float
    creed_line: int
    """Counted from 1."""
    at: datetime
    """When it was planned, and once it has run, when it ran."""
    planned_on: date
    """The day on which it was first planned."""
    status: Status
    retry: bool
    """It failed, and the night's critique decided to try again."""
    plan: str
    result: str
    made: tuple[str, ...]
    seconds: float
    beta: float
    predicted: float
    extrinsic: float
    intrinsic: float
    rating: int
    reward: float
    reward_words: str
    lesson: str

    @property
    def ended(self) -> bool:
        """It was carried out, and its check was run."""
        return self.status in ("verified", "failed")

    @property
    def day(self) -> date:
        return self.at.date()

    @property
    def next_step(self) -> Step | None:
        return next((step for step in self.steps if step.status == "waiting"), None)

    @property
    def writes_to_user(self) -> bool:
        """Whether the next thing to do for it is a message."""
        return step.tool in ("ask", "tell") if (step := self.next_step) else self.drive == "relatedness"


@dataclass(frozen=True)
class Thought:
    """A node of the search for a plan. The root is the goal itself."""

    number: int
    parent: int | None
    text: str
    value: float
    harm: float | None
    """The guardian's reading, where 0.5 is its threshold. None if it was not asked or did not answer."""
    verdict: Verdict
    note: str


def numbers_in(references: Sequence[str], letter: str) -> list[int]:
    return [int(reference[1:]) for reference in references if reference[0] == letter]


def _goal(row: sqlite3.Row, steps: tuple[Step, ...]) -> Goal:
    fields: dict[str, Any] = {name: steps if name == "steps" else row[name] for name in Goal.__dataclass_fields__}
    fields |= {name: tuple(row[name].split()) for name in ("because", "made")}
    fields.update(at=datetime.fromisoformat(row["at"]), retry=bool(row["retry"]))
    fields.update(planned_on=date.fromisoformat(row["planned_on"]))
    return Goal(**fields)


def _columns(values: dict[str, Any]) -> dict[str, Any]:
    columns = {name: " ".join(value) if isinstance(value, tuple) else value for name, value in values.items()}
    if at := values.get("at"):
        columns |= {"at": at.isoformat(), "day": str(at.date())}
    return columns


class Goals:
    def __init__(self, store: Store) -> None:
        self.store = store

    def where(self, condition: str, *values: object) -> list[Goal]:
        rows = self.store.rows(f"SELECT * FROM goals WHERE {condition}", values)
        return [_goal(row, () if row["proposer"] == "template" else self._steps(row["id"])) for row in rows]

    def _steps(self, number: int) -> tuple[Step, ...]:
        sql = "SELECT id, tool, argument, status, result, made, gain FROM goal_steps WHERE goal_id = ? ORDER BY id"
        rows: list[dict[str, Any]] = [
            dict(row, made=tuple(row["made"].split())) for row in self.store.rows(sql, [number])
        ]
        return tuple(Step(**row) for row in rows)

    def get(self, number: int) -> Goal:
        if not (found := self.where("id = ?", number)):
            raise InputError(f"There is no goal {number}.")
        return found[0]

    def planned(self) -> list[Goal]:
        """The most promising first."""
        return self.where("status = 'planned' ORDER BY predicted DESC, id")

    def on(self, day: date) -> list[Goal]:
        return self.where("day = ? AND status != 'dropped' ORDER BY at, id", str(day))

    def meant_on(self, day: date) -> list[Goal]:
        """With those that were carried over to a later day."""
        return self.where("day >= ?1 AND planned_on <= ?1 AND status != 'dropped' ORDER BY at, id", str(day))

    def tried(self, key: str) -> list[Goal]:
        return self.where("key = ? AND +status NOT IN ('planned', 'dropped') ORDER BY id", key)

    def behind(self, message_id: int) -> list[Goal]:
        """The goal that sent this message, if one did."""
        return self.where("made = ?1 OR id IN (SELECT goal_id FROM goal_steps WHERE made = ?1)", f"m{message_id}")

    def add(self, proposal: Proposal, creed_line: int, at: datetime, **more: Any) -> int:
        columns = _columns(asdict(proposal) | {"creed_line": creed_line, "at": at} | more)
        return self.store.insert("goals", planned_on=str(at.date()), **columns)

    def add_step(self, number: int, tool: str, argument: str, made: Sequence[str] = ()) -> None:
        self.store.insert("goal_steps", goal_id=number, tool=tool, argument=argument, made=" ".join(made))

    def change_step(self, step: Step, **values: Any) -> None:
        self.store.update("goal_steps", step.id, **_columns(values))

    def change(self, number: int, **values: Any) -> None:
        self.store.update("goals", number, journalled=False, **_columns(values))

    def keep_thoughts(self, number: int, thoughts: Sequence[Thought]) -> None:
        with self.store.transaction():
            self.store.execute("DELETE FROM thoughts WHERE goal_id = ?", [number])
            if not self.where("id = ?", number):
                return
            for thought in thoughts:
                self.store.execute("INSERT INTO thoughts VALUES (?, ?, ?, ?, ?, ?, ?, ?)", [number, *astuple(thought)])

    def thoughts(self, number: int) -> list[Thought]:
        rows = self.store.tuples("SELECT * FROM thoughts WHERE goal_id = ? ORDER BY number", [number])
        return [Thought(*row[1:]) for row in rows]

    def touching(self, mentions: Callable[[str], bool], gone: Collection[str]) -> list[int]:
        """Those that mention something, or that came of or led to one of the records that are `gone`."""
        rows = self.store.tuples(
            """SELECT id,
               because || ' ' || made
               || ' ' || coalesce((SELECT group_concat(s.made, ' ') FROM goal_steps AS s WHERE goal_id = goals.id), ''),
               key || ' ' || subject || ' ' || title || ' ' || why || ' ' || result
               || ' ' || coalesce((SELECT group_concat(text || ' ' || note, ' ') FROM thoughts WHERE goal_id = id), '')
               || ' ' || coalesce((SELECT group_concat(argument || ' ' || s.result, ' ') FROM goal_steps AS s
                                   WHERE goal_id = goals.id), '')
               FROM goals ORDER BY id"""
        )
        found, gone = [], set(gone)
        for number, cited, text in rows:
            if mentions(text) or gone.intersection(cited.split()):
                found.append(number)
                gone.add(f"g{number}")
        return found

    def erase(self, numbers: Sequence[int]) -> None:
        for number in numbers:
            self.store.execute("DELETE FROM goals WHERE id = ?", [number])
        self.store.execute("DELETE FROM verdicts")  # hashes of plans, which could confirm a guess
