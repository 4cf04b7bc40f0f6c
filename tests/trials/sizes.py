"""python tests/trials/sizes.py growth|limits [NAME ...]

`growth` runs each kind of input at a large usual size and at ten times that, and compares the processor's time and the
peak of Python's allocations. `limits` gives the real command an input past each stated limit, with 1 GB of memory.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
import tracemalloc
import zipfile
from datetime import timedelta
from functools import partial
from pathlib import Path

from scripted import clock_at, script

from companion import Companion
from companion.home.safekeeping import restore
from companion.identity.card import read_card


def prose(n):
    return " ".join(f"Ada planted row {i} of beans." if i % 2 else f"It rained on day {i}." for i in range(n))


def saved(companion, name, text):
    (path := companion.home.parent / name).write_text(text)
    return path


def chat_export(n):
    said = {"author": {"role": "user"}, "content": {"content_type": "text", "parts": ["Hello there"]}}
    mapping = {str(i): {"parent": str(i - 1), "message": said} for i in range(n)}
    return json.dumps([{"id": "a", "current_node": str(n - 1), "mapping": mapping}])


def remembering(companion, texts):
    with companion._app.store.transaction():
        for text in texts:
            companion.remember(text)
            companion._app.clock.advance(timedelta(minutes=1))
    companion.recall("anything")


def many_statements(c, n):
    remembering(c, [f"I live in Town{i}." for i in range(n // 2)])
    return lambda: (c.recall("Where do I live?"), c.beliefs())


def one_long_note(c, n):
    c.remember(prose(n * 3))
    return lambda: c.preview_forget("Ada")


def forgetting(c, n):
    remembering(c, [prose(2)] * n)
    c.tick()
    return lambda: c.forget("Ada")


def backup(c, n):
    remembering(c, [prose(4)] * n)
    return lambda: (c.backup(path := c.home.parent / "b.zip"), restore(c.home.parent / "other", path, clock_at().now()))


def journal(c, n):
    c.say("Hello")
    with (c.home / "journal/2027-01-04.md").open("a") as page:
        page.write("".join(f"Line {i}\n\n---\n" for i in range(n)))
    return lambda: c.say("Again")


def reminders(c, n):
    with c._app.store.transaction():
        for i in range(n // 10):
            c.add_reminder(f"task {i}", clock_at(hours=1 + i).now(), every="day")
    return lambda: (c.reminders(), c.tick())


def with_file(use, name, content):
    return lambda c, n: partial(use, c, saved(c, name, content(n)))


def saying(content):
    return lambda c, n: lambda: c.say(content(n))


USUAL = 300
GROWTH = {
    "a pasted text": saying(prose),
    "a pasted line of JSON": saying(
        lambda n: json.dumps([{"I": i, "my": f"a.b-{i}"} for i in range(n)], separators=(",", ":"))
    ),
    "one long word": saying(lambda n: "a1" * 10 * n),
    "a run of spaces and marks": saying(lambda n: "my " + " .'" * 5 * n + "x"),
    "statements on one topic": many_statements,
    "a preview on one long note": one_long_note,
    "forgetting": forgetting,
    "a backup and a restore": backup,
    "the user's lines in the journal": journal,
    "reminders": reminders,
    "a note": with_file(Companion.import_from, "a.md", lambda n: prose(3 * n)),
    "front matter": with_file(
        Companion.import_from, "a.md", lambda n: "---\n" + "".join(f"k{i}: v\n" for i in range(n)) + "---\nA."
    ),
    "a ChatGPT export": with_file(Companion.import_from, "c.json", chat_export),
    "a card": with_file(
        lambda _, path: read_card(path), "c.json", lambda n: json.dumps({"name": "A", "description": prose(n)})
    ),
}


def cost(prepare, size, of_memory):
    with tempfile.TemporaryDirectory() as folder, Companion.open(Path(folder, "home"), clock=clock_at()) as companion:
        work = prepare(companion, size)
        if of_memory:
            tracemalloc.start()
        started = time.process_time()
        work()
        spent = tracemalloc.get_traced_memory()[1] / 1e6 if of_memory else time.process_time() - started
        tracemalloc.stop()
    return spent


def growth(names):
    script()
    for name in names or GROWTH:
        cost(GROWTH[name], 10, False)  # whatever is imported on first use
        (short, long), (small, large) = (
            [cost(GROWTH[name], n, of) for n in (USUAL, 10 * USUAL)] for of in (False, True)
        )
        print(
            f"{name}: {long / short:.1f}x the time ({long:.2f} s), {large / small:.1f}x the memory ({large:.0f} MB)",
            flush=True,
        )


def sparse(path, megabytes):
    with path.open("wb") as file:
        file.truncate(megabytes << 20)


def bomb(path, member, megabytes):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive, archive.open(member, "w") as file:
        for _ in range(megabytes):
            file.write(b"[{}," * (1 << 18))


def nested(path, levels):
    (deepest := path.joinpath(*"a" * levels)).mkdir(parents=True)
    (deepest / "a.md").write_text("A.")


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}x]\n" for n in range(1, 12))
LIMITS = {
    "a 17 MB note": ("import -y", "a.md", lambda path: sparse(path, 17)),
    "a 2 GB JSON file": ("import -y", "a.json", lambda path: sparse(path, 2048)),
    "a zip of 60 MB of JSON": ("import -y", "a.zip", lambda path: bomb(path, "conversations.json", 60)),
    "JSON a million levels deep": ("import -y", "a.json", lambda path: path.write_text("[" * 1_000_000)),
    "folders 40 deep": ("import -y", "notes", lambda path: nested(path, 40)),
    "a 2 GB card": ("init --no-fetch --card", "a.png", lambda path: sparse(path, 2048)),
    "a CHARX of 300 MB": ("init --no-fetch --card", "a.charx", lambda path: bomb(path, "card.json", 300)),
    "a 2 MB creed": ("init --no-fetch --creed", "a.toml", lambda path: sparse(path, 2)),
    "a manifest of 300 MB": ("restore", "a.zip", lambda path: bomb(path, "manifest.json", 300)),
    "skills that expand a billionfold": ("skills import", "a.yaml", lambda path: path.write_text(LAUGHS)),
    "skills 100,000 levels deep": ("skills import", "a.yaml", lambda path: path.write_text("[" * 100_000)),
}


def limits(names):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))

    for name in names or LIMITS:
        command, file_name, write = LIMITS[name]
        with tempfile.TemporaryDirectory() as folder:
            write(path := Path(folder, file_name))
            if not command.startswith("init"):
                Companion.open(Path(folder, "home"), model="smollm2-135m").close()
            started, whole = time.monotonic(), [sys.executable, "-m", "companion", "--home", Path(folder, "home")]
            ran = subprocess.run([*whole, *command.split(), path], capture_output=True, text=True, preexec_fn=cap)
            cause = ran.stderr.replace(folder, "").strip().splitlines()[-1:]
            print(f"{name}: exit {ran.returncode} in {time.monotonic() - started:.1f} s:", *cause, flush=True)


if __name__ == "__main__":
    {"growth": growth, "limits": limits}[sys.argv[1]](sys.argv[2:])
