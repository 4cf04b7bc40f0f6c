"""A simulation's report."""

import math
from pathlib import Path
from typing import Any

from companion.browser.site.tasks import TIERS
from companion.lab.charts import chart, write_page
from companion.lab.scenario import STEP
from companion.lab.summary import ORIGINS, PERIOD_HOURS

_MOST_LABELS = 8


def write_report(summary: dict[str, Any], path: Path) -> None:
    periods = summary["periods"]
    spans = [f"{period['from_hour']}–{period['from_hour'] + PERIOD_HOURS}" for period in periods]
    labelled = range(0, len(spans), math.ceil(len(spans) / _MOST_LABELS))

    def origins(axes: Any) -> None:
        below = [0] * len(periods)
        for origin in ORIGINS:
            counts = [period["tasks"][origin] for period in periods]
            axes.bar(spans, counts, bottom=below, label=origin)
            below = [one + other for one, other in zip(below, counts, strict=True)]
        axes.set(ylim=(0, max(below) + 1), xticks=labelled)
        axes.yaxis.get_major_locator().set_params(integer=True)

    def success(axes: Any) -> None:
        for shift, tier in enumerate(TIERS, -1):
            tallies = [(n, *period["first_attempts"][tier]) for n, period in enumerate(periods)]
            points = [(n + 0.27 * shift, 100 * passed / of, f"{passed}/{of}") for n, passed, of in tallies if of]
            bars = axes.bar([x for x, *_ in points], [y for _, y, _ in points], 0.26, label=tier)
            axes.bar_label(bars, [words for *_, words in points], fontsize=5.5)
        axes.set(ylim=(0, 112), xticks=labelled, xticklabels=[spans[n] for n in labelled])

    def calls(axes: Any) -> None:
        means = summary["model_calls_by_repeat"][:12]
        axes.bar_label(axes.bar([str(n) for n in range(1, len(means) + 1)], means), fontsize=8)

    def beta(axes: Any) -> None:
        axes.plot([n * STEP.total_seconds() / 3600 for n in range(len(summary["beta"]))], summary["beta"])
        axes.set_ylim(0, 1)

    charts = {
        "Tasks by origin": chart("hours", "tasks", origins),
        "First-attempt success by tier": chart("hours", "% passed", success),
        "Model calls per repeat": chart("attempt at the same kind of task", "mean calls", calls),
        "Beta, the weight on the user's needs": chart("hours", "beta", beta),
    }
    write_page("simulation", path, run=summary, charts=charts)
