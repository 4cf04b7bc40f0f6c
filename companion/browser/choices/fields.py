"""What might go into each field, list and box, and how well it suits."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from companion.browser import widgets
from companion.browser.choices.progress import Progress, Scored, match
from companion.browser.figures import read_date
from companion.browser.instruction import Value
from companion.browser.page import TICKABLE, Action, Control
from companion.browser.plan import Want
from companion.browser.words import GENERIC, Fit, fit, hint_words, meaning, phrase_in, stem

_MOST_FIELDS, _MOST_TEXTS, _MOST_OPTIONS = 40, 5, 500
_STANDS_OUT = {"quoted": 1.6, "code": 1.2, "date": 1.0, "time": 1.0, "name": 0.9, "number": 0.9, "words": -0.5}
_SYNTAX = {
    "date": r"\d{4}\W|\W\d{4}",
    "time": r"(?i)\d(?::\d| ?[ap]m)",
    "email": r"\w@\w",
    **dict.fromkeys(("number", "range", "slider"), r"^-?[\d.]+$"),
    "tel": r"^[\d+() -]{6,}$",
    "url": r"^https?:",
}


def field_words(field: Control) -> frozenset[str]:
    own = meaning(field.name) or frozenset(map(stem, hint_words(field.hint)))
    return own - GENERIC | ({stem(field.type)} if field.secret else set())


def cue(value: Value, control: Control) -> float:
    """Up to 3, for how near to a value the task names this control."""
    words = field_words(control)
    before = next((3.0 - 0.5 * gap for gap, word in enumerate(value.before[:3]) if word in words), 0.0)
    return max(before, 2.0 if words & set(value.after[:4]) else 0.0)


def _belongs(want: Want, control: Control) -> float:
    """Up to 3, for how plainly the task or the plan gives a value to this control."""
    words, about = field_words(control), meaning(want.about) - GENERIC
    planned = 1.5 + 1.5 * len(words & about) / len(words | about) if words & about else 0.0
    if want.about and not words and meaning(control.name) <= meaning(want.about):
        planned = 3.0 * bool(control.name)  # such as "Name", which has no word that is its own
    return max(planned, cue(want.value, control) * (0.7 if about else 1.0) if want.value else 0.0)


def _syntax(text: str, field: Control) -> float:
    if field.type in _SYNTAX:
        return 1.0 if re.search(_SYNTAX[field.type], text) else -6.0
    return 1.0 if read_date(text) and stem("date") in meaning(f"{field.name} {field.hint}") else 0.0


def _suits(now: Progress, want: Want, field: Control) -> float:
    assert want.value
    if want.text in now.plan.secrets:
        return 4.0
    if widgets.searches(field) and want.verb != "use":
        if any(widgets.searches(one) and one.value == want.text for one in now.page.controls):
            return -3.0
        asked_for = want.verb == "enter" and _belongs(want, field) > 1.5
        sought = (1.0 if now.guesses else 2.0) if want in now.missing else -1.0
        return 3.0 if asked_for else -3.0 if want.verb == "enter" else sought
    score = _belongs(want, field) + _syntax(want.text, field) - 3.0 * bool(field.secret and now.plan.secrets)
    if want.verb == "enter":
        replaces = any(match(other.text, field.value) > 0.8 for other in now.plan.wants if other.verb == "find")
        return score + 0.8 + max(1.5 * replaces, 3.0 * (field == now.offered_field)) - 3.0 * now.has_to_find(want)
    if want.verb != "use":
        return score - 3.0
    on_page = want in now.pending and want not in now.missing
    return score + _STANDS_OUT.get(want.value.shape, 0.0) - 3.0 * on_page - 1.0 * now.plan.is_written


def _offers(now: Progress, field: Control, fields: list[Control]) -> Iterator[tuple[float, str]]:
    rivals = [other for other in fields[:12] if other is not field and not any(map(other.is_still, now.acted))]
    for want in (want for want in now.plan.wants if want.value):
        score = _suits(now, want, field)
        score -= 2.0 * any(_suits(now, want, other) > score + 0.9 for other in rivals)
        again = field.secret and want.text in now.plan.secrets
        if not again:
            score = score - 5.0 * (1 - now.readiness(want)) if want in now.pending else min(score, 2.0) - 4.0
        yield score, want.text
    if not now.plan.is_written:
        typed = {move.action.text for move in now.done}
        for value in (value for value in now.task.phrases if not meaning(value.text) & field_words(field)):
            score = min(cue(value, field), 2.0) - 2.0 - 0.3 * value.text.count(" ") - 3.0 * (value.text in typed)
            yield score - 1.0 * bool(now.plan.wants) + _syntax(value.text, field), value.text
    if widgets.searches(field) or now.plan.only_asks or field.region == "navigation":
        return
    for other in (other for other in fields if other is not field and other.value and not other.secret):
        yield -1.5 - 2.0 * any(map(other.is_still, now.acted)), other.value
    for label, shown in now.page.labelled.items():
        if (phrase_in(label, now.task.text) or fit(label, field.name) >= Fit.ANY_CASE) and meaning(label) - GENERIC:
            yield 2.0 - 4.0 * bool(now.task.mentions(shown)), shown


def typing(now: Progress) -> Scored:
    fields = [control for control in now.page.controls if control.role == "field"][:_MOST_FIELDS]
    to_write = [want for want in now.plan.wants if want.verb == "write"]
    place = 0
    for field in fields:
        offers = sorted(_offers(now, field, fields), key=lambda pair: -pair[0])
        if field.readonly:
            is_wanted = not field.value and offers and offers[0][0] > 0
            yield (5.0 if is_wanted else -1.0), Action("click", field)
            continue
        filled = bool(field.value) and any(control.address == field.address for control in now.acted)
        base = 3.4 - 0.2 * min(place, 4) - 4.0 * filled - 0.6 * (field.value not in ("", "0"))
        base += 0.4 * (field.address in now.fresh)
        base -= widgets.searches(field) * (1.0 * (not now.plan.is_written) + 1.0 * (not field.form))
        base -= 2.5 * (widgets.searches(field) and now.is_filling_in)
        place += not field.value and not widgets.searches(field)
        for score, text in offers[:_MOST_TEXTS]:
            if text != field.value:
                yield base + min(score, 2.0) + 0.4 * max(score - 2.0, 0), Action("type", field, text)
        if not (field.value or field.secret or (field.only_asks and now.plan.is_written and not to_write)):
            planned = max((1.5 + _belongs(want, field) / 2 for want in to_write), default=0.0)
            is_required = field.fault and not any(want.verb == "enter" for want in now.pending)
            yield base - 2.2 + planned + 1.5 * bool(is_required), Action("type", field, composed=True)
        yield -1.0, Action("click", field)


def lists(now: Progress) -> Scored:
    for control in (control for control in now.page.controls if control.role == "select"):
        settled = control.type == "select-one" and any(other.address == control.address for other in now.acted)
        wants = [want for want in now.pending if want.verb not in ("find", "untick") or now.plan.only_asks]
        for place, option in enumerate(control.options[:_MOST_OPTIONS]):
            if option not in control.value.split("\n"):
                fitting = [want for want in wants if match(want.text, option) > 0.4]
                cued = max((_belongs(want, control) - 6.0 * now.has_to_find(want) for want in fitting), default=0.0)
                named = max(now.named(option, {want.verb for want in wants}), 0.5 * now.shared(option))
                yield 6.0 * named + 0.4 * cued - 5.0 * settled - 0.6 - 1e-4 * place, Action("select", control, option)


def boxes(now: Progress) -> Scored:
    for control in now.page.controls:
        if control.role in TICKABLE and not (control.on and control.role == "radio"):
            verbs = ("untick", "use") if control.on else ("tick", "use", "enter", "click")
            unplanned = now.plan.is_written and not any(want.verb in ("tick", "untick") for want in now.plan.wants)
            picks_a_row = any(map(widgets.commits, now.clickable)) and control.form
            row = now.in_row(control) * (0.6 if picks_a_row else 0.4 if unplanned else 0.8)
            named = max(now.called(control, verbs), (0.4 if unplanned else 0.7) * now.named(control.label), row)
            named *= 0.6 if unplanned and control.on else 1.0
            if now.some_row_is_named and control.context and len(now.page.twins(control)) > 1:
                named *= now.in_row(control)
            against = "tick" if control.on else "untick"
            is_as_wanted = now.named(control.label, [against]) > 0.85 or any(map(control.is_still, now.acted))
            score = (
                6.5 * named - 0.5 - 1.5 * control.on - 6.0 * is_as_wanted + 3.5 * control.required * (not control.on)
            )
            yield score, Action("untick" if control.on else "tick", control)


def files(now: Progress) -> Scored:
    """Only a file that the task names by its whole path."""
    for word in dict.fromkeys([*(want.text for want in now.plan.wants), *now.task.text.rstrip(".").split()]):
        if _is_a_file(word):
            for control in now.page.controls:
                if control.role == "upload" and not control.value:
                    yield 7.0 + now.called(control), Action("upload", control, word)


def _is_a_file(word: str) -> bool:
    with suppress(OSError, RuntimeError):
        return (path := Path(word).expanduser()).is_absolute() and path.is_file()
    return False
