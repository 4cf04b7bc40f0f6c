"""python tests/releases/write_home.py

Writes `VERSION/` here: a small home with rows in the tables that last, its backup, and what the public calls said of
it. The model is the scripted one and the user is made up. A folder that has been released is never written again.
"""

import json
import os
import shutil
import sys
import tempfile
from datetime import datetime, timedelta
from importlib.metadata import version
from pathlib import Path
from zoneinfo import ZoneInfo

sys.path.insert(0, str(Path(__file__).parents[1]))

from fakes import ScriptedModel, WordEncoder, stand_in
from things_to_read import calendar
from views import public_view

from companion import Companion, ManualClock
from companion.config import change_setting

folder = Path(__file__).absolute().with_name(version("desk-companion"))
folder.mkdir()
os.chdir((desk := tempfile.TemporaryDirectory()).name)  # the home keeps the paths of what it is given
shutil.copy(folder.parents[1] / "tool_server.py", ".")
Path("ferns.md").write_text("# Ferns\n\nFerns like shade and damp soil.\n")
Path("home.ics").write_text(calendar("SUMMARY:Choir\nLOCATION:The hall\nDTSTART:20270112T190000"))
stand_in(model := ScriptedModel(), WordEncoder(), setattr)
clock = ManualClock(datetime(2027, 1, 4, 9, 0, tzinfo=ZoneInfo("Europe/Lisbon")))
change_setting(home := folder / "home", "chat.trace", True)
model.tells("I work at Acme.", note="Works at Acme", topic="job")
model.tells("I've started at Birch.", note="Works at Birch", topic="job", outdating="Works at Acme")
model.tells("I love chess.", "interest", "Loves chess", topic="chess")
with Companion.open(home, model="smollm2-1.7b", clock=clock, user="Ann") as c:
    for text in ("I work at Acme.", "I love chess.", "I'm so stressed.", "My secret is zuleika.", "我喜欢喝茶 🍵"):
        reply = c.say(text)
    c.observe(emotion="stressed")
    c.rate(reply.id, False, "Keep your answers shorter")
    c.say(model.reminder("every Monday at 9am", "water the ferns"))
    c.say(model.reminder("in 5 minutes", "stretch"))
    url = "http://home.localhost/library"
    c.say(model.calls(f"Watch {url} every day", f'watch_page(url="{url}", every="every day")'))
    c.say(model.calls("Put eggs on the shopping list", 'add_items(list="shopping", items=["eggs"])'))
    c.pin(c.correct(c.remember("I took up running."), "I took up rowing."))
    c.allow_site("example.org")
    c.add_source("ferns.md")
    c.add_source("home.ics")
    c.add_tool_server("kitchen", ["python", "tool_server.py", "log"])
    model.script["work"] = lambda prompt: f"{prompt.opening}The ferry left in fog, and {'nobody spoke. ' * 8}"
    story = c.studio.start("A ferry in fog", parts=0, title="The Ferry")
    c.studio.write(story.id)
    c.studio.drop(c.studio.add(story.id, "Then a bell rang.").id)
    model.script["steps"] = "write: poems in 1 parts"
    c.add_goal("Write a poem on the tide")
    with c.browser() as browser:
        browser.do(*browser.start_task("write-note", 1))
    c.forget("zuleika")
    c.character.edit(values=[*c.identity.current.values, "patience"])
    c.character.snapshot()
    clock.advance(timedelta(hours=24))
    c.tick()
    c.say("I've started at Birch.")
    with (home / "journal/2027-01-04.md").open("a") as page:
        page.write("\nA line of my own.\n")
    (folder / "expected.json").write_text(json.dumps(public_view(c), indent=1) + "\n")
    c.backup(folder / "backup.zip")  # only now, since asking for the beliefs reads the last message
    store = c._app.store
    tables = [name for (name,) in store.tuples("SELECT name FROM sqlite_master WHERE type = 'table'")]
    print("Empty:", [name for name in tables if not store.value(f"SELECT count(*) FROM {name}")])
for name in ("backups", "model-state"):
    shutil.rmtree(home / name, ignore_errors=True)
(home / "writer.lock").unlink(missing_ok=True)
