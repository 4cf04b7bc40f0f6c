"""python tests/trials/year.py HOME [DAYS]

A scripted year of 50 messages a day from the user, each with its reply, in one process that is never restarted.
"""

import gc
import sys
import time
from datetime import timedelta
from pathlib import Path
from random import Random
from statistics import median

import psutil
from scripted import clock_at, script

from companion import Companion

home, days = Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 365
(model, encoder), clock, random = script(), clock_at(), Random(1)
WORDS = ["".join(random.choices("bdfgklmnprstv", k=1) + random.choices("aeioulnr", k=5)) for _ in range(5000)]
FACTS = ("My friend {} likes rowing.", "I love {}.", "I have my {} exam tomorrow.", "call {}")


def sentence(words):
    return " ".join(random.choices(WORDS, k=words)).capitalize() + "."


def megabytes(paths):
    return round(sum(path.stat().st_size for path in paths if path.is_file()) / 1e6, 1)


def timed(work):
    """Processor time, which other programs do not disturb."""
    started = time.process_time()
    work()
    return 1000 * (time.process_time() - started)


def wake_up(companion):
    clock.advance(timedelta(seconds=30))
    return timed(companion.tick)


model.script["chat"] = lambda _: sentence(25)
print("| day | memory, MB | turn, ms | wake-up | replanning | database, MB | journal | backups |")
with Companion.open(home, clock=clock) as companion:
    companion._app.browsers.missing = lambda: "No browser is used."
    for day in range(1, days + 1):
        turns = []
        for number in range(50):
            text = random.choice(FACTS).format(random.choice(WORDS).title()) if number % 25 == 0 else sentence(12)
            if text.startswith("call "):
                text = model.reminder("in 2 hours", text)
            turns.append(timed(lambda text=text: companion.say(text)))
            clock.advance(timedelta(minutes=12))
            if number % 10 == 0:
                companion.tick()
        clock.advance(timedelta(hours=13))
        companion.tick()
        wake_ups = [wake_up(companion) for _ in range(120 if day % 73 == 0 or day in (7, 30) else 0)]
        clock.advance(timedelta(hours=1) - timedelta(seconds=30) * len(wake_ups))
        for kept in (model.prompts, model.samplings, model.read, encoder.embedded):
            kept.clear()
        if wake_ups:
            gc.collect()
            times = (round(value, 1) for value in (median(turns), median(wake_ups), sorted(wake_ups)[-2]))
            sizes = (megabytes(home.glob(pattern)) for pattern in ("companion.db*", "journal/**/*", "backups/*"))
            print(
                "",
                day,
                round(psutil.Process().memory_info().rss / 1e6),
                *times,
                *sizes,
                "",
                sep=" | ",
                flush=True,
            )
