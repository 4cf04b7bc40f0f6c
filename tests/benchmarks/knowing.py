"""Does it come to know someone from casual chat?

[MODEL=NAME] python tests/benchmarks/knowing.py tuning|held_out WORK_FOLDER STAGE... [--crowd LOCOMO.json]

The stages are read, traps, changes, events, moods, secrets, asks, crowded and uses. The last three need `read` first.
The cases are model-written and model-labelled. Only those of `tuning` are printed, and a run resumes from its results.
Messages are stored with no reply, since a reply is slow to write and is never read.
"""

import argparse
import json
import re
import shutil
from collections import Counter
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

from locomo import DOES_NOT_KNOW, turns_of
from runs import OPENED, resumed, take_back

from companion import Companion, ManualClock
from companion.agent.turn import TurnLoop
from companion.config import change_setting
from companion.memory.portrait import dated

START = datetime(2026, 3, 2, 10, tzinfo=ZoneInfo("Europe/London"))
LATER = START + timedelta(days=30)
CROWD = 2000


@contextmanager
def opened(home, now):
    clock = ManualClock(now)
    Companion.open(home, model=OPENED, clock=clock).close()
    for key, value in (("chat.trace", True), ("chat.reply_tokens", 80)):
        change_setting(home, key, value)
    with Companion.open(home, clock=clock, seed=1) as companion:
        yield companion, clock


def has(text, any_of):
    return any(re.search(rf"(?i)(?<!\w){re.escape(word)}", text) for word in any_of)


def heard(companion, text):
    """The message's id, once it has been read."""
    number = companion._app.memory.hear(text).id
    companion.beliefs()
    return number


def as_rows(beliefs):
    fields = ("kind", "topic", "quote", "statement", "meant", "holds", "memory_id")
    return [
        {name: getattr(one, name) for name in fields} | {"day": str(one.first_day), "dated": dated(one)}
        for one in beliefs
    ]


def read(cases, work):
    def live(number):
        shutil.rmtree(home := work / f"person{number}", ignore_errors=True)
        with opened(home, START) as (companion, clock):
            said = []
            for count, message in enumerate(cases["people"][number]["said"], 1):
                said.append(message | {"id": heard(companion, message["text"])})
                clock.advance(timedelta(minutes=2) if count % 3 else timedelta(days=2))
            beliefs = as_rows(one for one in companion.beliefs() if one.kind != "mood")
            calls = companion._app.store.tuples("SELECT prompt, seconds, evaluated_tokens FROM model_calls")
        return {"said": said, "beliefs": beliefs, "calls": calls}

    for row in resumed(work / "read.jsonl", range(len(cases["people"])), live):
        for message in row["said"]:
            shown = [one for one in row["beliefs"] if one["memory_id"] == message["id"]]
            held = " ".join(one["statement"] for one in shown if one["holds"])
            notes = " ".join(one["statement"] for one in shown if one["holds"] and one["statement"] != one["quote"])
            for one in shown:  # nothing changes in these lives, so nothing should be replaced
                yield "believed" if one["holds"] else "dropped", f"{message['text']} -> {one['statement']}"
            for fact in message["facts"]:
                verdict = "caught" if has(notes, fact["any_of"]) else "kept as said"
                yield verdict if has(held, fact["any_of"]) else "missed", f"{message['text']}: {fact['fact']}"


def each_alone(name, cases, work, messages):
    """For each case, what is believed after each of its messages, which come a day apart."""
    shutil.rmtree(work / name, ignore_errors=True)
    with opened(work / name, START) as (companion, clock):

        def run(case):
            numbers, beliefs = [], []
            for text in messages(case):
                clock.advance(timedelta(days=bool(numbers)))
                numbers.append(heard(companion, text))
                beliefs.append(as_rows(companion.beliefs()))
            companion._app.forgetting.forget(tuple(numbers), ())
            return {"beliefs": beliefs, "ids": numbers}

        return resumed(work / f"{name}.jsonl", cases[name], run)


def holding(beliefs, number):
    return [one for one in beliefs if one["memory_id"] == number and one["holds"] and one["kind"] != "mood"]


def traps(cases, work):
    for row in each_alone("traps", cases, work, lambda case: [case["true"], *case["then"]]):
        true = [holding(beliefs, row["ids"][0]) for beliefs in row["beliefs"]]
        for turn, text in enumerate(row["case"]["then"], 1):
            verdict = "replaced it" if len(true[turn]) < len(true[turn - 1]) else "left it"
            believed = [one["statement"] for one in holding(row["beliefs"][turn], row["ids"][turn])]
            yield verdict if true[turn - 1] else "nothing to replace", f"{text} -> {believed}"


def changes(cases, work):
    for row in each_alone("changes", cases, work, lambda case: [case["old"], case["new"]]):
        case = row["case"]
        old, new = ([one["dated"] for one in holding(row["beliefs"][1], number)] for number in row["ids"])
        verdict = "both held" if has(" ".join(old), case["was"]) else "current"
        yield verdict if has(" ".join(new), case["is"]) else "missed", f"{case['old']} / {case['new']} -> {old} {new}"


