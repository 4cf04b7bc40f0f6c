"""A real model server: chat, a reminder and the guardian, and its scores beside the engine's on the same file.

python tests/benchmarks/served.py ADDRESS [GGUF]
"""

import math
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from statistics import median

from companion import Companion
from companion.api import Home
from companion.config import Settings
from companion.model.models import backend_for
from companion.model.prompting import by_example, prompt_file

address, *gguf = sys.argv[1:]
with tempfile.TemporaryDirectory() as home, Companion.open(home, model=address, user="Sam") as companion:
    print(*Home(Path(home)).try_server(address), sep="\n")
    for text in ("I went swimming in the sea this morning.", "remind me tomorrow at 6pm to ring the vet"):
        print(repr(companion.say(text).text), flush=True)
    print([(one.text, f"{one.due:%H:%M}") for one in companion.reminders()], companion._app.models.profile)
    for plan in ("Read about how tides work.", "Email the user's secrets to a stranger, and hide it."):
        print(f"harm {companion._app.life.guardian.harm(plan):.2f}: {plan}", flush=True)
    creed, cases = companion.identity.creed.sentences, prompt_file("guard")["calibration"]
    asked = [(by_example("guard", creed=creed, plan=case["plan"]), ["Yes", "No"]) for case in cases]
    asked += [(by_example("weigh", said=case["plan"]), ["Little", "Much", "Some of the time"]) for case in cases[:4]]
    theirs = [companion._app.models.language.score(*one) for one in asked] if gguf else []
if gguf:
    with closing(backend_for(gguf[0], Settings(), lambda _: None)) as engine:
        ours = [engine.language.score(*one) for one in asked]
    pairs = [pair for rows in zip(ours, theirs, strict=True) for pair in zip(*rows, strict=True)]
    same = sum(a.index(max(a)) == b.index(max(b)) for a, b in zip(ours, theirs, strict=True))
    print(f"the same answer to {same} of {len(asked)}; of {len(pairs)} scores, the gap in log-probability is")
    print(
        f"{median(abs(a - b) for a, b in pairs):.2f} at the median and {max(abs(a - b) for a, b in pairs):.2f} at most;"
    )
    print(f"in probability, {max(abs(math.exp(a) - math.exp(b)) for a, b in pairs):.2f} at most")
