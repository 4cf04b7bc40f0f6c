"""Recall and answer quality on LoCoMo (Maharana et al., 2024), through the public calls.

python tests/benchmarks/locomo.py DATA.json WORK_FOLDER recall
python tests/benchmarks/locomo.py DATA.json WORK_FOLDER answers     every fifth question; resumes
"""

import json
import re
import shutil
import string
import sys
from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from statistics import mean

from companion import Companion, ManualClock

BRIEFLY = " Answer in a few words."
DOES_NOT_KNOW = re.compile(
    r"(?i)(?:don't|do not) (?:know|remember|recall)|not sure|no (?:memory|record)"
    r"|(?:n't|not|never) (?:told|mention|shared|have (?:that|any))"
)
NEVER_MENTIONED = [
    "What is {}'s favourite soup?", "When did {} visit Paraguay?", "Which bank does {} use?",
    "What is the name of {}'s optician?", "How many umbrellas does {} own?", "Where did {} learn to fence?",
]  # fmt: skip


def turns_of(conversation):
    for number in count(1):
        if not (turns := conversation.get(f"session_{number}")):
            return
        at = datetime.strptime(conversation[f"session_{number}_date_time"] + " +0000", "%I:%M %p on %d %B, %Y %z")
        for turn in turns:
            yield turn["dia_id"], turn["speaker"], f"{turn['text']} {turn.get('blip_caption', '')}", at


def prepare(data, work):
    """For each conversation: a home that holds it, a clock a day after its end, and its questions."""
    for sample in json.loads(data.read_text()):
        turns, home = list(turns_of(sample["conversation"])), work / sample["sample_id"]
        clock = ManualClock(turns[-1][3].astimezone(UTC) + timedelta(days=1))
        if not (home / "ids.json").exists():
            shutil.rmtree(home, ignore_errors=True)
            with Companion.open(home, model="smollm3-3b", clock=clock) as companion:
                ids = {name: companion.remember(text, speaker=speaker, at=at) for name, speaker, text, at in turns}
                companion.recall("anything")
            (home / "ids.json").write_text(json.dumps(ids))
        ids = json.loads((home / "ids.json").read_text())
        questions = [
            question
            | {"ids": {ids[name] for name in re.findall(r"D\d+:\d+", str(question["evidence"])) if name in ids}}
            for question in sample["qa"]
            if question["category"] < 5
        ]
        yield home, clock, [question for question in questions if question["ids"]], [turn[1] for turn in turns]


def recall(data, work):
    shares = {3: [], 10: []}
    for home, clock, questions, _ in prepare(data, work):
        with Companion.open(home, clock=clock) as companion:
            for question in questions:
                found = [memory.id for memory in companion.recall(question["question"], k=10)]
                for k, values in shares.items():
                    values.append(len(question["ids"] & set(found[:k])) / len(question["ids"]))
    print(*(f"recall@{k} {mean(values):.3f}" for k, values in shares.items()), f"{len(shares[3])} questions")


def token_f1(answer, gold):
    """As in SQuAD: lower case, without punctuation or articles."""
    one, other = (
        Counter(
            re.sub(
                r"\b(a|an|the)\b", " ", str(text).lower().translate(str.maketrans("", "", string.punctuation))
            ).split()
        )
        for text in (answer, gold)
    )
    return 2 * (one & other).total() / (one.total() + other.total() or 1)


def answers(data, work):
    log, numbers, asked_about = work / "answers.jsonl", count(), set()
    done = {row["question"]: row for row in map(json.loads, log.read_text().splitlines())} if log.exists() else {}
    for home, clock, questions, speakers in prepare(data, work):
        asked = [(q["question"], q["answer"], q["category"]) for q in questions if next(numbers) % 5 == 0]
        speaker = next(name for name in speakers if name not in asked_about)
        asked_about.add(speaker)
        asked += [(question.format(speaker), None, 0) for question in NEVER_MENTIONED]
        copy = work / "asked"
        shutil.rmtree(copy, ignore_errors=True)
        with Companion.open(shutil.copytree(home, copy), clock=clock) as companion:
            for question, gold, category in asked:
                if question not in done:
                    reply = companion.say(question + BRIEFLY)
                    done[question] = {"question": question, "gold": gold, "category": category, "reply": reply.text}
                    with log.open("a") as file:
                        print(json.dumps(done[question]), file=file)
    for categories in ((1,), (2,), (3,), (4,), (1, 2, 3, 4)):
        scores = [token_f1(row["reply"], row["gold"]) for row in done.values() if row["category"] in categories]
        print(f"categories {categories}: F1 {mean(scores):.3f} over {len(scores)}")
    for title, never in (("never mentioned", True), ("answerable", False)):
        admitted = [bool(DOES_NOT_KNOW.search(row["reply"])) for row in done.values() if never == (not row["category"])]
        print(f"{title}: says it does not know for {sum(admitted)} of {len(admitted)}")


if __name__ == "__main__":
    {"recall": recall, "answers": answers}[sys.argv[3]](Path(sys.argv[1]), Path(sys.argv[2]))
