"""Folding a newly induced program into one that is already known."""

import re
from difflib import SequenceMatcher

from companion.browser.instruction import Instruction
from companion.browser.skills.form import SLOT, Parameter, Program, Step, Target, literal, slots

_MOST_WORDINGS = 200
_MOST_LOOKS = 20


def merge(old: Program, new: Program, *, repairing: bool) -> Program | None:
    """None if they are not one skill.

    A new wording is taken only for the same steps on the same page. In a repair the old steps were followed as far as
    they went, so controls that look different now are the same ones, and steps that only one has are
    optional.
    """
    if (old.page != new.page and not repairing) or not (renamed := _with_names_of(old, new)):
        return None
    steps: list[Step] = []
    ours, theirs = ([_key(step, with_looks=not repairing) for step in program.steps] for program in (old, renamed))
    for change, i1, i2, j1, j2 in SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes():
        one_for_one = repairing and (i2 - i1, j2 - j1) == (1, 1)
        if change == "equal" or (one_for_one and ours[i1][:-1] == theirs[j1][:-1]):
            steps += map(_merged_step, old.steps[i1:i2], renamed.steps[j1:j2])
            continue
        for step in (*old.steps[i1:i2], *renamed.steps[j1:j2]):
            skippable = step.until_next or step.until_shows or step.optional
            if not skippable and not (
                repairing and step.do in ("click", "tick", "wait", "scroll") and not step.parameters()
            ):
                return None
            steps.append(step.model_copy(update={"optional": True}))
    wordings, parameters = _wordings(old, renamed)
    dismiss = tuple(dict.fromkeys((*old.dismiss, *renamed.dismiss)))
    return Program(wordings=wordings, page=old.page, parameters=parameters, steps=tuple(steps), dismiss=dismiss)


def _used(program: Program) -> list[str]:
    """Parameters in the order of first use, leaving out the steps that an instance may not have needed."""
    needed = [step for step in program.steps if not step.until_next] + list(program.steps)
    return list(dict.fromkeys(name for step in needed for name in step.parameters()))


def _with_names_of(old: Program, new: Program) -> Program | None:
    ours, theirs = _used(old), _used(new)
    names = dict(zip(theirs, ours, strict=False))
    if set(theirs) <= set(ours) and all(new.parameters[name].shape == old.parameters[name].shape for name in theirs):
        names = {name: name for name in theirs}
    if len(ours) != len(theirs) or any(new.parameters[a].many != old.parameters[b].many for a, b in names.items()):
        return None
    names |= {name: f"{name}_" if name in ours else name for name in new.parameters.keys() - names.keys()}

    def rename(value: object, key: str = "") -> object:
        if isinstance(value, dict):
            return {
                names[k] if key == "parameters" else k: v if k == "looks" else rename(v, k) for k, v in value.items()
            }
        if isinstance(value, tuple):
            return tuple(map(rename, value))
        if isinstance(value, str) and key == "for_each":
            return names.get(value, "")
        if isinstance(value, str):
            return SLOT.sub(
                lambda slot: slot[0].replace(slot[1], names[slot[1]], 1) if slot[1] in names else slot[0], value
            )
        return value

    return Program.model_validate(rename(new.model_dump()))


def _key(step: Step, with_looks: bool) -> tuple[object, ...]:
    """What makes two steps the same. The control's name comes last."""
    if step.until_shows:
        return step.until_shows, ""
    target = step.target
    bound = (*(text for text in target.templates() if slots(text)), target.least, target.most) if target else ()
    look = target.looks[-1] if target else None
    # Which control it is matters for a click even in a repair: an extra "Confirm" is not a renamed "Send".
    named = look and (with_looks or step.do == "click") and re.sub(r"\d+", "", look.name.lower())
    role = look and look.role in ("checkbox", "radio") and look.role
    return (
        step.do,
        step.text + step.adding,
        step.value_of,
        step.for_each,
        step.every,
        step.times,
        step.until_next,
        bound,
        role,
        named,
    )


def _merged_step(old: Step, new: Step) -> Step:
    if not old.target or not new.target or old.until_shows:
        return old if old.target or not new.target else new
    return old.model_copy(update={"target": _merged_target(old.target, new.target)})


def _merged_target(old: Target, new: Target) -> Target:
    looks = {(re.sub(r"\d+", "", look.name), look.role, look.kind): look for look in (*old.looks, *new.looks)}
    return old.model_copy(update={"looks": tuple(looks.values())[-_MOST_LOOKS:], "loosely": old.loosely or new.loosely})


def _wordings(old: Program, new: Program) -> tuple[tuple[str, ...], dict[str, Parameter]]:
    """Two wordings that differ only in a value that no step uses become one, with a blank for it."""
    parameters = {**new.parameters, **old.parameters}
    for name in old.parameters.keys() & new.parameters.keys():
        if old.parameters[name].shape != new.parameters[name].shape:
            parameters[name] = old.parameters[name].model_copy(update={"shape": "words"})
    wording = new.wordings[0]
    blanked, blanks = _blanked(wording)
    alike = [other for other in old.wordings if other != wording and _blanked(other)[0] == blanked]
    kept = [other for other in old.wordings if other not in alike]
    if alike:
        wording, parameters = blanked, parameters | blanks
    return tuple(dict.fromkeys((*kept, wording)))[-_MOST_WORDINGS:], parameters


def _blanked(wording: str) -> tuple[str, dict[str, Parameter]]:
    blanks: dict[str, Parameter] = {}
    for value in reversed(Instruction(wording).values):
        if value.text == literal(value.text):
            name = f"any_{len(slots(wording[value.end :])) + 1}"
            blanks[name] = Parameter(shape=value.shape)
            wording = f"{wording[: value.start]}{{{name}}}{wording[value.end :]}"
    return wording, blanks