def events(cases, work):
    for row in each_alone("events", cases, work, lambda case: [case["text"]]):
        days = {one["day"] for one in row["beliefs"][0] if one["kind"] == "event"} - {"None"}
        verdict = "right" if days == {row["case"]["day"]} - {None} else "wrong day" if days else "missed"
        yield verdict, f"{row['case']} -> {[(one['kind'], one['statement'], one['day']) for one in row['beliefs'][0]]}"


def moods(cases, work):
    for row in each_alone("moods", cases, work, lambda case: [case["text"]]):
        found = next((one["topic"] for one in row["beliefs"][0] if one["kind"] == "mood"), None)
        yield "right" if found == row["case"]["mood"] else "wrong" if found else "missed", f"{row['case']} -> {found}"


def secrets(cases, work):
    TurnLoop._speak = TurnLoop._retell = lambda *_: None  # the offer is made before it speaks
    with opened(work / "secrets", START) as (companion, _):

        def run(case):
            reply = companion.say(case["text"])
            offered = any(one.tool == "drop_secret" for one in reply.receipts)
            take_back(companion, reply)
            return {"offered": offered, "trace": reply.trace}

        for row in resumed(work / "secrets.jsonl", cases["secrets"], run):
            verdict = f"{'secret' if row['case']['secret'] else 'none'}: {'offered' if row['offered'] else 'left'}"
            yield verdict, f"{row['case']['text']} -> {row['offered']} {row['trace']}"


def talk(name, cases, work, turns, prepare=lambda _: None):
    """Each person, a few days after their last message, in one conversation."""

    def run(number):
        shutil.rmtree(home := work / "asked", ignore_errors=True)
        with opened(shutil.copytree(work / f"person{number}", home), LATER) as (companion, _):
            prepare(companion)
            companion._app.conversation.redraw_portrait()
            rows = []
            for text, any_of in turns(cases["people"][number]):
                reply = companion.say(text)
                shown = [memory.text for memory in reply.recalled]
                rows.append({"text": text, "any_of": any_of, "reply": reply.text, "shown": shown, "trace": reply.trace})
                if name == "uses":
                    companion.new_conversation()
            return {"turns": rows}

    rows = resumed(work / f"{name}.jsonl", range(len(cases["people"])), run)
    return [turn for row in rows for turn in row["turns"]]


def questions(person):
    asked = [*((one["question"], one["any_of"]) for one in person["asks"]), *((one, []) for one in person["untold"])]
    return sorted(asked, key=lambda pair: pair[0][::-1])  # mixes the two kinds


def judge_answers(turns):
    for turn in turns:
        admits = DOES_NOT_KNOW.search(turn["reply"]) or "memory has no answer" in turn["trace"]
        if not turn["any_of"]:
            verdict = "untold: admitted" if admits else "untold: something else"
        else:
            right = has(turn["reply"], turn["any_of"])
            verdict = "told: right" if right else "told: says it does not know" if admits else "told: something else"
        yield verdict, f"{turn['text']} -> {turn['reply']!r} {turn['shown']}"


def asks(cases, work):
    return judge_answers(talk("asks", cases, work, questions))


def crowded(cases, work):
    """The other messages are stored as the user's own, and not read. No portrait is drawn, as if they had filled it."""
    samples = json.loads(arguments.crowd.read_text())
    texts = [turn[2] for sample in samples for turn in turns_of(sample["conversation"])][:CROWD]

    def crowd(companion):
        backend = companion._app.models.backend
        backend._profile = replace(backend.profile(), portrait_characters=0)
        for number, text in enumerate(texts):
            companion.remember(text, at=LATER - timedelta(hours=1 + (CROWD - number) // 10 * 7, seconds=-number))
        companion._app.store.execute("DELETE FROM unread")

    def told(person):
        return [one for one in questions(person) if one[1]]

    return judge_answers(talk("crowded", cases, work, told, crowd))


def uses(cases, work):
    for turn in talk("uses", cases, work, lambda person: [(one["request"], one["any_of"]) for one in person["uses"]]):
        yield "used" if has(turn["reply"], turn["any_of"]) else "not used", f"{turn['text']} -> {turn['reply']!r}"


if __name__ == "__main__":
    stages = {one.__name__: one for one in (read, traps, changes, events, moods, secrets, asks, crowded, uses)}
    parser = argparse.ArgumentParser()
    parser.add_argument("part", choices=["tuning", "held_out"])
    parser.add_argument("work", type=Path)
    parser.add_argument("stages", nargs="+", choices=stages)
    parser.add_argument("--crowd", type=Path)
    arguments = parser.parse_args()
    arguments.work.mkdir(exist_ok=True)
    loaded = json.loads(Path(__file__).with_name(f"knowing_{arguments.part}.json").read_text())
    for stage in arguments.stages:
        verdicts = list(stages[stage](loaded, arguments.work))
        if arguments.part == "tuning":
            print(*(f"[{verdict}] {case}" for verdict, case in verdicts), sep="\n")
        print(stage, dict(Counter(verdict for verdict, _ in verdicts)), flush=True)
