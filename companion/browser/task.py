"""One task in the browser: by a skill if there is one, and by the model from wherever that leaves off."""

import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from companion.browser.action_chooser import ActionChooser
from companion.browser.approval import Approver, Request
from companion.browser.attempts import Result, StepRecord
from companion.browser.instruction import Instruction
from companion.browser.page import Action, Move
from companion.browser.run import Rules, Run
from companion.browser.skills.replay import Replay
from companion.browser.task_log import Outcome, TaskLog, Trial, Verify
from companion.errors import CompanionError

OnStep = Callable[[StepRecord], object]
_REASONS = {
    "verified": "The check passed.",
    "finished": "It took the task to be done, but the check did not pass.",
    "out of budget": "It ran out of actions.",
    "going in circles": "It was going in circles.",
    "not approved": "Its next action on a live site was not approved.",
    "stopped": "It was stopped.",
}


@dataclass
class Task:
    log: TaskLog
    instruction: Instruction
    verify: Verify | None
    approve: Approver | None
    on_step: OnStep
    _deeds: list[StepRecord] = field(default_factory=list)
    _chooser: ActionChooser | None = None
    _attempt: int | None = None

    def do(self, budget: int, stop: threading.Event, *, learn: bool) -> Outcome:
        log, verify = self.log, self.verify or (lambda: False)
        if verify():
            return Outcome("verified", (), 0, "The check passed before anything was done.")
        rules = Rules(
            verify, budget, self._ask if self.approve else None, stop, self._compose, self._intend, self._record
        )
        run = Run(log.sandbox, self.instruction, rules)
        self._suspect_passwords(run)
        skill, replay = log.library.best_for(self.instruction, run.page) or (None, None)
        trial = Trial(self.instruction, run.first, run.moves, "skill" if skill else "model", skill)
        trial.attempt = self._attempt = log.begin(trial) if learn else None
        try:
            self._act(run, replay, trial)
        except CompanionError:
            if trial.attempt:
                log.attempts.note(trial.attempt, self._deeds)
            raise
        trial.model_calls = self._chooser.calls if self._chooser else 0
        return self._conclude(run, trial)

    def _act(self, run: Run, replay: Replay | None, trial: Trial) -> None:
        if replay:
            run.follow(replay)
            if not (run.ending or run.lost or self.verify):
                run.ending = "finished"
        followed = len(run.moves)
        run.carry_on(lambda *situation: self._model().choose(*situation))
        if replay and len(run.moves) > followed:
            trial.way = "repair"

    def _conclude(self, run: Run, trial: Trial) -> Outcome:
        result: Result = "verified" if run.verified else "failed"
        reason = _REASONS[run.ending or "finished"]
        if run.ending in ("stopped", "not approved"):
            result = "stopped"
        elif run.ending == "finished" and not self.verify and run.moves:
            result, reason = "unconfirmed", "It takes the task to be done. Only you can confirm that."
            self.log.unconfirmed = trial
        used = trial.skill.id if trial.skill else None
        skill = self.log.close(trial, result, self._deeds) if trial.attempt else used
        answer = next((move.action.text for move in run.moves if move.action.verb == "extract"), "")
        actions, answer = tuple(step_record.action for step_record in self._deeds), self.log.passwords.mask(answer)
        return Outcome(result, actions, trial.model_calls, reason, answer, skill, trial.attempt)

    def _suspect_passwords(self, run: Run) -> None:
        """Where one is asked for, it may be typed into the wrong field, or never at all."""
        if any(control.secret for control in run.page.controls):
            for value in self.instruction.values:
                if value.shape == "code" and not re.fullmatch(r"[^@]+@[^@]+\.\w+", value.text):
                    self.log.passwords.add(value.text)

    def _model(self) -> ActionChooser:
        """Made on first need, so that a skill never waits for the model to load."""
        self._chooser = self._chooser or self.log.chooser(self.instruction)
        return self._chooser

    def _compose(self, run: Run, action: Action) -> str:
        return self._model().compose(run, action)

    def _ask(self, request: Request) -> bool:
        return bool(self.approve and self.approve(request.masked(self.log.passwords.mask)))

    def _intend(self, action: Action) -> None:
        if self._attempt:
            intent = StepRecord(self.log.spoken(action), self.log.passwords.mask(self.log.sandbox.url), None)
            self.log.attempts.note(self._attempt, [*self._deeds, intent])

    def _record(self, move: Move) -> None:
        self._deeds.append(self.log.step_record(move))
        self.on_step(self._deeds[-1])
