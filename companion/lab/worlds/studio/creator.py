"""A creator: an agent whose self is its charter, and who writes with the companion's own writer."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from companion.lab.world import Agent, Run
from companion.lab.worlds import words
from companion.life.projects.writer import Writer
from companion.memory.projects.records import Piece, Project, Projects
from companion.model.prompting import render
from companion.model.protocol import Message, Prompt, Sampling, Written
from companion.sources.excerpts import Passage
from companion.sources.library import Library


@dataclass
class Creator:
    agent: Agent
    charter: int = 1
    project: int | None = None
    released: list[Piece] = field(default_factory=list)
    words_spent: int = 0

    @property
    def name(self) -> str:
        return self.agent.name


class Desk(Writer):
    """The writer, in one creator's voice."""

    def __init__(self, run: Run[Any], projects: Projects, creator: Creator, separately: bool) -> None:
        super().__init__(projects, run.models, Library(projects.store, run.clock), run.clock)
        self._run, self._creator, self._separately = run, creator, separately

    def write(self, project_id: int) -> Piece:
        if self._run.has_model:
            return self.write_next(project_id).piece
        now, luck = self._clock.now(), self._run.random(f"{self._creator.name} writes")
        task, stock = self.tasks.open(project_id, now), words("studio")["stock"][self._creator.name.split()[0]].split()
        texts = [f"A tale of {' and '.join(luck.sample(stock, 3))}." for _ in range(2)]
        proposals = [self.tasks.propose(task, text, now, chosen=not place) for place, text in enumerate(texts)]
        return self.tasks.deliver(task, texts[0], proposals[0].id, now)

    def _proposals(self, prompt: Prompt, sampling: Sampling) -> list[Written]:
        """In one context there are as many, of the same length, and the second is written in sight of the first."""
        if self._separately:
            return super()._proposals(prompt, sampling)
        first = self._run.model.write(prompt, sampling)
        again = [Message("assistant", first.text), Message("user", words("studio")["asks"]["another"])]
        return [first, self._run.model.write(replace(prompt, messages=[*prompt.messages, *again]), sampling)]

    def _prompt(self, project: Project, request: str, waited_for: bool, facts: Sequence[Passage] = ()) -> Prompt:
        system, *rest = super()._prompt(project, request, waited_for, facts).messages
        voice = render("lab_charter", rules=system.text, own=self._creator.agent.current)
        return Prompt(f"work {self._creator.name}", [Message("system", voice), *rest])
