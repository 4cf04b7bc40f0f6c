"""Whether a task is done, by what the page shows, and what it changed on the way."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from companion.browser import widgets
from companion.browser.choices.progress import Progress, match, sends
from companion.browser.page import Move
from companion.browser.pilot import view
from companion.browser.pilot.permission import Permission
from companion.browser.words import Fit, fit
from companion.memory.text import shorten

Belief = Literal["done", "not done", "unsure"]
_DONE_AT, _NOT_DONE_BELOW = 0.5, 0.15
_OVERRULES_AT = 0.7


class Verdict(NamedTuple):
    belief: Belief
    evidence: tuple[str, ...]


def changes(moves: Sequence[Move]) -> list[Move]:
    return [move for move in moves if move.took and not widgets.only_looks(move.action)]


def weigh(now: Progress, chance: float, permission: Permission) -> Verdict:
    """`chance` is the model's own, that the task is done."""
    if refusals := _refusals(now):
        return Verdict("not done", refusals)
    undeleted = ["It deleted nothing."] if permission.has_yet_to_delete else []
    if doubts := (*_doubts(now), *(undeleted if undeleted and permission.plans_to_delete(now.plan) else ())):
        return Verdict("unsure" if chance >= _OVERRULES_AT else "not done", doubts)
    signs = _signs(now)
    if chance < _NOT_DONE_BELOW:
        return Verdict("not done", ("The page does not show what was asked for.",))
    if unused := (*_unused(now), *undeleted):
        return Verdict("unsure", (*unused, *signs))
    return Verdict("done" if chance >= _DONE_AT and signs else "unsure", signs or ("Nothing on the page changed.",))


def _refusals(now: Progress) -> tuple[str, ...]:
    sent = next((move for move in reversed(now.done) if sends(move)), None)
    errors = [error for error in now.page.errors if sent and error not in now.moves[0].before.errors]
    faults = [f"{control.label}: {control.fault}" for control in now.page.controls if sent and control.fault]
    return tuple(f"The page objects: “{shorten(text, 160)}”" for text in (*errors, *faults))


def _doubts(now: Progress) -> tuple[str, ...]:
    if not now.done:
        return ("It found nothing to do.",)
    planned = [want for want in now.pending if want.verb != "use"]
    doubts = [f"It did not {want}." for want in planned if not want.secret]
    meant_to_send = now.plan.is_written and now.plan.wants[-1].verb == "click"
    if now.is_filling_in and meant_to_send:
        doubts.append("The form was filled in and not sent.")
    return tuple(doubts)


def _unused(now: Progress) -> tuple[str, ...]:
    """A value may only have said where to look, and a click that the model expected may not exist."""
    seen = {text for move in now.moves for text in (move.after.title, *move.after.headings)}
    left = [want.text for want in now.pending if not any(match(want.text, text) > 0.6 for text in seen)]
    unused = [f'It made no use of "{text}".' for text in left if text not in now.plan.secrets]
    if now.abandoned:
        unused.append("It left a form without sending it.")
    return (*unused, *(f"It did not {want}." for want in now.guesses[-1:] if not changes(now.moves)))


def _signs(now: Progress) -> tuple[str, ...]:
    """What the page said, and what it shows now that it did not before."""
    last, first = now.done[-1], now.moves[0].before
    said = [f"The page says: “{shorten(text, 160)}”" for text in view.new_messages(last)]
    values = [want.text for want in now.plan.wants if want.value and want.text not in now.plan.secrets]
    known = set(view.passages(first))
    new = [one for one in view.passages(now.page) if one not in known]
    shown = [one for one in new if any(fit(value, one) >= Fit.WORDS_IN_ANY_CASE for value in values)]
    signs = [*said, *(f"The page shows: “{shorten(text, 160)}”" for text in shown[:2])]
    if not signs and last.changed:
        signs = [f"After its last step: {view.outcome(last)}."]
    return tuple(signs)
