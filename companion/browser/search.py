"""Practice: try what looks likeliest, then depart from it ever more, until the verifier is satisfied."""

import heapq
import itertools
from collections.abc import Callable, Sequence
from dataclasses import replace

from companion.browser.choices import choices
from companion.browser.page import Action, Move, Page
from companion.browser.run import Run

_BREADTH = 14
_DEPARTURE = 0.4
_AFTER_A_DUD = 3.0  # a click that changed nothing has usually spoiled the episode
_PLAUSIBLE = 2.4
_CALLED_FOR = 4.0
_PLAINLY = 5.0


def _again(run: Run, steps: Sequence[tuple[Action, Page]]) -> bool:
    """Take the steps of an earlier run of the same episode, each with the page that it was taken on."""
    for action, page in steps:
        control = action.control
        if control:
            alike, index = run.page.like(control), page.like(control).index(control)
            if index >= len(alike):
                return False
            control = alike[index]
        if run.ending:
            return False
        run.take(replace(action, control=control))
    return True


def _is_dud(move: Move) -> bool:
    control = move.action.control
    return move.took and not move.changed and move.action.verb == "click" and not (control and control.role == "field")


def solve(restart: Callable[[], Run], may_go_on: Callable[[], bool]) -> Run | None:
    """`restart` sets the same episode up afresh."""
    order = itertools.count()
    frontier: list[tuple[float, int, list[tuple[Action, Page]]]] = [(0.0, next(order), [])]
    expanded: set[object] = set()
    while frontier and may_go_on():
        cost, _, steps = heapq.heappop(frontier)
        run, guesses = restart(), 0
        if not _again(run, steps):
            continue
        while not run.ending:
            spoiled = any(map(_is_dud, run.moves))
            state = run.page.digest, spoiled
            if state in expanded and run.moves[-1].took and run.moves[-1].action.verb == "click" and not spoiled:
                break
            expanded.add(state)
            options = run.choices()
            best = next(choice for choice in options if choice.action.verb != "stop")
            guesses += best.score < _PLAUSIBLE
            goes_on = guesses <= 2 and (not spoiled or best.score >= _CALLED_FOR)
            so_far = [(move.action, move.before) for move in run.moves]
            for score, action in options[:_BREADTH]:
                if action.verb != "stop" and not (goes_on and action is best.action):
                    gap = options[0].score - score + _DEPARTURE + _AFTER_A_DUD * spoiled
                    heapq.heappush(frontier, (cost + gap, next(order), [*so_far, (action, run.page)]))
            if not goes_on:
                break
            cost += options[0].score - best.score + _DEPARTURE * (best.score < _CALLED_FOR)
            run.take(best.action)
        if run.verified:
            return run
    return None


def shorten(run: Run, restart: Callable[[], Run], may_go_on: Callable[[], bool]) -> Run:
    """Leave out each detour that the verifier does not miss. What the instruction plainly calls for stays."""
    index = len(run.moves) - 2
    while index >= 0 and may_go_on():
        move = run.moves[index]
        scores = {action: score for score, action in choices(run.plan, move.before, run.moves[:index])}
        if move.took and scores.get(move.action, 0) < _PLAINLY:
            shorter = restart()
            _again(shorter, [(other.action, other.before) for other in run.moves if other is not move])
            run = shorter if shorter.verified else run
        index = min(index, len(run.moves) - 1) - 1
    return run
