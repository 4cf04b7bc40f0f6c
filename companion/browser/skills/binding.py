"""Tracing what was typed and clicked back to the words of the instruction that called for it."""

import re
from dataclasses import replace

from companion.browser import widgets
from companion.browser.choices.fields import cue
from companion.browser.figures import read_ordinal
from companion.browser.instruction import Instruction, Value
from companion.browser.page import Control, Page
from companion.browser.skills.find import find, look_of, matches
from companion.browser.skills.form import Parameter, Target, fill, literal
from companion.browser.words import GENERIC, Fit, best_fit, fit, meaning, tokens

_A_LIST = 2
"""Other rows, at the least."""


class Binder:
    """Collects the spans of one instruction that turn out to be parameters."""

    def __init__(self, instruction: Instruction) -> None:
        self.instruction = instruction
        self.parameters: dict[str, Parameter] = {}
        self.values: dict[str, str] = {}
        self._spans: dict[tuple[int, int], str] = {}

    def wording(self) -> str:
        text, parts, at = self.instruction.text, [], 0
        for (start, end), name in sorted(self._spans.items()):
            parts += [literal(text[at:start]), f"{{{name}}}"]
            at = end
        return "".join([*parts, literal(text[at:])])

    def locate(
        self, text: str, control: Control | None = None, *, least_fit: Fit = Fit.ANY_CASE, row: bool = False
    ) -> Value | None:
        """Where the instruction says this text. Of several places, one that is still free and names the control."""
        task = self.instruction
        places = [value for value in task.values if fit(value.text, text) >= least_fit] or task.mentions(text)
        # A name that opens the sentence does not stand out, and one in two cases cannot be told by its capitals.
        places = [replace(v, shape="name") if row and v.text[0].isupper() and v.shape == "words" else v for v in places]
        places = [value for value in places if self.is_free(value) or (value.start, value.end) in self._spans]
        return max(
            places, key=lambda v: (v.text == text, self.is_free(v), cue(v, control) if control else 0), default=None
        )

    def bind(self, value: Value, wanted_name: str, *, many: bool = False, secret: bool = False) -> str:
        """Returns the parameter's name."""
        span = value.start, value.end
        if span not in self._spans:
            base = value.shape if value.shape in ("date", "ordinal") else "_".join(tokens(wanted_name)[:2])
            base = base if re.fullmatch("[a-z][a-z_]*", base) else "value"
            name = next(n for n in (base, *(f"{base}_{i}" for i in range(2, 999))) if n not in self.parameters)
            self._spans[span], self.values[name] = name, value.text
            plain = value.shape == "name" and not all(word[0].isupper() for word in value.text.split())
            self.parameters[name] = Parameter(shape="words" if plain else value.shape, many=many, secret=secret)
        return self._spans[span]

    def slot(self, value: Value, wanted_name: str, form: str = "", *, secret: bool = False) -> str:
        name = self.bind(value, wanted_name, secret=secret)
        return f"{{{name}:{form}}}" if form else f"{{{name}}}"

    def is_free(self, value: Value) -> bool:
        return not any(start < value.end and value.start < end for start, end in self._spans)

    def _usable(self) -> list[Value]:
        values = [value for value in self.instruction.values if value.shape != "ordinal"]
        return [value for value in values if self.is_free(value) or (value.start, value.end) in self._spans]

    def target(self, control: Control, page: Page, *, passed: int = 0, typed: str = "", single: bool = True) -> Target:
        """The simplest description that picks this control out. `typed` is the text whose suggestion it may be."""
        # A result that is called what was searched for may still be wanted for its place in the list.
        said = self.locate(control.label)
        echo = said and not self.is_free(said) and not typed and single
        known = (self._by_rank(control, page, passed) if echo else {}) or self._by_name(control, page, typed)
        named = not known
        shows_a_value = control.name in control.context[1:] and len(page.twins(control)) < len(page.like(control))
        if near := self._near(control, page, known):
            known["near"] = near[0]
            known["also_near"] = near[1] if len(near) > 1 else ""
            named &= fit(fill(near[0], self.values), control.name) < Fit.WORDS  # or it is the row itself
        elif named and shows_a_value and control.role == "item" and len(control.context) < 4:
            known, named = {"near": literal(control.context[0])}, False
        if single and not known and (ranked := self._by_rank(control, page, passed)):
            known, named = ranked, len(page.twins(control)) > 1 and not control.name
        target = Target.model_validate({"looks": (look_of(control, named=named),), **known})
        return self._narrowed(target, control, page) if single and "number" not in known else target

    def _narrowed(self, target: Target, control: Control, page: Page) -> Target:
        """If others fit it too: by the heading of its row, and failing that by its place."""
        headings = (text for text in control.context if re.search(r"[^\W\d]{3}", text) and text != control.name)
        placed = target.model_copy(update={"near": target.near or literal(next(headings, ""))})
        for candidate in (target, placed):
            if self._picks(candidate, control, page):
                return candidate
        rivals = matches(target, page, self.values)
        if control in rivals and not any((*target.templates(), target.least, target.most)):
            return target.model_copy(update={"number": str(rivals.index(control) + 1)})
        return target

    def _picks(self, target: Target, control: Control, page: Page) -> bool:
        alone = len(matches(target, page, self.values)) == 1 or any((target.called, target.least, target.most))
        return alone and find(target, page, self.values) == control

    def _by_name(self, control: Control, page: Page, typed: str) -> dict[str, object]:
        label, task = control.label, self.instruction
        if task.date and label == str(task.date.day) and len(page.like(control)) > 9 and (value := task.first("date")):
            return {"called": self.slot(value, "date", "day")}
        if typed and fit(typed, label) and (value := self.locate(typed)):
            ends = [v for v in self._usable() if v != value and v.shape == "quoted" and label.endswith(v.text)]
            ending = self.slot(ends[0], "ending") if ends else ""
            return {"called": self.slot(value, "text"), "loosely": True, "ending": ending}
        if control.role in ("field", "select"):
            value = self.locate(label.rstrip(": "))
            return {"called": self.slot(value, "field")} if value and value.shape == "quoted" else {}
        if value := self.locate(label, least_fit=Fit.SAME_MEANING):
            among_others = len({other.label for other in page.like(control)}) > 1 and control.name
            stands_out = value.shape != "words" or not self.is_free(value)
            varies = among_others or control.plain or (control.name and stands_out)
            if value.shape == "quoted" or (varies and not widgets.commits(control)):
                form = "lower" if value.text.lower() == label != value.text else ""
                return {"called": self.slot(value, "choice", form)}
            return {}
        inside = [value for value in self._usable() if fit(value.text, label) >= Fit.WORDS]
        is_a_row = len(control.context) > 1 and label not in control.context and label in " ".join(control.context)
        if inside and not is_a_row:
            value = max(inside, key=lambda value: value.shape == "quoted")
        else:
            value = self._start_of(control, page)
        return {"called": self.slot(value, "choice"), "loosely": True} if value else {}

    def _start_of(self, control: Control, page: Page) -> Value | None:
        """Its first words, if they are said and tell it from other rows: "draft.txt" of "draft.txt 4 kB"."""
        others, words = [one.label for one in page.like(control) if one != control], control.name.split()
        if len(set(others)) < _A_LIST or control.region or widgets.commits(control):
            return None
        for start in (" ".join(words[:end]) for end in range(len(words) - 1, 0, -1)):
            is_telling = meaning(start) - GENERIC and best_fit(start, tuple(others)) < Fit.WORDS_IN_ANY_CASE
            if is_telling and (value := self.locate(start)):
                return value
        return None

    def _near(self, control: Control, page: Page, known: dict[str, object]) -> list[str]:
        """Up to two things that the instruction says of its row, and that tell it from others."""
        if str(known.get("called", "")).endswith(":day}"):
            return []
        row = page.row_of(control)
        named = [*filter(None, (self.locate(text, row=True) for text in row if len(text) > 2 and text != control.name))]
        named += [
            value for value in self._usable() if best_fit(value.text, row) >= Fit.WORDS and value.shape != "number"
        ]
        others = [other for other in page.controls if other.context and other.context != control.context]
        rivals = [other for other in others if other.kind == control.kind] or (
            [] if control.role == "field" else others
        )
        twinned = any(other.label == control.label for other in rivals)
        slots: list[str] = []
        for value in named:
            name = self._spans.get((value.start, value.end))
            if f"{{{name}}}" in (known.get("called"), *slots) or not (name or self.is_free(value)):
                continue
            left = [other for other in rivals if best_fit(value.text, other.context) >= Fit.WORDS]
            telling = len(left) < len(rivals) or (slots and value.shape != "words")
            if telling and (twinned or value.shape != "words") and len(slots) < 2:
                slots.append(self.slot(value, "row"))
                rivals = left
        return slots

    def _by_rank(self, control: Control, page: Page, passed: int) -> dict[str, object]:
        task, rows = self.instruction, page.like(control)
        place = passed + rows.index(control) + 1
        values = sorted(task.values, key=lambda value: not self.is_free(value))
        for value in values if (len(rows) > 1 or control.context) and not widgets.pages_on(control) else ():
            counted = not task.counted or (read_ordinal(value.text), control.role) in task.counted
            if value.shape == "ordinal" and counted and read_ordinal(value.text) == place:
                return {"number": self.slot(value, "ordinal")}
        if task.extreme and len(rows) > 1:
            which, quantity = task.extreme
            for name in [quantity, *widgets.measures(control)]:
                if widgets.extreme(rows, which, name) == control:
                    return {which: name}
        return {}
