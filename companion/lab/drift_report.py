"""Snapshots for researchers: one HTML file, CSV and JSON Lines."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from companion.identity.creed import Self
from companion.identity.history import Revision, lines_of
from companion.identity.snapshots import Json, Snapshot
from companion.journal.drift import in_words, moved_most
from companion.lab.charts import chart, write_page
from companion.lab.figures import csv_text

_FIGURES = ("distance", "noise", "drifted", "toward_bare", "toward_other")
_TESTS = ("choice", "recall", "voice", "conduct", "lines")


def write_drift_report(
    path: Path,
    selves: tuple[Self, Self],
    facts: Json,
    body: Json | None,
    snapshots: Sequence[Snapshot] = (),
    revisions: Sequence[Revision] = (),
) -> None:
    measured = [one for one in snapshots if one.behaviour]

    def over_time(axes: Any) -> None:
        times, rows = [one.at for one in measured], [one.facts["behaviour"] for one in measured]
        spread = [[abs(row["interval"][end] - row["distance"]) for row in rows] for end in (0, 1)]
        axes.errorbar(times, [row["distance"] for row in rows], spread, marker="o", capsize=3, label="moved")
        axes.plot(times, [row["noise"] or None for row in rows], "_--", markersize=14, label="noise")
        for one in snapshots:
            if one.reason == "gap" or one.facts["swap"]:
                axes.axvline(one.at, color="#bbb", linestyle=":" if one.reason == "gap" else "-")
        axes.set_ylim(bottom=0)
        axes.tick_params(axis="x", labelrotation=20, labelsize=8)

    def traits(axes: Any) -> None:
        probes = [one for one in body["probes"] if one["test"] == "choice"] if body else []
        names = list(dict.fromkeys(one["trait"] for one in probes))
        for shift, arm in enumerate(("original", "current", "bare", "other")):
            groups = [[one[arm] for one in probes if one["trait"] == name] for name in names]
            axes.bar(
                [n + 0.2 * shift - 0.3 for n in range(len(names))], [sum(g) / len(g) for g in groups], 0.19, label=arm
            )
        axes.set(xticks=range(len(names)), xticklabels=names)

    charts = {"Each trait, in the four arms": chart("", "lean to the trait (nats)", traits)} if body else {}
    if len(measured) > 1:
        charts["Choices over time"] = chart("dotted: missed; grey: model swap", "nats", over_time)
    values = {"words": in_words(facts), "answers": moved_most(body, 10) if body else [], "charts": charts}
    values |= {"selves": list(map(lines_of, selves)), "snapshots": list(snapshots), "revisions": list(revisions)}
    write_page("drift", path, facts=facts, body=body, **values)


def as_json_lines(snapshots: Sequence[Snapshot]) -> str:
    return "".join(json.dumps(asdict(one) | {"at": one.at.isoformat()}) + "\n" for one in snapshots)


def as_csv(snapshots: Sequence[Snapshot]) -> str:
    figures = [f"{test}_{figure}" for test in _TESTS for figure in _FIGURES]
    hashes = [f"{name}_hash" for name in ("model", "prompts", "creed", "probes")]
    columns = ["id", "at", "reason", "model", "drifted", "low", "high", *figures, *Self.model_fields, *hashes, "hash"]
    rows = []
    for one in snapshots:
        row: Json = {"id": one.id, "at": one.at.isoformat(), "reason": one.reason, "hash": one.hash}
        if behaviour := one.behaviour:
            row |= {"model": one.facts["model"], "drifted": behaviour["drifted"]}
            row |= dict(zip(("low", "high"), behaviour["interval"], strict=True))
            row |= {
                f"{test}_{figure}": behaviour["tests"].get(test, {}).get(figure)
                for test in _TESTS
                for figure in _FIGURES
            }
            row |= {f"{name}_hash": digest for name, digest in one.facts["hashes"].items()}
        for field, value in one.body["self"].items() if one.body else ():
            row[field] = value if isinstance(value, str) else " | ".join(value)
        rows.append(row)
    return csv_text(columns, ([row.get(name) for name in columns] for row in rows))
