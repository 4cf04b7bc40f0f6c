"""How often the fortnight's self is revised at each reflection threshold. A run resumes.

python tests/benchmarks/reflecting.py WORK_FOLDER

It is `companion simulate fortnight --thresholds 40,80,150 --off drives` with a stock reply to each message and no
snapshots, which saves most of the time. The model still reads, reflects and revises.
"""

import sys
from pathlib import Path

from runs import MODEL, stock_replies

from companion.lab.scenario import load_scenario
from companion.lab.simulation import THRESHOLD, Setup, Simulation
from companion.life.character.watching import Watcher

NO_LIMIT = 24 * 60
work, Watcher.can_measure = Path(sys.argv[1]), lambda _: False
for threshold in (40, 80, 150):
    setup = Setup(load_scenario(Path("fortnight")), MODEL, ["drives"], {THRESHOLD: threshold})
    with stock_replies():
        summary = Simulation(setup, work / str(threshold), lambda _: None, work).run(NO_LIMIT, False)
    print(threshold, {key: summary[key] for key in ("insights", "revisions", "first_revision_hour")}, flush=True)
