"""The record of what the companion has tried in the browser. Text arrives here with its passwords already masked."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from companion.browser.instruction import Instruction
from companion.browser.words import overlap
from companion.store.database import Store

Way = Literal["model", "skill", "repair", "practice", "demonstration"]
Result = Literal["unknown", "verified", "confirmed", "unconfirmed", "failed", "stopped"]
"""`verified` is a check in code, and `confirmed` the user's word. One cut short by a crash stays `unknown`."""
SUCCESSES = ("verified", "confirmed")
KEEP_SCREENSHOTS_OF = 50
_LOOK_BACK = 300
_NEAR = 0.5
_VERDICTS = {
    "unknown": "Unfinished, outcome unknown",
    "verified": "Succeeded (checked)",
    "confirmed": "Succeeded (on your word)",
    "unconfirmed": "Done but not confirmed",
    "failed": "Failed",
    "stopped": "Stopped",
}
_WAYS = {
    "model": "without a skill",
    "skill": "with a skill",
    "repair": "after a skill fell short",
    "practice": "in practice",
    "demonstration": "as shown to it",
}


@dataclass(frozen=True)
class Attempt:
    id: int
    at: datetime
    goal: str
    url: str
    way: Way
    result: Result
    lesson: str
    skill_id: int | None
    model_calls: int
    task: str
    """Which of the offline site's tasks this is an instance of, if any."""
    goal_id: int | None
    """The companion's own goal that the attempt served. None if the user asked for it."""

    @property
    def succeeded(self) -> bool:
        return self.result in SUCCESSES

    @property
    def verdict(self) -> str:
        return f"{_VERDICTS[self.result]}, {_WAYS[self.way]}" if self.result != "unknown" else _VERDICTS["unknown"]


@dataclass(frozen=True)
class StepRecord:
    """One step, as recorded."""

    action: str
    url: str
    took: bool | None
    """None if it was approved and begun, and its outcome is not known."""
    screenshot: bytes = b""
    """A JPEG of the page after it. There is none where a password was on show."""


class Attempts:
    def __init__(self, store: Store) -> None:
        self._store = store

    def begin(self, goal: str, url: str, at: datetime, task: str, goal_id: int | None) -> int:
        when = {"at": at.isoformat(), "day": str(at.date())}
        return self._store.insert("attempts", goal=goal, url=url, task=task, goal_id=goal_id, **when)

    def note(self, attempt: int, steps_taken: Sequence[StepRecord]) -> None:
        with self._store.transaction():
            for number, step in enumerate(steps_taken, 1):
                values = [attempt, number, step.action, step.url, step.took, step.screenshot]
                self._store.execute("INSERT OR REPLACE INTO attempt_steps VALUES (?, ?, ?, ?, ?, ?)", values)

    def end(self, attempt: int, **columns: object) -> None:
        with self._store.transaction():
            self._store.update("attempts", attempt, journalled=False, **columns)
            old = attempt - KEEP_SCREENSHOTS_OF
            sql = "UPDATE attempt_steps SET screenshot = x'' WHERE attempt_id <= ? AND screenshot != x''"
            self._store.execute(sql, [old])

    def latest(self, limit: int) -> list[Attempt]:
        return self.where("1 ORDER BY id DESC LIMIT ?", limit)

    def where(self, condition: str, *values: object) -> list[Attempt]:
        columns = ", ".join(Attempt.__dataclass_fields__)
        rows = self._store.tuples(f"SELECT {columns} FROM attempts WHERE {condition}", values)
        return [Attempt(number, datetime.fromisoformat(at), *rest) for number, at, *rest in rows]

    def steps_taken(self, attempt: int) -> list[StepRecord]:
        sql = "SELECT action, url, took, screenshot FROM attempt_steps WHERE attempt_id = ? ORDER BY number"
        return [
            StepRecord(a, url, t if t is None else bool(t), s) for a, url, t, s in self._store.tuples(sql, [attempt])
        ]

    def nearest(self, instruction: Instruction) -> Attempt | None:
        """The most alike in wording. Among equals a success, and then the latest."""
        tried = self.where("lesson != '' ORDER BY id DESC LIMIT ?", _LOOK_BACK)
        rated = [(overlap(instruction.words, Instruction(attempt.goal).words), attempt) for attempt in tried]
        near = [(share, attempt.result != "failed", attempt.id, attempt) for share, attempt in rated if share >= _NEAR]
        return max(near)[-1] if near else None
