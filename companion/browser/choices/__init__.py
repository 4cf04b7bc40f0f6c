"""The legal actions on a page, each with a score for how plausible it looks before any model is asked.

Scores are on the scale of log-odds: about 6 for work that the instruction plainly asks for, 3 for sending a form or
looking further, and 0 for anything else.
"""

from collections.abc import Sequence
from typing import NamedTuple

from companion.browser import widgets
from companion.browser.choices import clicks, forms, others
from companion.browser.choices.situation import Situation
from companion.browser.instruction import Instruction
from companion.browser.page import Action, Move, Page
from companion.browser.words import MOVES_ON

_RULES = (
    *(forms.fields, forms.lists, forms.boxes),
    *(clicks.by_name, clicks.dialogs, clicks.suggestions, clicks.calendar, clicks.counters, clicks.by_rank),
    *(others.keys_and_moves, others.answers),
)


class Choice(NamedTuple):
    score: float
    action: Action


def choices(instruction: Instruction, page: Page, moves: Sequence[Move]) -> list[Choice]:
    """Best first. Of those that score the same, the first on the page comes first."""
    situation = Situation(instruction, page, moves)
    best: dict[Action, float] = {}
    for rule in _RULES:
        for score, action in rule(situation):
            best[action] = max(score - _staleness(action, page, moves), best.get(action, -99.0))
    return sorted((Choice(score, action) for action, score in best.items()), key=lambda choice: -choice.score)


def _staleness(action: Action, page: Page, moves: Sequence[Move]) -> float:
    """What has been tried is worth less, and is a loop if the page looks as it did then."""
    penalty, control = 0.0, action.control
    for move in moves:
        earlier = move.action
        if (earlier.verb, earlier.text) != (action.verb, action.text):
            continue
        if control and earlier.control and not earlier.control.is_still(control):
            continue
        if move.before.digest == page.digest and (move.took or move is moves[-1]):
            return 12.0
        repeatable = control and (widgets.turn(control) or widgets.pages_on(control) or MOVES_ON.search(control.label))
        penalty += 0.05 if not move.took else 0.0 if repeatable else 2.5
    return penalty
