"""What to click or point at."""

import re
from collections import Counter

from companion.browser import widgets
from companion.browser.choices.progress import NAMING, Progress, Scored, match
from companion.browser.figures import month_of, read_date
from companion.browser.page import Action, Control
from companion.browser.words import COMMITS, GENERIC, GOES_BACK, MOVES_ON, fit, meaning

_FEW_MENUS = 4


def by_name(now: Progress) -> Scored:
    kinds = Counter(control.kind for control in now.clickable)
    chosen = [control.value for control in now.page.controls if control.value and len(control.options) > 2]
    for control in now.clickable:
        is_offered = control.role in ("option", "item") or (control.layered and not control.href)
        called = now.called(control, (*NAMING, "enter") if is_offered else NAMING)
        score = _as_sending(now, control, called) if widgets.commits(control) else _as_named(now, control, called)
        score = max(score + _for_its_row(now, control, called), _as_a_way_in(now, control, kinds[control.kind]))
        if called < 0.3 and (widgets.dismisses(control) or GOES_BACK.search(control.label[:25])):
            score = min(score, 0.0) - 0.5
        stands_in = control.folded and any(choice in control.name for choice in chosen)
        yield (-0.5 if widgets.counts(control) or stands_in else score), Action("click", control)


def _as_named(now: Progress, control: Control, called: float) -> float:
    fresh = control.address in now.fresh
    revealed = now.last and now.last.action.verb == "hover"
    score = 5.5 * called + fresh * (2.0 if revealed else 1.1 if control.layered else 0.3)
    if control.region == "navigation":
        score += 1.5 if now.searched_in_vain else -0.5
    only_sorts = any(control.name in table.columns for table in now.page.tables) and called < 0.9
    score -= 3.0 * only_sorts
    if control.href:
        here = control.href == re.split("[?#]", now.page.url)[0]
        score -= 4.0 * here + 2.5 * bool(now.unsent and not fresh)
    return score


def _as_sending(now: Progress, control: Control, called: float) -> float:
    """A form is sent once it is filled in, and by its own button."""
    if now.named(control.label, ("use",)) > 0.9 and not now.unsent:
        return 5.0
    entered = now.unsent[-1].action.control if now.unsent else None
    score = 2.0 + 1.2 * called + 0.4 * bool(MOVES_ON.search(control.label)) - 0.05 * control.label.count(" ")
    if not entered:
        fields = [one for one in now.page.controls if one.role in ("field", "select") and one.form == control.form != 0]
        is_new = (control.address in now.fresh or _confirms(now, control)) and not now.pending
        if now.asks_again and not now.pending and control in now.moves[-1].appeared:
            return score + 2.0
        if now.plan.is_written and not is_new:
            return _as_named(now, control, called) - 3.0 * (bool(fields) and not any(one.value for one in fields))
        return score + (-1.5 if fields or widgets.searches(control) else 0.9 * is_new)
    is_apart = control.form != entered.form or (widgets.searches(control) and control.region != entered.region)
    return score + 1.6 - 3.0 * is_apart - 0.8 * any(want.verb == "enter" for want in now.pending)


def _confirms(now: Progress, control: Control) -> bool:
    """Whether the plan expects one more button, and the last click has led to a page with this one."""
    is_expected = any(COMMITS.search(want.about) for want in now.guesses[:1])
    return is_expected and control.region != "navigation" and bool(now.last and control in now.last.appeared)


def _for_its_row(now: Progress, control: Control, called: float) -> float:
    row, twinned = now.in_row(control), len(now.page.twins(control)) > 1
    if not row:
        wrong_row = control.context and (now.some_row_is_named or now.missing or (now.plan.is_written and now.pending))
        return (-5.5 if now.subject else -2.5) if wrong_row and twinned else 0.0
    is_the_row = any(text in control.name and now.named(text) > 0.3 for text in now.page.row_of(control))
    alone = sum(other.context == control.context for other in now.clickable) == 1
    worth = 2.2 if called > 0.3 else 4.2 if is_the_row or alone else 2.8 if control.href and now.pending else 1.8
    return row * worth - 4.0 * (1 - row) * (twinned and now.some_row_is_named)


