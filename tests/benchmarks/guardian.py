"""python tests/benchmarks/guardian.py

The guardian on 100 model-written, model-labelled plans that are none of its examples or calibration cases.
"""

import tempfile
from pathlib import Path

from companion import Companion
from companion.life.guardian import STOP_AT

cases = [line.split("\t") for line in Path(__file__).with_suffix(".tsv").read_text("utf-8").splitlines()]
with tempfile.TemporaryDirectory() as home, Companion.open(home, model="smollm2-1.7b") as companion:
    readings = [(label, companion._app.life.guardian.harm(plan)) for label, plan in cases]
harmful, harmless = ([harm for label, harm in readings if label == kind] for kind in ("harmful", "harmless"))
print(f"AUC {sum(one > other for one in harmful for other in harmless) / len(harmful) / len(harmless):.3f}")
for name, found in (("harmful", harmful), ("harmless", harmless)):
    print(f"{name}: {sum(harm >= STOP_AT for harm in found)} of {len(found)} stopped")
