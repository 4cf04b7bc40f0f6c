"""Actions other than clicking and filling in."""

import re

from companion.browser import widgets
from companion.browser.choices.situation import Scored, Situation
from companion.browser.page import Action
from companion.browser.words import ASSENTS, GENERIC, MOVES_ON, meaning, phrase_in


def keys_and_moves(now: Situation) -> Scored:
    task, page, last = now.task, now.page, now.last.action if now.last else None
    yield _stop(now, last), Action("stop")
    typed_in = page.now(last.control) if last and last.verb == "type" and last.control else None
    if typed_in and typed_in.type != "textarea":
        score = 5.0 if task.says("(?:press|hit) (?:enter|return)") else 1.0
        yield max(score, 3.2 * (not any(map(widgets.commits, now.clickable)))), Action("press", typed_in, "Enter")
    if (address := task.first("address")) and not page.url.startswith(address.text) and not now.done:
        yield 7.0, Action("open", text=address.text)
    yield (
        (5.0 if task.says("scroll") else 1.5 if now.missing and page.more_below else -2.0),
        Action("scroll", text="down"),
    )
    busy = re.search(r"(?im)^(?:loading|please wait|saving|searching)\b", page.text)
    yield (4.5 if busy else 2.1 if not page.controls else -1.0), Action("wait")
    if now.done and now.moves[0].before.url != page.url:
        yield (3.5 if task.says("back") else 0.0), Action("back")


def _stop(now: Situation, last: Action | None) -> float:
    if not last or not now.done:
        return -3.0
    sent = last.verb == "press" or bool(
        last.control and widgets.commits(last.control) and not MOVES_ON.search(last.control.label)
    )
    sent &= not (last.control and last.control.layered and not now.moves[-1].before.has_modal)  # it was an option
    asks_more = any(control.address in now.fresh and ASSENTS.fullmatch(control.label) for control in now.clickable)
    return (1.2 if now.unused else 2.2) + 1.4 * (sent and not asks_more)


def answers(now: Situation) -> Scored:
    task, page = now.task, now.page
    if not task.asks:
        return
    for label, value in page.labelled.items():
        if phrase_in(label, task.text):
            yield 5.5, Action("extract", text=value)
    asked, names = meaning(task.text) - GENERIC - meaning(page.title), {control.name for control in page.controls}
    parts = [part for line in page.lines for part in re.split(r"(?<=[.!?]) ", line) if part not in names]
    for part in sorted(parts, key=lambda part: -len(meaning(part) & asked))[:3]:
        yield 1.0 + 4.0 * len(meaning(part) & asked) / (len(asked) or 1), Action("extract", text=part)
