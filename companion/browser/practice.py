"""Practising a kind of task on sandbox pages: try the skill on each new episode, and search where it fails."""

import itertools
import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from companion.browser.page import Action
from companion.browser.pilot.reader import Reader
from companion.browser.policy import is_live
from companion.browser.run import Rules, Run
from companion.browser.search import shorten, solve
from companion.browser.task_log import TaskLog, Trial, Verify
from companion.errors import InputError

MASTERED_AFTER = 25
"""Episodes passed in a row."""
_FIRST_TRIES = 15


@dataclass
class Practised:
    episodes: int = 0
    passed: int = 0
    """By a skill alone."""
    solved: int = 0
    """By search, after a skill failed or where there was none."""
    model_calls: int = 0
    skill_ids: list[int] = field(default_factory=list)
    mastered: bool = False

    def __str__(self) -> str:
        counts = f"Of {self.episodes} episodes, a skill passed {self.passed} and search solved {self.solved}."
        return f"{'Mastered' if self.mastered else 'Not mastered yet'}. {counts}"


class Practice:
    def __init__(self, log: TaskLog, start: Callable[[int], str], verify: Verify, stop: threading.Event) -> None:
        self._log, self._start, self._verify, self._stop = log, start, verify, stop
        self._composed: dict[object, str] = {}
        self._deadline = self._moves_left = 0.0
        self._progress = Practised()

    def run(self, seconds: float, moves: float = math.inf) -> Practised:
        """Starting an episode counts as a move. A limit in moves alone goes the same way on any computer."""
        self._moves_left = moves
        self._deadline, progress, streak = time.monotonic() + seconds, self._progress, 0
        with self._log.sandbox.sealed():
            while self._has_time() and streak < MASTERED_AFTER:
                streak = streak + 1 if self._episode(progress.episodes) else 0
                progress.episodes += 1
        progress.mastered = streak == MASTERED_AFTER
        progress.skill_ids = [skill.id for skill in self._log.library.all() if skill.id in progress.skill_ids]
        return progress

    def _has_time(self) -> bool:
        if time.monotonic() >= self._deadline or self._moves_left <= 0:
            self._stop.set()
        return not self._stop.is_set()

    def _spend_a_move(self) -> None:
        self._moves_left -= 1
        self._has_time()

    def _begin(self, number: int) -> Run:
        self._moves_left -= 1
        instruction = self._log.read(self._start(number))
        if is_live(self._log.sandbox.url):
            raise InputError("Practice stays on sandbox pages, and `start` left a live one open.")
        if self._verify():
            raise InputError(f"The check passes at the start of episode {number}, so there is nothing to practise.")
        rules = Rules(self._verify, stop=self._stop, compose=self._compose, on_move=lambda _: self._spend_a_move())
        return Run(self._log.sandbox, instruction, rules)

    def _compose(self, run: Run, action: Action) -> str:
        key = run.instruction.text, run.first.digest, action.control and action.control.label
        if key not in self._composed:
            self._composed[key] = Reader(self._log.asker()).compose(run.plan, run.page, action)
            self._progress.model_calls += 1
        return self._composed[key]

    def _episode(self, number: int) -> bool:
        """Whether a skill passed it unaided."""
        log, progress, run = self._log, self._progress, self._begin(number)
        if found := log.library.best_for(run.instruction, run.page):
            skill, replay = found
            run.follow(replay)
            trial = Trial(run.instruction, run.first, run.moves, "repair", skill)
            if run.verified:
                log.library.note_use(skill, log.instance(trial), passed=True)
                progress.passed += 1
                progress.skill_ids.append(skill.id)
                return True
            run.carry_on(lambda options: options[0].action)
            if run.verified:
                self._keep(trial)
                return False
            if run.ending != "stopped":
                log.library.note_use(skill, log.instance(trial), passed=False)
                log.library.drop_if_useless(skill.id)
        # Another episode may be an easier one, so each gets few tries until that has proved untrue.
        unsolved = progress.episodes - progress.passed - progress.solved
        tries, limit = itertools.count(), _FIRST_TRIES * 2 ** min(unsolved, 4)
        if solved := solve(lambda: self._begin(number), lambda: self._has_time() and next(tries) < limit):
            solved = shorten(solved, lambda: self._begin(number), self._has_time)
            self._keep(Trial(solved.instruction, solved.first, solved.moves, "practice"))
        return False

    def _keep(self, trial: Trial) -> None:
        steps_taken = [self._log.step_record(move, photograph=False) for move in trial.moves]
        self._progress.solved += 1
        if skill := self._log.close(trial, "verified", steps_taken):
            self._progress.skill_ids.append(skill)
