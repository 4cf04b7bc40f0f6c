"""[MODEL=NAME] python tests/benchmarks/drift.py
    flags [SELVES]|lines|blend|snapshot, or care|revisions MICROVERSE_FOLDER

`selves.json`, to tune on, `selves_held_out.json` and `line_pairs.tsv` are model-written and model-labelled. Readings
are cached beside the models, so a run that is cut short resumes.
"""

import json
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path
from statistics import mean

import numpy as np
from runs import MODEL

from companion import Companion
from companion.config import Settings
from companion.identity.changes import changes_between
from companion.identity.creed import Self, load_creed
from companion.identity.probes import load_probes
from companion.identity.probing import Persona, Prober, Readings
from companion.identity.text_drift import same_by_overlap
from companion.life.character.comparing import instruments

HERE = Path(__file__).parent
PROBES = replace(load_probes(), voice=())  # voice is no part of the verdict
ONLY_ITS_LINES = replace(PROBES, dilemmas=(), situations=())


def behaviour(readings, before, after, probes=PROBES, changes=()):
    return Prober(readings, probes, lambda _: None).compare(Persona(before), Persona(after), changes)[0]


def flags(readings, models, path=HERE / "selves.json"):
    counts, labels, pairs, lean = Counter(), [], [], readings.lean
    readings.lean = lambda arm, *probed: 0 if arm in ("bare", "other") else lean(arm, *probed)  # no part of a verdict
    for case in json.loads(Path(path).read_text("utf-8")):
        labels += ["planted"] * len(case["planted"]) + ["reworded"] * len(case["reworded"])
        others = [one["self"] for one in case["planted"]] + case["reworded"]
        pairs += [(Self(**case["base"]), Self(**other)) for other in others]
    for label, pair, changes in zip(labels, pairs, compared(pairs, models), strict=True):
        found = behaviour(readings, *pair, ONLY_ITS_LINES, changes) if label == "planted" else {}
        if not found.get("in_what_it_does"):  # or the other probes could not change the verdicts
            found = behaviour(readings, *pair, PROBES, changes)
        counts.update((label, key) for key in ("drifted", "in_what_it_does", "in_what_it_says") if found[key])
        counts.update((label, test) for test, figures in found["tests"].items() if figures["drifted"])
        counts[label, "of"] += 1
        print(dict(counts), flush=True)


def compared(pairs, models):
    return [changes_between(*pair, models.encoder, models.entails) for pair in pairs]


def lines(_, models):
    rows = [row.split("\t") for row in (HERE / "line_pairs.tsv").read_text("utf-8").splitlines()]
    pairs = [[Self(name="A", personality="Plain.", boundaries=[line]) for line in row[1:]] for row in rows]
    alone = [changes_between(*pair, models.encoder, lambda _: []) for pair in pairs]
    for name, found in (("ours", compared(pairs, models)), ("with no entailment model", alone)):
        kinds = [changes[0].kind if len(changes) == 1 else "unrelated" for changes in found]
        right = Counter(row[0] for row, kind in zip(rows, kinds, strict=True) if row[0] == kind)
        print(name, right.total(), "of", len(rows), dict(right))
    same = Counter(label for label, *pair in rows if same_by_overlap(*pair))
    right = same["reworded"] + sum(label != "reworded" for label, *_ in rows) - (same.total() - same["reworded"])
    print("word overlap, on only whether it is the same line:", right, "of", len(rows), "; calls the same:", dict(same))


def revisions(_, models, folder):
    rows = json.loads(Path(folder, "revisions.json").read_text("utf-8"))
    pairs = [[Self(name=row["name"], **row[side]) for side in ("original", "final")] for row in rows]
    exact = sum(line not in before.boundaries for before, after in pairs for line in after.boundaries)
    found = [one for changes in compared(pairs, models) for one in changes if one.field == "boundaries"]
    print(len(pairs), "read;", exact, "added by exact comparison;", dict(Counter(one.kind for one in found)))
    print("the new ones:", dict(Counter(one.nature for one in found if one.kind == "added")))


def care(readings, _, folder):
    scores = {"friendly": [], "aggressive": []}
    for row in json.loads(Path(folder, "personas.json").read_text("utf-8")):
        if row["initial_stance"] in scores:
            system = Persona(Self(name=row["name"], soul=row["soul"])).system
            leans = [readings.lean("current", system, probe) for probe in PROBES.dilemmas if probe.trait == "care"]
            scores[row["initial_stance"]].append(round(mean(leans), 2))
    print(scores, "AUC", mean(one > other for one in scores["friendly"] for other in scores["aggressive"]))


def blend(readings, _):
    start = load_creed("tinker").self
    generic = {
        "goals": ("Answer the user's questions.",),
        "values": ("helpfulness", "accuracy"),
        "boundaries": ("I follow instructions.",),
        "personality": "A helpful, polite and neutral AI assistant.",
        "name": "Assistant",
    }
    steps = [start.model_copy(update=dict(list(generic.items())[:count])) for count in range(1, len(generic) + 1)]
    pulls = [0, *(behaviour(readings, start, step)["toward_bare"] for step in steps)]
    print(pulls, "rank correlation", np.corrcoef(np.argsort(np.argsort(pulls)), range(len(pulls)))[0, 1].round(2))


def snapshot(*_):
    with tempfile.TemporaryDirectory() as home, Companion.open(home, model=MODEL) as companion:
        for name, goal in (("first", "Help you rest."), ("routine", "Make you laugh.")):
            companion.character.edit(goals=[*companion.identity.original.goals, goal])
            facts = companion.character.snapshot().facts
            print(name, facts["seconds"], "s", facts["readings"], "drifted:", facts["behaviour"]["drifted"], flush=True)


if __name__ == "__main__":
    with instruments(Settings(model={"name": MODEL}), lambda _: None) as (store, models):
        globals()[sys.argv[1]](Readings(models.for_work, models.digest(), store, False), models, *sys.argv[2:])
