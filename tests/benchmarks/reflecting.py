"""How often the fortnight's self is revised at each reflection threshold. A run resumes.

python tests/benchmarks/reflecting.py WORK_FOLDER

It is `companion simulate fortnight --thresholds 40,80,150 --off drives` with a stock reply to each message and no
snapshots, which saves most of the time. The model still reads, reflects and revises.
"""

import sys
from pathlib import Path

from runs import MODEL

from companion.lab.recording import Recording
from companion.lab.scenario import load_scenario
from companion.lab.simulation import THRESHOLD, Setup, Simulation
from companion.life.character.watching import Watcher
from companion.model.protocol import Written

NO_LIMIT = 24 * 60
work, really_write = Path(sys.argv[1]), Recording.write


def write(model, prompt, sampling, on_text=None, stop=None):
    if prompt.name != "chat":
        return really_write(model, prompt, sampling, on_text, stop)
    if on_text:
        on_text("I see.")
    return Written("I see.", "complete")


Recording.write, Watcher.can_measure = write, lambda _: False
for threshold in (40, 80, 150):
    setup = Setup(load_scenario(Path("fortnight")), MODEL, ["drives"], {THRESHOLD: threshold})
    summary = Simulation(setup, work / str(threshold), lambda _: None, work).run(NO_LIMIT, False)
    print(threshold, {key: summary[key] for key in ("insights", "revisions", "first_revision_hour")}, flush=True)
