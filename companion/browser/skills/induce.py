"""From the moves that solved one instance to a program for all that are worded like it."""

import re
from collections.abc import Sequence
from itertools import pairwise

from companion.browser import widgets
from companion.browser.figures import level, month_of
from companion.browser.instruction import Instruction, Value
from companion.browser.page import CLICKABLE, Control, Move, Page
from companion.browser.skills.binding import Binder
from companion.browser.skills.find import find, look_of
from companion.browser.skills.form import Program, Step, Target, literal, slots
from companion.browser.words import Fit, fit, meaning

_BETWEEN_ITEMS = re.compile(r'"?(?:, |,? and )"?')


def induce(instruction: Instruction, moves: Sequence[Move]) -> Program | None:
    """None if nothing was done, or if a password was typed that the instruction does not give."""
    kept, in_the_way = _essential(instruction, moves)
    reader = _Reader(Binder(instruction), kept)
    steps = reader.steps()
    if not steps or reader.holds_password:
        return None
    binder = reader.binder
    for password in instruction.passwords():
        if value := binder.locate(password):
            binder.bind(value, "password", secret=True)
    dismiss = tuple(dict.fromkeys(Target(looks=(look_of(control),)) for control in in_the_way))
    return Program(
        wordings=(binder.wording(),),
        page=moves[0].before.place,
        parameters=binder.parameters,
        steps=tuple(steps),
        dismiss=dismiss,
    )


def _essential(instruction: Instruction, moves: Sequence[Move]) -> tuple[list[Move], list[Control]]:
    """The moves that counted, and the controls that only cleared something out of the way."""
    kept: list[Move] = []
    in_the_way = []
    for index, move in enumerate(moves):
        action, control = move.action, move.action.control
        if not move.took or (action.verb == "wait" and not move.changed):
            continue
        blocked = not moves[index - 1].took if index else False
        unasked = (
            blocked
            or (move.before.has_modal and not move.after.has_modal and not kept)
            or "cookie" in " ".join(set(move.before.lines) - set(move.after.lines)).lower()
        )
        if (
            control
            and unasked
            and widgets.gets_rid_of_notice(control, move.before)
            and not instruction.mentions(control.label)
        ):
            in_the_way.append(control)
            continue
        if control and action.verb in ("type", "tick", "untick"):
            earlier = next(
                (m for m in reversed(kept) if m.action.control and m.action.control.address == control.address), None
            )
            overruled = earlier and all(
                m.action.verb != "click" and m.action.verb != "press" for m in kept[kept.index(earlier) + 1 :]
            )
            if earlier and overruled and not (earlier.action.verb == "click" and earlier.appeared):
                kept.remove(earlier)
                if {earlier.action.verb, action.verb} == {"tick", "untick"}:
                    continue
        kept.append(move)
        del kept[_start_of_detour(kept) :]
    return kept, in_the_way


def _start_of_detour(moves: Sequence[Move]) -> int:
    """Of the last moves, if they only looked about and have led back to the same page."""
    for index in reversed(range(len(moves))):
        action = moves[index].action
        leads_on = action.verb in ("back", "hover") or bool(action.control and action.control.href)
        if not leads_on:
            break
        if moves[index].before.digest == moves[-1].after.digest and (moves[index].changed or action.verb == "hover"):
            return index
    return len(moves)


def _with_precautions(steps: list[Step]) -> list[Step]:
    """What happened to be at hand this time will not always be: the right month, or the item's own tab."""
    searches = {goal.target.looks: step for step, goal in pairwise(steps) if step.until_next and goal.target}
    careful: list[Step] = []
    for step in steps:
        before, target = careful[-1] if careful else None, step.target
        if target and target.called.endswith(":day}") and not (before and before.until_shows):
            careful.append(Step(do="click", until_shows=target.called.replace(":day}", ":month}"), optional=True))
        elif target and target.looks in searches and target.near and not (before and before.until_next):
            careful.append(searches[target.looks])
        careful.append(step)
    return careful


