"""A goal that is stored steps: giving one, adopting a plan for it, and what its steps add up to."""

from collections.abc import Sequence
from datetime import datetime
from statistics import mean
from typing import cast

from companion.documents import clean
from companion.errors import InputError
from companion.life.drive import Done, World
from companion.life.ideas.plans import WORK, Lines, as_text
from companion.life.ideas.steps import CHECKS, MAIN_TOOLS
from companion.life.planner import Planner
from companion.life.projects.writer import working_title
from companion.memory.goals import Goal, Kind, Proposal, numbers_in
from companion.memory.projects.records import Author, Form

LONGEST_GOAL = 400
_BY_RANK: tuple[Kind, ...] = ("make", "read", "ask")
_OPEN = "status IN ('planned', 'running') AND proposer != 'template'"


class Pursuits:
    def __init__(self, world: World, planner: Planner) -> None:
        self._planner, self._goals, self._projects = planner, world.goals, world.projects

    def give(self, text: str, now: datetime, because: Sequence[str] = ()) -> Goal:
        """A goal of the user's. Its kind is settled with its plan."""
        title = " ".join(clean(text).split()).rstrip(".")
        if not 0 < len(title) <= LONGEST_GOAL:
            raise InputError(f"A goal has from 1 to {LONGEST_GOAL} characters, and this has {len(title):,}.")
        title, test = title[0].upper() + title[1:], "Each step of my plan passes its check."
        proposal = Proposal("read", title.lower(), title, title, "You gave me this goal.", test, tuple(because), 1, 0.6)
        return self._goals.get(self._planner.adopt(proposal, "user", now))

    def give_up(self, goal: Goal) -> None:
        if goal.status != "planned":
            raise InputError(f"Goal {goal.id} is {goal.status}, and only a planned one can be dropped.")
        with self._goals.store.transaction():
            self._goals.change(goal.id, status="dropped", result="You dropped it.", rating=-1)
            for number in _projects_of(goal):
                self._goals.store.update("projects", number, shelved=True)

    def adopt(self, goal: Goal, lines: Lines, now: datetime) -> Goal:
        kind = next(kind for kind in _BY_RANK if MAIN_TOOLS[kind] in dict(lines))
        with self._goals.store.transaction():
            self._goals.get(goal.id)  # or it has been forgotten
            self._goals.change(goal.id, plan=as_text(lines), kind=kind, test=CHECKS[kind])
            for tool, argument in lines:
                self._goals.add_step(
                    goal.id, tool, argument, self._start(goal, argument, now) if tool == "write" else ()
                )
            if goal.proposer == "user" and kind != "ask":
                self._goals.add_step(goal.id, "tell", "")
        return self._goals.get(goal.id)

    def keep_going(self, now: datetime) -> None:
        """Each project that is owed a part has a goal, and no other has."""
        projects, served = {one.id: one for one in self._projects.all()}, set()
        for goal in self._goals.where(_OPEN):
            for number in _projects_of(goal):
                served.add(number)
                if goal.status == "planned" and (number not in projects or projects[number].status == "shelved"):
                    self._goals.change(goal.id, status="dropped", result="Its project was put aside.")
        for project in projects.values():
            if project.status == "active" and project.parts and project.id not in served:
                plan, title = f"{project.form} in {project.parts} parts", f"Write “{project.title}”"
                why, because = "It is a project of ours.", (*project.because, f"w{project.id}")
                proposal = Proposal("make", f"write {project.id}", "", title, why, CHECKS["make"], because, 1, 0.6)
                number = self._planner.adopt(proposal, "user", now, plan=f"write: {plan}")
                self._goals.add_step(number, "write", plan, (f"w{project.id}",))

    def _start(self, goal: Goal, argument: str, now: datetime) -> tuple[str, ...]:
        work = WORK.fullmatch(argument)
        assert work
        is_own = goal.proposer == "model"
        subject = goal.title.removeprefix("Make ") if is_own else goal.title
        brief = f"{subject[0].upper()}{subject[1:]}."
        because = [f"m{number}" for number in numbers_in(goal.because, "m")]
        by: Author = "companion" if is_own else "user"
        started = self._projects.start(working_title(brief), cast(Form, work[1]), brief, int(work[2]), by, now, because)
        return (f"w{started}",)


def _projects_of(goal: Goal) -> list[int]:
    return [number for step in goal.steps if step.status == "waiting" for number in numbers_in(step.made, "w")]


def outcome(goal: Goal) -> Done | None:
    """None while there is a step to take. One question that is answered is enough for a goal that only reads."""
    failed = [step for step in goal.steps if step.status == "failed"]
    passed = [step for step in goal.steps if step.status == "passed" and step.tool != "tell"]
    if goal.next_step:
        return None
    main = [step for step in passed if step.tool == MAIN_TOOLS[goal.kind]]
    result = " ".join(step.result for step in (*passed, *failed))
    made = tuple(one for step in passed for one in step.made)
    return Done(bool(main), result, made, mean(step.gain for step in (*passed, *failed)))
