"""What the benchmarks of chat share: a companion to talk to, and results that are kept as they come."""

import json
import os
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from companion import Companion, ManualClock
from companion.config import change_setting
from companion.lab.recording import Recording
from companion.lab.simulation import Simulation
from companion.life.character.watching import Watcher
from companion.model.profiles import PROFILES, Profile
from companion.model.protocol import Written

MODEL = os.environ.get("MODEL", "smollm3-3b")
NO_MODEL = MODEL == "none"
"""The embedder decides alone, and no time is reworded. The smallest model only fills a call's required syntax."""
OPENED = "smollm2-135m" if NO_MODEL else MODEL
if NO_MODEL:
    PROFILES["smollm2-135m"] = Profile(trust=0, most_calls=1)


@contextmanager
def newborn(now, reply_tokens=800, awake=True):
    clock = ManualClock(now)
    with tempfile.TemporaryDirectory() as home:
        Companion.open(home, model=OPENED, clock=clock, user="Sam").close()
        change_setting(Path(home), "chat.trace", True)
        change_setting(Path(home), "chat.reply_tokens", reply_tokens)
        with Companion.open(home, clock=clock, seed=1) as companion:
            if awake:
                companion.wake()
            while awake and companion._app.models.language._child.busy:
                time.sleep(0.1)
            yield companion, clock


def lived(setup, out):
    """A simulation's summary. It has no time limit, exam or snapshots, and shares answers with the runs beside it."""
    with patch.object(Watcher, "can_measure", lambda _: False):
        return Simulation(setup, out, lambda _: None, out.parent).run(24 * 60, exam=False)


def stock_replies():
    """Within this, a simulated companion says the same to everything, which saves the time of its replies."""
    really_write = Recording.write

    def write(model, prompt, sampling, on_text=None, stop=None):
        if prompt.name != "chat":
            return really_write(model, prompt, sampling, on_text, stop)
        if on_text:
            on_text("I see.")
        return Written("I see.", "complete")

    return patch.object(Recording, "write", write)


def take_back(companion, reply):
    for action in reversed(reply.actions):
        if action.can_undo:
            companion.undo(action.id)
    companion.new_conversation()


def as_row(reply):
    receipts = [
        {"tool": a.tool, "arguments": a.arguments, "status": a.status, "text": a.receipt} for a in reply.receipts
    ]
    return {"receipts": receipts, "words": reply.words, "trace": reply.trace}


def resumed(path, cases, run):
    """One row for each case. Those that the file has already are not run again. FIRST=N runs only so many."""
    path = Path(path)
    rows = [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []
    for case in cases[len(rows) : int(os.environ.get("FIRST", len(cases)))]:
        rows.append({"case": case} | run(case))
        with path.open("a") as file:
            print(json.dumps(rows[-1], ensure_ascii=False), file=file)
    return rows
