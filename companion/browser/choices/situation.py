"""Which words of the instruction the page's controls account for, and which have been dealt with."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from companion.browser import widgets
from companion.browser.instruction import Instruction, Value
from companion.browser.page import CLICKABLE, Action, Control, Move, Page
from companion.browser.words import GENERIC, Fit, fit, meaning, stem

Scored = Iterator[tuple[float, Action]]
_TO, _FROM = stem("to"), stem("from")
_HOLDS = {Fit.SAME_MEANING: 0.8, Fit.WORDS: 0.62, Fit.WORDS_IN_ANY_CASE: 0.52}


class Situation:
    def __init__(self, instruction: Instruction, page: Page, moves: Sequence[Move]) -> None:
        self.task, self.page, self.moves = instruction, page, moves
        self.done = [move for move in moves if move.took]
        self.last = moves[-1] if moves else None
        self.fresh = {control.address for control in self.last.appeared} if self.last else set()
        self.clickable = [control for control in page.controls if control.role in CLICKABLE]
        self.acted = [move.action.control for move in self.done if move.action.control]
        self.typed = [move.action.text for move in self.done if move.action.verb in ("type", "select")]
        self.picked_a_day = bool(self.task.date and any(c.name == str(self.task.date.day) for c in self.acted))
        self._used: list[Value] = []
        self._used_words: set[str] = set()
        self._visited_rows: set[str] = set()
        for move in self.done:
            self._note(move)
        self._rows: dict[tuple[str, ...], float] = {}

    def _note(self, move: Move) -> None:
        action, control = move.action, move.action.control
        if action.verb in ("type", "select"):
            self._use(self.task.mentions(action.text))
        elif control and widgets.counts(control):
            self._used += [v for v in self.task.values if v.shape == "number" and v.touching & meaning(control.beside)]
        elif control and control.role != "field" and not widgets.turn(control):
            self._use(self.task.mentions(control.label) or self._held_by(control))
            self._used_words |= meaning(control.label)
            if not widgets.unfolds(control):
                self._visited_rows |= set(control.context)
                self._used += [value for text in move.before.row_of(control) for value in self.task.mentions(text)[:1]]

    def _use(self, mentions: Sequence[Value]) -> None:
        self._used += [value for value in mentions if not self.is_used(value)][:1]

    def _held_by(self, control: Control) -> list[Value]:
        return [value for value in self.task.values if fit(value.text, control.label) >= Fit.WORDS]

    def is_used(self, value: Value) -> bool:
        return any(value.overlaps(other) for other in self._used) or (value.shape == "date" and self.picked_a_day)

    @cached_property
    def unused(self) -> list[Value]:
        return [value for value in self.task.values if not self.is_used(value)]

    @cached_property
    def _on_page(self) -> list[Value]:
        texts = {text for c in self.page.controls for text in (c.label, *c.context, *c.options)}
        return [value for text in texts for value in self.task.mentions(text)]

    @cached_property
    def missing(self) -> list[Value]:
        """Names that nothing in view accounts for. They are to be typed, or lie behind a tab, menu or page."""
        named = [value for value in self.unused if value.shape in ("quoted", "name", "code")]
        shown = meaning(self.page.text) if any(value.shape == "number" for value in self.unused) else frozenset()
        named += [v for v in self.unused if v.shape == "number" and v.touching - GENERIC and not v.touching & shown]
        icons = [control.label for control in self.clickable if len(control.label) < 20]
        named = [value for value in named if all(fit(value.text, label) < Fit.SAME_MEANING for label in icons)]
        return [value for value in named if not any(value.overlaps(other) for other in self._on_page)]

    def said(self, text: str, *, again: bool = False) -> float:
        """Up to 1 if the instruction spells this text out. `again` counts words that have been dealt with too."""
        return max((self._worth(value, text, again) for value in self.task.mentions(text)), default=0.0)

    def _worth(self, value: Value, text: str, again: bool) -> float:
        longer = any(other.overlaps(value) and len(other.text) > len(value.text) for other in self._on_page)
        plain = value.shape == "words" and not meaning(text) - GENERIC
        worth = 0.2 if longer or plain else {"quoted": 1.0, "words": 0.8}.get(value.shape, 0.9)
        return (worth - 0.1 * (value.text != text)) * self._readiness(value, again)

    def _readiness(self, value: Value, again: bool) -> float:
        """Less for what has been dealt with, what comes later, and a recipient beside a sender."""
        others = [other for other in self.unused if not other.overlaps(value)]
        recipient = any(map(_is_sender, others)) and not _is_sender(value)
        recipient |= value.before[:1] == (_TO,) and any(other.shape == "name" for other in others) and not self.done
        place = sum(other.start < value.start for other in others)
        used = self.is_used(value) and not again
        return (0.4 if used else 1.0) - 0.3 * recipient - 0.02 * min(place, 4)

    def shared(self, label: str, *, again: bool = False) -> float:
        """The share of a label's words that the instruction has too, outside its values."""
        words = frozenset(word for word in meaning(label) if not word.isdigit()) - GENERIC
        return len(words & self.task.words - (set() if again else self._used_words)) / len(words) if words else 0.0

    def called(self, control: Control) -> float:
        """Up to 1 if the instruction calls for a control of this name. In a new row a name counts anew."""
        label = control.label
        anew = self.in_row(control) > 0 and not self._visited_rows.issuperset(control.context[:2])
        again = anew or self.task.says("all|every") or self._is_wanted_again(control)
        held = (
            _HOLDS.get(fit(value.text, label), 0.0) * self._readiness(value, again)
            for value in self.task.values
            if value.shape != "number"
        )
        shared = self.shared(label, again=again)
        return max(self.said(label, again=again), *held, 0.7 * (shared**1.5 if control.name else shared > 0))

    def _is_wanted_again(self, control: Control) -> bool:
        """As in "search for X and open it"."""
        clicked = any(other.label == control.label and other.role != "field" for other in self.acted)
        return not clicked and self.task.says(r"(?:then|and) \w+ (?:it|that)")

    def in_row(self, control: Control) -> float:
        """1 if its row is the one that the instruction names best, less if it names another better, 0 if not at all."""
        own = self._row(self.page.row_of(control))
        return own / self._best_row * min(own, 1.0) if own else 0.0

    @cached_property
    def _best_row(self) -> float:
        rows = {self.page.row_of(control) for control in self.page.controls if control.role != "field"}
        return max([*map(self._row, rows), 0.9])

    @cached_property
    def some_row_is_named(self) -> bool:
        return any(self.in_row(control) > 0.5 for control in self.clickable)

    def _row(self, texts: tuple[str, ...]) -> float:
        if texts not in self._rows:
            again = self.task.says("all|every") or bool(self.acted and set(texts[:1]) & set(self.acted[-1].context))
            named = [text for text in dict.fromkeys(texts) if len(text) > 2 and not text.isdigit()]
            worths = sorted((self.said(text, again=again) for text in named), reverse=True)
            held = (
                self._readiness(v, again)
                for v in self.task.values
                if v.shape in ("quoted", "code", "name")
                and any(fit(v.text, t) == Fit.WORDS for t in named)
                and v in self.missing
            )
            self._rows[texts] = sum(worth for worth in worths[:3] if worth > 0.25) or 0.45 * max(held, default=0.0)
        return self._rows[texts]

    def is_for_another_row(self, control: Control) -> bool:
        """In "remove A and add B", whether this is the Remove of B: another verb stands between the two."""
        verbs = {
            label: self.task.mentions(label) for label in {other.label for other in self.clickable if other.context}
        }
        rows = [value.start for text in self.page.row_of(control) for value in self.task.mentions(text)]
        own = [value.start for value in verbs.get(control.label, []) if rows and value.start < rows[0]]
        rivals = [
            v.start for label, found in verbs.items() if label != control.label for v in found if v.shape == "words"
        ]
        return bool(own) and any(own[-1] < start < rows[0] for start in rivals)

    def by_place(self, control: Control) -> float:
        """For "the 2nd box": 1 if it is that one, -1 if it is another of its role, and 0 if nothing is counted."""
        places = [place for place, role in self.task.counted if role == control.role]
        peers = [other for other in self.page.controls if other.role == control.role] if places else []
        return 0.0 if len(peers) < 2 else 1.0 if peers.index(control) + 1 in places else -1.0


def _is_sender(value: Value) -> bool:
    return value.shape == "name" and (_FROM in value.before[:1] or value.after[:1] == ("s",))
