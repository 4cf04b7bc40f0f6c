"""Skills as plain Playwright tests, with the values of their latest success. Every text goes in by `repr`."""

import re
from collections.abc import Iterator, Sequence

from companion.browser.attempts import Attempts
from companion.browser.instruction import Instruction
from companion.browser.page import TICKABLE
from companion.browser.passwords import MASK
from companion.browser.skills.form import Step, Target, Values, count, fill
from companion.browser.skills.library import Skill
from companion.browser.skills.wording import items, match
from companion.errors import InputError

_HEAD = '''"""Tasks that Companion learned. Run them with pytest-playwright, and add your own assertions."""

import os

from playwright.sync_api import Page
'''
_CALLS = {
    "click": "click()",
    "double_click": "dblclick()",
    "hover": "hover()",
    "tick": "check()",
    "untick": "uncheck()",
    "type": "fill({})",
    "select": "select_option(label={})",
    "upload": "set_input_files({})",
    "press": "press({})",
}
_ON_THE_PAGE = {
    "open": "page.goto({})",
    "press": "page.keyboard.press({})",
    "back": "page.go_back()",
    "wait": "page.wait_for_timeout(1000)",
    "scroll": "page.mouse.wheel(0, 600 if {} != 'up' else -600)",
}


def as_tests(skills: Sequence[Skill], attempts: Attempts) -> str:
    if not skills:
        raise InputError("There is no skill to export.")
    return "\n\n".join([_HEAD, *("\n    ".join(_test(skill, attempts)) + "\n" for skill in skills)])


def _test(skill: Skill, attempts: Attempts) -> Iterator[str]:
    passed = [one for one in attempts.where("skill_id = ?", skill.id) if one.succeeded]
    found = ((one, match(skill.program, Instruction(one.goal))) for one in sorted(passed, key=lambda one: -one.id))
    attempt, values = next(((one, reading[0]) for one, reading in found if reading), (None, {}))
    if not attempt:
        raise InputError(f"Skill {skill.id} has no success on record to take its values from. Use it once first.")
    name = "_".join(re.findall("[a-z]+", re.sub(r"\{\w+\}", "", skill.name.lower()))[:6])
    yield f"def test_{skill.id}_{name}(page: Page) -> None:"
    yield repr(attempt.goal)
    yield "replies = []"
    yield "page.on('dialog', lambda dialog: dialog.accept(replies.pop() if replies else ''))"
    yield f"page.goto({attempt.url!r})"
    for step in skill.program.steps:
        if why := _beyond(step):
            raise InputError(f"Skill {skill.id} cannot be a plain test, since one step {why}: {step}.")
        for item in items(values[step.for_each]) if step.for_each else [""]:
            yield from _lines(step, {**values, step.for_each: item})


def _beyond(step: Step) -> str:
    if step.composed or step.line or step.value_of:
        return "reads the page or needs the model"
    is_ranked = step.target and (step.target.least or step.target.most)
    return "searches the page" if step.until_shows or step.until_next or is_ranked else ""


def _lines(step: Step, values: Values) -> Iterator[str]:
    text = repr(fill(step.text, values))
    if MASK in text:
        text = f"os.environ[{next(iter(step.parameters()), 'password').upper()!r}]"
    elif step.copy_of:
        text = f"{_locator(step.copy_of, values)}.first.input_value()"
        if step.adding:
            text += f".rstrip() + {fill(step.adding, values)!r}"
    if step.reply:
        yield f"replies.append({fill(step.reply, values)!r})"
    if not step.target:
        yield _ON_THE_PAGE[step.do].format(text)
        return
    call = f"drag_to({_locator(step.onto, values)}.first)" if step.onto else _CALLS[step.do].format(text)
    found = _locator(step.target, values)
    place = count(step.target.number, values) - 1 if step.target.number else 0
    if step.every:
        yield from (f"for one in reversed({found}.all()):", f"    one.{call}")
    elif step.optional:
        yield from (f"if {found}.count():", f"    {found}.first.{call}")
    else:
        yield from [f"{found}.{f'nth({place})' if place else 'first'}.{call}"] * (count(step.times, values) or 1)


def _locator(target: Target, values: Values) -> str:
    look = target.looks[-1]
    name, exact = fill(target.called, values) or look.name, not target.loosely
    tag = look.kind.rpartition(">")[2]
    selector = tag if re.fullmatch(r"[a-z][\w.-]*", tag) else "*"
    if not name or (not target.called and name == " ".join(look.hint.split()[:4]) and look.role != "field"):
        found = f"page.locator({selector!r})"
    elif look.role == "select":
        found = f"page.get_by_role('combobox', name={name!r}, exact={exact})"
    elif look.role in ("field", "upload", *TICKABLE):
        found = f"page.get_by_label({name!r}, exact={exact}).or_(page.get_by_placeholder({name!r}, exact={exact}))"
    elif look.role == "item":
        found = f"page.get_by_text({name!r}, exact={exact})"
    else:
        found = f"page.get_by_role({look.role!r}, name={name!r}, exact={exact})"
    if target.near:  # the innermost thing that has both the row's words and such a control
        found = f"page.locator('*', has_text={fill(target.near, values)!r}, has={found}).last.locator({found})"
    return f"{found}.filter(visible=True)"
