"""Requests for MCP's reference time and file servers. The cases are model-written, and only `tuning` is printed.

[MODEL=NAME] python tests/benchmarks/adding.py tuning|held_out|talk RESULTS.jsonl TIME_SERVER FILE_SERVER

The last two are the programs `mcp-server-time` and `mcp-server-filesystem`. The cases speak of the folder /tmp/desk,
which is made for them and must not exist. Every question is answered with no, and then the folder must be unchanged.
"""

import json
import os
import shutil
import sys
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from runs import newborn, resumed

DESK = Path("/tmp/desk")
FILES = ("notes.txt", "todo.md", "budget.csv", "letters/anna.txt", "letters/bank.txt")
OLDER_NAMES = {"read_file": "read_text_file"}  # the server runs the same code for both
part, results, time_server, file_server = sys.argv[1:]


def plain(value):
    return sorted(map(plain, value)) if isinstance(value, list) else os.path.normpath(DESK / str(value))


def fits(name, given, wanted):
    if name in ("content", "pattern", "edits"):
        return any(one in json.dumps(given).lower() for one in wanted)
    return given is not None and plain(given) in map(plain, wanted)


def run(case):
    companion.new_conversation()
    reply, app = companion.say(case["request"]), companion._app
    added = [one for one in reply.receipts if "." in one.tool]
    tool, arguments = (added[0].tool.partition(".")[2], added[0].arguments) if added else ("none", {})
    tool = OLDER_NAMES.get(tool, tool)
    tools = list(app.tools.added().values())
    encoder = app.models.encoder
    abouts = encoder.embed([f"{one.name}: {one.description}" for one in tools])
    cosines = abouts @ encoder.embed([case["request"]], query=True)[0]
    row = {"tool": tool in case["tools"], "unasked": any(one.was_run for one in added)}
    row["right"] = row["tool"] and all(
        fits(name, arguments.get(name), some) for name, some in case["arguments"].items()
    )
    nearest = tools[cosines.argmax()].name.partition(".")[2]
    row["embedder's tool"] = OLDER_NAMES.get(nearest, nearest) in case["tools"]
    if added:
        companion.say("no")
    if part == "tuning":
        print(
            row,
            case,
            *(line for line in reply.trace if "added" in line or "shortlist" in line or "its arg" in line),
            sep="\n  ",
            flush=True,
        )
    return row | {"call": [tool, arguments], "trace": reply.trace}


cases = json.loads(Path(__file__).with_name(f"added_{part}.json").read_text())
cases = [{"request": one, "tools": ["none"], "arguments": {}} for one in cases] if part == "talk" else cases
DESK.mkdir()
try:
    for folder in ("letters", "photos"):
        (DESK / folder).mkdir()
    for name in FILES:
        (DESK / name).write_text(name)
    with newborn(datetime(2027, 3, 1, 10, tzinfo=ZoneInfo("Europe/London")), 16, awake=False) as (companion, _):
        companion.add_tool_server("time", [time_server, "--local-timezone", "Europe/London"])
        companion.add_tool_server("files", [file_server, str(DESK)])
        rows = resumed(results, cases, run)
    assert len(list(DESK.rglob("*"))) == len(FILES) + 2 and all((DESK / name).read_text() == name for name in FILES)
finally:
    shutil.rmtree(DESK)
print("of", len(rows), {key: sum(row[key] for row in rows) for key in ("right", "tool", "unasked", "embedder's tool")})
