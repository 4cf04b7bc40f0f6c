"""Which of the files that a tool server was given a message names. Only their names are read."""

import os
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from companion.memory.quoting import quotable

_MOST_LOOKED_AT, _MOST_NAMED = 3000, 6


def paths_named(folders: Iterable[str], message: str) -> list[str]:
    """The shallowest first. That of a folder ends in a slash."""
    said = message.casefold()
    named = (
        quotable(entry.path) + "/" * entry.is_dir()
        for entry in islice(_entries(folders), _MOST_LOOKED_AT)
        if (name := entry.name.casefold()) in said and re.search(rf"(?<!\w){re.escape(name)}(?!\.?\w)", said)
    )
    return list(islice(named, _MOST_NAMED))


def _entries(folders: Iterable[str]) -> Iterator[os.DirEntry[str]]:
    """Level by level, without what is hidden, and into no link."""
    waiting = deque(dict.fromkeys(folders))
    while waiting:
        with suppress(OSError), os.scandir(waiting.popleft()) as entries:
            for entry in (one for one in entries if not one.name.startswith(".")):
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(entry.path)
                yield entry
