"""One page a day."""

import json
import re
import threading
from collections.abc import Iterable
from datetime import date
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from companion.browser.attempts import Attempts
from companion.documents import clean, read_text
from companion.errors import InputError, StoreError
from companion.identity.record import load_identity
from companion.journal.edits import line_hashes, merge
from companion.memory.dates import spoken_with_weekday
from companion.memory.episodes import CHAT_THREAD, SITTING_GAP_SECONDS, Episodes, Memory
from companion.memory.erase import GAP, Mention
from companion.memory.text import shorten
from companion.paths import shipped, write_atomically

LARGEST_PAGE = 1 << 28


def escape(text: str) -> str:
    """Text that stays text on GitHub and in Obsidian: no link, image, tag, HTML, maths, heading or list."""
    lines = [re.sub(r"[\\`*_\[\]<>#|~$&%^]|=(?==)", r"\\\g<0>", line.strip()) for line in text.split("\n")]
    lines = [re.sub(r"^(\d*)([-+=:]|(?<=\d)[.)](?!\S))", r"\1\\\2", line) for line in lines]
    return "\\\n".join(filter(None, lines))


def link(title: str, url: str) -> str:
    return f"[{escape(shorten(title, 100))}]({quote(url, safe=':/?&=#%+,;@')})"


class Journal:
    def __init__(self, folder: Path, episodes: Episodes) -> None:
        self.folder, self._episodes, self._store = folder, episodes, episodes.store
        templates = Environment(
            loader=FileSystemLoader(shipped("journal")), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
        )
        templates.filters |= {
            "text": escape,
            "link": link,
            "short": lambda text: shorten(text, 160),
            "quoted": lambda text: json.dumps(text, ensure_ascii=False),
        }
        self._template = templates.get_template("day.md.j2")
        self._lock = threading.RLock()

    def path(self, day: date) -> Path:
        return self.folder / f"{day}.md"

    def days(self) -> list[date]:
        return [date.fromisoformat(day) for (day,) in self._store.tuples("SELECT day FROM journal_pages ORDER BY day")]

    def catch_up(self) -> None:
        """Write the page of every day on which something has happened since the last time."""
        with self._lock:
            latest = self._store.value("SELECT max(id) FROM episodes") or 0
            rows = self._store.tuples(
                "SELECT DISTINCT day FROM episodes WHERE id > ? AND +kind IN ('message', 'insight')",
                [self._store.mark("journalled")],
            )
            attempts = self._store.tuples("SELECT day, id, result FROM attempts WHERE NOT journalled")
            self.write(map(date.fromisoformat, sorted({day for day, *_ in (*rows, *attempts)})))
            if attempts:
                with self._store.transaction():
                    for _, *written in attempts:  # one that has ended meanwhile is written again
                        self._store.execute("UPDATE attempts SET journalled = 1 WHERE id = ? AND result = ?", written)
            if latest != self._store.mark("journalled"):
                self._store.set_mark("journalled", latest)

    def write(self, days: Iterable[date]) -> None:
        with self._lock:
            for day in days:
                before = self._store.value("SELECT line_hashes FROM journal_pages WHERE day = ?", [str(day)]) or ""
                rendered, path = self._render(day).split("\n"), self.path(day)
                on_disk = self._read(path)
                if (merged := merge(before.split(), on_disk, rendered)) != on_disk:
                    self._save(path, merged)
                if (hashes := " ".join(line_hashes(rendered))) != before:
                    self._store.execute("INSERT OR REPLACE INTO journal_pages VALUES (?, ?)", [str(day), hashes])

    def erase_from_edits(self, mention: Mention, *, dry_run: bool = False) -> list[Path]:
        """Remove a mention from the lines that the user wrote. Rendered lines follow the database."""
        changed = []
        with self._lock:
            for day, hashes in self._store.tuples("SELECT day, line_hashes FROM journal_pages"):
                path, ours = self.path(day), set(hashes.split())
                lines = self._read(path)
                kept = [
                    line if h in ours else _without(line, mention)
                    for line, h in zip(lines, line_hashes(lines), strict=True)
                ]
                if kept != lines:
                    changed.append(path)
                    if not dry_run:
                        self._save(path, kept)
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

    def _render(self, day: date) -> str:
        episodes = self._episodes
        sittings: list[list[Memory]] = []
        for message in episodes.where(
            "day = ? AND +thread = ? AND status != 'replaced' ORDER BY id", str(day), CHAT_THREAD
        ):
            if not sittings or message.at.timestamp() - sittings[-1][-1].at.timestamp() > SITTING_GAP_SECONDS:
                sittings.append([])
            sittings[-1].append(message)
        insights = episodes.where("day = ? AND kind = 'insight' AND status = 'current'", str(day))
        return self._template.render(
            day=day,
            title=spoken_with_weekday(day),
            identity=load_identity(self._store),
            sittings=sittings,
            attempts=Attempts(self._store).where("day = ? ORDER BY id", str(day)),
            notes=episodes.where("day = ? AND +thread = 'web' AND status = 'current' ORDER BY id", str(day)),
            insights=[(insight, episodes.sources(insight.id, "cites")) for insight in insights],
        ).rstrip("\n")


def _without(line: str, mention: Mention) -> str:
    if mention.found_in(clean(line)):
        return mention.removed_from(clean(line)) or GAP
    plain = clean(re.sub(r"\\(\W|_)", r"\1", line))
    return escape(mention.removed_from(plain)) or GAP if mention.found_in(plain) else line
