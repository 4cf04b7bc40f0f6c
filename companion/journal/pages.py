"""The journal's files: which pages are out of date, and writing them without losing what the user wrote."""

import re
import threading
import zlib
from collections.abc import Iterable
from datetime import date
from pathlib import Path

from companion.documents import clean, read_text
from companion.errors import InputError, StoreError
from companion.journal.edits import line_hashes, merge, users_lines
from companion.journal.markdown import escape
from companion.journal.render import CAPABILITIES, INDEX, Renderer, is_day, week_of
from companion.memory.episodes import Episodes
from companion.memory.mention import GAP, Mention
from companion.paths import write_atomically

LARGEST_PAGE = 1 << 28


def latest_day(folder: Path, today: date) -> Path | None:
    """A page that is dated later was written under a wrong clock, and counts only if there is no other."""
    return max(folder.glob("????-??-??.md"), key=lambda path: (path.stem <= str(today), path), default=None)


class Journal:
    """A page's name is its path in the folder, without `.md`."""

    def __init__(self, folder: Path, episodes: Episodes) -> None:
        self.folder, self._store, self._renderer = folder, episodes.store, Renderer(episodes)
        self._lock = threading.RLock()

    def path(self, name: str) -> Path:
        return self.folder / f"{name}.md"

    def names(self) -> list[str]:
        return [name for (name,) in self._store.tuples("SELECT name FROM journal_pages ORDER BY name")]

    def days(self, first: date = date.min) -> list[date]:
        rows = self._store.tuples(
            "SELECT name FROM journal_pages WHERE name BETWEEN ? AND 'a' ORDER BY 1", [str(first)]
        )
        return [date.fromisoformat(name) for (name,) in rows]

    def on_disk(self) -> dict[str, tuple[list[str], set[str]]]:
        """Each page's lines, and the hashes of those that were rendered."""
        rows = self._store.tuples("SELECT name, line_hashes FROM journal_pages ORDER BY name")
        return {name: (self._read(self.path(name)), set(hashes.split())) for name, hashes in rows}

    def catch_up(self) -> None:
        """Write every page on which something has happened since the last time."""
        with self._lock:
            store, latest = self._store, self._store.value("SELECT max(id) FROM episodes") or 0
            days = store.tuples(
                "SELECT DISTINCT +day FROM episodes WHERE id > ? AND +kind IN ('message', 'insight', 'feedback')",
                [store.mark("journalled")],
            )
            attempts = store.tuples("SELECT day, id, result FROM attempts WHERE NOT journalled")
            goals = store.tuples("SELECT day, id, status FROM goals WHERE NOT journalled")
            # A plan that has only been carried over does not make a day worth a page.
            names = {row[0] for row in (*days, *attempts)} | {day for day, _, status in goals if status != "planned"}
            pieces = store.tuples("SELECT day, id, status FROM pieces WHERE NOT journalled")
            names |= {day for day, *_ in pieces} | set(self.names() if store.mark("journal outdated") else ())
            selves = store.tuples(
                "SELECT id, substr(at, 1, 10) FROM selves WHERE id > ?", [store.mark("selves journalled")]
            )
            snapshots = store.tuples("SELECT id FROM snapshots WHERE id > ?", [store.mark("snapshots journalled")])
            names |= {day for _, day in selves} | {f"snapshots/{number}" for (number,) in snapshots}
            if critiqued := store.mark("critique to journal"):
                ended = self.days(date.fromordinal(critiqued))
                names |= {*map(str, ended), *map(week_of, ended)}
            skills = store.tuples("SELECT id, trusted, passes, failures, program FROM skills")
            digest = zlib.crc32(repr(skills).encode()) if skills else 0
            if digest != store.mark("skills journalled"):
                pages = {f"skills/{skill[0]}" for skill in skills}
                names |= pages
                if gone := [f"[^s{name[7:]}]" for name in set(self.names()) - pages if name.startswith("skills/")]:
                    texts = {name: "".join(lines) for name, (lines, _) in self.on_disk().items()}
                    names |= {name for name, text in texts.items() if any(cited in text for cited in gone)}
                names |= {name for name in self.names() if name.startswith("skills/")} | {CAPABILITIES, INDEX}
            if names or goals or latest != store.mark("journalled"):
                self.write(names | ({CAPABILITIES} if attempts else set()))
                with store.transaction():
                    for _, *written in attempts:  # one that has ended meanwhile is written again
                        store.execute("UPDATE attempts SET journalled = 1 WHERE id = ? AND result = ?", written)
                    for _, *written in goals:
                        store.execute("UPDATE goals SET journalled = 1 WHERE id = ? AND status = ?", written)
                    for _, *written in pieces:
                        store.execute("UPDATE pieces SET journalled = 1 WHERE id = ? AND status = ?", written)
                    store.set_mark("journalled", latest)
                    store.set_mark("skills journalled", digest)
                    store.set_mark("journal outdated", 0)
                    for mark, rows in (("selves journalled", selves), ("snapshots journalled", snapshots)):
                        store.set_mark(mark, max([store.mark(mark), *(row[0] for row in rows)]))
                    if critiqued:
                        store.set_mark("critique to journal", 0)

    def rewrite(self) -> None:
        self.write(self.names())

    def write(self, names: Iterable[str]) -> None:
        with self._lock:
            wanted, known = set(names), set(self.names())
            if wanted - known:
                wanted.add(INDEX)
            days = [date.fromisoformat(name) for name in wanted if is_day(name)]
            wanted |= {f"talk/{day}" for day in days}
            wanted |= {week_of(day) for day in days if self._renderer.is_reviewed(day)} & known
            for name in sorted(wanted):
                self._write(name, self._renderer.page(name, known | wanted))

    def _write(self, name: str, text: str) -> None:
        before = self._store.value("SELECT line_hashes FROM journal_pages WHERE name = ?", [name]) or ""
        rendered, path = text.split("\n"), self.path(name)
        on_disk = self._read(path)
        if not any(merged := merge(before.split(), on_disk, rendered)):
            path.unlink(missing_ok=True)
            self._store.execute("DELETE FROM journal_pages WHERE name = ?", [name])
            return
        if merged != on_disk:
            self._save(path, merged)
        if (hashes := " ".join(line_hashes(rendered))) != before:
            self._store.execute("INSERT OR REPLACE INTO journal_pages VALUES (?, ?)", [name, hashes])

    def erase_from_edits(self, mention: Mention, *, dry_run: bool = False) -> list[Path]:
        """Remove a mention from the lines that the user wrote. Rendered lines follow the database."""
        changed = []
        with self._lock:
            for name, hashes in self._store.tuples("SELECT name, line_hashes FROM journal_pages ORDER BY name"):
                lines = self._read(self.path(name))
                kept = list(lines)
                for run in users_lines(hashes.split(), lines).values():
                    for index in run:
                        kept[index] = _without(lines[index], mention)
                if kept != lines:
                    changed.append(self.path(name))
                    if not dry_run:
                        self._save(self.path(name), kept)
        return changed

    def _read(self, path: Path) -> list[str]:
        try:
            return read_text(path, LARGEST_PAGE).rstrip("\n").split("\n") if path.exists() else []
        except InputError as error:
            raise StoreError(f"{error} Move that journal page away, and it will be written afresh.") from None

    def _save(self, path: Path, lines: list[str]) -> None:
        try:
            write_atomically(path, "\n".join(lines) + "\n")
        except OSError as error:
            raise StoreError(f"{path}: {error.strerror}.") from None


def _without(line: str, mention: Mention) -> str:
    if mention.found_in(clean(line)):
        return mention.removed_from(clean(line)) or GAP
    plain = clean(re.sub(r"\\(\W|_)", r"\1", line))
    if mention.found_in(plain):
        return escape(mention.removed_from(plain)) or GAP
    return line
