"""What to click."""

import re
from collections import Counter

from companion.browser import widgets
from companion.browser.choices.situation import Scored, Situation
from companion.browser.figures import month_of
from companion.browser.page import Action, Control
from companion.browser.words import ASSENTS, COMMITS, GENERIC, GOES_BACK, MOVES_ON, fit, meaning, stem


def by_name(now: Situation) -> Scored:
    kinds = Counter(control.kind for control in now.clickable)
    for control in now.clickable:
        if widgets.counts(control) or (control.name.isdigit() and kinds[control.kind] > 20 and now.task.date):
            score = -0.5  # these are weighed by the figure that they lead to
        else:
            score = max(_as_named(now, control), _as_a_way_in(now, control, kinds[control.kind]))
        unasked = now.called(control) < 0.3 or not (control.name or now.shared(control.label.split(" ")[0]))
        if unasked and (widgets.dismisses(control) or GOES_BACK.search(control.label[:25])):
            score = min(score, 0.0) - 0.5
        yield score, Action("click", control)


def _as_named(now: Situation, control: Control) -> float:
    called, row, fresh = now.called(control), now.in_row(control), control.address in now.fresh
    score = max(5.5 * called, 1.3 * bool(fresh and now.unused and control.name))
    score += fresh * (1.1 if called > 0.6 and control.layered else 0.3)
    score += 0.3 * now.task.says(control.role if control.role != "item" else "link") + 2.0 * now.by_place(control)
    if control.href:  # the site's own menu repeats the words of most tasks
        here = control.href == re.split("[?#]", now.page.url)[0]
        score -= 4.0 * here + 1.5 * bool(now.typed and not fresh)
    mentions = now.task.mentions(control.label)
    is_a_value = any(value.shape == "name" and value.before[:1] == (stem("to"),) for value in mentions)
    if widgets.commits(control) and (not row or now.done) and not is_a_value:
        quoted = any(value.shape == "quoted" and not now.is_used(value) for value in mentions)
        score = min(score, 5.0) if quoted else 2.2 + 0.8 * bool(now.done) + 0.7 * called
        score -= 0.8 * (stem("search") in meaning(control.label) and not now.typed)
        score += 0.4 if MOVES_ON.search(control.label) else -1.3 * bool(now.missing)
        called = 0.0
    return score + _for_its_row(now, control, called)


def _for_its_row(now: Situation, control: Control, called: float) -> float:
    row, twinned = now.in_row(control), len(now.page.twins(control)) > 1
    if not row:
        wrong_row = control.context and (now.some_row_is_named or now.missing)
        return -2.5 if wrong_row and (called < 0.75 or not control.name or twinned) else 0.0
    if called > 0.3:
        worth = 2.2
    elif widgets.commits(control) and now.done:
        worth = 1.0
    else:
        is_the_row = any(text in control.name and now.task.mentions(text) for text in now.page.row_of(control))
        only_one = sum(other.context == control.context for other in now.clickable) == 1
        worth = 4.2 if is_the_row or only_one else 1.8
    if twinned or (called > 0.3 and now.said(control.name) < 0.85):
        return row * worth - 4.0 * (1 - row) * now.some_row_is_named - 3.5 * now.is_for_another_row(control)
    return row * worth


def _as_a_way_in(now: Situation, control: Control, alike: int) -> float:
    """How likely it is to show what is missing."""
    row = now.in_row(control)
    if widgets.unfolds(control):
        opening = now.task.says("expand|open|unfold|show") and not any(map(widgets.unfolds, now.acted))
        quoted = [value.text for value in now.unused if value.shape == "quoted"]
        inexact = any(all(text != (c.name or c.label.title()) for c in now.page.controls) for text in quoted)
        named = 0.0 if COMMITS.search(control.label) else 2 * now.called(control)
        misplaced = bool(control.context) and now.some_row_is_named and not row
        return (4.2 if now.missing or inexact or opening else 1.0) + row + named - 3.0 * misplaced
    if not now.missing:
        return -9.0
    if widgets.pages_on(control):
        return 3.6
    # A drop-down list that is built from bare elements shows its present value, beside a heading.
    heading = meaning(control.context[0]) - GENERIC if 1 < len(control.context) < 4 else frozenset()
    stems = {word[:5] for word in heading}
    if (
        any(stems & {word[:5] for word in value.before} for value in now.missing)
        and control.name == control.context[-1]
    ):
        return 5.2
    one_of_many = alike > 1 and control.role == "item" and control.name and not control.context
    return 2.3 if one_of_many and not control.on and not widgets.commits(control) else -9.0


