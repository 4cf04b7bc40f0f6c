"""Filling things in."""

import re

from companion.browser.choices.clicks import dials
from companion.browser.choices.situation import Scored, Situation
from companion.browser.choices.values import cue, field_words, offers
from companion.browser.page import TICKABLE, Action, Control
from companion.browser.words import meaning, stem

_MOST_FIELDS = 30
_MOST_TEXTS = 5
_TERMS = re.compile(r"(?i)\bI (?:agree|accept|have read|confirm)\b")
_OFF = r"un(?:tick|check|select)|deselect|not|no|except|without|off|disable|clear|remove"
_POLARITY = re.compile(rf"(?i)\b(?:(?P<off>{_OFF})|on|with|tick|check|select|enable|choose|add)\b")


def fields(now: Situation) -> Scored:
    task, place = now.task, 0
    for field in [control for control in now.page.controls if control.role == "field"][:_MOST_FIELDS]:
        texts = sorted(offers(now, field).items(), key=lambda pair: -pair[1])
        if field.readonly:
            wanted = not field.value and texts and texts[0][1] > 0 and not dials(now)
            yield (5.5 if wanted else -1.0), Action("click", field)
            continue
        base = 3.6 - 0.25 * min(place, 4) - _fullness(now, field) + 2.0 * min(now.by_place(field), 0)
        base -= 1.5 * (stem("search") in field_words(field) and not task.says("search|find|look|enter"))
        place += not field.value
        for text, score in texts[:_MOST_TEXTS]:
            if text != field.value:
                yield base + min(score, 2.0) + 0.3 * max(score - 2.0, 0), Action("type", field, text)
        if not field.value and not field.secret:
            wants_words = field_words(field) & task.words or task.says("type|enter|write|answer|solve|fill")
            yield base - (0.2 if wants_words and not now.typed else 1.2), Action("type", field, composed=True)
        only_focus = task.says("focus|click") and all(value.shape == "ordinal" for value in task.values)
        yield (3.7 if only_focus else -1.0) + now.by_place(field), Action("click", field)


def _fullness(now: Situation, field: Control) -> float:
    if field.value and any(control.address == field.address for control in now.acted):
        return 5.0
    asked_to_change = field_words(field) & now.task.words and field.type != "textarea"
    return 0.0 if field.value in ("", "0") else 0.5 if asked_to_change else 2.5 if field.type == "textarea" else 1.5


def lists(now: Situation) -> Scored:
    for control in now.page.controls:
        if control.role == "select":
            settled = control.type == "select-one" and any(other.address == control.address for other in now.acted)
            for option in set(control.options[:500]) - set(control.value.split("\n")):
                cued = max((cue(value, control) for value in now.task.mentions(option)), default=0.0)
                score = 6.0 * now.said(option) + 0.3 * cued + 0.01 * len(option) - 5.0 * settled - 0.5
                yield score - 1e-4 * control.options.index(option), Action("select", control, option)


def boxes(now: Situation) -> Scored:
    for control in now.page.controls:
        if control.role in TICKABLE and not (control.on and control.role == "radio"):
            named = max(now.called(control), 0.8 * now.in_row(control), 0.9 * now.by_place(control))
            named = max(
                named, 0.8 * (control.role == "checkbox" and now.task.says("all|every") and not now.some_row_is_named)
            )
            if now.some_row_is_named and control.context and len(now.page.twins(control)) > 1:
                named *= now.in_row(control)
            named = max(named, 0.6 * bool(_TERMS.search(control.label) and now.done))
            wanted = _is_refused(now, control) == control.on
            yield 6.5 * (named if wanted else -0.2) - 0.5, Action("untick" if control.on else "tick", control)


def _is_refused(now: Situation, control: Control) -> bool:
    """By the last word such as "without" before its name, unless one follows within the same clause."""
    text, words = now.task.text, meaning(control.label)
    mention = next(
        iter(now.task.mentions(control.label) or [m for t in control.context for m in now.task.mentions(t)]), None
    )
    word = next((w for w in re.finditer(r"\w+", text) if stem(w[0].lower()) in words), None)
    start, end = (mention.start, mention.end) if mention else word.span() if word else (len(text), len(text))
    if after := re.match(r"(?i)(?: (?!and\b|then\b)\w+){0,2}? (on|off)\b(?! the| my)", text[end:]):
        return after[1].lower() == "off"
    earlier = list(_POLARITY.finditer(re.split(r"[.;] ", text[:start])[-1]))
    return bool(earlier and earlier[-1]["off"])
