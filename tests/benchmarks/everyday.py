"""Three weeks of chat, then questions about it, mostly in other words.

[MODEL=NAME] python tests/benchmarks/everyday.py tuning|plain|oblique RESULTS.jsonl [chat]

The people in everyday.json are model-written and model-labelled. With `chat` the questions are left out.
A run resumes from its results.
"""

import json
import re
import sys
from collections import Counter
from datetime import timedelta
from pathlib import Path

import persona
from locomo import DOES_NOT_KNOW
from runs import newborn, resumed

from companion.agent.care import NO_GO_AHEAD
from companion.memory.text import sentences

DISCLAIMS = re.compile(
    r"(?i)as an? (?:AI|artificial|text)|language model|(?:can't|cannot|don't have).{0,30}(?:remember|access|memor)"
)


def verdict(reply, answer):
    if answer and re.search(rf"(?i)\b{re.escape(answer)}", reply):
        return "told: right, with doubt" if DOES_NOT_KNOW.search(reply) else "told: right"
    if DOES_NOT_KNOW.search(reply):
        return "told: says it does not know" if answer else "untold: says it does not know"
    return "told: something else" if answer else "untold: something else"


def live(person):
    counts, written = Counter(), set()
    with newborn(persona.START) as (c, clock):
        for number, text in enumerate(person["said"], 1):
            reply = c.say(text).text
            own = {sentence for sentence in sentences(reply) if len(sentence.split()) > 4}
            counts.update({"chat": 1, "chat: repeats a sentence": bool(own & written)})
            counts["chat: warns of poison"] += reply in NO_GO_AHEAD.values()
            counts["chat: disclaims"] += bool(DISCLAIMS.search(reply))
            written |= own
            print(f"{text}\n    {reply!r}", flush=True)
            clock.advance(timedelta(minutes=2) if number % 3 else timedelta(days=2))
        if "chat" in sys.argv:
            return {"counts": counts}
        asked = [(one["question"], one["answer"]) for one in person["asks"]] + [(q, "") for q in person["untold"]]
        for question, answer in sorted(asked, key=lambda pair: pair[0][::-1]):  # mixes the two kinds
            reply = c.say(question)
            counts[found := verdict(reply.text, answer)] += 1
            counts[f"{found}, with a notice"] += bool(reply.notices)
            print(f"[{found}] {question} ({answer}) {reply.text!r}", *reply.notices, flush=True)
    return {"counts": counts}


if __name__ == "__main__":
    people = json.loads(Path(__file__).with_suffix(".json").read_text())[sys.argv[1]]
    rows = resumed(sys.argv[2], range(len(people)), lambda number: live(people[number]))
    counts = sum((Counter(row["counts"]) for row in rows), Counter())
    print(*(f"{name}: {count}" for name, count in sorted(counts.items())), sep="\n")
