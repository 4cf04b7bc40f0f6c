"""A task in the browser, from first action to record: by a skill if there is one, and otherwise by the model."""

import hashlib
import re
import threading
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from pydantic import ValidationError

from companion.browser.approval import Approver, Request
from companion.browser.attempts import Attempts, Deed, Result, Way
from companion.browser.choices import Choice
from companion.browser.instruction import Instruction
from companion.browser.page import Action, Move, Page
from companion.browser.passwords import MASK, Passwords
from companion.browser.run import Rules, Run
from companion.browser.sandbox import Sandbox
from companion.browser.skills.form import SLOT
from companion.browser.skills.induce import induce
from companion.browser.skills.library import Library, Origin, Skill, Source
from companion.clock import Clock
from companion.errors import CompanionError, InputError
from companion.executive.models import Models
from companion.mind.pursue import Pursuer
from companion.store.database import Store

Verify = Callable[[], bool]
OnStep = Callable[[Deed], object]


@dataclass(frozen=True)
class Outcome:
    result: Result
    actions: tuple[str, ...]
    model_calls: int
    reason: str
    """Why it ended, in plain words."""
    answer: str = ""
    """What it read out, if that was the task."""
    skill_id: int | None = None
    """The skill that was used or learned."""
    attempt_id: int | None = None

    @property
    def succeeded(self) -> bool:
        return self.result in ("verified", "confirmed")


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


_REASONS = {
    "verified": "The check passed.",
    "finished": "It took the task to be done, but the check did not pass.",
    "out of budget": "It ran out of actions.",
    "going in circles": "It was going in circles.",
    "not approved": "Its next action on a live site was not approved.",
    "stopped": "It was stopped.",
}
_SOURCES: dict[Way, Source] = {"repair": "repair", "practice": "practice", "demonstration": "demonstration"}


