"""How the web's usual widgets behave: calendars, counters, lists of results, tabs and menus."""

from collections.abc import Sequence

from companion.browser.figures import level, quantities
from companion.browser.page import CLICKABLE, Action, Control, Move, Page
from companion.browser.words import COMMITS, CONSENTS, DISMISSES, LOWERS, PAGES_ON, RAISES, UNFOLDS, meaning, stem


def commits(control: Control) -> bool:
    """Whether it looks like the button that sends a form."""
    plain = control.role in ("button", "item", "link") and len(control.label) < 25 and not dismisses(control)
    opens = control.folded or (control.region == "navigation" and not control.form)
    return plain and (control.type == "submit" or (bool(COMMITS.search(control.label)) and not opens))


def dismisses(control: Control) -> bool:
    return control.role in CLICKABLE and len(control.label) < 25 and bool(DISMISSES.search(control.label))


def gets_rid_of_notice(control: Control, page: Page) -> bool:
    """Whether it gets rid of a notice. Agreeing counts only for cookies, which a fresh profile forgets."""
    return dismisses(control) or bool(CONSENTS.search(control.label) and "cookie" in page.text.lower())


def pages_on(control: Control) -> bool:
    return control.role in CLICKABLE and bool(PAGES_ON.search(control.label))


def unfolds(control: Control) -> bool:
    """Whether clicking it shows more of the page, and does nothing else."""
    menu = control.role in CLICKABLE and len(control.label) < 25 and bool(UNFOLDS.search(control.label))
    return not control.on and (control.folded or control.role == "tab" or menu)


def searches(control: Control) -> bool:
    """Whether it is part of the site's own search."""
    named = control.role in ("field", "button") and len(control.label) < 40 and stem("search") in meaning(control.label)
    return control.region == "search" or named


def only_looks(action: Action) -> bool:
    """Whether, by the way that its control is built, it shows something and changes nothing."""
    control = action.control
    if not control or action.verb == "hover":
        return action.verb != "press"
    if searches(control) or control.only_asks:
        return True
    return action.verb == "click" and (control.role in ("link", "field") or unfolds(control) or pages_on(control))


def explores(action: Action) -> bool:
    """Whether it is safe as a mere guess. A link with no address may do anything."""
    control = action.control
    is_scripted = control and action.verb == "click" and control.role == "link" and not control.href
    return only_looks(action) and not (control and is_scripted and not (unfolds(control) or pages_on(control)))


def overwrites(action: Action) -> bool:
    return (
        action.verb == "type" and not only_looks(action) and bool(action.control and action.control.value.strip("0."))
    )


def turn(control: Control) -> int:
    """1 if it looks as if it raises the figure beside it, -1 if it lowers it."""
    if control.role not in CLICKABLE or len(control.label) > 30:
        return 0
    return bool(RAISES.search(control.label)) - bool(LOWERS.search(control.label))


def counts(control: Control) -> bool:
    """Whether it is the plus or minus of a counter."""
    shown = level(control.beside) if turn(control) and not pages_on(control) else None
    return bool(shown and shown[0] == "number" and len(control.beside) < 40)


def distance(control: Control, goal: str) -> float | None:
    """How far the month or number beside a control is from `goal`. None if they cannot be compared."""
    shown, wanted = level(control.beside), level(goal)
    return wanted[1] - shown[1] if shown and wanted and shown[0] == wanted[0] else None


def extreme(controls: Sequence[Control], which: str, quantity: str) -> Control | None:
    """The control whose row has the `least` or `most` of a quantity."""
    rated = [(measure, control) for control in controls if (measure := measures(control).get(quantity)) is not None]
    return (min if which == "least" else max)(rated, key=lambda pair: pair[0])[1] if rated else None


def measures(control: Control) -> dict[str, float]:
    return quantities(control.context or (control.name,))


def passed(kind: str, moves: Sequence[Move]) -> int:
    """How many controls of a kind were on the earlier pages of a list, and are no longer shown."""
    count = 0
    for move in reversed(moves):
        if not (move.action.control and pages_on(move.action.control)):
            break
        before, after = ([(c.name, c.context) for c in p.controls if c.kind == kind] for p in (move.before, move.after))
        count += len(before) if before != after[: len(before)] else 0
    return count
