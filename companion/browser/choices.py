"""The legal actions on a page, each with a score for how plausible it looks before any model is asked.

Scores are on the scale of log-odds: about 6 for work that the instruction plainly asks for, 3 for sending a form or
looking further, and 0 for anything else.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from companion.browser import widgets
from companion.browser.figures import month_of
from companion.browser.instruction import Instruction, Value
from companion.browser.page import CLICKABLE, TICKABLE, Action, Control, Move, Page
from companion.browser.values import cue, field_words, offers
from companion.browser.words import ASSENTS, GOES_BACK, INTERFACE, Fit, best_fit, fit, meaning, phrase_in, stem

_MOST_TEXTS = 5
_GENERIC = frozenset(map(stem, INTERFACE))
_TO, _FROM = stem("to"), stem("from")
_CALLS = {Fit.EXACT: 1.0, Fit.ANY_CASE: 0.85, Fit.SAME_MEANING: 0.8, Fit.WORDS: 0.65, Fit.WORDS_IN_ANY_CASE: 0.55}


class Choice(NamedTuple):
    score: float
    action: Action


def choices(instruction: Instruction, page: Page, moves: Sequence[Move]) -> list[Choice]:
    """Best first. Of those that score the same, the first on the page comes first."""
    situation = _Situation(instruction, page, moves)
    best: dict[Action, float] = {}
    for score, action in situation.all():
        best[action] = max(score - situation.staleness(action), best.get(action, -99.0))
    return sorted((Choice(score, action) for action, score in best.items()), key=lambda choice: -choice.score)


class _Situation:
    def __init__(self, instruction: Instruction, page: Page, moves: Sequence[Move]) -> None:
        self.task, self.page, self.moves = instruction, page, moves
        self.done = [move for move in moves if move.took]
        self.last = moves[-1] if moves else None
        self.fresh = {control.address for control in self.last.appeared} if self.last else set()
        self.clickable = [control for control in page.controls if control.role in CLICKABLE]
        self.kinds = Counter(control.kind for control in page.controls)
        self.acted = [move.action.control for move in self.done if move.action.control]
        self.typed = [move.action.text for move in self.done if move.action.verb in ("type", "select")]
        self._again = instruction.says("all|every|(?:then|and) \\w+ (?:it|that)")
        """A value that has been used may be needed once more."""
        self.spent = {value.text for value in instruction.values if self._is_spent(value)}
        self.unspent = [value for value in instruction.values if value.text not in self.spent]

    def all(self) -> Iterator[tuple[float, Action]]:
        yield from self._fields()
        yield from self._lists_and_boxes()
        for control in self.clickable:
            yield self._click(control), Action("click", control)
        for widget in (self._interruption, self._suggestions, self._calendar, self._counters, self._ranked):
            yield from ((score, Action("click", control)) for score, control in widget())
        yield from self._others()

    def staleness(self, action: Action) -> float:
        """What has been tried is worth less, and is a loop if the page looks as it did then."""
        penalty = 0.0
        for move in self.moves:
            earlier = move.action
            same = (earlier.verb, earlier.text) == (action.verb, action.text)
            if same and (earlier.control and earlier.control.address) == (action.control and action.control.address):
                if move.before.digest == self.page.digest and (move.took or self.last is move):
                    return 12.0
                repeatable = action.control and (widgets.turn(action.control) or widgets.pages_on(action.control))
                penalty += 0.05 if not move.took else 0.0 if repeatable else 2.5
        return penalty

    def _is_spent(self, value: Value) -> bool:
        """Whether it has been typed, or has led to a click."""
        uses = sum(text.lower() == value.text.lower() for text in self.typed)
        clicked = [c for c in self.acted if c.role != "field" and not widgets.unfolds(c) and not widgets.turn(c)]
        uses += sum(best_fit(value.text, (c.label, *c.context)) >= Fit.WORDS for c in clicked)
        uses += value.shape == "date" and self._picked_a_day
        uses += sum(
            bool(meaning(c.beside) & (value.touching | meaning(value.text))) for c in self.acted if widgets.counts(c)
        )
        return uses >= sum(other.text == value.text for other in self.task.values)

    @cached_property
    def _picked_a_day(self) -> bool:
        return bool(self.task.date and any(control.name == str(self.task.date.day) for control in self.acted))

    def _fields(self) -> Iterator[tuple[float, Action]]:
        used = [*self.typed, *(text for text in self.spent if text not in self.typed)]
        filled = {move.action.control.address for move in self.done if move.action.control}
        place = 0
        for field in [control for control in self.page.controls if control.role == "field"][:30]:
            texts = sorted(offers(self.task, self.page, field, used).items(), key=lambda pair: -pair[1])
            if field.readonly:
                wanted = not field.value and texts and texts[0][1] > 0 and not self._dials
                yield (5.5 if wanted else -1.0), Action("click", field)
                continue
            named = bool(field_words(field) & self.task.words)
            base = 3.6 - 0.25 * min(place, 4) - 5.0 * bool(field.address in filled and field.value)
            base -= 0.0 if field.value in ("", "0") else 2.5 if field.type == "textarea" else 1.5
            base -= 1.5 * (stem("search") in field_words(field) and not self.task.says("search|find|look|enter"))
            place += not field.value
            for text, score in texts[:_MOST_TEXTS]:
                if text != field.value:
                    yield base + min(score, 2.0) + 0.3 * max(score - 2.0, 0), Action("type", field, text)
            if not field.value and not field.secret:
                wants_words = named or self.task.says("type|enter|write|answer|solve|fill")
                yield base - (0.2 if wants_words and not self.typed else 1.2), Action("type", field, composed=True)
            yield (3.5 if self.task.says("focus|click") and not self.task.values else -1.0), Action("click", field)

    def _mention(self, name: str) -> float:
        """Up to 1, for a name that the instruction spells out."""
        if not (match := phrase_in(name, self.task.text, any_case=False) or phrase_in(name, self.task.text)):
            return 0.0
        around = next((v for v in self.task.values if v.start <= match.start() < v.end), None)
        if around and around.shape in ("quoted", "date") and around.text.lower() != name.lower():
            return 0.1
        if not around and not meaning(name) - _GENERIC - {stem("a"), stem("and"), stem("the"), stem("in"), stem("on")}:
            return 0.3
        return (1.0 if match[0] == name else 0.8) - 0.1 * bool(around and around.text != match[0])

    def _refused(self, name: str) -> bool:
        match = phrase_in(name, self.task.text)
        lead = (
            re.split(r"(?i)[.;]|\b(?:and|then) (?:tick|check|select)", self.task.text[: match.start()])[-1]
            if match
            else ""
        )
        return bool(
            re.search(r"(?i)\b(?:un(?:tick|check|select)|deselect|not|except|without|off|disable|clear)\b", lead)
        )

    def _lists_and_boxes(self) -> Iterator[tuple[float, Action]]:
        everything = self.task.says("all|every")
        for control in self.page.controls:
            if control.role == "select":
                settled = any(other.address == control.address for other in self.acted) and control.type == "select-one"
                for option in control.options[:500]:
                    value = next((v for v in self.task.values if v.text.lower() == option.lower()), None)
                    score = 5.5 * self._mention(option) + (0.3 * cue(value, control) if value else 0) - 5 * settled
                    if option not in control.value.split("\n"):
                        yield (
                            score + 0.01 * len(option) - 3 * (option in self.typed) - 0.5,
                            Action("select", control, option),
                        )
            elif control.role in TICKABLE:
                mention = max(
                    self._mention(control.label), 0.9 * self._shared(control.label), 0.8 * self._in_row(control)
                )
                mention = max(mention, 0.8 if everything and control.role == "checkbox" else 0.0)
                score = 6.0 * (mention if self._refused(control.label) == control.on else -0.2) - 0.5
                if not (control.on and control.role == "radio"):
                    yield score, Action("untick" if control.on else "tick", control)

    def _shared(self, label: str) -> float:
        """The share of a label's words that the instruction has too, outside its values."""
        words = frozenset(word for word in meaning(label) if not word.isdigit()) - _GENERIC
        return len(words & self.task.words) / len(words) if words else 0.0

    def _weight(self, value: Value) -> float:
        """How likely a value is to name something on the page now, rather than be meant for later."""
        source = any(
            _FROM in other.before[:1] or other.after[:1] == ("s",) for other in self.task.values if other != value
        )
        elsewhere = value.before[:1] == (_TO,) or (
            source and _FROM not in value.before[:1] and value.after[:1] != ("s",)
        )
        return (0.5 if value.text in self.spent and not self._again else 1.0) - 0.35 * elsewhere

    def _in_row(self, control: Control) -> float:
        """Up to 1 if its row is the one that the instruction names."""
        best, row = 0.0, tuple(text for text in control.context if text != control.name)
        for value in self.task.values if self._again else self.unspent:
            grade = best_fit(value.text, row)
            if grade >= Fit.WORDS_IN_ANY_CASE and value.shape not in ("ordinal", "number"):
                best = max(best, self._weight(value) * (1.0 if grade >= Fit.ANY_CASE else 0.7))
        done = {text for other in self.acted for text in other.context[:2]}
        return best or max(
            (0.8 * (self._mention(t) > 0.7) for t in row[:2] if len(t) > 2 and t not in done), default=0.0
        )

    def _called(self, control: Control, row: float = 0.0) -> float:
        """Up to 1 if the instruction calls for a control of this name."""
        score, clicked = (
            0.0,
            [c for c in self.acted if meaning(c.label) == meaning(control.label) and c.role != "field"],
        )
        for place, value in enumerate(self.task.values if self._again or not clicked else self.unspent):
            weight = (1.0 if value.shape == "quoted" else 0.9) - 0.03 * min(place, 3)
            score = max(score, weight * self._weight(value) * _CALLS.get(fit(value.text, control.label), 0.0))
        if control.label in self.spent or any(c.context == control.context or not row for c in clicked):
            return 0.0 if any(c.context == control.context for c in clicked) and control.context else score
        words = 0.75 * self._shared(control.label) if control.name else 0.7 * (self._shared(control.label) > 0)
        return max(score, words, 0.75 * self._mention(control.name) * (not self._sought))

    @cached_property
    def _sought(self) -> list[Value]:
        """Quoted values that are not to be typed and that nothing in view is called."""
        if any(control.role == "field" and not control.value for control in self.page.controls):
            return []
        labels = tuple(text for c in self.page.controls for text in (c.label, *c.context, *c.options))
        named = [value for value in self.unspent if value.shape in ("quoted", "name", "code")]
        return [value for value in named if best_fit(value.text, labels) < Fit.SAME_MEANING]

    def _click(self, control: Control) -> float:
        if widgets.counts(control) or (self._dials and control.name.isdigit()):
            return -0.5  # these are weighed by the figure that they lead to
        row = self._in_row(control)
        called, fresh = self._called(control, row), control.address in self.fresh
        score = max(5.5 * called, 1.3 * bool(fresh and self.unspent and control.name)) + 0.3 * fresh
        if control.href:  # the site's own menu repeats the words of most tasks
            here = control.href.partition("?")[0] == re.split("[?#]", self.page.url)[0]
            score -= 4.0 * (here and "?" not in control.href) + 1.5 * bool(self.typed and not fresh)
        if row:
            score += row * (
                2.2 if called else 4.2 if control.name in " ".join(control.context) and control.name else 1.5
            )
        elif (
            control.context
            and (self._some_row_is_named or self._sought)
            and best_fit(control.name, self._value_texts) < Fit.ANY_CASE
        ):
            score -= 2.5
        if self.task.says(control.role if control.role != "item" else "link"):
            score += 0.3
        if widgets.commits(control) and not row:
            quoted = any(v.shape == "quoted" and fit(v.text, control.label) >= Fit.ANY_CASE for v in self.unspent)
            score = min(score, 5.0) if quoted else 2.2 + 0.8 * bool(self.done) + 0.6 * called
            score -= 0.8 * (stem("search") in meaning(control.label) and not self.typed)
        if widgets.unfolds(control):
            opening = self.task.says("expand|open|unfold|show") and not any(map(widgets.unfolds, self.acted))
            looking = self._sought or any(
                best_fit(v.text, self._names) < Fit.EXACT for v in self.unspent if v.shape == "quoted"
            )
            misplaced = control.context and self._some_row_is_named and not row
            score = max(score, (4.4 if looking or opening else 1.0) + row - 3.0 * bool(misplaced))
        if widgets.pages_on(control) and self._sought:
            score = max(score, 3.6)
        if (widgets.dismisses(control) or GOES_BACK.search(control.label[:25])) and not self._asks_for(control):
            score = min(score, 0.0) - 0.5
        return score

    @cached_property
    def _value_texts(self) -> tuple[str, ...]:
        return tuple(value.text for value in self.task.values)

    @cached_property
    def _names(self) -> tuple[str, ...]:
        return tuple(control.name for control in self.page.controls) + tuple(
            c.label.title() for c in self.page.controls if not c.name
        )

    def _asks_for(self, control: Control) -> bool:
        first = control.label.split(" ")[0]
        return self._shared(first) > 0 or any(fit(v.text, control.label) >= Fit.SAME_MEANING for v in self.task.values)

    @cached_property
    def _some_row_is_named(self) -> bool:
        return any(map(self._in_row, self.clickable))

    def _interruption(self) -> Iterator[tuple[float, Control]]:
        """Something unasked for is in the way."""
        if self.last and not self.last.took:
            for control in filter(widgets.dismisses, self.clickable):
                if control.layered or control.address in self.fresh:
                    yield 9.0, control

    def _suggestions(self) -> Iterator[tuple[float, Control]]:
        if not self.last or self.last.action.verb != "type":
            return
        typed = self.last.action.text
        endings = [value.text for value in self.unspent if value.shape == "quoted"]
        for control in self.clickable:
            if control.address in self.fresh and (control.layered or control.role == "option"):
                if grade := fit(typed, control.name):
                    yield 6.5 + 0.2 * grade + 2.0 * any(map(control.name.endswith, endings)), control

    @cached_property
    def _dials(self) -> list[tuple[Control, float]]:
        goal = month_of(self.task.date) if self.task.date else ""
        gaps = [(control, widgets.distance(control, goal)) for control in self.clickable if widgets.turn(control)]
        return [(control, gap) for control, gap in gaps if gap is not None]

    def _calendar(self) -> Iterator[tuple[float, Control]]:
        for control, gap in self._dials:
            yield (8.0 if gap * widgets.turn(control) > 0 else -1.0), control
        if self.task.date and self._dials and not self._dials[0][1]:
            days = [control for control in self.clickable if control.name == str(self.task.date.day)]
            # A grid can open with the end of the month before, and close with the start of the next.
            for control in [] if self._picked_a_day else days[-1:] if self.task.date.day > 15 else days[:1]:
                yield 8.0, control

    def _counters(self) -> Iterator[tuple[float, Control]]:
        dials = [c for c in self.clickable if widgets.counts(c)]
        for control in dials:
            words = meaning(" ".join((control.beside, *control.context)))
            numbers = [value for value in self.task.values if value.shape == "number" and value.text not in self.typed]
            named = [value for value in numbers if words & value.touching - _GENERIC]
            for value in named or (numbers if len(dials) <= 2 and len(numbers) == 1 else []):
                if (widgets.distance(control, value.text) or 0) * widgets.turn(control) > 0:
                    yield (
                        (5.0 if named else 3.9) + 1.5 * (control.context in [c.context for c in self.acted[-1:]]),
                        control,
                    )

    def _ranked(self) -> Iterator[tuple[float, Control]]:
        """The third result, or the cheapest."""
        if any(control.role == "field" and not control.value for control in self.page.controls) and not self.done:
            return
        picked = {control.kind for control in self.acted if not widgets.pages_on(control) and not control.layered}
        for kind, count in self.kinds.items():
            rows = [c for c in self.clickable if c.kind == kind and not c.name.isdigit() and not widgets.pages_on(c)]
            if not rows or kind in picked or rows[0].layered or (count < 2 and not rows[0].context):
                continue
            lift = bool(rows[0].context) + 0.5 * self._called(rows[0])
            if number := self.task.ordinal:
                number -= widgets.passed(kind, self.moves, self.page)
                if 0 < number <= len(rows):
                    yield 4.0 + lift, rows[number - 1]
                elif number > 0:
                    yield from ((3.8 + lift, control) for control in filter(widgets.pages_on, self.clickable))
            if self.task.extreme:
                which, quantity = self.task.extreme
                for name in [quantity] if quantity else widgets.measures(rows[0]):
                    if control := widgets.extreme(rows, which, name):
                        yield 4.5 + lift + self._shared(name), control

    def _others(self) -> Iterator[tuple[float, Action]]:
        last = self.last.action if self.last else None
        sent = bool(last and (last.verb == "press" or (last.control and widgets.commits(last.control))))
        sent &= not any(c.address in self.fresh and ASSENTS.fullmatch(c.label) for c in self.clickable)
        yield (-3.0 if not self.done else (1.2 if self.unspent else 2.2) + 1.4 * sent), Action("stop")
        if last and last.verb == "type" and last.control and last.control.type != "textarea":
            if field := self.page.now(last.control):
                score = 5.0 if self.task.says("(?:press|hit) (?:enter|return)") else 1.0
                yield max(score, 3.2 * (not any(map(widgets.commits, self.clickable)))), Action("press", field, "Enter")
        if (address := self.task.first("address")) and not self.page.url.startswith(address.text) and not self.done:
            yield 7.0, Action("open", text=address.text)
        yield (
            (5.0 if self.task.says("scroll") else 1.5 if self._sought and self.page.more_below else -2.0),
            Action("scroll", text="down"),
        )
        busy = re.search(r"(?im)^(?:loading|please wait|saving|searching)\b", self.page.text)
        yield (4.5 if busy else 2.1 if not self.page.controls else -1.0), Action("wait")
        if self.done and self.moves[0].before.url != self.page.url:
            yield (3.5 if self.task.says("back") else 0.0), Action("back")
        if self.task.asks:
            yield from self._answers()

    def _answers(self) -> Iterator[tuple[float, Action]]:
        asked = meaning(self.task.text) - _GENERIC - meaning(self.page.title)
        for label, value in self.page.labelled.items():
            if phrase_in(label, self.task.text):
                yield 5.5, Action("extract", text=value)
        names = {control.name for control in self.page.controls}
        parts = [part for line in self.page.lines for part in re.split(r"(?<=[.!?]) ", line) if part not in names]
        for part in sorted(parts, key=lambda part: -len(meaning(part) & asked))[:3]:
            yield 1.0 + 4.0 * len(meaning(part) & asked) / (len(asked) or 1), Action("extract", text=part)
