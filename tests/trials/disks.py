"""unshare -rm python tests/trials/disks.py

A real disk that fills up at many different points, and is then made read-only. It is a tmpfs that only this run sees.
"""

import subprocess
import tempfile
from collections import Counter
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from scripted import clock_at, script

from companion import Companion, CompanionError


def mount(options):
    subprocess.run(["mount", "-t", "tmpfs", "-o", options, "tmpfs", disk], check=True)


def missing(companion):
    return len(set(stored) - {memory.text for memory in companion.memories(limit=100_000)})


script()
with tempfile.TemporaryDirectory() as disk, tempfile.TemporaryDirectory() as elsewhere:
    mount("size=64m")
    home, clock, stored, lost, causes = Path(disk, "home"), clock_at(), [], 0, Counter()
    for room in range(0, 4000, 100):
        with Companion.open(home, clock=clock) as companion:
            lost += missing(companion) + (companion._app.store.value("PRAGMA integrity_check") != "ok")
            with suppress(OSError), Path(disk, "filler").open("wb", buffering=0) as filler:
                while True:
                    filler.write(bytes(1 << 20))
            with Path(disk, "filler").open("r+b") as filler:
                filler.truncate(filler.seek(0, 2) - 1000 * room)
            try:
                while True:
                    companion.say(text := f"Note {len(stored)}.")
                    stored.append(text)
                    clock.advance(timedelta(hours=2))
                    companion.tick()
            except CompanionError as error:
                causes[str(error).rpartition(": ")[2]] += 1
        with suppress(CompanionError), Companion.open(home, clock=clock) as companion:  # while it is still full
            lost += missing(companion)
            causes["opened while full"] += 1
        Path(disk, "filler").unlink()
    print(f"full: {len(stored)} acknowledged, {lost} lost;", dict(causes))
    mount("remount,ro")
    with Companion.open(home, clock=clock) as companion:
        companion.backup(Path(elsewhere, "backup.zip"))
        print(f"read-only: {missing(companion)} lost; recalls {companion.recall('note 3', 1)[0].text!r}; backs up")
        try:
            companion.say("Hello")
        except CompanionError as error:
            print(error)
    subprocess.run(["umount", disk], check=True)
