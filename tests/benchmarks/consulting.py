"""Questions in chat on Kiwix's archive of Wikipedia articles around Ray Charles. A run resumes from its results.

[MODEL=NAME] python tests/benchmarks/consulting.py ARCHIVE.zim WORK_FOLDER tuning|held_out answers|passages

passages   with no language model: whether the best passage, or one of the best three, has the answer

Only the tuning cases are printed.
"""

import json
import sys
from datetime import UTC, datetime
from pathlib import Path

from runs import newborn, resumed

from companion.model.prompting import prompt_file
from companion.sources.finding import find


def has_it(case, text, title):
    return title in case["articles"] and any(answer.lower() in text.lower() for answer in case["answers"])


def answers(companion, case):
    reply, wording = companion.say(case["question"]), prompt_file("consult")["wording"]
    companion.new_conversation()
    cited, said = next((one.speaker for one in reply.recalled if one.source == "web"), ""), reply.words.split("\n\n")[0]
    row = {"reply": reply.text, "trace": [line for line in reply.trace if not line.startswith("shown")]}
    if "answers" in case:
        return row | {"right and cited": has_it(case, said, cited)}
    marked = wording["unsourced"] in reply.text
    return row | {"admitted": marked or wording["lacks"] in reply.text, "and then answered from itself": marked}


def passages(companion, case):
    hits = find(companion._app.library, companion._app.models.encoder, case["question"]).hits[:3]
    row = {"hits": [f"{hit.passage.heading} {hit.fit:.1f}" for hit in hits]}
    held = [
        has_it(case, f"{hit.passage.heading} {hit.passage.text}", hit.passage.title)
        for hit in hits
        if "answers" in case
    ]
    return row | ({"in the best": any(held[:1]), "in the best three": any(held)} if "answers" in case else {})


def main(archive, work, part, mode):
    work.mkdir(parents=True, exist_ok=True)
    cases = json.loads(Path(__file__).with_name(f"sources_{part}.json").read_text())
    cases = [*cases["answered"], *({"question": question} for question in cases["unanswered"])]
    with newborn(datetime(2027, 3, 1, 10, tzinfo=UTC), awake=mode is answers) as (companion, _):
        companion.add_source(archive)

        def run(case):
            row = mode(companion, case)
            if part == "tuning":
                print(case, row, flush=True)
            return row

        rows = resumed(work / f"{part}-{mode.__name__}.jsonl", cases, run)
    for measure in dict.fromkeys(key for row in rows for key, value in row.items() if isinstance(value, bool)):
        values = [row[measure] for row in rows if measure in row]
        print(f"{measure}: {sum(values)} of {len(values)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3], {"answers": answers, "passages": passages}[sys.argv[4]])
