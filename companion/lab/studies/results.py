"""A study's results. The run is the unit, since the agents of one world affect each other, and arms pair by seed."""

from collections.abc import Mapping, Sequence
from math import comb

from companion.lab.figures import over_seeds
from companion.lab.kernel.spec import Json, Spec
from companion.lab.studies.study import FEWEST_SEEDS, Check, Study

Outcomes = Sequence[tuple[Spec, Json]]
_DIGITS = 4


def results(study: Study, outcomes: Outcomes) -> Json:
    """Results hold no time and no path, so the same study, seeds and model give the same ones."""
    by_arm: dict[str, list[Json]] = {}
    for spec, outcome in outcomes:
        by_arm.setdefault(spec.arm, []).append(outcome)
    policies = {spec.arm: spec.policy for spec, _ in outcomes}
    arms: Json = {arm: {"policy": policies[arm]} | _arm(study, runs) for arm, runs in by_arm.items()}
    seeds = sorted({spec.seed for spec, _ in outcomes})
    first, *others = arms
    main = {arm: found["measures"].get(study.file.outcome, {}).get("values", []) for arm, found in arms.items()}
    return {
        "outcome": study.file.outcome,
        "seeds": seeds,
        "pilot": len(seeds) < FEWEST_SEEDS,
        "arms": arms,
        "contrasts": {arm: _paired(main[arm], main[first]) for arm in others},
        "checks": [
            {"says": one.says, "holds": _holds(one, arms, next(iter(study.file.arms)))} for one in study.file.checks
        ],
    }


def _arm(study: Study, runs: Sequence[Json]) -> Json:
    parts = dict.fromkeys(part for run in runs for part in run["parts"])
    kinds = dict.fromkeys([*study.world.mechanisms, *(kind for run in runs for kind in run["mechanisms"])])
    return {
        "measures": _figures([run["measures"] for run in runs]),
        "parts": {part: _figures([run["parts"].get(part, {}) for run in runs]) for part in parts},
        "mechanisms": {kind: sum(run["mechanisms"].get(kind, 0) for run in runs) for kind in kinds},
    }


def _figures(runs: Sequence[Mapping[str, float | None]]) -> Json:
    columns = {name: [run.get(name) for run in runs] for one in runs for name in one}
    return {
        name: over_seeds([value for value in values if value is not None], _DIGITS) | {"values": values}
        for name, values in columns.items()
    }


def _differences(values: Sequence[float | None], others: Sequence[float | None]) -> list[float]:
    return [one - other for one, other in zip(values, others, strict=False) if one is not None and other is not None]


def _paired(values: Sequence[float | None], others: Sequence[float | None]) -> Json:
    """The first less the second, with a two-sided sign test that leaves out ties."""
    differences = _differences(values, others)
    up, down = sum(one > 0 for one in differences), sum(one < 0 for one in differences)
    tail = sum(comb(up + down, count) for count in range(min(up, down) + 1)) / 2 ** (up + down)
    return over_seeds(differences, _DIGITS) | {"p": round(min(2 * tail, 1), _DIGITS)}


def _holds(check: Check, arms: Json, first: str) -> bool | None:
    """In a pilot it must hold on every seed, and otherwise by its whole interval. None if an arm was not run."""

    def values(arm: str) -> list[float | None]:
        return list(arms.get(arm, {}).get("measures", {}).get(check.measure, {}).get("values", ()))

    own = values(check.arm or first)
    least = values(check.above) if isinstance(check.above, str) else [check.above] * len(own)
    if not (margins := _differences(own, least)):
        return None
    return min(margins if len(margins) < FEWEST_SEEDS else over_seeds(margins, _DIGITS)["interval"]) > 0
