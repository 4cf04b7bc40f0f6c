"""A sweep: one simulation for each seed and each combination of the settings that are varied."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from companion.config import checked_setting
from companion.lab.charts import write_page
from companion.lab.figures import over_seeds
from companion.lab.simulation import THRESHOLD, Setup
from companion.paths import write_atomically

Summary = dict[str, Any]
_KEPT = ("seed", "reflection_threshold", "insights", "revisions", "first_revision_hour", "drift", "exam", "warnings")
_MEASURES = ("verified_goals", "failed_goals", "insights", "revisions", "first_revision_hour")


def sweep(
    setup: Setup,
    out: Path,
    seeds: list[int],
    varied: Mapping[str, Sequence[Any]],
    run: Callable[[Setup, Path], Summary],
) -> Summary:
    """The values are checked before anything runs."""
    columns = [[checked_setting(key, value) for value in values] for key, values in varied.items()]
    rows: list[Summary] = []
    for seed, (number, pairs) in product(seeds or [setup.scenario.seed], enumerate(product(*columns), 1)):
        changes = dict(pairs)
        one = replace(
            setup, scenario=setup.scenario.model_copy(update={"seed": seed}), changes={**setup.changes, **changes}
        )
        others = "".join(f"-{key}-{value}" for key, value in changes.items() if key != THRESHOLD)
        label = others if re.fullmatch(r"[\w.-]{0,80}", others) else f"-variant-{number}"
        folder = f"seed-{seed}-threshold-{one.settings()[THRESHOLD]}{label}"
        summary = run(one, out / folder)
        counts = {
            f"{end}_goals": sum(goal["status"] == end for goal in summary["goals"]) for end in ("verified", "failed")
        }
        rows.append({"folder": folder, "settings": changes} | counts | {key: summary[key] for key in _KEPT})
        found = {"runs": rows, "groups": _groups(rows)}
        write_atomically(out / "summary.json", json.dumps(found, indent=1))
        write_page("sweep", out / "report.html", **found)
    return found


def _groups(rows: Sequence[Summary]) -> list[Summary]:
    groups: dict[str, list[Summary]] = {}
    for row in rows:
        groups.setdefault(json.dumps(row["settings"]), []).append(row)
    return [
        {"settings": runs[0]["settings"], "seeds": len(runs)}
        | {"measures": {name: over_seeds([run[name] for run in runs if run[name] is not None]) for name in _MEASURES}}
        for runs in groups.values()
    ]
