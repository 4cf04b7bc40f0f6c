"""Model-written, model-labelled requests for reminders, each said to a new companion. No model is needed.

python tests/benchmarks/reminders.py [CASES.tsv]

A case is the time in Lisbon, the message, and the first due time (with R if it repeats) or `ask`.
"""

import sys
import tempfile
from collections import Counter
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from companion import Companion, ManualClock, ModelError


def no_model():
    raise ModelError("taken for chat")


counts = Counter()
for line in Path(sys.argv[1] if sys.argv[1:] else Path(__file__).with_suffix(".tsv")).read_text().splitlines():
    now, said, right = line.split("\t")
    clock = ManualClock(datetime.fromisoformat(now).replace(tzinfo=ZoneInfo("Europe/Lisbon")))
    with tempfile.TemporaryDirectory() as home, Companion.open(home, clock=clock) as companion:
        companion._app.models.ready = no_model
        try:
            reply = companion.say(said).text
        except ModelError as error:
            reply = str(error)
        got = next((f"{one.due:%Y-%m-%d %H:%M}{' R' * bool(one.repeats)}" for one in companion.reminders()), None)
    verdict = "set right" if got == right else "set otherwise" if got else "asked" if "?" in reply else "missed"
    counts["ambiguous" if right == "ask" else "unambiguous", verdict] += 1
    if verdict != ("asked" if right == "ask" else "set right"):
        print(f"{verdict}: {clock.now():%a} {now} {said!r}, labelled {right}: {reply}")
print(*(f"{kind}, {verdict}: {count}" for (kind, verdict), count in sorted(counts.items())), sep="\n")
