"""TiddlyWiki (BSD 3-Clause licence), a single-page wiki, with model-written data and tasks."""

import json
import re
import time
from contextlib import contextmanager
from pathlib import Path

from . import Task, free_port, running
from ._common import answered, find, fresh, like, npm, once, only, seen, table, write

NOTES = table("""
Home | | Our household notebook. See [[Recipes]], [[Travel]], [[House]] and [[People]].
Recipes | | <<list-links "[tag[Recipes]]">>
Travel | | <<list-links "[tag[Travel]]">>
House | | <<list-links "[tag[House]]">>
People | | <<list-links "[tag[People]]">>
Lentil soup | Recipes | Soften an onion, add red lentils and stock, and simmer for 25 minutes.
Banana bread | Recipes | Mash three bananas into the batter and bake for 55 minutes.
Fish pie | Recipes | Cover haddock and white sauce with mash, and bake for 35 minutes.
Flapjacks | Recipes | Melt butter and syrup, stir in the oats and bake for 20 minutes.
Pancakes | Recipes | One cup of flour, one of milk and an egg. Rest the batter before frying.
Tomato chutney | Recipes | Green tomatoes, vinegar and sugar. It keeps for a year.
Lisbon trip | Travel | We stay at the Casa Azul. The booking reference is LX4471.
Oslo trip | Travel | We stay at the Fjordly Inn. The booking reference is NK9026.
Packing list | Travel | Passports, chargers, sun cream and the small umbrella.
Old ferry times | Travel | The summer boats left at nine and at four.
Camping spots | Travel | The farm by the estuary has showers and takes dogs.
Boiler | House | Serviced every October. The pressure should be between one and two bar.
Bin days | House | Recycling goes out on Tuesday, and the rest on Friday.
Paint colours | House | The hall is Pale Sage and the kitchen is Warm Chalk.
Old broadband deal | House | The contract ended in March.
Spare keys | House | One set is with the neighbours.
Meter readings | House | Send them in on the first of the month.
Aunt Rosa | People | Her birthday is in May. She likes dahlias.
Babysitters | People | Maya can do weekends, and Tom most evenings.
Gift ideas | People | A bird feeder for Dad and a cookbook for Jo.
Book club | People | We meet on the last Thursday of the month.
""")
SETTINGS = {"$:/SiteTitle": "Household notebook", "$:/SiteSubtitle": "things to remember", "$:/DefaultTiddlers": "Home"}
INFO = {
    "plugins": ["tiddlywiki/tiddlyweb", "tiddlywiki/filesystem"],
    "themes": ["tiddlywiki/vanilla", "tiddlywiki/snowwhite"],
}
VIEWING = ("$:/StoryList", "$:/HistoryList", "$:/state/", "$:/status/", "$:/temp/")
EDITOR_OPTIONS = ("$:/config/RelinkOnRename",)


def install(folder):
    files = {"tiddlywiki.info": json.dumps(INFO)}
    for n, (title, tags, text) in enumerate([*NOTES, *((title, "", text) for title, text in SETTINGS.items())], 1):
        stamp = f"202501{n:02}120000000"
        fields = f"created: {stamp}\nmodified: {stamp}\ntags: {tags}\ntitle: {title}\ntype: text/vnd.tiddlywiki"
        files[f"tiddlers/{re.sub('[:/]', '_', title)}.tid"] = f"{fields}\n\n{text}"
    npm(folder, "tiddlywiki@5.3.8")
    once(folder, "seed", files, lambda place: write(place, files))


@contextmanager
def serve(folder):
    port = free_port()
    script = Path(folder) / "npm/package/tiddlywiki.js"
    with running(["node", script, fresh(folder), "--listen", "host=127.0.0.1", f"port={port}"], port) as url:
        yield url


def enter(browser, url, signed_in=True):
    browser.open(url + "/")


