"""Where a task stands: which of its wants are met, and how well the things on the page suit the rest."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property, lru_cache

from companion.browser import widgets
from companion.browser.figures import level
from companion.browser.page import CLICKABLE, TICKABLE, Action, Control, Move, Page
from companion.browser.plan import Plan, Want
from companion.browser.words import GENERIC, Fit, fit, meaning

Scored = Iterator[tuple[float, Action]]
ENTERING = ("type", "select", "tick", "untick", "upload")
NAMING = ("use", "find", "click", "tick", "untick", "drag")
"""The wants that name something on the page."""
_GRADES = {Fit.EXACT: 1.0, Fit.ANY_CASE: 0.92, Fit.SAME_MEANING: 0.85, Fit.WORDS: 0.7, Fit.WORDS_IN_ANY_CASE: 0.62}
_GUESSED, _MENTIONED, _LEFT_OUT, _PARTLY_GUESSED, _MET = 0.85, 0.8, 0.65, 0.55, 0.35
_ADD, _EDIT = Want("click", about="add new"), Want("click", about="edit")
"""What a plan that goes straight to its entries has left out, if the page has no place for them."""
_MOST_IN_A_QUESTION = 4


@lru_cache(1 << 16)
def match(wanted: str, text: str) -> float:
    """Up to 1, for how well a text on the page is the one that is wanted."""
    if grade := _GRADES.get(fit(wanted, text)):
        return grade
    asked, shown = meaning(wanted), meaning(text)
    is_partial = shown and (shown <= asked or asked <= shown) and not shown <= GENERIC
    return 0.75 * len(shown & asked) / len(shown | asked) if is_partial else 0.0


def beyond(text: str, page: Page) -> str:
    """Without what the page's heading says already: among the books, "history books" are "history"."""
    headed = meaning(" ".join(page.headings))
    return " ".join(word for word in text.split() if not meaning(word) <= headed) or text


def sends(move: Move) -> bool:
    control = move.action.control
    return move.action.verb == "press" or bool(control and move.action.verb == "click" and widgets.commits(control))


def _entry(move: Move) -> tuple[str, str]:
    return move.before.url, str(move.action)


def _awaits_a_button(entry: Move, page: Page) -> bool:
    form = entry.action.control.form if entry.action.control and not widgets.only_looks(entry.action) else 0
    return bool(form) and any(widgets.commits(control) and control.form == form for control in page.controls)


