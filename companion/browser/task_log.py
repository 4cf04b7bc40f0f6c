"""What one browser keeps of its tasks: their records, with passwords masked, and the skills that they yield."""

import hashlib
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from pydantic import ValidationError

from companion.browser.attempts import SUCCESSES, Attempts, Result, StepRecord, Way
from companion.browser.instruction import Instruction
from companion.browser.page import Action, Move, Page
from companion.browser.passwords import MASK, Passwords
from companion.browser.pilot.asker import Asker
from companion.browser.pilot.verdict import Belief
from companion.browser.sandbox import Sandbox
from companion.browser.site.tasks import task_like
from companion.browser.skills.form import SLOT
from companion.browser.skills.induce import induce
from companion.browser.skills.library import Library, Origin, Skill, Source
from companion.clock import Clock
from companion.errors import InputError
from companion.model.models import Models
from companion.store.database import Store

Verify = Callable[[], bool]


@dataclass(frozen=True)
class Outcome:
    result: Result
    actions: tuple[str, ...]
    model_calls: int
    reason: str
    """Why it ended, in plain words."""
    answer: str = ""
    """What was read from the page, if that was the task."""
    skill_id: int | None = None
    """The skill that was used or learned."""
    attempt_id: int | None = None
    belief: Belief | None = None
    """What the companion made of the result itself, where no check or skill settled that."""
    evidence: tuple[str, ...] = ()
    changes: tuple[str, ...] = ()
    """Those of its actions that may have changed something."""

    @property
    def succeeded(self) -> bool:
        return self.result in SUCCESSES


@dataclass
class Trial:
    """What is known of a task when it is time to learn from it."""

    instruction: Instruction
    first: Page
    moves: Sequence[Move]
    way: Way
    skill: Skill | None = None
    attempt: int | None = None
    model_calls: int = 0


_SOURCES: dict[Way, Source] = {"repair": "repair", "practice": "practice", "demonstration": "demonstration"}


class TaskLog:
    def __init__(
        self, sandbox: Sandbox, store: Store, models: Models, clock: Clock, library: Library, goal_id: int | None
    ) -> None:
        self._goal_id = goal_id
        self.sandbox, self.library, self._store, self.models, self._clock = sandbox, library, store, models, clock
        self.attempts, self.passwords = Attempts(store), Passwords()
        self.unconfirmed: Trial | None = None

    def read(self, text: str) -> Instruction:
        if not isinstance(text, str) or not text.strip():
            raise InputError(f"An instruction must be some text, and this is {text!r:.80}.")
        instruction = Instruction(text)
        for password in instruction.passwords():
            self.passwords.add(password)
        return instruction

    def asker(self) -> Asker:
        self.models.for_work()
        return Asker(self.models)

    def lesson(self, instruction: Instruction) -> str:
        """The lesson of the nearest earlier attempt."""
        nearest = None if "memory" in self.models.off else self.attempts.nearest(instruction)
        return nearest.lesson if nearest else ""

    def photograph(self) -> bytes:
        on_show = self.passwords.in_use and self.passwords.visible_on(self.sandbox.read())
        return b"" if on_show else self.sandbox.screenshot()

    def step_record(self, move: Move, *, photograph: bool = True) -> StepRecord:
        action = self.spoken(move.action)
        shown = photograph and not self.passwords.visible_on(move.after)
        return StepRecord(
            action, self.passwords.mask(move.before.url), move.took, self.sandbox.screenshot() if shown else b""
        )

    def spoken(self, action: Action) -> str:
        """The action in words. What goes into a password field is from now on masked everywhere."""
        if action.verb == "type" and action.control and action.control.secret:
            self.passwords.add(action.text)
            action = replace(action, text=MASK)
        mask = self.passwords.mask
        return mask(str(replace(action, text=mask(action.text), reply=mask(action.reply))))

    def confirm(self, outcome: Outcome, right: bool) -> Outcome:
        trial = self.unconfirmed
        if outcome.result != "unconfirmed" or not trial or trial.attempt != outcome.attempt_id:
            raise InputError("Only the latest task that ran without a check can be confirmed, and only once.")
        self.unconfirmed = None
        result: Result = "confirmed" if right else "failed"
        skill = (
            self.close(trial, result, self.attempts.steps_taken(trial.attempt)) if trial.attempt else outcome.skill_id
        )
        return replace(
            outcome, result=result, reason=f"You said that it was {'right' if right else 'wrong'}.", skill_id=skill
        )

    def begin(self, trial: Trial) -> int:
        goal = self._goal(trial, whole=False)
        url, task = self.passwords.mask(trial.first.url), task_like(trial.first.url, trial.instruction.text)
        return self.attempts.begin(goal, url, self._clock.now(), task, self._goal_id)

    def _goal(self, trial: Trial, *, whole: bool) -> str:
        """Any value may be a password that has not been typed yet, so until that is known they are all left out."""
        goal = trial.instruction.text
        for value in [] if whole else reversed(trial.instruction.values):
            goal = goal[: value.start] + "…" + goal[value.end :]
        return self.passwords.mask(goal)

    def close(self, trial: Trial, result: Result, steps_taken: Sequence[StepRecord]) -> int | None:
        """Store how it went. Only a success that was verified or confirmed adds to a skill."""
        succeeded, skill = result in SUCCESSES, trial.skill.id if trial.skill else None
        with self._store.transaction():
            attempt = trial.attempt or self.begin(trial)
            if trial.skill and (succeeded or result == "failed"):
                self.library.note_use(trial.skill, self.instance(trial), passed=succeeded and trial.way == "skill")
            if succeeded and trial.way != "skill" and self.library.in_use:
                skill = self._learn(trial, result, attempt) or skill
            steps = "; ".join(step_record.action for step_record in steps_taken if step_record.took)
            lesson = f"{steps} worked." if succeeded else f"{steps} failed." if result == "failed" and steps else ""
            self.attempts.note(attempt, steps_taken)
            goal = self._goal(trial, whole=succeeded or not any(c.secret for c in trial.first.controls))
            facts = {"way": trial.way, "result": result, "skill_id": skill, "model_calls": trial.model_calls}
            self.attempts.end(attempt, goal=goal, lesson=lesson, **facts)
        return skill

    def _learn(self, trial: Trial, result: Result, attempt: int) -> int | None:
        source = _SOURCES.get(trial.way, "success" if result == "verified" else "confirmation")
        with suppress(ValidationError):  # too long or too involved for a skill, and a success all the same
            program = induce(trial.instruction, trial.moves)
            texts = [*program.wordings, *(step.text + step.reply for step in program.steps)] if program else []
            bare = [SLOT.sub(" ", text) for text in texts]
            if program and all(self.passwords.mask(text) == text for text in bare):
                origin = Origin(source, self._clock.now(), attempt)
                return self.library.learn(program, origin, self.instance(trial), trial.skill)
        return None

    def instance(self, trial: Trial) -> str:
        """Tells one instance of a task from another. Of a password it keeps eight bits, too few to find it by."""
        text = trial.instruction.text
        masked = self.passwords.mask(text)
        trace = zlib.crc32(text.encode()) % 256 if masked != text else 0
        page = [(control.name, "" if control.secret else control.value) for control in trial.first.controls]
        return hashlib.sha256(f"{masked}{trace}{page}".encode()).hexdigest()[:16]