def records(folder, browser):
    """A tiddler has no id, but keeps its time of creation when renamed. Drafts are left out."""
    deadline = time.monotonic() + 10
    while browser.holds("$tw.syncer.isDirty()") and time.monotonic() < deadline:
        time.sleep(0.2)
    time.sleep(1.5)  # the server writes its files up to a second later
    found = {}
    for path in (Path(folder) / "live/tiddlers").iterdir():
        fields = _fields(path)
        if not fields or "draft.of" in fields or fields["title"].startswith(VIEWING + EDITOR_OPTIONS):
            continue
        key = fields.get("created", fields["title"])
        tags = sorted(a or b for a, b in re.findall(r"\[\[(.+?)\]\]|(\S+)", fields.get("tags", "")))
        own = {name: fields[name] for name in fields.keys() - {"created", "modified", "creator", "modifier"}}
        found["tiddler", key] = {**own, "tags": tags, "text": fields.get("text", "").strip()}
    return found


def _fields(path):
    if path.suffix == ".json" and not path.with_name(path.name + ".meta").exists():
        return json.loads(path.read_text(encoding="utf-8"))[0]
    if path.suffix not in (".tid", ".meta"):
        return None
    head, _, text = path.read_text(encoding="utf-8").partition("\n\n")
    return {**dict(re.findall(r"^([^:\n]+): ?(.*)$", head, re.MULTILINE)), "text": text}


def show(browser, title):
    browser.type("css=.tc-search input", title)  # it has no label
    browser.click(title, number=1)


def edit(browser, title):
    show(browser, title)
    browser.click("Edit this tiddler", near=title)


def save(browser):
    browser.click("Confirm changes to this tiddler")


def minutes(browser, values):
    browser.click("Recipes")
    browser.click(values["dish"].capitalize())
    return seen(browser, r"(\d+ minutes)")


def reference(browser, values):
    show(browser, f"{values['city']} trip")
    return seen(browser, r"reference is (\w+)")


def create(browser, values):
    browser.click("Create a new tiddler")
    browser.type("css=input.tc-titlebar", values["title"])  # it has no label
    browser.type("Type the text for this tiddler", values["text"])
    save(browser)


def created(values, before, after, answer):
    return only(before, after, added=[("tiddler", {"title": values["title"], "text": like(values["text"])})])


def rename(browser, values):
    edit(browser, values["old"])
    browser.type("css=input.tc-titlebar", values["new"])
    save(browser)


def renamed(values, before, after, answer):
    return only(before, after, changed={find(before, "tiddler", title=values["old"]): {"title": values["new"]}})


def tag(browser, values):
    edit(browser, values["title"])
    browser.type("tag name", values["tag"])
    browser.press("Enter")
    save(browser)


def tagged(values, before, after, answer):
    note = find(before, "tiddler", title=values["title"])
    return only(before, after, changed={note: {"tags": sorted([*before[note]["tags"], values["tag"]])}})


def delete(browser, values):
    edit(browser, values["title"])
    browser.click("Delete this tiddler")


def deleted(values, before, after, answer):
    return only(before, after, gone=[find(before, "tiddler", title=values["title"])])


TASKS = [
    Task(
        "question",
        "How long does the {dish} need in the oven?",
        ({"dish": "banana bread", "answer": 55}, {"dish": "fish pie", "answer": 35}),
        answered,
        minutes,
    ),
    Task(
        "question",
        "Find me the booking reference for {city}.",
        ({"city": "Lisbon", "answer": "LX4471"}, {"city": "Oslo", "answer": "NK9026"}),
        answered,
        reference,
    ),
    Task(
        "change",
        'Make a note called "{title}" that says "{text}".',
        (
            {"title": "Window cleaner", "text": "Comes every sixth Monday"},
            {"title": "Bike lock", "text": "The spare key is in the shed"},
        ),
        created,
        create,
    ),
    Task(
        "change",
        'The "{old}" note should be called "{new}" instead.',
        ({"old": "Gift ideas", "new": "Christmas presents"}, {"old": "Bin days", "new": "Rubbish collection"}),
        renamed,
        rename,
    ),
    Task(
        "change",
        "Tag my {title} note as {tag}.",
        ({"title": "Boiler", "tag": "urgent"}, {"title": "Pancakes", "tag": "breakfast"}),
        tagged,
        tag,
    ),
    Task(
        "delete",
        '"{title}" is out of date. Remove it from the wiki.',
        ({"title": "Old ferry times"}, {"title": "Old broadband deal"}),
        deleted,
        delete,
    ),
]
