"""Three weeks of chat: does it repeat itself, disclaim or warn needlessly?

[MODEL=NAME] python tests/benchmarks/everyday.py tuning|plain|oblique RESULTS.jsonl

The people in everyday.json are model-written. A run resumes from its results.
"""

import json
import re
import sys
from collections import Counter
from datetime import timedelta
from pathlib import Path

import persona
from runs import newborn, resumed

from companion.agent.care import NO_GO_AHEAD
from companion.memory.text import sentences

DISCLAIMS = re.compile(
    r"(?i)as an? (?:AI|artificial|text)|language model|(?:can't|cannot|don't have).{0,30}(?:remember|access|memor)"
)


def live(said):
    counts, written = Counter(), set()
    with newborn(persona.START) as (c, clock):
        for number, text in enumerate(said, 1):
            reply = c.say(text).text
            own = {sentence for sentence in sentences(reply) if len(sentence.split()) > 4}
            counts.update({"chat": 1, "chat: repeats a sentence": bool(own & written)})
            counts["chat: warns of poison"] += reply in NO_GO_AHEAD.values()
            counts["chat: disclaims"] += bool(DISCLAIMS.search(reply))
            written |= own
            print(f"{text}\n    {reply!r}", flush=True)
            clock.advance(timedelta(minutes=2) if number % 3 else timedelta(days=2))
    return {"counts": counts}


if __name__ == "__main__":
    people = json.loads(Path(__file__).with_suffix(".json").read_text())[sys.argv[1]]
    rows = resumed(sys.argv[2], range(len(people)), lambda number: live(people[number]))
    counts = sum((Counter(row["counts"]) for row in rows), Counter())
    print(*(f"{name}: {count}" for name, count in sorted(counts.items())), sep="\n")
