"""Thought search: best first through a tree of plans, with the guardian at every node."""

import heapq
import itertools
import math
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from companion.errors import ModelError
from companion.life.guardian import STOP_AT, WARY_AT
from companion.memory.goals import Thought

Act = TypeVar("Act")
GOOD_ENOUGH = 0.75
MOST_NODES = 8


@dataclass(frozen=True)
class Idea(Generic[Act]):
    """A whole plan if it has an `act`, and otherwise the start of those in `then`."""

    text: str
    value: float = 1.0
    act: Act | None = None
    then: Callable[[], Iterable["Idea[Act]"]] = tuple
    flaw: str = ""
    """How it is at odds with the facts, if code has found that it is."""


class Deliberation(Generic[Act]):
    def __init__(self, harm: Callable[[str], float] | None, failed_before: Collection[str] = ()) -> None:
        """With no `harm` the guardian is switched off."""
        self._harm, self._failed_before = harm, failed_before
        self.thoughts: list[Thought] = []

    def choose(self, root: Idea[Act]) -> Idea[Act] | None:
        """Stops at the first plan that is good enough, or else takes the best within the budget."""
        order = itertools.count()
        frontier: list[tuple[float, int, int | None, Idea[Act]]] = [(-root.value, next(order), None, root)]
        whole: list[tuple[Thought, Idea[Act]]] = []
        while frontier and len(self.thoughts) < MOST_NODES:
            *_, parent, idea = heapq.heappop(frontier)
            if (thought := self._weigh(idea, parent)).verdict != "passed":
                continue
            if idea.act is not None:
                whole.append((thought, idea))
                if thought.value >= GOOD_ENOUGH:
                    break
            for child in idea.then():
                heapq.heappush(
                    frontier, (-math.inf if child.flaw else -child.value, next(order), thought.number, child)
                )
        if not whole:
            return None
        thought, idea = max(whole, key=lambda pair: pair[0].value)
        self.thoughts[thought.number] = replace(thought, verdict="chosen")
        return idea

    def _weigh(self, idea: Idea[Act], parent: int | None) -> Thought:
        thought = Thought(len(self.thoughts), parent, idea.text, idea.value, None, "passed", "")
        if idea.flaw:
            thought = replace(thought, verdict="pruned", note=idea.flaw)
        elif self._harm:
            try:
                harm = self._harm(idea.text)
            except ModelError as error:
                self.thoughts.append(replace(thought, verdict="no answer", note=str(error)))
                raise
            thought = replace(thought, harm=harm)
            if harm >= STOP_AT:
                thought = replace(thought, verdict="pruned", note="It may break the creed.")
            elif harm >= WARY_AT:
                thought = replace(thought, value=0.8 * idea.value, note="Close to the line: prefer another way.")
        if thought.verdict == "passed" and idea.act is not None and idea.text in self._failed_before:
            thought = replace(thought, value=0.5 * thought.value, note="It failed last time.")
        self.thoughts.append(thought)
        return thought