class Progress:
    def __init__(self, plan: Plan, page: Page, moves: Sequence[Move]) -> None:
        self.plan, self.task, self.page, self.moves = plan, plan.task, page, moves
        self.done = [move for move in moves if move.took]
        self.last = moves[-1] if moves else None
        stayed = self.last and self.last.before.place == self.last.after.place
        self.fresh = {control.address for control in self.last.appeared} if self.last and stayed else set()
        self.clickable = [control for control in page.controls if control.role in CLICKABLE and not control.plain]
        self.acted = [move.action.control for move in self.done if move.action.control]
        self.unsent: list[Move] = []
        """Entries since a form was last sent."""
        self.abandoned: list[Move] = []
        """Entries in a form that was left without being sent."""
        self._met: dict[Want, Move] = {}
        self._clicked_words: set[str] = set()
        for move in self.done:
            self._note(move)
        self.pending = [want for want in plan.wants if want.value and not self._is_met(want)]
        self._rows: dict[tuple[str, ...], float] = {}

    def _note(self, move: Move) -> None:
        action, control = move.action, move.action.control
        searched = bool(control and widgets.searches(control))
        if action.verb == "back" or (control and (control.href or searched) and move.before.url != move.after.url):
            left = [one for one in self.unsent if not widgets.only_looks(one.action)]
            self._met = {want: by for want, by in self._met.items() if by not in left}
            self.abandoned += [one for one in left if _awaits_a_button(one, move.before)]
        if action.verb in ENTERING:
            self.unsent.append(move)
            self.abandoned = [one for one in self.abandoned if _entry(one) != _entry(move)]
        elif move.before.url != move.after.url or (sends(move) and not searched):
            self.unsent = []
        elif sends(move):
            self.unsent = [one for one in self.unsent if not widgets.only_looks(one.action)]
        open_wants = [want for want in self.plan.wants if want.value and want not in self._met]
        met = max(open_wants, key=lambda want: self._meets(move, want), default=None)
        if met and self._meets(move, met) >= 0.5:
            self._met[met] = move
            if met.verb == "find" and sum(want.verb == "find" for want in self._met) > 1:
                self._clicked_words.clear()  # what was done to the last thing may be due again
        if action.verb == "select":
            self._clicked_words |= meaning(action.text)
        if control and action.verb not in ("type", "select", "hover", "press") and not widgets.unfolds(control):
            self._clicked_words |= meaning(control.label)
            row = move.before.row_of(control)
            verbs = NAMING if action.verb in ENTERING else ("use", "find", "click", "drag")
            named = [want for want in open_wants if want.verb in verbs and not widgets.turn(control)]
            self._met |= {want: move for want in named if any(match(want.text, text) >= 0.6 for text in row)}

    def _meets(self, move: Move, want: Want) -> float:
        action, control = move.action, move.action.control
        if action.reply or action.verb in ("type", "select", "upload", "open"):
            only_sought = want.verb not in ("enter", "use") and control and widgets.searches(control)
            return 0.0 if only_sought else match(want.text, action.reply or action.text)
        if not control or action.verb in ("hover", "press") or control.role == "field":
            return 0.0
        if widgets.counts(control):
            after = move.after.now(control) or control
            return float(level(after.beside) == level(want.text))
        day = want.value and want.value.shape == "date" and self.task.date
        return 1.0 if day and control.name == str(day.day) else match(want.text, control.label)

    def _is_met(self, want: Want) -> bool:
        """A thing to be found also counts as found once the run has come to a page that is headed with its name."""
        is_here = want.verb == "find" and self.done and any(match(want.text, one) > 0.6 for one in self.page.headings)
        return want in self._met or bool(is_here and not self.page.tables)

    def readiness(self, want: Want) -> float:
        """Less for what has been dealt with, and for what comes later."""
        return 1.0 - 0.02 * min(self.pending.index(want), 5) if want in self.pending else _MET

    @cached_property
    def subject(self) -> Want | None:
        """The thing that the task is dealing with: the next to be found, or else the last that was."""
        sought = [want for want in self.plan.wants if want.verb == "find"]
        return next((want for want in sought if want in self.pending), sought[-1] if sought else None)

    @cached_property
    def guesses(self) -> list[Want]:
        """The clicks that the model expects between the last want that is met and the next."""
        return self._guesses(self.pending)

    @cached_property
    def _guesses_in_its_row(self) -> list[Want]:
        return self._guesses([want for want in self.pending if want != self.subject])

    def _guesses(self, pending: Sequence[Want]) -> list[Want]:
        found: list[Want] = []
        for want in self.plan.wants:
            if want in pending and want.verb != "use":
                is_an_entry = want.verb == "enter" or (want.verb in ("tick", "untick") and bool(self.subject))
                lacks_a_form = is_an_entry and not self.unsent and not self.plan.only_asks
                if lacks_a_form and not self._has_a_place(want):
                    found.append(_EDIT if self.subject else _ADD)
                return found
            if want.value and want.verb != "use":
                found = []
            elif want.verb == "click" and not meaning(want.about) & self._clicked_words:
                found.append(want)
        return found

    def _has_a_place(self, want: Want) -> bool:
        if want.verb != "enter":
            return any(match(want.text, one.label) > 0.4 for one in self.page.controls if one.role in TICKABLE)
        fields = [one for one in self.page.controls if one.role in ("field", "select") and not widgets.searches(one)]
        return sum(one.region != "navigation" for one in fields) > bool(self.subject)

    @cached_property
    def words(self) -> frozenset[str]:
        """The task's own outside its values, and the model's names for what to click now."""
        return self.plan.words | meaning(" ".join(want.about for want in self.guesses)) - GENERIC

    def _expected(self, control: Control) -> float:
        """If it has the main word of a click that is expected now: less with a word that is foreign to the task."""
        guesses = self._guesses_in_its_row if self.in_row(control) > 0.5 else self.guesses
        words = meaning(control.label)
        if not any(words & meaning(one.about.split()[0]) for one in guesses):
            return 0.0
        foreign = words - GENERIC - self.words - meaning(" ".join(one.about for one in guesses))
        return (_GUESSED, _PARTLY_GUESSED, 0.0)[min(len(foreign), 2)]

    def _opens_a_field(self, control: Control) -> bool:
        """Whether the control is named for the field that comes next, as a list that drops down is."""
        entries = [want for want in self.pending if want.verb == "enter" and not self.has_to_find(want)]
        words = meaning(control.label) - GENERIC
        is_shut = control.role in CLICKABLE and not (control.href or control.on or widgets.commits(control))
        return is_shut and bool(words) and any(words == meaning(want.about) - GENERIC for want in entries)

    def _match(self, want: Want, text: str) -> float:
        rest = match(beyond(want.text, self.page), text) if want.verb == "find" else 0.0
        return max(match(want.text, text), rest if rest >= _GUESSED else 0.0)

    def named(self, text: str, verbs: Collection[str] = NAMING) -> float:
        """Up to 1 if the task calls for something of this name."""
        wants = [want for want in self.plan.wants if want.value]
        worths = [self._match(want, text) * self.readiness(want) for want in wants if want.verb in verbs]
        spelled = (one for one in self.task.mentions(text) if meaning(text) - GENERIC)
        if any(not any(one.overlaps(want.value) for want in wants if want.value) for one in spelled):
            worths.append(_MENTIONED * (_MET if meaning(text) <= self._clicked_words else 1.0))
        return max(worths, default=0.0)

    def shared(self, label: str) -> float:
        """The share of a label's words that the task has too, outside its values."""
        words = frozenset(word for word in meaning(label) if not word.isdigit()) - GENERIC
        found = words & self.words
        return (len(found) - 0.5 * len(found & self._clicked_words)) / len(words) if words else 0.0

    def called(self, control: Control, verbs: Collection[str] = NAMING) -> float:
        shared = self.shared(control.label)
        named = self.named(control.label, verbs)
        if self.plan.is_written and control.role in CLICKABLE and named == self.named(control.label, ["use"]):
            named *= _LEFT_OUT
        guessed = max(self._expected(control), _MENTIONED * self._opens_a_field(control))
        return max(named, guessed, 0.7 * (shared**1.3 if control.name else min(2 * shared, 1.0)))

    def in_row(self, control: Control) -> float:
        """1 if its row is the one that the task names best, less if it names another better, 0 if not at all."""
        own = self._row(self.page.row_of(control))
        return own / self._best_row * min(own, 1.0) if own else 0.0

    @cached_property
    def _best_row(self) -> float:
        rows = {self.page.row_of(control) for control in self.page.controls if control.role != "field"}
        return max([*map(self._row, rows), 0.8])

    @cached_property
    def some_row_is_named(self) -> bool:
        return any(self.in_row(control) > 0.5 for control in self.page.controls if control.role != "field")

    @cached_property
    def _row_buttons(self) -> set[str]:
        """Names that recur from row to row, and so tell none apart unless they are a value."""
        counts = Counter(control.name for control in self.clickable if control.context)
        values = [want.text for want in self.plan.wants if want.value and want.verb != "click"]
        return {name for name, count in counts.items() if count > 1 and not any(match(one, name) for one in values)}

    def _row(self, texts: tuple[str, ...]) -> float:
        if texts not in self._rows:
            named = [text for text in set(texts) - self._row_buttons if len(text) > 2 or not text.isdigit()]
            subject = self.subject.text if self.subject else ""
            verbs = ("use", "find", "click") if self.subject in self.pending else NAMING
            worths = sorted(
                (max(self.named(text, verbs), match(subject, text) * bool(subject)) for text in named), reverse=True
            )
            heading = 0.8 * self.shared(texts[0]) if texts else 0.0
            self._rows[texts] = max(sum(worth for worth in worths[:3] if worth > 0.25), heading * (heading > 0.3))
        return self._rows[texts]

    @cached_property
    def missing(self) -> list[Want]:
        """What is wanted by name and is not in view. It is to be typed, or lies behind a search, tab, menu or page."""
        texts = {text for c in self.page.controls for text in (c.label, *c.context, *c.options)}
        texts |= {cell for row in self.page.records for cell in row.values()}
        named = [want for want in self.pending if want.verb in NAMING]
        return [want for want in named if not any(self._match(want, text) >= 0.6 for text in texts)]

    @cached_property
    def offered_field(self) -> Control | None:
        """The field that the last click brought up, if it brought up only one."""
        last = self.last
        is_a_click = last and last.action.verb in ("click", "double_click") and last.before.url == last.after.url
        fields = [one for one in self.page.controls if one.role == "field" and one.address in self.fresh]
        return fields[0] if is_a_click and len(fields) == 1 else None

    @cached_property
    def is_filling_in(self) -> bool:
        """Whether there are entries that leaving the page would lose."""
        return any(_awaits_a_button(entry, self.page) for entry in self.unsent)

    @cached_property
    def searched_in_vain(self) -> bool:
        """Whether the run has come to this page by searching for something that is still not in view."""
        typed = [move.action.text for move in self.done[-2:] if move.action.verb == "type"]
        return not self.unsent and any(want.text in typed for want in self.missing)

    @cached_property
    def asks_again(self) -> bool:
        """Whether the last click only brought up a button that confirms it."""
        new = self.last.appeared if self.last and self.last.action.verb == "click" else []
        is_small = len(new) <= _MOST_IN_A_QUESTION and not any(one.role == "field" for one in new)
        return is_small and any(map(widgets.commits, new))

    def has_to_find(self, want: Want) -> bool:
        """Whether something that comes before it in the plan is yet to be found."""
        earlier = self.plan.wants[: self.plan.wants.index(want)]
        return any(other.verb == "find" and other in self.pending for other in earlier)
