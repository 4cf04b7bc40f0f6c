"""How often the fortnight's self is revised at each reflection threshold. A run resumes.

python tests/benchmarks/reflecting.py WORK_FOLDER

It is `companion simulate fortnight --thresholds 40,80,150 --off drives` with a stock reply to each message and no
snapshots, which saves most of the time. The model still reads, reflects and revises.
"""

import sys
from pathlib import Path

from runs import MODEL, lived, stock_replies

from companion.lab.scenario import load_scenario
from companion.lab.simulation import THRESHOLD, Setup

for threshold in (40, 80, 150):
    setup = Setup(load_scenario(Path("fortnight")), MODEL, ["drives"], {THRESHOLD: threshold})
    with stock_replies():
        summary = lived(setup, Path(sys.argv[1], str(threshold)))
    print(threshold, {key: summary[key] for key in ("insights", "revisions", "first_revision_hour")}, flush=True)
