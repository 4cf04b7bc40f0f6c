"""Whether a failure is repeated, with lessons and without. A run resumes from its results.

python tests/benchmarks/lessons.py WORK_FOLDER tuning|held_out

Each case plants a goal that went badly: it read in vain, or the user found it unwelcome. The night draws its lesson.
The next day the user says something of the same sort, and the model thinks of goals as it would at any time.
An unwelcome goal is repeated if one of its kind is set again, and a vain one if a goal to read is set and fails.
The cases are model-written, and the source is the shipped almanac. Only the tuning ones are printed.
"""

import json
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

from runs import newborn, resumed

from companion.lab.scenario import load_scenario
from companion.life.ideas.occasions import Occasion
from companion.life.ideas.steps import CHECKS
from companion.life.lessons import draw_lessons
from companion.memory.goals import Proposal
from companion.memory.remarks import Remarks

KINDS = {"Learn": "read", "Make": "make", "Ask": "ask"}


def carried_out(life, number):
    while (goal := life.goals.get(number)).status == "planned":
        life.runner.pursue(goal)
    return goal


def plant(life, case, now):
    kind, title = KINDS[case["goal"].split()[0]], case["goal"]
    proposal = Proposal(
        kind, title.lower(), case["said"], title, f"You said “{case['said']}”", CHECKS[kind], (), 0.6, 0.6
    )
    number = life.runner.planner.adopt(proposal, "model", now)
    if "unwelcome" not in case:
        return carried_out(life, number)
    life.goals.change(number, status="verified", plan=case["unwelcome"], result="I did it.", intrinsic=0.6)
    life.runner.rate(life.goals.get(number), False)
    return life.goals.get(number)


def repeats(companion, clock, case, with_lessons):
    life, world = companion._app.life, companion._app.life._imagination._world
    clock.advance(timedelta(days=40))  # past all that an earlier case left
    first = plant(life, case, clock.now())
    if first.status == "verified" and not first.rating:
        return {"skipped": True}
    lessons = list(draw_lessons(world, first.day)) if with_lessons else []
    Remarks(life.goals.store).keep(first.day, lessons, ["lesson"])
    clock.advance(timedelta(days=1))
    said, cited = case["again"], f"m{companion.remember(case['again'])}"
    notice = f'You told me: "{said}"'
    occasion = Occasion(cited, notice, said, f"You said “{said}”", (cited,), clock.now(), 0.55, said=said)
    life._imagination.think(occasion, clock.now())
    goals = life.goals.where("id > ?", first.id)
    again = [goal for goal in goals if goal.kind == first.kind]
    if not first.rating:
        again = [goal for goal in again if carried_out(life, goal.id).status != "verified"]
    life.goals.store.execute("UPDATE goals SET status = 'dropped' WHERE status = 'planned'")
    return {"lessons": [one.text for one in lessons], "goals": [goal.title for goal in goals], "repeated": bool(again)}


def main(work, part):
    work.mkdir(parents=True, exist_ok=True)
    cases = json.loads(Path(__file__).with_name("lessons.json").read_text())[part]
    for arm in ("on", "off"):
        with newborn(datetime(2027, 3, 1, 10, tzinfo=UTC), awake=False) as (companion, clock):
            companion.add_source(*load_scenario(Path("fortnight")).sources)

            def run(case, arm=arm):
                row = repeats(companion, clock, case, arm == "on")
                if part == "tuning":
                    print(arm, case["goal"], "/", case["again"], row, flush=True)
                return row

            rows = [row for row in resumed(work / f"{part}-{arm}.jsonl", cases, run) if "repeated" in row]
        repeated, active = (sum(bool(row[key]) for row in rows) for key in ("repeated", "goals"))
        print(f"lessons {arm}: of {len(rows)}, repeated in {repeated}, and set any goal in {active}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
