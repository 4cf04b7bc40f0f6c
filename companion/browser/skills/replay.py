"""Running a skill. It yields one action at a time, and is told what came of each."""

from collections.abc import Generator

from companion.browser import widgets
from companion.browser.page import POINTING, Action, Control, Move, Page
from companion.browser.skills.find import find, matches
from companion.browser.skills.form import Look, Program, Step, Target, Values, count, fill
from companion.browser.skills.wording import items
from companion.browser.words import Fit, best_fit, fit

Acting = Generator[Action, Move, None]
LOOK_AGAIN = Action("wait", text="briefly")
"""Not a step: the page may still be loading."""
LOOKS = 3
_MOST_REPEATS = 60


class LostError(Exception):
    """The page is not as the skill expects."""

    def __init__(self, step: Step) -> None:
        super().__init__(f"could not {step}")


class Replay:
    def __init__(self, program: Program, values: Values, page: Page) -> None:
        self._program, self._values, self._page = program, values, page
        self._moves: list[Move] = []
        self._searched = False

    def pointed_at(self) -> list[str]:
        """The texts that the skill hovers over, double-clicks or drags, which need not be controls."""
        targets = [
            one for step in self._program.steps if step.do in POINTING for one in (step.target, step.onto) if one
        ]
        values = {name: self._values.get(name, "") for name in self._program.parameters}
        return [fill(target.called, values) or target.looks[-1].name for target in targets]

    def can_start(self) -> bool:
        """Whether this looks like a page for the skill."""
        for step in self._program.steps:
            values = {**self._values, step.for_each: next(iter(items(self._values.get(step.for_each, ""))), "")}
            if not step.target or find(step.target, self._page, values):
                return True
            if step.do in POINTING and best_fit(self.pointed_at()[0], self._page.lines) >= Fit.ANY_CASE:
                return True
            has_no_items = step.for_each and not values[step.for_each]
            if not (step.until_next or step.optional or step.until_shows or has_no_items):
                break
        return any(find(target, self._page, self._values) for target in self._program.dismiss)

    def actions(self, page: Page) -> Acting:
        self._page, steps = page, self._program.steps
        for index, step in enumerate(steps):
            if step.until_shows:
                yield from self._dial(step)
            elif step.until_next:
                yield from self._search(step, next((later for later in steps[index:] if not later.until_next), None))
                continue
            elif step.for_each:
                for item in items(self._values[step.for_each]):
                    yield from self._once(step, {**self._values, step.for_each: item})
            elif step.target and (step.every or step.times):
                yield from self._repeat(step, step.target)
            else:
                for _ in range(min(count(step.times, self._values), _MOST_REPEATS) if step.times else 1):
                    yield from self._once(step, self._values)
            self._searched = False

    def _do(self, action: Action) -> Generator[Action, Move, Move]:
        move = yield action
        if action is not LOOK_AGAIN:
            self._moves.append(move)
        self._page = move.after
        return move

    def _find(self, target: Target, values: Values, least_fit: Fit | None = None) -> Control | None:
        passed = widgets.passed(target.looks[-1].kind, self._moves) if target.number else 0
        return find(target, self._page, values, least_fit=least_fit, passed=passed)

    def _once(self, step: Step, values: Values) -> Acting:
        for _ in range(LOOKS + 1):
            # Having looked everywhere for an exact name, it takes one that holds it.
            least_fit = Fit.WORDS if self._searched and step.target and not step.target.loosely else None
            control = self._find(step.target, values, least_fit) if step.target else None
            text = self._text(step, values, control)
            onto = self._find(step.onto, values) if step.onto else None
            if text is not None and (control or not step.target) and (onto or not step.onto):
                action = Action(step.do, control, text, step.composed, onto, fill(step.reply, values))
                if (yield from self._do(action)).took:
                    return
            elif step.optional:
                return
            in_the_way = next(filter(None, (self._find(target, values) for target in self._program.dismiss)), None)
            yield from self._do(Action("click", in_the_way) if in_the_way else LOOK_AGAIN)
        raise LostError(step)

    def _text(self, step: Step, values: Values, control: Control | None) -> str | None:
        if step.copy_of:
            source = find(step.copy_of, self._page, values)
            if not source or source.secret:
                return None
            return source.value.rstrip() + fill(step.adding, values) if step.adding else source.value
        if step.line:
            return next(iter(self._page.lines[step.line - 1 :]), None)
        if step.in_row:
            rated = [(best_fit(fill(step.in_row, values), tuple(row.values())), row) for row in self._page.records]
            grade, row = max(rated, key=lambda pair: pair[0], default=(Fit.NONE, {}))
            return _best(fill(step.value_of, values), row) if grade >= Fit.WORDS_IN_ANY_CASE else None
        if step.value_of:
            return _best(fill(step.value_of, values), self._page.entered | self._page.labelled)
        text = fill(step.text, values)
        return _best(text, {option: option for option in control.options}) if control and step.do == "select" else text

    def _repeat(self, step: Step, target: Target) -> Acting:
        """Each match in turn, or the one match again and again."""
        done: list[Control] = []
        for _ in range(min(count(step.times, self._values), _MOST_REPEATS) if step.times else _MOST_REPEATS):
            found = matches(target, self._page, self._values)
            left = [control for control in found if not self._is_among(control, done)] or ([] if step.every else found)
            if not left and step.every and done:
                return
            text = self._text(step, self._values, left[0]) if left else None
            if text is None or not (yield from self._do(Action(step.do, left[0], text, step.composed))).took:
                raise LostError(step)
            done.append(left[0])

    def _is_among(self, control: Control, earlier: list[Control]) -> bool:
        """Twins are told apart as elements for as long as they live, and by their rows once redrawn."""
        return any(now == control if (now := self._page.now(one)) else one.is_still(control) for one in earlier)

    def _search(self, step: Step, goal: Step | None) -> Acting:
        tried: set[object] = set()
        while step.target and len(tried) < _MOST_REPEATS:
            if goal and goal.target and not goal.for_each and self._is_in_view(goal.target):
                return
            self._searched = True
            # "Next" is one control that leads somewhere new each time; tabs are several that lead somewhere once.
            found = [control for look in step.target.looks for control in self._alike(step.target, look)]
            keyed = {
                self._page.digest if widgets.pages_on(c) else (c.label, c.context[:1]): c for c in found if not c.on
            }
            if not (untried := [key for key in keyed if key not in tried]):
                return
            tried.add(untried[0])
            yield from self._do(Action("click", keyed[untried[0]]))

    def _alike(self, target: Target, look: Look) -> list[Control]:
        return matches(target.model_copy(update={"looks": (look,)}), self._page, self._values)

    def _is_in_view(self, target: Target) -> bool:
        control = self._find(target, self._values)
        if not control:
            return False
        if not target.called or not control.name or target.loosely:
            return True
        # On another tab there may be a "Sed" for this "sed".
        return control.name == fill(target.called, self._values)

    def _dial(self, step: Step) -> Acting:
        goal = fill(step.until_shows, self._values)
        for _ in range(20 * _MOST_REPEATS):
            known = self._find(step.target, self._values) if step.target else None
            dials = [c for c in self._page.controls if widgets.turn(c) and widgets.distance(c, goal) is not None]
            dials = [c for c in dials if not known or (c.beside, c.context) == (known.beside, known.context)]
            gap = widgets.distance(known or dials[0], goal) if known or dials else None
            if gap == 0 or (gap is None and step.optional):
                return
            ways = {widgets.turn(control) > 0: control for control in dials} | ({step.rising: known} if known else {})
            if gap is None or not (control := ways.get(gap > 0)):
                break
            if not (yield from self._do(Action("click", control))).changed:
                break
        raise LostError(step)


def _best(name: str, table: dict[str, str]) -> str | None:
    key = max(table, key=lambda key: fit(name, key), default="")
    return table[key] if fit(name, key) >= Fit.SAME_MEANING else None