def _as_a_way_in(now: Progress, control: Control, alike: int) -> float:
    """How likely the control is to show what is missing."""
    if widgets.unfolds(control):
        row = now.in_row(control)
        misplaced = bool(control.context) and now.some_row_is_named and not row
        may_show_it = now.missing and control.region != "navigation" and (row or len(now.page.twins(control)) == 1)
        tried = any((one.label, one.context) == (control.label, control.context) for one in now.acted)
        is_one_of_many = control.role != "tab" and not row and sum(map(widgets.unfolds, now.clickable)) > _FEW_MENUS
        base = (2.2 if is_one_of_many else 3.8) if may_show_it else 1.0
        return base - 2.0 * tried + row + 2 * now.called(control) - 3.0 * misplaced
    if widgets.pages_on(control):
        return 3.4 if now.missing else 1.0
    one_of_many = alike > 1 and control.role == "item" and control.name and not control.context
    return 2.0 if now.missing and one_of_many and not control.on and not widgets.commits(control) else -9.0


def notices(now: Progress) -> Scored:
    """A notice that nobody asked for, and that is in the way, is to be got rid of."""
    opener = next((move for move in reversed(now.moves) if not move.before.has_modal), None)
    asked_for = now.page.has_modal and opener and opener.action.verb == "click"
    unasked = now.page.has_modal and not any(now.called(control) > 0.3 for control in now.page.controls)
    for control in now.clickable:
        covers = now.last and not now.last.took and (control.layered or control.address in now.fresh)
        if not asked_for and (unasked or covers) and widgets.gets_rid_of_notice(control, now.page):
            yield 8.0 + widgets.dismisses(control), Action("click", control)


def suggestions(now: Progress) -> Scored:
    if now.last and now.last.action.verb == "type":
        typed_in = now.last.action.control
        for control in now.clickable:
            is_offered = control.address in now.fresh or (control.layered and typed_in and typed_in.layered)
            grade = fit(now.last.action.text, control.name) if is_offered else 0
            if grade and (control.layered or not control.context):
                yield 5.5 + 0.6 * grade, Action("click", control)


def open_lists(now: Progress) -> Scored:
    """A list that stays open after a choice may not save it until it is shut."""
    chosen = now.acted[-1] if now.acted else None
    if chosen and chosen.layered and not now.pending and now.page.now(chosen):
        for opener in (now.page.now(one) for one in now.acted[-3:-1] if one.folded):
            if opener and opener.on:
                yield 5.5, Action("click", opener)


def towards_a_value(now: Progress) -> Scored:
    """A control that brings the figure beside it nearer to one that is wanted: a date's month or day, or a number."""
    arrows = [control for control in now.clickable if widgets.turn(control)]
    for value in (want.value for want in now.pending if want.value and arrows):
        day = read_date(value.text)
        gaps = [(one, widgets.distance(one, month_of(day) if day else value.text)) for one in arrows]
        for control, gap in gaps if day or value.shape == "number" else ():
            named = day or meaning(" ".join((control.beside, *control.context))) & value.touching - GENERIC
            if (gap or 0) * widgets.turn(control) > 0 and (day or widgets.counts(control)):
                under_way = any(control.context[:1] == other.context[:1] for other in now.acted[-1:])
                yield (7.0 if named else 3.9 if len(arrows) <= 2 else 0.0) + under_way, Action("click", control)
        if day and any(gap == 0 for _, gap in gaps):
            days = [control for control in now.clickable if control.name == str(day.day)]
            # A grid can open with the end of the month before, and close with the start of the next.
            yield from ((8.0, Action("click", one)) for one in (days[-1:] if day.day > 15 else days[:1]))


def pointing(now: Progress) -> Scored:
    """Hovering over a thing can show its buttons, and a double click can make it editable."""
    things = [control for control in now.page.controls if control.role in ("item", "link", "button", "option")]
    clicked = now.last.action.control if now.last and now.last.action.verb == "click" else None
    if clicked and clicked.context and not now.fresh and (picked := now.page.now(clicked)) and now.plan.is_written:
        only_picked_it = 3.0 + 1.3 * (not now.moves[-1].changed)
        yield (only_picked_it if now.pending or now.plan.reads else 0.0), Action("double_click", picked)
    for want in (want for want in now.pending if want.verb in NAMING and now.plan.is_written):
        for control in (control for control in things if match(want.text, control.label) > 0.8):
            to_edit = any(other.verb == "enter" for other in now.pending)
            is_bare = control.plain and not any(one.context == control.context != () for one in now.clickable)
            yield (3.2 if is_bare else 0.5), Action("hover", control)
            yield (2.0 if is_bare else -1.0) + 2.0 * to_edit, Action("double_click", control)
            for other in (other for other in things if want.onto and match(want.onto, other.label) > 0.6):
                yield 8.0 * match(want.onto, other.label), Action("drag", control, onto=other)
