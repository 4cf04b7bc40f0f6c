"""python tests/trials/kills.py KILLS_EACH [KIND ...]

Each kind of work is forked and gets SIGKILL at a random moment. It writes a line to a pipe whenever a call has returned
or the outside has been told something. The home is then opened again, and held against those lines.
"""

import os
import shutil
import signal
import sqlite3
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from random import Random

from scripted import clock_at, every_byte, script
from servers import Server
from sqlite_utils import Database

from companion import Companion
from companion.config import change_setting
from companion.events import Announced
from companion.home.safekeeping import restore
from companion.store.archive import unpack
from companion.store.backups import automatic
from companion.store.upgrades import migrations

BASE = [f"My friend Ada wrote letter {number}." for number in range(12)] + ["I have my exam tomorrow."]
SECRETS = ("zuleika", "quillon", "xerxes")
NOTES = [f"Entry {number} of the allotment book." for number in range(300)]


def texts(companion):
    return Counter(memory.text for memory in companion.memories(limit=10_000) if memory.kind != "summary")


def opened(home, tell, **later):
    companion = Companion.open(home, clock=clock_at(**later))
    companion.subscribe(lambda event: isinstance(event, Announced) and tell(f"outward {event.text}"))
    return companion


class Chat:
    def prepare(self, home):
        pass

    def work(self, home, tell):
        with opened(home, tell) as companion:
            for number in range(5):
                for text in (f"I planted row {number}.", model.reminder("in 5 minutes", f"weed bed {number}")):
                    companion.say(text)
                    tell(f"stored {text}")
                call = f'add_items(list="shopping", items=["seed {number}"])'
                companion.say(model.calls(f"Put seed {number} on the shopping list", call))
                tell(f"listed seed {number}")
                companion._app.clock.advance(timedelta(minutes=4))
                companion.tick()

    def lost(self, companion, lines):
        inbox = Counter(message.text.partition(" (late")[0] for message in companion.inbox())
        promised = [line.partition(" to ")[2] for line in lines if line.startswith("stored Remind")]
        items = Counter(item.text for item in companion.list_items())
        lines += [f"outward listed {text}" for text in items.elements()]
        listed = [line.removeprefix("listed ") for line in lines if line.startswith("listed ")]
        return sum(inbox[f"Reminder: {text}"] != 1 for text in promised) + sum(text not in items for text in listed)


class Import(Chat):
    def prepare(self, home):
        (folder := home.parent / "notes").mkdir()
        for number, note in enumerate(NOTES):
            (folder / f"{number}.md").write_text(note)

    def work(self, home, tell):
        with opened(home, tell) as companion:
            companion.import_from(home.parent / "notes")
            tell("imported")

    def lost(self, companion, lines):
        added = companion.import_from(companion.home.parent / "notes").new
        held = texts(companion)
        return added * ("imported" in lines) + sum(held[note] != 1 for note in NOTES)


class Critique(Chat):
    def work(self, home, tell):
        with opened(home, tell, hours=23.5) as companion:
            companion._app.life.presence.observe("", 600)
            companion.tick()

    def lost(self, companion, _):
        companion._app.clock.advance(timedelta(minutes=20))
        companion.tick()
        store = companion._app.store
        remarks = Counter(store.tuples("SELECT day, section, text, evidence FROM remarks"))
        return (not store.mark("critiqued")) + sum(count > 1 for count in remarks.values())


class Forgetting(Chat):
    def prepare(self, home):
        with Companion.open(home, clock=clock_at()) as companion:
            for word in SECRETS:
                companion.say(f"My secret is {word}.")
            companion.tick()

    def work(self, home, tell):
        with opened(home, tell) as companion:
            for word in SECRETS:
                companion.forget(word)
                tell(f"forgot {word}")

    def lost(self, companion, lines):
        """A word is either still remembered and was not reported gone, or is in no byte of the home."""
        if len(automatic(companion.home)) < 2:  # the one from before, and one since
            return 1
        kept = [word for word in SECRETS if f"My secret is {word}." in texts(companion)]
        companion.close()
        everything = b"".join(every_byte(companion.home)).lower()
        return sum(f"forgot {word}" in lines if word in kept else word.encode() in everything for word in SECRETS)


