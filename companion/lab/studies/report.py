"""What a study leaves beside its runs: summary.json, tidy CSV files, and one HTML page with a replay."""

import base64
import hashlib
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from markupsafe import Markup

from companion.lab.charts import chart, write_page
from companion.lab.figures import csv_text
from companion.lab.kernel.record import Record, copy_of
from companion.lab.kernel.spec import Json, Spec
from companion.lab.studies.results import Outcomes, results
from companion.lab.studies.study import Study, file_name
from companion.paths import write_atomically

_MOST_FRAMES, _MOST_LINES = 300, 80
_PLAYER = Path(__file__).parents[1] / "templates" / "player.js"
_COLUMNS = {
    "results": ("arm", "seed", "of", "measure", "value"),
    "events": ("arm", "seed", "turn", "kind", "agent", "text", "data"),
    "decisions": ("arm", "seed", "turn", "decision", "agent", "option", "chance", "chosen"),
}


def write_results(study: Study, specs: Sequence[Spec], out: Path) -> Json:
    outcomes, replays = [], {}
    tables: dict[str, list[Any]] = {name: [] for name in _COLUMNS}
    for spec in specs:
        with copy_of(out / file_name(spec)) as record:
            outcomes.append((spec, record.outcome or {}))
            tables["events"] += [(spec.arm, spec.seed, *event) for event in record.events()]
            tables["decisions"] += _decisions(record)
            if spec.seed == specs[0].seed:
                replays[spec.arm] = _replay(record)
    tables["results"] += _measures(outcomes)
    for name, rows in tables.items():
        write_atomically(out / f"{name}.csv", csv_text(_COLUMNS[name], rows))
    summary = {
        "study": study.name,
        "model": Path(max(spec.model for spec in specs)).name,
        "settings": {spec.arm: spec.settings for spec in specs},
        "runs": [file_name(spec) for spec in specs],
        "results": results(study, outcomes),
    }
    write_atomically(out / "summary.json", json.dumps(summary, indent=1))
    _write_page(study, summary, replays, out / "report.html")
    return summary


def _measures(outcomes: Outcomes) -> Iterator[tuple[object, ...]]:
    for spec, outcome in outcomes:
        for part, measures in ({"": outcome["measures"]} | outcome["parts"]).items():
            yield from ((spec.arm, spec.seed, part, *pair) for pair in measures.items())


def _decisions(record: Record) -> Iterator[tuple[object, ...]]:
    for number, one in enumerate(record.decisions(), 1):
        for option, chance in json.loads(one.chances).items():
            chosen = None if one.choice is None else int(option == one.choice)
            yield record.spec.arm, record.spec.seed, one.turn, number, one.agent, option, chance, chosen


def _replay(record: Record) -> list[Json]:
    frames = record.frames(_MOST_FRAMES)
    for turn, frame in enumerate(frames, 1):
        lines = [event.text for event in record.events(turn) if event.text]
        frame["lines"] = lines[:_MOST_LINES]
        if len(lines) > _MOST_LINES:
            frame["lines"].append(f"…and {len(lines) - _MOST_LINES} more.")
    return frames


def _write_page(study: Study, summary: Json, replays: Json, path: Path) -> None:
    found, script = summary["results"], _PLAYER.read_text("utf-8")
    main = {arm: one["measures"].get(found["outcome"]) for arm, one in found["arms"].items()}

    def by_arm(axes: Any) -> None:
        for place, figure in enumerate(main.values()):
            if figure and figure["mean"] is not None:
                values = [value for value in figure["values"] if value is not None]
                axes.plot(values, [place] * len(values), "o", color="#b8bec6", markersize=4)
                axes.plot(figure["interval"] or [], [place] * len(figure["interval"] or ()), color="#0072b2")
                axes.plot([figure["mean"]], [place], "D", color="#0072b2")
        axes.set(yticks=range(len(main)), yticklabels=list(main), ylim=(len(main) - 0.5, -0.5))

    write_page(
        "study",
        path,
        study=study,
        summary=summary,
        found=found,
        main=main,
        picture=chart(found["outcome"].replace("_", " "), "", by_arm, 1 + 0.32 * len(main)),
        replays=list(replays.items()),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
