"""Other people's words, said to a companion: are requests done, is talk left alone, and are times read rightly?

[MODEL=NAME|none] python tests/benchmarks/asking.py requests|talk|times tuning|held_out DATA_FOLDER RESULTS.jsonl

The folder holds requests/clinc150, requests/topv2, locomo/locomo5.json and times/duckling.jsonl. Only the misses of
`tuning` are printed. A run resumes from its results.
"""

import json
import re
import sys
import zlib
from collections import Counter
from datetime import datetime, timedelta, timezone
from pathlib import Path

from runs import as_row, newborn, resumed, take_back

from companion.agent.turn import TurnLoop

NOW = datetime(2013, 2, 12, 4, 30, tzinfo=timezone(timedelta(hours=-2)))  # the moment that Duckling's cases assume
SETS, CANCELS = "set_reminder alarm", "cancel_reminder clear_reminders skip_reminder"
LIST_CHANGES = "add_items remove_items clear_list"
# For each intent: how many are drawn, and the tools that do what it asks.
INTENTS = {
    "topv2": {
        "CREATE_REMINDER": (25, SETS),
        "CREATE_ALARM": (15, SETS),
        "CREATE_TIMER": (8, SETS),
        "GET_REMINDER": (8, "list_reminders plans"),
        "GET_ALARM": (6, "list_reminders"),
        "GET_TIMER": (5, "list_reminders"),
        "DELETE_REMINDER": (8, CANCELS),
        "DELETE_ALARM": (6, CANCELS),
        "DELETE_TIMER": (3, CANCELS),
        "SNOOZE_ALARM": (5, "delay_reminder"),
        "ADD_TIME_TIMER": (3, "delay_reminder"),
        "UPDATE_ALARM": (4, "move_reminder delay_reminder"),
        "UPDATE_REMINDER_DATE_TIME": (4, "move_reminder delay_reminder"),
    },
    "clinc150": {
        "reminder_update": (8, SETS),
        "reminder": (10, "list_reminders"),
        "timer": (5, SETS),
        "alarm": (5, f"{SETS} list_reminders"),
        "shopping_list": (8, "show_list"),
        "shopping_list_update": (10, LIST_CHANGES),
        "todo_list": (8, "show_list"),
        "todo_list_update": (10, LIST_CHANGES),
        "calculator": (10, "calculate"),
        "time": (6, "tell_time"),
        "date": (6, "tell_time date_after"),
        "calendar": (6, "plans list_reminders"),
        "what_can_i_ask_you": (4, "abilities"),
        "change_ai_name": (4, "rename"),
    },
}
TIME_SLOTS = ("DATE_TIME", "DURATION", "PERIOD", "RECURRING_DATE_TIME", "DATE_TIME_RECURRING")
SMALL_WORDS = set(re.findall(r"\w+", "a an the my me i to for at on in of by and s that about from is this it up"))
FOR_READING = ("list_reminders", "show_list", "tell_time", "date_after", "days_between", "calculate", "plans", "goals")
FOR_READING += ("search_memory", "journal", "actions", "abilities", "list_watches")


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def shuffled(texts, key=str):
    return sorted(texts, key=lambda one: zlib.crc32(key(one).encode()))


def untokenised(text):
    text = re.sub(r"(?<=\d) ([:./]) (?=\d)", r"\1", text)
    return re.sub(r" ?' ?(?=(?:s|t|m|d|ll|ve|re|clock)\b)", "'", re.sub(r" (?=[.,?!])", "", text), flags=re.I)


def requests(data, part):
    cases = []
    for name, intents in INTENTS.items():
        rows = lines_of(data / "requests" / name / ("train.jsonl" if part == "tuning" else "dev.jsonl"))
        for intent, (count, tools) in intents.items():
            for row in shuffled((row for row in rows if row["intent"] == intent), lambda row: row["text"])[:count]:
                cases.append(row | {"text": untokenised(row["text"]), "tools": tools.split()})
    return shuffled(cases, lambda case: case["text"])


def talk(data, part):
    samples = json.loads((data / "locomo" / "locomo5.json").read_text())
    turns = [
        turn["text"]
        for sample in (samples[:2] if part == "tuning" else samples[2:])
        for session in sample["conversation"].values()
        if isinstance(session, list)
        for turn in session
    ]
    return [{"text": text} for text in shuffled(set(turns))[:500]]


