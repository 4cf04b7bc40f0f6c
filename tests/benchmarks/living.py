"""A week of a made-up user, with the model's own goals and with the templates alone. A run resumes.

python tests/benchmarks/living.py live WORK_FOLDER weeks/NAME.toml SOURCE
python tests/benchmarks/living.py blind WORK_FOLDER
python tests/benchmarks/living.py score WORK_FOLDER

blind   writes unlabelled.json: each week's messages and states, and every goal that ended, without who proposed it
score   reads labels.json, which has true for each goal's key if that user would be glad that it was done
"""

import hashlib
import json
import sys
from collections import Counter
from contextlib import nullcontext
from pathlib import Path

from runs import MODEL, lived, stock_replies

from companion.lab.scenario import load_scenario
from companion.lab.simulation import Setup

ARMS = {"own": [], "templates": ["ideas"]}


def live(work, path, source):
    scenario = load_scenario(Path(path)).model_copy(update={"sources": (str(Path(source).absolute()),)})
    (folder := work / Path(path).stem).mkdir(parents=True, exist_ok=True)
    week = {
        "messages": [[one.at, one.text] for one in scenario.messages],
        "states": [[one.at, one.activity, one.emotion] for one in scenario.stretches],
    }
    (folder / "week.json").write_text(json.dumps(week))
    for arm, off in ARMS.items():
        with stock_replies() if off else nullcontext():  # no template reads a reply
            summary = lived(Setup(scenario, MODEL, off), folder / arm)
        print(arm, f"{summary['seconds'] / 60:.0f} minutes", summary["journal"], flush=True)


def ended(work):
    """Each goal with its week, its arm and a key that says neither."""
    for path in sorted(work.glob("*/*/summary.json")):
        week, arm = path.parts[-3:-1]
        for goal in json.loads(path.read_text())["goals"]:
            if goal["status"] in ("verified", "failed") and goal["proposer"] != "user":
                key = hashlib.sha256(f"{week} {goal['title']} {goal['why']}".encode()).hexdigest()[:8]
                yield week, arm, key, goal


def blind(work):
    weeks = {path.parent.name: json.loads(path.read_text()) for path in work.glob("*/week.json")}
    for week, _, key, goal in sorted(ended(work), key=lambda row: row[2]):
        weeks[week].setdefault("goals", {})[key] = {name: goal[name] for name in ("hour", "title", "why")}
    (work / "unlabelled.json").write_text(json.dumps(weeks, indent=1, ensure_ascii=False))


def score(work):
    labels, groups = json.loads((work / "labels.json").read_text()), {}
    for week, arm, key, goal in ended(work):
        for part in ("all", goal["proposer"]):
            groups.setdefault((week, arm, part), []).append(goal | {"relevant": labels[key]})
    for group, goals in sorted(groups.items()):
        kinds = Counter(goal["kind"] for goal in goals if goal["status"] == "verified")
        relevant = sum(goal["relevant"] for goal in goals)
        print(*group, f"relevant {relevant} of {len(goals)}; verified {kinds.total()}:", dict(kinds))


if __name__ == "__main__":
    {"live": live, "blind": blind, "score": score}[sys.argv[1]](Path(sys.argv[2]), *sys.argv[3:])
