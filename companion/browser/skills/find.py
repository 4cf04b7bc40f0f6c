"""Finding a skill's target on a page by what it means, wherever it has moved."""

import re

from companion.browser import widgets
from companion.browser.page import CLICKABLE, Control, Page
from companion.browser.skills.form import Look, Target, Values, count, fill
from companion.browser.words import Fit, best_fit, fit, hint_words, meaning, overlap

_ENOUGH = 1.0


def look_of(control: Control, *, named: bool = True) -> Look:
    hint = " ".join(hint_words(control.hint)[:8]) if named else ""
    return Look(role=control.role, name=control.label if named else "", hint=hint, kind=control.kind[:2000])


def likeness(look: Look, control: Control) -> float:
    if look.role != control.role and not (look.role in CLICKABLE and control.role in CLICKABLE):
        return 0.0
    built = 0.4 * (look.role == control.role) + 0.7 * (look.kind == control.kind)
    hinted = overlap(frozenset(look.hint.split()), frozenset(hint_words(control.hint))) if look.hint else 0.0
    if not look.name:
        return built + hinted
    if fit(look.name, control.label) >= Fit.SAME_MEANING:
        return 3.0 + built + hinted + 0.2 * (look.name == control.label)
    one, other = (meaning(re.sub(r"\d+", "", name)) for name in (look.name, control.label))
    if one and one == other:
        return 2.0 + built + hinted
    if control.role in CLICKABLE:  # "Delete all" is not "Delete", whatever its id
        return 0.0
    return built + hinted + overlap(one, other) if hinted == 1 or overlap(one, other) >= 0.5 else 0.0


def matches(target: Target, page: Page, values: Values, *, least_fit: Fit | None = None) -> list[Control]:
    """All that fit equally well, in the order of the page."""
    called, ending, near, also_near, _ = (fill(text, values) for text in target.templates())
    least_fit = least_fit or (Fit.PART if target.loosely else Fit.SAME_MEANING)
    rated = []
    for control in page.controls:
        like = max(likeness(look, control) for look in target.looks)
        same_family = any(
            look.role == control.role or {look.role, control.role} <= {*CLICKABLE} for look in target.looks
        )
        if not same_family or (
            like < _ENOUGH and not target.called and not (target.near and like and not target.looks[0].name)
        ):
            continue
        name_fit = fit(called, control.label)
        row_fit = min(best_fit(text, control.context) for text in (near, also_near or near))
        if (target.called and name_fit < least_fit) or not control.label.endswith(ending):
            continue
        if target.loosely and like < _ENOUGH and name_fit < Fit.WORDS:
            continue
        if not target.near or row_fit >= Fit.WORDS_IN_ANY_CASE or (not control.context and _alone(control, near, page)):
            rated.append(((row_fit, name_fit, round(like, 2)), control))
    best = max((rating for rating, _ in rated), default=None)
    return [control for rating, control in rated if rating == best]


def _alone(control: Control, near: str, page: Page) -> bool:
    """A list of one has no rows to tell apart."""
    return len(page.like(control)) == 1 and best_fit(near, page.lines) >= Fit.WORDS


def find(
    target: Target, page: Page, values: Values, *, least_fit: Fit | None = None, passed: int = 0
) -> Control | None:
    """`passed` is how many like it were on earlier pages."""
    found = matches(target, page, values, least_fit=least_fit)
    if target.least or target.most:
        return widgets.extreme(found, "least" if target.least else "most", target.least or target.most)
    if target.called.endswith(":day}") and count(target.called, values) > 15:
        found.reverse()  # a calendar's grid can open with the end of the month before
    index = count(target.number, values) - 1 - passed if target.number else 0
    return found[index] if 0 <= index < len(found) else None
