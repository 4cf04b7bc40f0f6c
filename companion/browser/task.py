"""One task in the browser: by a skill if there is one, and by the model from wherever that leaves off."""

import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from companion.browser.approval import Approver, Request
from companion.browser.attempts import Result, StepRecord
from companion.browser.instruction import Instruction
from companion.browser.page import Action, Move
from companion.browser.pilot.asker import Asker
from companion.browser.pilot.reader import Reader
from companion.browser.pilot.steering import Pilot
from companion.browser.pilot.verdict import Verdict, changes
from companion.browser.run import Rules, Run
from companion.browser.skills.library import Skill
from companion.browser.skills.replay import LOOKS, Replay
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
_BELIEFS = {
    "done": "It takes the task to be done.",
    "unsure": "It is not sure that the task is done.",
    "not done": "It could not do it.",
}
_MOST_TOLD = 3


@dataclass
class Task:
    log: TaskLog
    instruction: Instruction
    verify: Verify | None
    approve: Approver | None
    on_step: OnStep
    _steps_taken: list[StepRecord] = field(default_factory=list)
    _asker: Asker | None = None
    _verdict: Verdict | None = None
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
        skill, replay = self._skill_for(run) or (None, None)
        trial = Trial(self.instruction, run.first, run.moves, "skill" if skill else "model", skill)
        trial.attempt = self._attempt = log.begin(trial) if learn else None
        try:
            self._act(run, replay, trial)
        except CompanionError:
            if trial.attempt:
                log.attempts.note(trial.attempt, self._steps_taken)
            raise
        trial.model_calls = self._asker.calls if self._asker else 0
        return self._conclude(run, trial)

    def _skill_for(self, run: Run) -> tuple[Skill, Replay] | None:
        library = self.log.library
        for _ in range(LOOKS):
            found = library.best_for(self.instruction, run.page)
            if found or not library.is_awaited(self.instruction, run.page):
                return found
            run.wait_for_page()
        return library.best_for(self.instruction, run.page)

    def _act(self, run: Run, replay: Replay | None, trial: Trial) -> None:
        if replay:
            run.follow(replay)
            did_a_job = any(move.action.control for move in changes(run.moves))  # a bare key may only have searched
            still_asked = self.instruction.text.endswith("?") and not (_answer(run) or did_a_job)
            if not (run.ending or run.lost or self.verify or still_asked):
                run.ending = "finished"
        followed = len(run.moves)
        if not run.ending:
            pilot = Pilot(self._model(), run, self.log.lesson(self.instruction))
            for want in run.plan.wants:
                if want.secret:
                    self.log.passwords.add(want.text)
            self.log.sandbox.dialogs.decide = pilot.answer_dialog
            try:
                run.carry_on(pilot.choose)
            finally:
                self.log.sandbox.dialogs.decide = None
            self._verdict = pilot.verdict if run.ending == "finished" else None
        if replay and len(run.moves) > followed:
            trial.way = "repair"

    def _conclude(self, run: Run, trial: Trial) -> Outcome:
        log, mask = self.log, self.log.passwords.mask
        belief, evidence = self._verdict or (None, ())
        evidence, changed = tuple(map(mask, evidence)), tuple(log.spoken(move.action) for move in changes(run.moves))
        result: Result = "verified" if run.verified else "failed"
        reason = _REASONS[run.ending or "finished"]
        if run.ending in ("stopped", "not approved"):
            result = "stopped"
        elif run.ending == "finished" and (belief == "not done" or not self.verify):
            reason = " ".join([_BELIEFS[belief or "done"], *evidence[:_MOST_TOLD]])
            if belief != "not done":
                result, reason, log.unconfirmed = "unconfirmed", f"{reason} Only you can confirm it.", trial
        if result in ("failed", "stopped") and changed:
            reason += f" These steps may have changed something: {'; '.join(changed)}."
        used = trial.skill.id if trial.skill else None
        skill = log.close(trial, result, self._steps_taken) if trial.attempt else used
        actions = tuple(step_record.action for step_record in self._steps_taken)
        calls, answer = trial.model_calls, mask(_answer(run))
        return Outcome(result, actions, calls, reason, answer, skill, trial.attempt, belief, evidence, changed)

    def _suspect_passwords(self, run: Run) -> None:
        """Where a page asks for a password, it may be typed into the wrong field, or never at all."""
        if any(control.secret for control in run.page.controls):
            for value in self.instruction.values:
                if value.shape == "code" and not re.fullmatch(r"[^@]+@[^@]+\.\w+", value.text):
                    self.log.passwords.add(value.text)

    def _model(self) -> Asker:
        """Made on first need, so that a skill never waits for the model to load."""
        self._asker = self._asker or self.log.asker()
        return self._asker

    def _compose(self, run: Run, action: Action) -> str:
        return Reader(self._model()).compose(run.plan, run.page, action)

    def _ask(self, request: Request) -> bool:
        return bool(self.approve and self.approve(request.masked(self.log.passwords.mask)))

    def _intend(self, action: Action) -> None:
        if self._attempt:
            intent = StepRecord(self.log.spoken(action), self.log.passwords.mask(self.log.sandbox.url), None)
            self.log.attempts.note(self._attempt, [*self._steps_taken, intent])

    def _record(self, move: Move) -> None:
        self._steps_taken.append(self.log.step_record(move))
        self.on_step(self._steps_taken[-1])


def _answer(run: Run) -> str:
    return next((move.action.text for move in run.moves if move.action.verb == "extract"), "")