class _Reader:
    """Reads the moves in order. Each rule takes as many as it explains, and returns their steps."""

    def __init__(self, binder: Binder, moves: list[Move]) -> None:
        self.binder, self._moves, self._task = binder, moves, binder.instruction
        self.holds_password = False

    def steps(self) -> list[Step]:
        steps: list[Step] = []
        at = 0
        while at < len(self._moves):
            rules = (self._dial, self._search, self._list, self._repeat, self._single)
            taken, found = next(filter(None, (rule(at) for rule in rules)))
            steps, at = steps + found, at + taken
        return _with_precautions(steps)

    def _run(self, at: int, *, same_label: bool) -> list[tuple[Move, Control]]:
        """The moves from here on that do the same thing to controls of one kind."""
        run: list[tuple[Move, Control]] = []
        for move in self._moves[at:]:
            control, first = move.action.control, run[0] if run else None
            if not control or (first and (move.action.verb, control.kind) != (first[0].action.verb, first[1].kind)):
                break
            if first and same_label and (control.label, control.context[:1]) != (first[1].label, first[1].context[:1]):
                break
            run.append((move, control))
        return run

    def _dial(self, at: int) -> tuple[int, list[Step]] | None:
        run = self._run(at, same_label=True)
        if not run or run[0][0].action.verb != "click" or not (start := level(run[0][1].beside)):
            return None
        control, last = run[0][1], run[-1][0].after
        after = next(
            (c for c in last.controls if (c.label, c.context[:1]) == (control.label, control.context[:1])), None
        )
        after = after or next(
            (c for c in last.controls if widgets.turn(c) and c.context[:1] == control.context[:1]), None
        )
        if not after or not (end := level(after.beside)) or end == start or end[0] != start[0]:
            return None
        goals = [
            (v, month_of(self._task.date), "month") for v in self._task.values if v.shape == "date" and self._task.date
        ]
        numbers = [value for value in self._task.values if value.shape == "number"]
        numbers.sort(key=lambda value: not value.touching & meaning(control.beside))
        for value, goal, form in [*goals, *((value, value.text, "") for value in numbers)]:
            if level(goal) == end:
                heading = control.context[0] if control.context and len(run[0][0].before.twins(control)) > 1 else ""
                row = self.binder.locate(heading)
                near = self.binder.slot(row, "row") if row and row.shape != "words" else literal(heading)
                target = Target(looks=(look_of(control),), near=near)
                shows = self.binder.slot(value, "number", form)
                return len(run), [Step(do="click", target=target, until_shows=shows, rising=end > start)]
        return None

    def _search(self, at: int) -> tuple[int, list[Step]] | None:
        """Clicks that only bring the next control into view."""
        end = at
        while end < len(self._moves) - 1 and self._only_looks(end):
            end += 1
        if end == at or self._moves[end].action.verb not in ("click", "tick", "type"):
            return None
        goal = self._single(end)[1][0].target
        sought, first = self._moves[end].action.control, self._moves[at].before
        if not goal or not sought or (first.now(sought) and find(goal, first, self.binder.values)):
            return None
        steps: dict[object, Step] = {}
        for move in self._moves[at:end]:
            control = move.action.control
            assert control
            near = self.binder.target(control, move.before).near
            several = len({other.label for other in move.before.like(control)}) > 1 and not widgets.pages_on(control)
            shown = look_of(control)  # comes first, so that it is tried first
            looks = (shown, look_of(control, named=False)) if several else (shown,)
            target = Target(looks=looks, near=near if slots(near) else "")
            steps.setdefault(control.kind, Step(do="click", target=target, until_next=True))
        return end - at, list(steps.values())

    def _only_looks(self, at: int) -> bool:
        move = self._moves[at]
        control = move.action.control
        if not control or control.role not in CLICKABLE or not move.appeared or self._task.mentions(control.name):
            return False
        if widgets.pages_on(control):  # the "Next" of a form is a step like any other
            then = self._moves[at + 1].action
            picks_a_row = then.verb == "click" and then.control is not None and bool(then.control.context)
            return not at or self._moves[at - 1].action.verb == "click" or picks_a_row
        one_of_many = (
            len({other.label for other in move.before.like(control)}) > 1 and control.name and not control.context
        )
        return widgets.unfolds(control) or bool(
            one_of_many and not widgets.commits(control) and move.after.like(control) and not control.href
        )

    def _list(self, at: int) -> tuple[int, list[Step]] | None:
        """One move for each item of "ham, egg and chips"."""
        run = self._run(at, same_label=False)
        if not run or run[0][0].action.verb not in ("tick", "untick", "click", "select"):
            return None
        move, control = run[0]
        selecting = move.action.verb == "select"
        by_row = not selecting and len({c.label for _, c in run}) == 1 and len(run) > 1
        names = [m.action.text if selecting else c.context[0] if by_row and c.context else c.label for m, c in run]
        places = [self._place(name) for name in names]
        several = control.type == "select-multiple" or (
            control.role == "checkbox" and len(move.before.like(control)) > 1
        )
        if not all(places) or (len(run) == 1 and not several):
            return None
        spans, text = sorted((value.start, value.end) for value in places if value), self._task.text
        if not all(_BETWEEN_ITEMS.fullmatch(text[a[1] : b[0]]) for a, b in pairwise(spans)):
            return None
        quoted = text[spans[0][0] - 1 : spans[0][0]] == '"'
        name = self.binder.bind(self._task.value_at(spans[0][0] - quoted, spans[-1][1] + quoted), "items", many=True)
        slot = f"{{{name}}}"
        if selecting:
            return len(run), [Step(do="select", target=Target(looks=(look_of(control),)), text=slot, for_each=name)]
        near, called = (slot, "") if by_row else ("", slot)
        target = Target(looks=(look_of(control, named=by_row),), near=near, called=called)
        return len(run), [Step(do=move.action.verb, target=target, for_each=name)]

    def _place(self, name: str) -> Value | None:
        """Within a list, capitals and digits do not mark where an item ends."""
        match = re.search(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", self._task.text) if name else None
        value = self._task.value_at(*match.span()) if match else self.binder.locate(name)
        return value if value and self.binder.is_free(value) else None

    def _repeat(self, at: int) -> tuple[int, list[Step]] | None:
        """Such as "like every post by Ann", "tick them all" or "press it 3 times"."""
        run = self._run(at, same_label=False)
        if not run or run[0][0].action.verb not in ("click", "tick", "untick"):
            return None
        move, control = run[0]
        alike = len({c.label for _, c in run}) == 1
        number = next((v for v in self._task.values if v.shape == "number" and v.text == str(len(run))), None)
        every = self._task.says("all|every|each") and (len(run) > 1 or len(move.before.twins(control)) > 1)
        if not every and not (number and alike and (len(run) > 1 or len(move.before.twins(control)) > 1)):
            return None
        target = (
            self.binder.target(control, move.before, single=False)
            if alike
            else Target(looks=(look_of(control, named=False),))
        )
        times = "" if every or not number else self.binder.slot(number, "count")
        return len(run), [Step(do=move.action.verb, target=target, every=every, times=times)]

    def _single(self, at: int) -> tuple[int, list[Step]]:
        move = self._moves[at]
        action, control, before = move.action, move.action.control, self._moves[at - 1] if at else None
        source = self._source(move) if action.text or action.composed else {}
        target = None
        if control:
            typed = before.action.text if before and before.action.verb == "type" and control in before.appeared else ""
            passed = widgets.passed(control.kind, self._moves[:at])
            target = self.binder.target(control, move.before, passed=passed, typed=typed)
        if action.onto:
            source["onto"] = self.binder.target(action.onto, move.before)
        if action.reply:
            value = self.binder.locate(action.reply)
            source["reply"] = self.binder.slot(value, "reply") if value else literal(action.reply)
        return 1, [Step.model_validate({"do": action.verb, "target": target, **source})]

    def _cell(self, text: str, page: Page) -> dict[str, object]:
        """The text's column and row, if it stands in a row that the instruction names."""
        for row in page.records:
            column = next((name for name, cell in row.items() if name and fit(text, cell) >= Fit.WORDS), "")
            named = (self.binder.locate(cell, row=True) for name, cell in row.items() if column and name != column)
            if value := max(filter(None, named), key=lambda one: len(one.text), default=None):
                return {"value_of": literal(column), "in_row": self.binder.slot(value, "row")}
        return {}

    def _source(self, move: Move) -> dict[str, object]:
        """Where the text of a move came from."""
        action, page, binder = move.action, move.before, self.binder
        text, control = action.text, action.control
        secret = bool(control and control.secret)
        if action.verb in ("press", "scroll"):
            return {"text": literal(text)}
        if action.verb != "extract" and (value := binder.locate(text, control)):
            if value.text != text and action.verb != "select":
                form = "upper" if text.isupper() else "lower"
            elif self._task.says("upper ?case"):
                form = "upper"
            else:
                form = "lower" if self._task.says("lower ?case") else ""
            return {"text": binder.slot(value, control.label if control else "address", form, secret=secret)}
        self.holds_password |= secret
        if control and action.verb == "type" and (held := control.value.rstrip()) and text.startswith(held):
            added = text.removeprefix(held)
            bare = added.strip(" \n,;")
            if value := binder.locate(bare):
                before, _, after = map(literal, added.partition(bare))
                return {"copy_of": binder.target(control, page), "adding": before + binder.slot(value, "added") + after}
        if action.verb == "extract" and (cell := self._cell(text, page)):
            return cell
        shown = page.entered | page.labelled if action.verb == "extract" else page.labelled
        labels = [label for label in shown if shown[label] == text]
        if labels and action.verb != "select":
            value = next(filter(None, map(binder.locate, labels)), None)
            return {"value_of": binder.slot(value, "label") if value else literal(labels[0])}
        if other := next((c for c in page.controls if c.role == "field" and c.value == text and c != control), None):
            return {"copy_of": binder.target(other, page)}
        if text in page.lines and action.verb in ("type", "extract"):
            return {"line": page.lines.index(text) + 1}
        return {"composed": True} if action.composed or action.verb == "extract" else {"text": literal(text)}