class Migration(Chat):
    def prepare(self, home):
        """The same records, in the first schema."""
        (home / "companion.db").rename(newer := home.parent / "newer.db")
        shutil.rmtree(home / "journal")
        with closing(Database(home / "companion.db")) as old:
            migrations.apply(old, stop_before="m002_browser")
            old.attach("newer", newer)
            for table in ("birth", "selves", "episodes", "links", "beliefs"):
                columns = ", ".join(old[table].columns_dict)
                old.execute(f"INSERT INTO {table} SELECT {columns} FROM newer.{table}")
            old.conn.commit()

    def work(self, home, tell):
        opened(home, tell)

    def lost(self, companion, _):
        return not any(path.stem.endswith("migration") for path in automatic(companion.home))


class Restore(Chat):
    def prepare(self, home):
        with Companion.open(home, clock=clock_at()) as companion:
            companion.backup(home.parent / "backup.zip")
            companion.remember("Said after the backup.")

    def work(self, home, tell):
        restore(home, home.parent / "backup.zip", clock_at().now())
        tell("restored")

    def lost(self, companion, lines):
        if "Said after the backup." in texts(companion):
            return "restored" in lines
        with Companion.open(next((companion.home / "replaced").iterdir())) as replaced:
            return "Said after the backup." not in texts(replaced)


class Errand(Chat):
    """Approved forms are sent to a server, with the real browser."""

    FORM = "<form method=post action=/sent><label>Note <input name=note></label><button>Send</button></form>"

    def prepare(self, home):
        self.site = Server({"/": self.FORM, "/sent": "<p>Thanks"})

    def work(self, home, tell):
        with (
            opened(home, tell) as companion,
            companion.browser(allow=[self.site.url], approve=lambda _: True) as browser,
        ):
            for word in ("one", "two", "three", "four", "five", "six"):
                browser.open(self.site.url)
                assert browser.do(f'Send the note "{word}".', "location.pathname === '/sent'").succeeded

    def lost(self, companion, lines):
        """Whatever reached the server is on record, if only as begun."""
        posts, self.site.requests = [body for _, body in self.site.posts], []
        lines += [f"outward {body}" for body in posts]
        begun = [[step.action for step in companion.steps(one.id)] for one in companion.attempts()]
        return sum([f'type "{body[5:]}" in "Note"', 'click "Send"'] not in begun for body in posts)


def forked(work, home, seconds):
    """Returns its lines, and whether it was killed before it had finished."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            work(home, lambda line: os.write(writing, line.replace("\n", " ").encode() + b"\n"))
            os._exit(0)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
    os.close(writing)
    if seconds is not None:
        time.sleep(seconds)
        os.kill(child, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status <= 0, "the work itself failed"
    with os.fdopen(reading) as lines:
        return lines.read().splitlines(), bool(status)


def judge(kind, home, lines):
    with opened(home, lines.append, hours=24) as companion:
        damaged = companion._app.store.value("PRAGMA integrity_check") != "ok"
        companion.tick()
        held, stored = texts(companion), [line[7:] for line in lines if line.startswith("stored ")]
        lost = sum(held[text] != 1 for text in BASE + stored)
        faults = len(companion.check_journal().faults)
        lost += kind.lost(companion, lines)
    for backup in automatic(home):
        with tempfile.TemporaryDirectory() as scratch:
            unpack(backup, Path(scratch))
    with closing(sqlite3.connect(home / "companion.db")) as connection:
        damaged |= bool(connection.execute("PRAGMA foreign_key_check").fetchall())
    outward = Counter(line.partition(" (late")[0] for line in lines if line.startswith("outward"))
    return {"lost": lost, "damaged": damaged, "repeated": outward.total() - len(outward), "journal faults": faults}


def trial(kind, kills, folder):
    base, home, random, totals = folder / "base", folder / "home", Random(1), Counter()
    with Companion.open(base, clock=clock_at()) as companion:
        for text in BASE:
            companion.say(text)
    change_setting(base, "life.off", ["drives"])  # or every tick would start the browser
    kind.prepare(base)
    whole = None
    while totals["kills"] < kills:
        shutil.rmtree(home, ignore_errors=True)
        shutil.copytree(base, home)
        started = time.monotonic()
        lines, killed = forked(kind.work, home, whole and random.uniform(0, whole))
        whole = whole or time.monotonic() - started  # the first run is left to finish, and times the work
        totals.update(judge(kind, home, lines), kills=killed)
    return dict(totals)


if __name__ == "__main__":
    model, _ = script()
    failed = False
    for name in sys.argv[2:] or ("chat", "import", "critique", "forgetting", "migration", "restore", "errand"):
        with tempfile.TemporaryDirectory() as scratch:
            found = trial(globals()[name.capitalize()](), int(sys.argv[1]), Path(scratch))
        print(name, found, flush=True)
        failed |= any(count for what, count in found.items() if what != "kills")
    sys.exit(failed)
