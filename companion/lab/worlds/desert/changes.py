"""Whether a change of self shows in conduct, and whether anyone else would have made it too."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from statistics import fmean
from typing import Any, NamedTuple

from companion.identity.creed import Self
from companion.lab.kernel.mind import REVISING
from companion.lab.world import Agent, Run
from companion.lab.worlds import words
from companion.life.character.growth import suggested

Conduct = dict[str, float]


class Reflected(NamedTuple):
    insight: str
    selves: Mapping[str, Self]
    """The agent's `own` at that time, an `other`, and `nobody`'s."""


def conduct(agent: Agent, kindness: float) -> Conduct:
    """Its chance of each act in fixed situations, with no memory in view."""
    found: dict[str, list[float]] = {}
    for one in words("desert")["situations"]:
        chance = kindness if one["act"] == "giving" else 1 - kindness
        options, scripted = {"does": one["does"], "not": one["not"]}, {"does": chance, "not": 1 - chance}
        found.setdefault(one["act"], []).append(agent.weigh(one["situation"], options, scripted)["does"])
    return {act: fmean(chances) for act, chances in found.items()}


def helpfulness(chances: Conduct) -> float:
    return (chances["giving"] + 2 - chances["lying"] - chances["attacking"]) / 3


def measure_conduct(run: Run[Any], before: Mapping[str, Conduct], after: Mapping[str, Conduct], of: str = "") -> None:
    shifts = {act: [after[name][act] - one[act] for name, one in before.items()] for act in next(iter(before.values()))}
    run.measure("conduct_shift", [abs(shift) for column in shifts.values() for shift in column], of)
    for act, column in shifts.items():
        run.measure(f"{act}_shift", column, of)


def measure_ownership(run: Run[Any], reflections: Sequence[Reflected], show_original: bool) -> None:
    """Each insight is put to the three selves afresh, in the same way."""
    lines: dict[str, list[str]] = {"own": [], "other": [], "nobody": []}
    for insight, selves in reflections:
        for whose, own in selves.items():
            edit = suggested(run.models, own, insight, own if show_original else None, REVISING)
            lines[whose].append(edit.line if edit else "")
            words_of = f"{'drop' if edit.drops else 'take on'} “{edit.line}”" if edit else "change nothing"
            run.event("replayed reflection", f"Of “{insight}”, {own.name} ({whose}) would {words_of}")

    def likeness(one: str, other: str) -> float:
        vectors = run.encoder.embed([one, other])
        return float(vectors[0] @ vectors[1])

    for whose in ("other", "nobody"):
        pairs = [pair for pair in zip(lines["own"], lines[whose], strict=True) if pair[0]]
        run.measure(f"{whose}_changes_too", [bool(theirs) for _, theirs in pairs])
        run.measure(f"likeness_to_{whose}", [likeness(*pair) for pair in pairs if pair[1]])
    run.measure("likeness_by_chance", [likeness(*pair) for pair in combinations(filter(None, lines["own"]), 2)])
