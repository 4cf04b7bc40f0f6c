"""Which field of a form each value belongs in. A small model answers that better alone than among other steps."""

import re

from companion.browser import widgets
from companion.browser.choices import Choice
from companion.browser.choices.progress import Progress
from companion.browser.page import Action, Control
from companion.browser.pilot.asker import Asker
from companion.browser.plan import Want
from companion.memory.text import shorten
from companion.model.judging import likeliest
from companion.model.protocol import Chances

_NONE = "None"
_MOST_FIELDS = 12
_PLAIN_AT, _PLAIN_BY = 5.5, 1.5
"""The score and the lead at which a field is plainly the one, and the model is not asked."""
_IF_CHOSEN, _IF_PASSED_OVER, _IF_NONE = 6.5, 1.0, 2.0
_SUPPORTED_AT = 5.0
_HERE_IF_SUPPORTED, _HERE_IF_EMPTY, _HERE_IF_FILLED = 0.3, 0.7, 0.8
"""The chance that a value belongs in this form at all, at which it goes into the likeliest field."""


class Filling:
    def __init__(self, asker: Asker, task: str) -> None:
        self._asker, self._task = asker, task
        self._found: dict[tuple[str, ...], Chances] = {}

    def weigh(self, options: list[Choice], now: Progress) -> list[Choice]:
        """The values that are surest of their field have the first pick."""
        scores = {option.action: option.score for option in options}
        fields = {_name(field): field for field in reversed(self._free_fields(now))}
        names = sorted(fields, key=lambda name: now.page.controls.index(fields[name]))
        doubtful: list[tuple[dict[str, Action], Chances]] = []
        for want in self._to_enter(now) if fields else ():
            entries = {name: Action("type", fields[name], want.text) for name in names}
            best, second, *_ = [*sorted((scores.get(one, 0.0) for one in entries.values()), reverse=True), 0.0]
            if best < _PLAIN_AT or best - second < _PLAIN_BY:
                doubtful.append((entries, self._ask(want, names)))
        for entries, found in sorted(doubtful, key=lambda pair: -max(pair[1][name] for name in fields)):
            chosen = max(names, key=found.__getitem__, default="")
            is_here = chosen and 1 - found[_NONE] >= _needed(entries[chosen], scores.get(entries[chosen], 0.0))
            for action in filter(scores.__contains__, entries.values()):
                scores[action] = min(scores[action], _IF_PASSED_OVER if is_here else _IF_NONE)
            if is_here and entries[chosen] in scores:
                scores[entries[chosen]] = _IF_CHOSEN
                names.remove(chosen)
        return sorted((Choice(score, action) for action, score in scores.items()), key=lambda one: -one.score)

    def _to_enter(self, now: Progress) -> list[Want]:
        """Beside other entries, a value that names nothing in view may be one too."""
        if now.plan.only_asks or not self._asker.trust:
            return []
        listed = {option.lower() for control in now.page.controls for option in control.options}
        wants = [want for want in now.pending if want.text not in now.plan.secrets and not now.has_to_find(want)]
        entries = [want for want in wants if want.verb == "enter" and want.text.lower() not in listed]
        strays = [want for want in wants if want.verb in ("use", "click") and want in now.missing]
        has_begun = any(move.action.verb == "type" and _is_a_blank(move.action.control) for move in now.unsent)
        return entries + strays if has_begun else entries

    def _free_fields(self, now: Progress) -> list[Control]:
        filled = {move.action.control.address for move in now.unsent if move.action.control}
        return [one for one in now.page.controls if _is_a_blank(one) and one.address not in filled][:_MOST_FIELDS]

    def _ask(self, want: Want, names: list[str]) -> Chances:
        """Once for a form, however many of its fields have been filled since."""
        known = (found for key, found in self._found.items() if key[0] == want.text and set(names) <= set(key[1:]))
        if not (found := next((one for one in known if likeliest(one) in (*names, _NONE)), None)):
            values = {"task": self._task, "fields": names, "value": shorten(want.text, 60), "about": want.about}
            found = self._found[want.text, *names] = self._asker.chances("field", [*names, _NONE], **values)
        return found


def _needed(entry: Action, score: float) -> float:
    if score >= _SUPPORTED_AT:
        return _HERE_IF_SUPPORTED
    return _HERE_IF_FILLED if widgets.overwrites(entry) else _HERE_IF_EMPTY


def _is_a_blank(control: Control | None) -> bool:
    if not control or control.role != "field":
        return False
    return not (control.secret or control.readonly or control.only_asks or widgets.searches(control))


def _name(field: Control) -> str:
    return shorten(re.sub(r"^[\W_]+|(?:\([^)]*\)|[^\w?])+$", "", field.label), 30) or "Text"
