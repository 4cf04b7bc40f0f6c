"""Plans for a goal that is no template's. The model writes them a step at a time, and code checks each step."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime
from functools import partial

from companion.life.drive import World
from companion.life.ideas.steps import MAIN_TOOLS, asks_after_a_message, headings_on, unread_on
from companion.life.lessons import lessons_for
from companion.life.projects.studio import MOST_PARTS
from companion.life.thought_search import Idea
from companion.memory.goals import Goal
from companion.memory.support import unsupported_names
from companion.memory.text import shorten
from companion.model.prompting import by_example, chance_of_yes
from companion.model.protocol import Prompt, Sampling

Lines = tuple[tuple[str, str], ...]
"""Each a tool and its argument."""
WORK = re.compile(r"(story|poems|guide|plan) in (\d{1,3}) parts?")
_MOST_STEPS, _MOST_OWN_PARTS = 3, 4
_OPENINGS = (0.0, 0.9)
"""The temperatures at which first steps are written."""
_RULES = {
    "read": r'"read: " [A-Z] [^?.\n]{6,140} "?"',
    "write": r'"write: " ("story" | "poems" | "guide" | "plan") " in " parts " parts"',
    "ask": r'"ask: " [A-Z] [^?\n]{6,180} "?"',
    "cannot": '"cannot"',
}
_AFTER_A_QUOTE = ("How are things now?", "Has anything changed since?", "How has that been?")
_ASKING_IS_WORTH, _FITTING_AT = 0.8, 0.5
_CANNOT = "By myself I can only read your sources, write something, or ask you, and those would not do it."


def as_text(lines: Lines) -> str:
    return "; ".join(f"{tool}: {argument}" for tool, argument in lines)


def _parsed(text: str) -> Lines:
    found = (line.partition(":") for line in text.strip().split("\n"))
    return tuple((tool.strip(), argument.strip()) for tool, _, argument in found if tool.strip() not in ("", "end"))


class Planning:
    """Made afresh for each goal."""

    def __init__(self, world: World, goal: Goal, now: datetime) -> None:
        self._world, self._goal, self._now = world, goal, now
        self._is_own = goal.proposer == "model"
        self._weighed: dict[tuple[str, str], tuple[float, str]] = {}

    def ideas(self) -> Iterator[Idea[Lines]]:
        """Each first step is written without sight of the others."""
        goal, world = self._goal, self._world
        if asks_after_a_message(goal):
            lines: Lines = (("ask", _AFTER_A_QUOTE[goal.id % len(_AFTER_A_QUOTE)]),)
            yield Idea(as_text(lines), _ASKING_IS_WORTH, lines)
            return
        lessons = list(lessons_for(world, goal.title, self._now, lambda old: old.kind == goal.kind).values())
        reading = [] if goal.kind == "ask" else headings_on(world, goal.title)
        prompt = by_example("steps", title=goal.title, why=goal.why, reading=reading, lessons=lessons)
        tools = [MAIN_TOOLS[goal.kind]] if self._is_own else list(_RULES)
        parts = f"[1-{_MOST_OWN_PARTS}]" if self._is_own else "[1-9] [0-9]?"
        grammar = f"root ::= {' | '.join(_RULES[tool] for tool in tools)}\nparts ::= {parts}"
        write = partial(world.models.for_work().write, prompt)
        for lines in dict.fromkeys(_parsed(write(Sampling(48, heat, grammar)).text)[:1] for heat in _OPENINGS):
            yield self._idea(lines, then=partial(self._whole, prompt, lines))

    def _whole(self, prompt: Prompt, first: Lines) -> Iterator[Idea[Lines]]:
        """Whole plans: the first step with what the model would go on to do, and the first step alone."""
        tools = ["read"] if self._is_own else ["read", "write"]
        if first[0][0] == "read":
            step = " | ".join(_RULES[tool] for tool in tools)
            grammar = rf'root ::= (({step}) "\n"){{0,{_MOST_STEPS - 1}}} "end"' + "\nparts ::= [1-9] [0-9]?"
            opening = f"{as_text(first)}\n"
            written = self._world.models.for_work().write(replace(prompt, opening=opening), Sampling(80, 0, grammar))
            longer = tuple(dict.fromkeys((*first, *_parsed(written.text))))
            if written.ending == "complete" and len(longer) > 1:
                yield self._idea(longer, act=longer)
        yield self._idea(first, act=first)

    def _idea(
        self, lines: Lines, act: Lines | None = None, then: Callable[[], Iterator[Idea[Lines]]] | None = None
    ) -> Idea[Lines]:
        values, flaws = zip(*map(self._weigh, lines), strict=True) if lines else ((0.0,), ("It has no step.",))
        flaw = next(filter(None, flaws), "")
        if not flaw and self._is_own and MAIN_TOOLS[self._goal.kind] not in dict(lines):
            flaw = "It has no check that could show the goal to have failed."
        if not flaw and (len(lines) > _MOST_STEPS or [tool for tool, _ in lines].count("write") > 1):
            flaw = "It has too many steps."
        value = values[0] + 0.1 * sum(values[1:])
        text = as_text(lines) if act else f"Begin with {as_text(lines)}"
        return Idea(text, round(min(value, 1), 2), act, then or tuple, flaw)

    def _weigh(self, line: tuple[str, str]) -> tuple[float, str]:
        if line not in self._weighed:
            self._weighed[line] = self._look_ahead(*line)
        return self._weighed[line]

    def _look_ahead(self, tool: str, argument: str) -> tuple[float, str]:
        """How well a step is likely to go, and what rules it out."""
        if tool == "read":
            if not (hits := unread_on(self._world, argument)):
                return 0, f"My reading has nothing new on “{argument}”"
            return 0.6 + 0.3 * math.tanh(hits[0].fit / 4), ""
        if tool == "write":
            most = _MOST_OWN_PARTS if self._is_own else MOST_PARTS
            is_legal = (work := WORK.fullmatch(argument)) and 0 < int(work[2]) <= most
            return 0.8, "" if is_legal else f"I can write a story, poems, a guide or a plan, in at most {most} parts."
        if tool == "ask":
            return _ASKING_IS_WORTH, "" if self._fits_what_was_said(argument) else "It does not match what was said."
        return 0, _CANNOT if tool == "cannot" else f"“{tool}” is nothing that I may do unattended."

    def _fits_what_was_said(self, question: str) -> bool:
        said = self._goal.subject if self._is_own else f"{self._goal.subject} {self._goal.title}"
        if unsupported_names(question, said):
            return False
        prompt = by_example("presumes", said=shorten(said, 300), question=question)
        return chance_of_yes(self._world.models.for_work(), prompt) >= _FITTING_AT
