"""`Browser`, which `Companion.browser` returns. To the exact steps it adds tasks, practice and demonstrations."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import TracebackType
from typing import Self, TypeVar

from pydantic import BaseModel

from companion.browser.approval import Approver
from companion.browser.logins import Logins
from companion.browser.pilot.extraction import extract
from companion.browser.pilot.reader import Reader
from companion.browser.practice import Practice, Practised
from companion.browser.recorder import Recorder
from companion.browser.site.tasks import site_task
from companion.browser.steps import Steps
from companion.browser.task import OnStep, Task
from companion.browser.task_log import Outcome, TaskLog, Trial, Verify
from companion.errors import BrowserError

Check = str | Callable[[], object]
"""JavaScript, or a function, that is true once the task is done."""
Shape = TypeVar("Shape", bound=BaseModel)


@dataclass
class Demonstration:
    skill_id: int | None = None
    """Set once the block has ended."""


class Browser(Steps):
    """One task at a time. `stop`, `screenshot` and `close` may be called from another thread meanwhile."""

    def __init__(
        self, log: TaskLog, logins: Logins, approve: Approver | None, strict: bool, on_close: Callable[[], object]
    ) -> None:
        super().__init__(log, logins, strict)
        self._approve, self._on_close = approve, on_close
        self._stop = threading.Event()
        self.closed = False

    def __enter__(self) -> Self:
        try:
            self._sandbox.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self.close()

    def close(self) -> None:
        self.stop()
        if not self.closed:
            self.closed = True
            self._sandbox.close()
            self._on_close()

    def stop(self) -> None:
        """End the task or the practice that is under way."""
        self._stop.set()

    def do(
        self,
        instruction: str,
        verify: Check | None = None,
        *,
        budget: int = 40,
        learn: bool = True,
        on_step: OnStep = lambda _: None,
        approve: Approver | None = None,
    ) -> Outcome:
        """With `learn=False` it uses what it knows, and stores nothing. `approve` stands in if the browser has none."""
        self._stop = threading.Event()
        check = self._check(verify) if verify is not None else None
        task = Task(self._log, self._log.read(instruction), check, self._approve or approve, on_step)
        return task.do(budget, self._stop, learn=learn)

    def shows(self, claim: str) -> bool:
        """Whether the page bears out a sentence in plain words. The model judges that, and can be wrong."""
        return Reader(self._log.asker()).bears_out(self._log.read(claim).text, self.read())

    def extract(self, wanted: str, shape: type[Shape]) -> Shape:
        """Fill a pydantic model from the page. Every text and number in it stands on the page."""
        return extract(self._log.asker(), self._log.read(wanted).text, shape, self.read())

    def confirm(self, outcome: Outcome, right: bool = True) -> Outcome:
        """The user's word on a task that had no check."""
        return self._log.confirm(outcome, right)

    def practise(
        self, start: Callable[[int], str], verify: Check, seconds: float = 120, *, moves: float = math.inf
    ) -> Practised:
        """`start(n)` sets up episode n, the same each time, and returns its instruction."""
        self._stop = threading.Event()
        return Practice(self._log, start, self._check(verify), self._stop).run(seconds, moves)

    def start_task(self, name: str, number: int) -> tuple[str, str]:
        """Set up an episode of one of the offline site's tasks. Returns its instruction and its check."""
        task = site_task(name, number)
        self.open(task.url)
        return task.instruction, task.check

    def practise_task(self, name: str, seconds: float = 120, *, first: int = 0, moves: float = math.inf) -> Practised:
        checks = [""]

        def start(number: int) -> str:
            instruction, checks[0] = self.start_task(name, first + number)
            return instruction

        return self.practise(start, lambda: self.holds(checks[0]), seconds, moves=moves)

    @contextmanager
    def demonstration(self, instruction: str, verify: Check | None = None) -> Iterator[Demonstration]:
        """Learn from the block's exact steps or, if it takes none, from what a person does in the window meanwhile."""
        task, check = self._log.read(instruction), self._check(verify) if verify is not None else None
        recorder, shown, first = Recorder(), Demonstration(), self.read().without(instruction)
        scripted = self._shown = []
        self._sandbox.witness(recorder.saw)
        try:
            yield shown
        finally:
            self._shown = None
            self._sandbox.witness(None)
        moves = [move.without(instruction) for move in scripted or recorder.moves(self.read())]
        if not moves or (check and not check()):
            raise BrowserError(f"Nothing was learned: {'the check did not pass' if moves else 'nothing was done'}.")
        steps_taken = [self._log.step_record(move, photograph=move is moves[-1]) for move in moves]
        trial = Trial(task, first, moves, "demonstration")
        shown.skill_id = self._log.close(trial, "verified" if check else "confirmed", steps_taken)
        if not shown.skill_id:
            holds_private = any(move.action.verb in ("type", "upload") for move in moves)
            private = "a password is never stored, nor a file's name, so the instruction has to give it"
            raise BrowserError(f"Nothing was learned: {private if holds_private else 'the steps changed nothing'}.")

    def _check(self, verify: Check) -> Verify:
        return lambda: bool(verify()) if callable(verify) else self.holds(verify)
