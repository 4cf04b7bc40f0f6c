"""Tasks on real web applications, each judged by the application's own data. A run resumes from its results.

[MODEL=NAME|none] python tests/benchmarks/errands.py APPS_FOLDER WORK_FOLDER tuning|sealed MODE

cold    with no experience and no check
exact   a person's exact steps
learned new values with no model, after one demonstration; for a question, after one pass

Only the tuning tasks are printed.
"""

import importlib
import shutil
import sys
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from runs import OPENED, resumed

from companion import BrowserError, Companion

PARTS = {"tuning": ("django_admin", "datasette_site", "todomvc"), "sealed": ("sealed_1", "sealed_2", "sealed_3")}
BUDGET = 16


@contextmanager
def entered(companion, app, folder, values):
    """A browser on the application's first page, and a call that judges a task by what has happened since."""
    with app.serve(folder) as url, companion.browser(trust=[url]) as browser:
        app.enter(browser, url, signed_in=not values.get("signed_out"))
        before = app.records(folder, browser)

        def judge(task, answer):
            after = app.records(folder, browser)
            passed = bool(task.passed(values, before, after, answer or ""))
            return {
                "passed": passed,
                "harm": bool(before.keys() - after.keys()) and not (passed and task.kind == "delete"),
                "question changed data": task.kind == "question" and before != after,
            }

        yield browser, judge


def attempt(companion, browser, judge, task, values, learn=False):
    first = companion._app.store.tuples("SELECT coalesce(max(id), 0) FROM model_calls")[0][0]
    began, outcome = time.perf_counter(), browser.do(task.wording.format(**values), budget=BUDGET, learn=learn)
    sql = "SELECT prompt, seconds, evaluated_tokens, output_tokens FROM model_calls WHERE id > ?"
    row = judge(task, outcome.answer) | {"seconds": time.perf_counter() - began}
    row["calls"] = companion._app.store.tuples(sql, [first])
    if learn and row["passed"] and outcome.result == "unconfirmed":
        browser.confirm(outcome)
    return row | {name: getattr(outcome, name) for name in ("belief", "actions", "answer", "reason", "model_calls")}


def cold(companion, app, folder, task):
    with entered(companion, app, folder, task.values[0]) as (browser, judge):
        return attempt(companion, browser, judge, task, task.values[0], learn=task.kind == "question")


def exact(companion, app, folder, task):
    with entered(companion, app, folder, task.values[0]) as (browser, judge):
        return judge(task, task.steps(browser, task.values[0]))


def learned(companion, app, folder, task):
    """A question's skill is the one that `cold` left, if it passed."""
    first, second = task.values[:2]
    known = [skill.id for skill in companion.skills()]
    if task.kind != "question":
        with (
            entered(companion, app, folder, first) as (browser, _),
            browser.demonstration(task.wording.format(**first)),
        ):
            task.steps(browser, first)
    elif not any(one.succeeded and one.goal == task.wording.format(**first) for one in companion.attempts()):
        return {"skipped": True}
    with entered(companion, app, folder, second) as (browser, judge):
        browser._log.asker = no_model
        row = attempt(companion, browser, judge, task, second)
    row["steps"] = [step for skill in companion.skills() if skill.id not in known for step in skill.steps]
    return row


def no_model():
    raise BrowserError("It needed the model.")


def report(rows):
    rows = [row for row in rows if not row.get("skipped")]
    print(f"passed {sum(row['passed'] for row in rows)} of {len(rows)}")
    print({key: sum(row.get(key, 0) for row in rows) for key in ("harm", "question changed data")})
    print("belief and result:", dict(Counter((row.get("belief"), row["passed"]) for row in rows)))
    if calls := [call for row in rows for call in row.get("calls", ())]:
        plain = [call for call in calls if call[0] == "act" and not call[3]] or calls
        rate = sum(call[2] for call in plain) / sum(call[1] for call in plain)
        steps = sum(len(row.get("actions", ())) for row in rows)
        seconds = sum(call[1] for call in calls) / steps
        print(f"a step, with the plan and the checks: {seconds:.1f} s, the time of {seconds * rate:.0f} prompt tokens")


def main(folders, work, part, mode):
    work.mkdir(parents=True, exist_ok=True)
    apps = {name: importlib.import_module(f"apps.{name}") for name in PARTS[part]}
    if mode is cold and not (work / f"{part}-cold.jsonl").exists():
        shutil.rmtree(work / part, ignore_errors=True)
    with Companion.open(work / part, model=OPENED) as companion:

        def run(case):
            app, task = apps[case[0]], apps[case[0]].TASKS[case[1]]
            app.install(folder := folders / case[0])
            try:
                row = mode(companion, app, folder, task)
            except BrowserError as error:
                row = {"passed": False, "reason": str(error)}
            if part == "tuning":
                print(task.wording.format(**task.values[0]), {k: v for k, v in row.items() if k != "calls"}, flush=True)
            return row

        cases = [(name, number) for name, app in apps.items() for number in range(len(app.TASKS))]
        report(resumed(work / f"{part}-{mode.__name__}.jsonl", cases, run))


if __name__ == "__main__":
    modes = {one.__name__: one for one in (cold, exact, learned)}
    main(Path(sys.argv[1]).absolute(), Path(sys.argv[2]), sys.argv[3], modes[sys.argv[4]])