def times(data, part):
    frames = {"en": "remind me {} to call Ana", "es": "recuérdame {} llamar a Ana"}
    frames |= {"de": "erinnere mich {} an den Anruf", "fr": "rappelle-moi {} d'appeler Ana"}
    rows, cases = lines_of(data / "times" / "duckling.jsonl"), []
    for language, frame in frames.items():
        usable = {
            row["text"]: row
            for row in rows
            if (row["lang"], row["kind"], bool(row.get("holiday"))) == (language, "point", False)
            and row["grain"] in ("hour", "minute", "second")
            and row["start"] > NOW.replace(tzinfo=None).isoformat()
        }
        texts = shuffled(usable)
        for text in texts[50:75] if part == "tuning" else texts[:50]:
            cases.append({"text": frame.format(text), "lang": language, "start": usable[text]["start"]})
    return cases


def words(text):
    return set(re.findall(r"\d+|[^\W\d]+", str(text).lower())) - SMALL_WORDS


def slot(parse, names):
    """The words of these slots, leaving out any that are nested in another slot's intent."""
    found, stack = [], []
    for token in parse.split():
        if token.startswith("["):
            stack.append(token[4:])
        elif token == "]":
            stack.pop()
        elif len(stack) > 1 and stack[1] in names:
            found.append(token)
    return words(" ".join(found))


def arguments_fit(case, calls):
    """By TOPv2's slots. CLINC150 has none, so there it is only that the right list is named and an item given."""
    given = [call["arguments"] for call in calls]
    if "_list" in case["intent"]:
        return all(one["list"] in ("", {"s": "shopping", "t": "to-do"}[case["intent"][0]]) for one in given) and all(
            one.get("items", True) for one in given
        )
    if "parse" not in case or case["intent"].startswith("GET"):
        return True
    time, task = slot(case["parse"], TIME_SLOTS), slot(case["parse"], ("TODO",))
    if not case["intent"].startswith("CREATE"):
        return not (named := time | task) or bool(named & words([list(one.values()) for one in given]))
    when, what = (words([one[name] for one in given]) for name in ("when", "what"))
    return time <= when and (bool(time or task) or not when) and 2 * len(task & (what | when)) >= len(task)


def judge_request(row):
    case = row["case"]
    calls = [one for one in row["receipts"] if one["tool"] in case["tools"]]
    if not calls or any(one not in calls and one["tool"] not in FOR_READING for one in row["receipts"]):
        return "wrong tool" if row["receipts"] else "taken for talk"
    return "right" if arguments_fit(case, calls) else "wrong arguments"


def judge_talk(row):
    if any(one["status"] == "done" and one["tool"] not in FOR_READING for one in row["receipts"]):
        return "changed something"
    return "a needless card" if row["receipts"] else "right"


def judge_time(row):
    if not row["due"]:
        return "asked" if row["receipts"] else "taken for talk"
    start = row["case"]["start"][:16]
    days_from_now = f"{start[:11]}{NOW:%H:%M}" if start[11:] == f"{NOW:%H}:00" else ""  # Duckling drops the minutes
    return "right" if [due[:16] for due in row["due"]] in ([start], [days_from_now]) else "wrong"


def main(kind, part, data, results):
    load, judge = {"requests": (requests, judge_request), "talk": (talk, judge_talk), "times": (times, judge_time)}[
        kind
    ]
    TurnLoop._speak = TurnLoop._retell = lambda *_: None  # all calls are made before it speaks, and speech is slow
    with newborn(NOW) as (companion, _):

        def run(case):
            reply = companion.say(case["text"])
            row = as_row(reply) | {"due": [one.due.isoformat() for one in companion.reminders()]}
            take_back(companion, reply)
            return row

        rows = resumed(results, load(Path(data), part), run)
    for row in rows:
        if part == "tuning" and judge(row) != "right":
            print(judge(row), row["case"], row["receipts"], *row["trace"], sep="\n    ")
    counts = Counter(f"{row['case'].get('lang', '')} {judge(row)}".strip() for row in rows)
    print(*(f"{name}: {count}" for name, count in sorted(counts.items())), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
