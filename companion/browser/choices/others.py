"""Actions other than clicking and filling in."""

from companion.browser import widgets
from companion.browser.choices.progress import Progress, Scored
from companion.browser.page import Action
from companion.browser.words import MOVES_ON, meaning


def keys_and_moves(now: Progress) -> Scored:
    page, last = now.page, now.last.action if now.last else None
    yield _stop(now), Action("stop")
    typed_in = page.now(last.control) if last and last.verb == "type" and last.control else None
    if typed_in and typed_in.type != "textarea":
        has_button = any(widgets.commits(control) and control.form == typed_in.form for control in now.clickable)
        score = 5.5 if widgets.searches(typed_in) else 1.0 if has_button else 3.8
        yield score, Action("press", typed_in, "Enter")
    if (address := now.task.first("address")) and not page.url.startswith(address.text) and not now.done:
        is_an_entry = any(want.verb == "enter" and want.text == address.text for want in now.pending)
        yield (0.0 if is_an_entry else 7.0), Action("open", text=address.text)
    asked = meaning("scroll") <= now.plan.words
    yield (5.0 if asked else 1.0 if now.missing and page.more_below else -2.0), Action("scroll", text="down")
    yield (2.1 if not page.controls and not now.plan.reads else -1.0), Action("wait")
    if now.done and now.moves[0].before.url != page.url:
        yield max(3.5 * now.shared("back"), 2.4 * now.searched_in_vain) - 2.5 * now.is_filling_in, Action("back")


def _stop(now: Progress) -> float:
    if not now.done:
        return -3.0
    last = now.done[-1].action
    can_send = any(map(widgets.commits, now.clickable)) or last.verb == "type"
    half_way = (now.unsent and can_send) or now.asks_again or (last.control and MOVES_ON.search(last.control.label))
    objects = set(now.page.errors) - set(now.moves[0].before.errors)
    acted = not (widgets.only_looks(last) or half_way or objects)
    if now.pending:
        return 1.0 - 2.0 * any(want.verb != "use" for want in now.pending) - 2.5 * now.plan.reads
    return 2.5 + 2.2 * acted - 1.0 * (len(now.guesses) > 1) - 2.5 * now.plan.reads
