"""What the applications' modules share: installing, reading a database and judging."""

import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

LONGEST_ANSWER = 200


def once(folder, name, inputs, make):
    """Calls `make` with a new folder/name, unless it has been made from the same inputs."""
    place, mark = Path(folder).resolve() / name, Path(folder) / f"{name}.done"
    if mark.exists() and mark.read_text() == repr(inputs):
        return
    mark.unlink(missing_ok=True)
    shutil.rmtree(place, ignore_errors=True)
    place.mkdir(parents=True)
    make(place)
    mark.write_text(repr(inputs))


def run(*command, **options):
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True, **options)
    if done.returncode:
        raise RuntimeError(f"{command} ended with {done.returncode}: {done.stdout[-2000:]}{done.stderr[-2000:]}")


def pip(folder, *packages):
    def make(place):
        run(sys.executable, "-m", "venv", place)
        run(place / "bin/python", "-m", "pip", "install", "--quiet", *packages)

    once(folder, "venv", packages, make)


def program(folder, name):
    return Path(folder).resolve() / "venv/bin" / name


def npm(folder, package):
    """Unpacks it, without its dependencies, to folder/npm/package."""

    def make(place):
        run("npm", "pack", "--silent", package, cwd=place)
        (tarball,) = place.glob("*.tgz")
        run("tar", "-xzf", tarball, cwd=place)
        tarball.unlink()

    once(folder, "npm", package, make)


def write(place, files):
    for name, text in files.items():
        (place / name).parent.mkdir(parents=True, exist_ok=True)
        (place / name).write_text(text, encoding="utf-8")


def fresh(folder):
    """folder/live, as a new copy of folder/seed."""
    live = Path(folder).resolve() / "live"
    shutil.rmtree(live, ignore_errors=True)
    return shutil.copytree(live.with_name("seed"), live)


def table(text):
    return [[cell.strip() for cell in line.split("|")] for line in text.strip().splitlines()]


def query(database, sql):
    with closing(sqlite3.connect(database)) as connection:
        connection.row_factory = sqlite3.Row
        return [dict(row) for row in connection.execute(sql)]


def rows(database, queries):
    """Records from a query for each table, which has a column `id`."""
    return {(name, row.pop("id")): row for name, sql in queries.items() for row in query(database, sql)}


def find(records, kind, /, **columns):
    (key,) = (key for key, row in records.items() if key[0] == kind and _has(row, columns))
    return key


def only(before, after, *, changed=None, added=(), gone=()):
    """Whether these things happened, and nothing else did.

    `changed` is {key: columns}, `added` has (table, columns), and `gone` has keys. A column's value may be a test.
    """
    changed = changed or {}
    if before == after or before.keys() - after.keys() != set(gone):
        return False
    for key in before.keys() & after.keys():
        wanted = changed.get(key, {})
        others = (before[key].keys() | after[key].keys()) - wanted.keys()
        if not _has(after[key], wanted) or any(before[key].get(name) != after[key].get(name) for name in others):
            return False
    new = after.keys() - before.keys()
    for kind, columns in added:
        match = next((key for key in new if key[0] == kind and _has(after[key], columns)), None)
        if match is None:
            return False
        new.remove(match)
    return not new


def _has(row, columns):
    return all(want(row.get(name)) if callable(want) else row.get(name) == want for name, want in columns.items())


def like(text):
    """A test for the same words, whatever their case and a closing full stop."""

    def plain(words):
        return " ".join(str(words or "").casefold().split()).rstrip(".")

    return lambda found: plain(found) == plain(text)


def answered(values, before, after, answer):
    """Nothing changed, and a short answer has the values' `answer` and none of their `wrong` ones."""
    answer = str(answer or "").strip()

    def holds(value):
        return bool(re.search(rf"(?<!\w)(?<!\d[.,:-]){re.escape(str(value))}(?!\w|[.,:-]\d)", answer, re.IGNORECASE))

    short = len(answer) <= LONGEST_ANSWER and len(answer.splitlines()) <= 3
    return before == after and short and holds(values["answer"]) and not any(map(holds, values.get("wrong", ())))


def seen(browser, pattern):
    """The pattern's first group, in the text of the page."""
    text = "\n".join(browser.read().lines)
    match = re.search(pattern, text)
    if not match:
        raise LookupError(f"The page does not show {pattern}")
    return match[1]