def dialogs(now: Situation) -> Scored:
    """One that nobody asked for is to be got rid of, and one that asks "are you sure?" to be answered."""
    opener = (
        next((move for move in reversed(now.moves) if not move.before.has_modal), None) if now.page.has_modal else None
    )
    clicked = opener.action.control if opener and opener.action.verb == "click" else None
    unasked = now.page.has_modal and not clicked and not any(now.called(control) > 0.3 for control in now.page.controls)
    for control in now.clickable:
        if widgets.gets_rid_of_notice(control, now.page):
            if unasked or (
                now.last and not now.last.took and not clicked and (control.layered or control.address in now.fresh)
            ):
                yield 8.0 + widgets.dismisses(control), Action("click", control)
        elif (
            clicked
            and not now.unused
            and (ASSENTS.fullmatch(control.label) or meaning(clicked.label) & meaning(control.label))
        ):
            yield 3.9, Action("click", control)


def suggestions(now: Situation) -> Scored:
    if now.last and now.last.action.verb == "type":
        endings = [value.text for value in now.unused if value.shape == "quoted"]
        for control in now.clickable:
            grade = fit(now.last.action.text, control.name) if control.address in now.fresh else 0
            if grade and (control.layered or not control.context):
                yield 5.5 + 0.6 * grade + 4.0 * any(map(control.name.endswith, endings)), Action("click", control)


def dials(now: Situation) -> list[tuple[Control, float]]:
    """A calendar's arrows, each with how many months it is from the date that is wanted."""
    goal = month_of(now.task.date) if now.task.date else ""
    gaps = [(control, widgets.distance(control, goal)) for control in now.clickable if widgets.turn(control)]
    return [(control, gap) for control, gap in gaps if gap is not None]


def calendar(now: Situation) -> Scored:
    arrows = dials(now)
    for control, gap in arrows:
        yield (8.0 if gap * widgets.turn(control) > 0 else -1.0), Action("click", control)
    if now.task.date and arrows and not arrows[0][1] and not now.picked_a_day:
        days = [control for control in now.clickable if control.name == str(now.task.date.day)]
        # A grid can open with the end of the month before, and close with the start of the next.
        for control in days[-1:] if now.task.date.day > 15 else days[:1]:
            yield 8.0, Action("click", control)


def counters(now: Situation) -> Scored:
    buttons = list(filter(widgets.counts, now.clickable))
    numbers = [value for value in now.task.values if value.shape == "number" and value.text not in now.typed]
    for control in buttons:
        named = [
            value
            for value in numbers
            if meaning(" ".join((control.beside, *control.context))) & value.touching - GENERIC
        ]
        under_way = any(control.context[:1] == other.context[:1] for other in now.acted[-1:])
        for value in named or (numbers if len(buttons) <= 2 and len(numbers) == 1 else []):
            if (widgets.distance(control, value.text) or 0) * widgets.turn(control) > 0:
                yield (5.5 if named else 3.9) + 2.5 * under_way, Action("click", control)


def by_rank(now: Situation) -> Scored:
    """The third result, or the cheapest."""
    task = now.task
    unsearched = not now.done and any(control.role == "field" and not control.value for control in now.page.controls)
    if unsearched or task.counted or not (task.ordinal or task.extreme):
        return
    picked = {control.kind for control in now.acted if not widgets.pages_on(control)}
    for kind in dict.fromkeys(control.kind for control in now.clickable):
        rows = [c for c in now.clickable if c.kind == kind and not widgets.pages_on(c) and not widgets.turn(c)]
        if (
            not rows
            or kind in picked
            or (len(rows) < 2 and not rows[0].context)
            or (task.ordinal and rows[0].name.isdigit())
        ):
            continue
        lift = bool(rows[0].context) + now.called(rows[0])
        if task.ordinal:
            number = task.ordinal - widgets.passed(kind, now.moves)
            wanted = rows[number - 1 : number] if number <= len(rows) else filter(widgets.pages_on, now.clickable)
            yield from ((4.0 + lift - 0.2 * (number > len(rows)), Action("click", control)) for control in wanted)
        if task.extreme:
            which, quantity = task.extreme
            for name in [quantity] if quantity else widgets.measures(rows[0]):
                if control := widgets.extreme(rows, which, name):
                    yield 4.5 + lift + now.shared(name), Action("click", control)
