"""Pages that are looked at now and then, to tell the user when they change. Only hashes of their lines are kept."""

import hashlib
import time
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from companion.browser.browsers import Browsers
from companion.browser.policy import site_name
from companion.clock import Clock
from companion.errors import BrowserError, InputError
from companion.events import Announced, Events
from companion.journal.markdown import escape, link
from companion.memory.episodes import Memory
from companion.memory.stream import MemoryStream
from companion.memory.text import shorten

_TELL_AFTER_FAILURES = 3
_MOST_QUOTED = 3


@dataclass(frozen=True)
class Watch:
    url: str
    minutes: float

    @property
    def interval(self) -> str:
        if self.minutes % 1440 == 0:
            size, unit = 1440, "day"
        elif self.minutes % 60 == 0:
            size, unit = 60, "hour"
        else:
            size, unit = 1, "minute"
        return unit if self.minutes == size else f"{self.minutes / size:g} {unit}s"


@dataclass(frozen=True)
class _Sight:
    title: str
    steady: dict[str, str]
    """Lines by hash. They were there in two loads running, unlike a clock or an advertisement."""
    glimpsed: set[str]


class Watches:
    def __init__(self, browsers: Browsers, memory: MemoryStream, clock: Clock, events: Events, minutes: float) -> None:
        self._browsers, self._memory, self._clock, self._events = browsers, memory, clock, events
        self._store, self._usual_minutes = memory.store, minutes

    def all(self) -> list[Watch]:
        return [Watch(*row) for row in self._store.tuples("SELECT url, minutes FROM watches ORDER BY id")]

    def add(self, url: str, minutes: float | None, asked_in: int) -> tuple[Watch, str]:
        """Returns the page's title too."""
        sight, watch = self._look(url), Watch(url, minutes or self._usual_minutes)
        with self._store.transaction():
            self.remove(url)
            hashes, due = " ".join(sight.steady), self._due_after(watch.minutes)
            self._store.insert("watches", **vars(watch), episode_id=asked_in, line_hashes=hashes, due=due)
        return watch, sight.title

    def state(self, url: str) -> dict[str, Any]:
        """What `restore` needs. Empty if the page is not watched."""
        rows = self._store.rows("SELECT url, episode_id, minutes, line_hashes, due FROM watches WHERE url = ?", [url])
        return dict(rows[0]) if rows else {}

    def remove(self, url: str) -> None:
        self._store.execute("DELETE FROM watches WHERE url = ?", [url])

    def restore(self, row: dict[str, Any]) -> None:
        with self._store.transaction():
            self.remove(row["url"])
            self._store.insert("watches", **row)

    def check_due(self) -> None:
        """A watch that is due further off than its interval was last looked at under a clock that ran ahead."""
        sql = "SELECT * FROM watches WHERE due <= ?1 OR due > ?1 + 60 * minutes + 60"
        for row in self._store.rows(sql, [self._clock.now().timestamp()]):
            try:
                sight, trouble = self._look(row["url"]), ""
            except (BrowserError, InputError) as error:
                sight, trouble = None, str(error)
            failures, told = 0 if sight else row["failures"] + 1, None
            with self._store.transaction():
                if not self._store.value("SELECT 1 FROM watches WHERE id = ?", [row["id"]]):
                    continue  # cancelled or forgotten meanwhile
                hashes = " ".join(sight.steady) if sight else row["line_hashes"]
                due = self._due_after(row["minutes"])
                self._store.update("watches", row["id"], line_hashes=hashes, failures=failures, due=due)
                if sight:
                    told = self._tell_change(row["url"], sight, set(row["line_hashes"].split()))
                elif failures == _TELL_AFTER_FAILURES:
                    lost = f"I have not been able to open {link(row['url'], row['url'])}. {escape(trouble)}"
                    told = self._memory.announce(f"{lost} I will keep trying.", [], row["url"])
            if told:
                self._events.emit(Announced(told.text))

    def _due_after(self, minutes: float) -> float:
        return self._clock.now().timestamp() + 60 * minutes

    def _look(self, url: str) -> _Sight:
        with closing(self._browsers.open()) as browser:
            loads = []
            for pause in (0, 1.1):
                time.sleep(pause)
                browser.open(url)
                if (page := browser.read()).cut:
                    raise BrowserError(f"The page is too large to watch: {page.cut} would be left out.")
                loads.append({hashlib.sha256(line.encode()).hexdigest()[:12]: line for line in page.lines})
        return _Sight(
            page.title, {key: line for key, line in loads[1].items() if key in loads[0]}, {*loads[0], *loads[1]}
        )

    def _tell_change(self, url: str, sight: _Sight, before: set[str]) -> Memory | None:
        new = [shorten(line, 300) for key, line in sight.steady.items() if key not in before]
        if not new and before <= sight.glimpsed:
            return None
        notes = [self._memory.quote_page(line, url, site_name(url)) for line in new[:_MOST_QUOTED]]
        lead = f"{link(sight.title or url, url)} has changed. {'It now says:' if new else 'Some of its text is gone.'}"
        more = [f"There are {len(new) - len(notes)} more new lines."] if len(new) > len(notes) else []
        return self._memory.announce(
            "\n\n".join([lead, *(f"> “{escape(note.text)}”" for note in notes), *more]), notes, url
        )
