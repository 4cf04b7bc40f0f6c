"""The legal actions on a page, each with a score for how plausible it looks before the model is asked.

The signals are general: how well a control's name, row and region suit what is still wanted, and what has been tried.
Scores are on the scale of log-odds: about 6 for work that is plainly asked for, 3 for sending a form or looking
further, and 0 for anything else.
"""

from collections.abc import Sequence
from typing import NamedTuple

from companion.browser import widgets
from companion.browser.choices import clicks, fields, others
from companion.browser.choices.progress import Progress, sends
from companion.browser.page import Action, Move, Page
from companion.browser.plan import Plan
from companion.browser.words import MOVES_ON

_SOURCES = (
    *(fields.typing, fields.lists, fields.boxes, fields.files),
    *(clicks.by_name, clicks.notices, clicks.suggestions, clicks.open_lists, clicks.towards_a_value, clicks.pointing),
    others.keys_and_moves,
)


class Choice(NamedTuple):
    score: float
    action: Action


def choices(plan: Plan, page: Page, moves: Sequence[Move]) -> list[Choice]:
    """Best first. Of those that score the same, the first on the page comes first."""
    now = Progress(plan, page, moves)
    best: dict[Action, float] = {}
    for source in _SOURCES:
        for score, action in source(now):
            if _is_legal(action, plan):
                best[action] = max(score - _staleness(action, now), best.get(action, -99.0))
    return sorted((Choice(score, action) for action, score in best.items()), key=lambda choice: -choice.score)


def _is_legal(action: Action, plan: Plan) -> bool:
    """A secret goes only into a password field, and a question fills in nothing but a search."""
    control = action.control
    if control and action.verb == "type" and not control.secret and any(one in action.text for one in plan.secrets):
        return False
    opens_something = control and action.verb == "click" and not widgets.commits(control)
    return not plan.only_asks or widgets.only_looks(action) or bool(opens_something)


def _staleness(action: Action, now: Progress) -> float:
    """What has been tried is worth less, and is a loop if the page looks as it did then."""
    penalty, failures, control, page, moves = 0.0, 0, action.control, now.page, now.moves
    for move in moves:
        earlier = move.action
        if (earlier.verb, earlier.text) != (action.verb, action.text) and not (earlier.composed and action.composed):
            continue
        if control and earlier.control and not earlier.control.is_still(control):
            if control.href and control.href == earlier.control.href:
                penalty += 2.0
            continue
        if move.before.digest == page.digest and (move.took or move is moves[-1]):
            return 20.0
        repeatable = control and (widgets.turn(control) or widgets.pages_on(control) or MOVES_ON.search(control.label))
        shuts = control and control.on and earlier.control and earlier.control.folded and not now.pending
        if not move.took:
            failures += 1
            penalty += 0.05
        elif not (repeatable or shuts or (sends(move) and now.unsent)):
            penalty += 2.5
    return penalty + 8.0 * (failures > 1)