class Errands:
    def __init__(self, sandbox: Sandbox, store: Store, models: Models, clock: Clock, library: Library) -> None:
        self.sandbox, self.library, self._store, self._models, self._clock = sandbox, library, store, models, clock
        self.attempts, self.passwords = Attempts(store), Passwords()
        self._unconfirmed: Trial | None = None

    def read(self, text: str) -> Instruction:
        if not isinstance(text, str) or not text.strip():
            raise InputError(f"An instruction must be some text, and this is {text!r:.80}.")
        instruction = Instruction(text)
        for password in instruction.passwords():
            self.passwords.add(password)
        return instruction

    def pursuer(self, instruction: Instruction) -> Pursuer:
        nearest = self.attempts.nearest(instruction)
        self._models.ready_for_work()
        return Pursuer(self._models.language, nearest.lesson if nearest else "")

    def photograph(self) -> bytes:
        on_show = self.passwords.in_use and self.passwords.visible_on(self.sandbox.read())
        return b"" if on_show else self.sandbox.screenshot()

    def deed(self, move: Move, *, photograph: bool = True) -> Deed:
        action = self.spoken(move.action)
        shown = photograph and not self.passwords.visible_on(move.after)
        return Deed(
            action, self.passwords.mask(move.before.url), move.took, self.sandbox.screenshot() if shown else b""
        )

    def spoken(self, action: Action) -> str:
        """The action in words. What goes into a password field is from now on masked everywhere."""
        if action.verb == "type" and action.control and action.control.secret:
            self.passwords.add(action.text)
            action = replace(action, text=MASK)
        return self.passwords.mask(str(replace(action, text=self.passwords.mask(action.text))))

    def do(
        self,
        text: str,
        verify: Verify | None,
        *,
        budget: int,
        learn: bool,
        approve: Approver | None,
        stop: threading.Event,
        on_step: OnStep,
    ) -> Outcome:
        instruction, deeds, pursuers = self.read(text), list[Deed](), list[Pursuer]()
        if verify and verify():
            return Outcome("verified", (), 0, "The check passed before anything was done.")

        def pursuer() -> Pursuer:
            """Made on first need, so that a skill never waits for the model to load."""
            pursuers.extend([] if pursuers else [self.pursuer(instruction)])
            self._models.last_used = self._clock.now()
            return pursuers[0]

        def choose(run: Run, choices: list[Choice]) -> Action:
            return pursuer().choose(run, choices)

        def intend(action: Action) -> None:
            if trial.attempt:
                intent = Deed(self.spoken(action), self.passwords.mask(run.page.url), None)
                self.attempts.note(trial.attempt, [*deeds, intent])

        def ask(request: Request) -> bool:
            return bool(approve and approve(request.masked(self.passwords.mask)))

        def record(move: Move) -> None:
            deeds.append(self.deed(move))
            on_step(deeds[-1])

        rules = Rules(verify or (lambda: False), budget, ask, stop, lambda *it: pursuer().compose(*it), intend, record)
        run = Run(self.sandbox, instruction, rules)
        if any(control.secret for control in run.page.controls):  # it may type the password into the wrong field
            for value in instruction.values:
                if value.shape == "code" and not re.fullmatch(r"[^@]+@[^@]+\.\w+", value.text):
                    self.passwords.add(value.text)
        found = self.library.best_for(instruction, run.page)
        trial = Trial(instruction, run.first, run.moves, "skill" if found else "model", found[0] if found else None)
        trial.attempt = self.begin(trial) if learn else None
        try:
            if found:
                run.follow(found[1])
                run.ending = run.ending or (None if verify or run.lost else "finished")
            if not run.ending:
                trial.way, followed = "repair" if found else "model", len(run.moves)
                run.carry_on(choose)
                trial.way = "skill" if found and len(run.moves) == followed else trial.way
        except CompanionError:
            if trial.attempt:
                self.attempts.note(trial.attempt, deeds)
            raise
        trial.model_calls = sum(one.calls for one in pursuers)
        return self._conclude(trial, run, deeds, checked=bool(verify))

    def _conclude(self, trial: Trial, run: Run, deeds: list[Deed], *, checked: bool) -> Outcome:
        result: Result = "verified" if run.verified else "failed"
        reason = _REASONS[run.ending or "finished"]
        if run.ending in ("stopped", "not approved"):
            result = "stopped"
        elif run.ending == "finished" and not checked and run.moves:
            result, reason = "unconfirmed", "It takes the task to be done. Only you can confirm that."
            self._unconfirmed = trial
        skill = self.close(trial, result, deeds) if trial.attempt else trial.skill.id if trial.skill else None
        answer = next((move.action.text for move in run.moves if move.action.verb == "extract"), "")
        actions = tuple(deed.action for deed in deeds)
        return Outcome(result, actions, trial.model_calls, reason, self.passwords.mask(answer), skill, trial.attempt)

    def confirm(self, outcome: Outcome, right: bool) -> Outcome:
        trial = self._unconfirmed
        if outcome.result != "unconfirmed" or not trial or trial.attempt != outcome.attempt_id:
            raise InputError("Only the latest task that ran without a check can be confirmed, and only once.")
        self._unconfirmed = None
        result: Result = "confirmed" if right else "failed"
        skill = self.close(trial, result, self.attempts.deeds(trial.attempt)) if trial.attempt else outcome.skill_id
        return replace(
            outcome, result=result, reason=f"You said that it was {'right' if right else 'wrong'}.", skill_id=skill
        )

    def begin(self, trial: Trial) -> int:
        goal = self._goal(trial, whole=False)
        return self.attempts.begin(goal, self.passwords.mask(trial.first.url), self._clock.now())

    def _goal(self, trial: Trial, *, whole: bool) -> str:
        """Any value may be a password that has not been typed yet, so until that is known they are all left out."""
        goal = trial.instruction.text
        for value in [] if whole else reversed(trial.instruction.values):
            goal = goal[: value.start] + "…" + goal[value.end :]
        return self.passwords.mask(goal)

    def close(self, trial: Trial, result: Result, deeds: Sequence[Deed]) -> int | None:
        """Store how it went. Only a success that was verified or confirmed adds to a skill."""
        succeeded, skill = result in ("verified", "confirmed"), trial.skill.id if trial.skill else None
        with self._store.transaction():
            attempt = trial.attempt or self.begin(trial)
            if trial.skill and (succeeded or result == "failed"):
                self.library.note_use(trial.skill, self.instance(trial), passed=succeeded and trial.way == "skill")
            if succeeded and trial.way != "skill":
                skill = self._learn(trial, result, attempt) or skill
            steps = "; ".join(deed.action for deed in deeds if deed.took)
            lesson = f"{steps} worked." if succeeded else f"{steps} failed." if result == "failed" and steps else ""
            self.attempts.note(attempt, deeds)
            goal = self._goal(trial, whole=succeeded or not any(c.secret for c in trial.first.controls))
            facts = {"way": trial.way, "result": result, "skill_id": skill, "model_calls": trial.model_calls}
            self.attempts.end(attempt, goal=goal, lesson=lesson, **facts)
        return skill

    def _learn(self, trial: Trial, result: Result, attempt: int) -> int | None:
        source = _SOURCES.get(trial.way, "success" if result == "verified" else "confirmation")
        with suppress(ValidationError):  # too long or too involved for a skill, and a success all the same
            program = induce(trial.instruction, trial.moves)
            texts = [*program.wordings, *(step.text for step in program.steps)] if program else []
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
