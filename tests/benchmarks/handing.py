"""Questions on a file that comes with them. The cases are model-written, and only those of `tuning` are printed.

[MODEL=NAME] python tests/benchmarks/handing.py tuning|held_out SAMPLES_FOLDER RESULTS.jsonl

The folder has pdf/ from py-pdf/sample-files, docx/ from python-mammoth's tests and scans/ from OCRmyPDF's.
"""

import json
import re
import sys
from datetime import UTC, datetime
from pathlib import Path

from runs import newborn, resumed

from companion.sources.finding import rank_within

part, samples, results = sys.argv[1], Path(sys.argv[2]), sys.argv[3]


def is_right(case, text, citation):
    page = re.search(r"page (\d+)", citation)
    is_cited = int(page[1]) in case["pages"] if page else bool(citation) and not case["pages"]
    return is_cited and any(answer in text.lower() for answer in case["answers"])


with newborn(datetime(2027, 3, 1, 10, tzinfo=UTC), awake=False) as (companion, _):

    def run(case):
        companion.new_conversation()
        reply, app = companion.say(case["question"], files=[samples / case["file"]]), companion._app
        passages = app.library.excerpts.within([str((samples / case["file"]).absolute())])
        best = rank_within(passages, case["question"], app.models.encoder)[0].passage
        words, _, citation = reply.text.partition("Source: ")
        row = {"right": is_right(case, words, citation), "alone": is_right(case, best.text, best.citation)}
        if part == "tuning":
            print(row, case, repr(reply.text), *reply.trace[:-1], sep="\n  ", flush=True)
        return row | {"reply": reply.text}

    rows = resumed(results, json.loads(Path(__file__).with_name(f"files_{part}.json").read_text()), run)
for name, some in {"all": rows, "scans": [row for row in rows if row["case"]["file"].startswith("scans")]}.items():
    right, alone = (sum(row[key] for row in some) for key in ("right", "alone"))
    print(f"{name}: right, with the right page, {right} of {len(some)}; the best passage has it for {alone}")
