"""Independent simulations over seeds and reflection thresholds. Each has a folder, and resumes by itself."""

import json
from collections.abc import Callable
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from companion.lab.charts import write_page
from companion.lab.simulation import Setup
from companion.paths import write_atomically

Summary = dict[str, Any]


def sweep(
    setup: Setup, out: Path, seeds: list[int], thresholds: list[int], run: Callable[[Setup, Path], Summary]
) -> Summary:
    rows = []
    for seed, threshold in product(seeds or [setup.scenario.seed], thresholds or [setup.reflection_threshold]):
        folder = f"seed-{seed}-threshold-{threshold}"
        scenario = setup.scenario.model_copy(update={"seed": seed})
        summary = run(replace(setup, scenario=scenario, reflection_threshold=threshold), out / folder)
        verified = sum(goal["status"] == "verified" for goal in summary["goals"])
        kept = {key: summary[key] for key in ("seed", "reflection_threshold", "insights", "revisions", "drift", "exam")}
        rows.append({"folder": folder, "verified_goals": verified} | kept)
        write_atomically(out / "summary.json", json.dumps({"runs": rows}, indent=1))
        write_page("sweep", out / "report.html", runs=rows)
    return {"runs": rows}
