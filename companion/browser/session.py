"""`Browser`, which `Companion.browser` returns: exact steps, tasks in plain language, practice and demonstrations."""

import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from companion.browser.approval import Approver
from companion.browser.article import main_lines
from companion.browser.naming import Named
from companion.browser.page import CLICKABLE, TICKABLE, Action, Control, Move, Page, Verb
from companion.browser.practice import Practice, Practised
from companion.browser.recorder import Recorder
from companion.browser.site.tasks import site_task
from companion.browser.task import OnStep, Task
from companion.browser.task_log import Outcome, TaskLog, Trial, Verify
from companion.browser.words import Fit, fit
from companion.errors import BrowserError, InputError

Check = str | Callable[[], object]
"""JavaScript, or a function, that is true once the task is done."""
WAIT_SECONDS = 5.0


@dataclass
class Demonstration:
    skill_id: int | None = None
    """Set once the block has ended."""


class Browser:
    """One task at a time. `stop`, `screenshot` and `close` may be called from another thread meanwhile."""

    def __init__(self, log: TaskLog, approve: Approver | None, on_close: Callable[[], object]) -> None:
        self._log, self._sandbox, self._approve, self._on_close = log, log.sandbox, approve, on_close
        self._stop = threading.Event()
        self._shown: list[Move] | None = None
        self._found_on: Page | None = None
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

    # Looking

    @property
    def url(self) -> str:
        return self._sandbox.url

    def read(self) -> Page:
        return self._sandbox.read()

    def evaluate(self, script: str) -> Any:
        """For the script's author. The model is never offered this."""
        return self._sandbox.evaluate(script)

    def holds(self, script: str) -> bool:
        """Whether some JavaScript is true. It is false if it throws, since what it looks at may not exist yet."""
        try:
            return self._sandbox.holds(script)
        except BrowserError as error:
            if "SyntaxError" in str(error) and "JSON" not in str(error):
                raise InputError(f"The check is not valid JavaScript: {error}") from None
            if not self._sandbox.running:
                raise
            return False

    def article(self) -> list[str]:
        """The lines of the page's own prose."""
        return main_lines(self.evaluate("document.documentElement.outerHTML"), self.read())

    def screenshot(self) -> bytes:
        """Empty while a password is on show."""
        return self._log.photograph()

    def mask(self, text: str, *, instruction: bool = False) -> str:
        """The text without any password that this browser has been given or, in an `instruction`, is about to be."""
        if instruction:
            self._log.read(text)
        return self._log.passwords.mask(text)

    @contextmanager
    def trace(self, path: str | PathLike[str]) -> Iterator[None]:
        """Write a Playwright trace of the block, with passwords masked."""
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        self._sandbox.start_trace()
        try:
            yield
        finally:
            if self._sandbox.running:
                with tempfile.TemporaryDirectory() as folder:
                    self._sandbox.save_trace(raw := Path(folder, "trace.zip"))
                    self._log.passwords.mask_archive(raw, Path(path))

    # Exact steps. They are the author's own, so they need no approval.

    def open(self, address: str) -> None:
        self._sandbox.open(address)

    def click(self, target: str, *, near: str = "", number: int = 0) -> None:
        self._step("click", self.find(target, near=near, number=number))

    def type(self, target: str, text: str, *, near: str = "", number: int = 0, secret: bool = False) -> None:
        """Text for a password field is `secret` anyway."""
        if secret:
            self._log.passwords.add(text)
        self._step("type", self.find(target, near=near, number=number, roles=("field",)), str(text))

    def select(self, target: str, option: str, *, near: str = "", number: int = 0) -> None:
        control = self.find(target, near=near, number=number, roles=("select",))
        best = max(control.options, key=lambda one: fit(option, one), default="")
        if fit(option, best) < Fit.ANY_CASE:
            raise BrowserError(
                f'"{control.label}" has no option "{option}". It has: {", ".join(control.options[:20])}.'
            )
        self._step("select", control, best)

    def tick(self, target: str, on: bool = True, *, near: str = "", number: int = 0) -> None:
        self._step("tick" if on else "untick", self.find(target, near=near, number=number, roles=TICKABLE))

    def press(self, key: str) -> None:
        self._step("press", None, key)

    def scroll(self, direction: str = "down") -> None:
        self._step("scroll", None, direction)

    def back(self) -> None:
        self._step("back", None)

    def find(self, target: str, *, near: str = "", number: int = 0, roles: tuple[str, ...] = ()) -> Control:
        """By its name, or by `css=SELECTOR`. Waits a few seconds for it to appear."""
        deadline = time.monotonic() + WAIT_SECONDS
        while True:
            css = self._sandbox.control_at(target[4:]) if target.startswith("css=") else None
            page = self._found_on = self._sandbox.read()
            named = Named(page, target, near, roles or (*CLICKABLE, *TICKABLE, "field"))
            if css or named.found or time.monotonic() > deadline:
                return (page.now(css) or css) if css else named.one(number)
            time.sleep(0.05)

    def _step(self, verb: Verb, control: Control | None, text: str = "") -> None:
        before = self._found_on if control and self._found_on else self._sandbox.read()
        action = Action(verb, control, text)
        self._log.spoken(action)
        took, after = self._sandbox.perform(action)
        self._log.passwords.visible_on(after)  # which it notes, for the sake of a trace
        if not took:
            if control and control.href:
                self._sandbox.policy.check(control.href)
            raise BrowserError(
                f"Could not {self._log.spoken(action)}: it is covered, leads nowhere, or takes no such input."
            )
        if self._shown is not None:
            self._shown.append(Move(before, action, after))

    # Tasks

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

    def confirm(self, outcome: Outcome, right: bool = True) -> Outcome:
        """The user's word on a task that had no check."""
        return self._log.confirm(outcome, right)

    def practise(self, start: Callable[[int], str], verify: Check, seconds: float = 120) -> Practised:
        """`start(n)` sets up episode n, the same each time, and returns its instruction."""
        self._stop = threading.Event()
        return Practice(self._log, start, self._check(verify), self._stop).run(seconds)

    def start_task(self, name: str, number: int) -> tuple[str, str]:
        """Set up an episode of one of the offline site's tasks. Returns its instruction and its check."""
        task = site_task(name, number)
        self.open(task.url)
        return task.instruction, task.check

    def practise_task(self, name: str, seconds: float = 120, *, first: int = 0) -> Practised:
        checks = [""]

        def start(number: int) -> str:
            instruction, checks[0] = self.start_task(name, first + number)
            return instruction

        return self.practise(start, lambda: self.holds(checks[0]), seconds)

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
            raise BrowserError("Nothing was learned: a password is never stored, so the instruction has to give it.")

    def _check(self, verify: Check) -> Verify:
        return lambda: bool(verify()) if callable(verify) else self.holds(verify)
