"""The automatic backups in a home, and putting a backup in the place of what is there."""

import re
import shutil
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from companion import system
from companion.errors import RestoreBackup, StoreError
from companion.events import OnProgress, unwatched
from companion.paths import sync_folder, write_atomically
from companion.store.archive import CONTENTS, DATABASE, SCRATCH, write_archive

Occasion = Literal["routine", "import", "migration"]
FOLDER, REPLACED = "backups", "replaced"
UNPACKING = ".restoring"
STAGED = ".restored"
"""A restore that is whole and checked, and has only to be moved in."""
_ORDER = "order.txt"
"""A file of the backups' names in the order of their making, which a wrong clock cannot upset."""
_STAMP = "%Y-%m-%dT%H%M%SZ"
_KEPT: tuple[tuple[int, Callable[[datetime], Hashable]], ...] = (
    (3, lambda at: at),
    (7, datetime.date),
    (4, lambda at: at.isocalendar()[:2]),
    (12, lambda at: (at.year, at.month)),
)
"""The newest of each of the last so many days, weeks and months that have one."""


def stamp(at: datetime) -> str:
    return at.astimezone(UTC).strftime(_STAMP)


def automatic(home: Path) -> dict[Path, datetime]:
    """The automatic backups, in the order of their making. Any that the order file lacks came after it was written."""
    order = {}
    with suppress(OSError):
        order = {name: n for n, name in enumerate((home / FOLDER / _ORDER).read_text("utf-8", "replace").split())}
    found = {}
    for path in sorted((home / FOLDER).glob("*.zip"), key=lambda path: (order.get(path.name, len(order)), path)):
        if name := re.fullmatch(r"([\d-]{10}T\d{6}Z)-(?:routine|import|migration)\.zip", path.name):
            with suppress(ValueError):
                found[path] = datetime.strptime(name[1], _STAMP).replace(tzinfo=UTC)
    return found


def worth_keeping(backups: Mapping[Path, datetime]) -> set[Path]:
    kept: set[Path] = set()
    for count, period in _KEPT:
        latest: dict[Hashable, Path] = {}
        for path in reversed(list(backups)):
            latest.setdefault(period(backups[path]), path)
        kept.update(list(latest.values())[:count])
    return kept


def back_up(home: Path, now: datetime, occasion: Occasion, tell: OnProgress = unwatched) -> Path:
    """Old ones are thinned only once the new one is safe. The latest before an import and a migration stay."""
    drop_leftovers(home)
    target = home / FOLDER / f"{stamp(now)}-{occasion}.zip"
    earlier = [path for path in automatic(home) if path != target]
    try:
        write_atomically(home / FOLDER / _ORDER, "".join(f"{path.name}\n" for path in (*earlier, target)))
    except OSError as error:
        raise StoreError(f"{target}: the backup could not be written: {error.strerror}.") from None
    write_archive(home, target, tell, lean=True)
    backups = automatic(home)
    latest = {path.stem.rpartition("-")[2]: path for path in backups}
    for path in backups.keys() - worth_keeping(backups) - set(latest.values()):
        path.unlink()
    return target


def replaced(home: Path) -> list[Path]:
    return sorted((home / REPLACED).glob("????-??-??T??????Z*"))


def drop_leftovers(home: Path) -> None:
    """Half-made copies that a crash left."""
    for scratch in (*(home / FOLDER).glob(f"{SCRATCH}*"), home / UNPACKING):
        shutil.rmtree(scratch, ignore_errors=True)


def remedy(home: Path) -> RestoreBackup:
    times = list(automatic(home).values())
    return RestoreBackup(times[-1].astimezone() if times else None)


def offer(home: Path) -> str:
    return remedy(home).advice()


def finish_restore(home: Path) -> None:
    """With the writer's lock held. Every step is a rename, so after a crash it is simply run again."""
    if not (staged := home / STAGED).is_dir():
        return
    if (note := staged / REPLACED).exists():
        aside = home / REPLACED / note.read_text(encoding="utf-8")
        for name in (*CONTENTS, f"{DATABASE}-wal", f"{DATABASE}-shm"):
            if (home / name).exists():
                (home / REPLACED).mkdir(mode=0o700, exist_ok=True)
                aside.mkdir(exist_ok=True)
                system.replace(home / name, aside / name)
        for folder in (aside, aside.parent, home):
            sync_folder(folder)
        note.unlink()
        sync_folder(staged)
    for name in CONTENTS:
        if (staged / name).exists():
            system.replace(staged / name, home / name)
    sync_folder(home)
    shutil.rmtree(staged)
