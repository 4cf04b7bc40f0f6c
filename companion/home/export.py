"""Everything in forms that need no Companion to read: Markdown for people, and JSON Lines for programs."""

import json
import re
import shutil
import tempfile
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from companion import system
from companion.errors import InputError
from companion.events import OnProgress, Progress
from companion.home.safekeeping import IN_AN_EXPORT, save_copy
from companion.identity.history import lines_of
from companion.identity.record import Identity, load_identity
from companion.journal.markdown import escape
from companion.journal.projects import as_markdown
from companion.memory.episodes import Episodes, Memory
from companion.memory.projects.records import Projects
from companion.paths import write_atomically

_LEFT_OUT = re.compile(r"passage|vectors|_?sqlite_|marks|chat_context|journal_pages|unread|readings|verdicts|occasions")
"""Indexes, caches and bookkeeping. The backup has them."""


def export(episodes: Episodes, folder: Path, tell: OnProgress) -> None:
    """The export is made out of sight, so that one that is cut short is not taken for whole."""
    if folder.exists() and (not folder.is_dir() or {path.name.lower() for path in folder.iterdir()} - system.LITTER):
        raise InputError(f"{folder}: is not an empty folder.")
    if system.is_inside(folder, episodes.store.path.parent):
        raise InputError(f"{folder}: is inside the companion's home. Keep an export somewhere else.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=folder) as scratch:
        _write(episodes, Path(scratch), tell)
        for path in Path(scratch).iterdir():
            system.replace(path, folder / path.name)


def _write(episodes: Episodes, folder: Path, tell: OnProgress) -> None:
    store = episodes.store
    save_copy(store, folder / IN_AN_EXPORT, tell)
    if (journal := store.path.parent / "journal").is_dir():
        shutil.copytree(journal, folder / "journal")
    write_atomically(folder / "self.md", "\n".join(_about(load_identity(store))))
    memories = episodes.where("status = 'current' ORDER BY substr(day, 1, 7), epoch, id")
    for month, within in groupby(memories, lambda memory: f"{memory.at:%Y-%m}"):
        tell(Progress("Writing memories"))
        write_atomically(folder / "memories" / f"{month}.md", "\n".join([f"# {month}\n", *map(_entry, within)]))
    for project in Projects(store).all():
        write_atomically(folder / "projects" / f"{project.id}.md", as_markdown(project))
    for (table,) in store.tuples("SELECT name FROM sqlite_master WHERE type = 'table'"):
        if not _LEFT_OUT.match(table):
            tell(Progress("Writing tables"))
            rows = (dict(row).items() for row in store.rows(f'SELECT * FROM "{table}"'))
            texts = ({key: value for key, value in row if not isinstance(value, bytes)} for row in rows)
            write_atomically(folder / f"{table}.jsonl", "".join(json.dumps(row) + "\n" for row in texts))


def _entry(memory: Memory) -> str:
    kind = "" if memory.kind == "message" else f", {memory.kind}"
    quoted = "\n".join(f"> {escape(line)}  " for line in memory.text.splitlines())
    return f"**{escape(memory.speaker)}**, {memory.at:%Y-%m-%d %H:%M}{kind}\n\n{quoted}\n"


def _about(identity: Identity) -> Iterator[str]:
    yield f"# {escape(identity.current.name)}\n\nBorn on {identity.born:%Y-%m-%d}.\n\n## Creed\n"
    yield from (f"{number}. {escape(line)}" for number, line in enumerate(identity.creed.sentences, 1))
    yield f"\nLifelong goal: {escape(identity.creed.lifelong_goal)}\n"
    for title, own in (("Current self", identity.current), ("Original self", identity.original)):
        yield f"## {title}\n"
        yield from (f"- **{field}**: {escape(line)}" for field, lines in lines_of(own).items() for line in lines)
        yield ""
