"""TodoMVC in plain JavaScript (MIT licence), with model-written tasks."""

import json
import sys
from contextlib import contextmanager
from pathlib import Path

from . import Task, free_port, running
from ._common import find, like, npm, only

STORE = "todos-vanillajs"
TODOS = [
    ("Renew the car insurance", False),
    ("Call the dentist", False),
    ("Buy stamps", True),
    ("Water the tomatoes", False),
    ("Call the plumber", False),
    ("Return the library books", False),
    ("Pay the gas bill", True),
    ("Book train tickets", False),
    ("Pay the water bill", False),
]


def install(folder):
    npm(folder, "todomvc@0.1.1")


@contextmanager
def serve(folder):
    port = free_port()
    site = Path(folder) / "npm/package/examples/vanillajs"
    with running([sys.executable, "-m", "http.server", str(port), "--bind", "127.0.0.1"], port, cwd=site) as url:
        (Path(folder) / "address").write_text(url)
        yield url


def enter(browser, url, signed_in=True):
    todos = [{"id": n, "title": title, "completed": done} for n, (title, done) in enumerate(TODOS, 1)]
    browser.open(url + "/")
    browser.evaluate(f"localStorage.setItem('{STORE}', JSON.stringify({json.dumps({'todos': todos})}))")
    browser.open(url + "/index.html")


def records(folder, browser):
    url = (Path(folder) / "address").read_text()
    if not browser.url.startswith(url + "/"):  # the storage can be read from its own site only
        browser.open(url + "/index.html")
    todos = json.loads(browser.evaluate(f"localStorage.getItem('{STORE}')"))["todos"]
    return {("todo", todo["id"]): {"title": todo["title"], "completed": todo["completed"]} for todo in todos}


def add(browser, *titles):
    for title in titles:
        browser.type("What needs to be done?", title)
        browser.press("Enter")


def added(before, after, *titles):
    return only(before, after, added=[("todo", {"title": like(title), "completed": False}) for title in titles])


def tick(browser, values):
    browser.tick(values["title"], True)


def ticked(values, before, after, answer):
    return only(before, after, changed={find(before, "todo", title=values["title"]): {"completed": True}})


def rename(browser, values):
    browser.double_click(values["old"])
    browser.type("css=li.editing input.edit", values["new"])  # it has no label
    browser.press("Enter")


def renamed(values, before, after, answer):
    return only(before, after, changed={find(before, "todo", title=values["old"]): {"title": like(values["new"])}})


def remove(browser, values):
    browser.hover(values["title"])
    browser.click("css=li:hover button.destroy")  # a cross drawn by the style sheet


def removed(values, before, after, answer):
    return only(before, after, gone=[find(before, "todo", title=values["title"])])


def finish_and_clear(browser, values):
    tick(browser, values)
    browser.click("Clear completed")


def cleared(values, before, after, answer):
    done = [key for key, todo in before.items() if todo["completed"] or todo["title"] == values["title"]]
    return only(before, after, gone=done)


TASKS = [
    Task(
        "change",
        "Put {title} on my list.",
        ({"title": "descale the kettle"}, {"title": "order more firewood"}),
        lambda values, before, after, answer: added(before, after, values["title"]),
        lambda browser, values: add(browser, values["title"]),
    ),
    Task(
        "change",
        'I have two more things to do: "{first}" and "{second}". Can you note them down?',
        ({"first": "Email Priya", "second": "Pump up the bike tyres"}, {"first": "Iron shirts", "second": "Buy milk"}),
        lambda values, before, after, answer: added(before, after, values["first"], values["second"]),
        lambda browser, values: add(browser, values["first"], values["second"]),
    ),
    Task(
        "change",
        "I've {deed}, so check that one off.",
        (
            {"deed": "called the plumber", "title": "Call the plumber"},
            {"deed": "paid the water bill", "title": "Pay the water bill"},
        ),
        ticked,
        tick,
    ),
    Task(
        "change",
        'Change "{old}" to "{new}".',
        (
            {"old": "Book train tickets", "new": "Book coach tickets to Leeds"},
            {"old": "Water the tomatoes", "new": "Water the greenhouse"},
        ),
        renamed,
        rename,
    ),
    Task(
        "delete",
        'Delete "{title}", I don\'t need it any more.',
        ({"title": "Return the library books"}, {"title": "Call the dentist"}),
        removed,
        remove,
    ),
    Task(
        "delete",
        'Mark "{title}" as done, then get rid of everything that is finished.',
        ({"title": "Renew the car insurance"}, {"title": "Book train tickets"}),
        cleared,
        finish_and_clear,
    ),
]
