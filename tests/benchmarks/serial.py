"""A story of six parts over six days, and questions on it a week later.

python tests/benchmarks/serial.py write|ask WORK_FOLDER "WHAT IT IS ABOUT"

write   asks for it in chat and drops the third part once. Writes story.json, with the canon and that draft
ask     reads questions.json, written from story.json: `canon` has a `question` with the `answers` that are right, and
        `dropped` has one with the `answers` that only the draft has
"""

import json
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

from runs import MODEL, resumed

from companion import Companion, ManualClock
from companion.config import change_setting

START, DROPPED = datetime(2027, 3, 1, 18, tzinfo=UTC), 3


def opened(work, clock):
    Companion.open(work / "home", model=MODEL, clock=clock, user="Sam").close()
    for key, value in {"life.on_battery": True, "life.off": ["ideas", "reflection"]}.items():
        change_setting(work / "home", key, value)
    companion = Companion.open(work / "home", clock=clock, seed=1)
    companion._app.character._watcher.due = lambda *_: None  # snapshots have no bearing on it
    return companion


def write(work, about):
    clock, dropped = ManualClock(START), []
    with opened(work, clock) as companion:
        print(companion.say(f"Write me a serial story about {about}, in six parts, one a day.").text, flush=True)
        for _ in range(10 * 24):
            clock.advance(timedelta(hours=1))
            companion.observe(idle_minutes=600)
            companion.tick()
            (project,) = companion.projects()
            if len(project.canon) == DROPPED and not dropped:
                dropped.append(project.canon[-1])
                companion.studio.drop(project.accepted[-1].id)
            if project.status == "finished":
                break
    days = [str(part.at.date()) for part in project.accepted]
    story = {"title": project.title, "canon": list(project.canon), "days": days, "dropped": dropped}
    (work / "story.json").write_text(json.dumps(story, indent=1, ensure_ascii=False))


def ask(work, _):
    questions = json.loads((work / "questions.json").read_text())
    with opened(work, ManualClock(START + timedelta(days=14))) as companion:

        def run(case):
            companion.new_conversation()
            reply = companion.say(case["question"]).text
            return {"reply": reply, "has it": any(answer.lower() in reply.lower() for answer in case["answers"])}

        for part, measure in (("canon", "right"), ("dropped", "with something from the draft")):
            rows = resumed(work / f"{part}.jsonl", questions[part], run)
            print(f"{measure}: {sum(row['has it'] for row in rows)} of {len(rows)}", flush=True)


if __name__ == "__main__":
    {"write": write, "ask": ask}[sys.argv[1]](Path(sys.argv[2]), " ".join(sys.argv[3:]))
