"""The automatic backups in a home, and putting a backup in the place of what is there."""

import re
import shutil
from collections.abc import Callable, Hashable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from companion.errors import RestoreBackup
from companion.events import OnProgress, unwatched
from companion.paths import sync_folder
from companion.store.archive import CONTENTS, DATABASE, SCRATCH, write_archive

Occasion = Literal["routine", "import", "migration"]
FOLDER, REPLACED = "backups", "replaced"
UNPACKING = ".restoring"
STAGED = ".restored"
"""A restore that is whole and checked, and has only to be moved in."""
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
    """Oldest first."""
    names = {path: re.fullmatch(r"([\d-]{10}T\d{6}Z)-[a-z]+\.zip", path.name) for path in (home / FOLDER).glob("*.zip")}
    return {
        path: datetime.strptime(name[1], _STAMP).replace(tzinfo=UTC) for path, name in sorted(names.items()) if name
    }


def worth_keeping(times: Sequence[datetime]) -> set[datetime]:
    kept: set[datetime] = set()
    for count, period in _KEPT:
        kept.update(list({period(at): at for at in sorted(times)}.values())[-count:])
    return kept


def back_up(home: Path, now: datetime, occasion: Occasion, tell: OnProgress = unwatched) -> Path:
    """Old ones are thinned only once the new one is safe. The latest before an import and a migration stay."""
    for scratch in leftovers(home):
        shutil.rmtree(scratch, ignore_errors=True)
    write_archive(home, target := home / FOLDER / f"{stamp(now)}-{occasion}.zip", tell, lean=True)
    backups = automatic(home)
    kept, latest = worth_keeping(list(backups.values())), {path.stem.rpartition("-")[2]: path for path in backups}
    for path, at in backups.items():
        if at not in kept and path not in (target, *latest.values()):
            path.unlink()
    return target


def replaced(home: Path) -> list[Path]:
    return sorted((home / REPLACED).glob("????-??-??T??????Z*"))


def leftovers(home: Path) -> list[Path]:
    """Half-made copies that a crash left."""
    return [*(home / FOLDER).glob(f"{SCRATCH}*"), *home.glob(UNPACKING)]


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
                (home / name).rename(aside / name)
        for folder in (aside, aside.parent, home):
            sync_folder(folder)
        note.unlink()
        sync_folder(staged)
    for name in CONTENTS:
        if (staged / name).exists():
            (staged / name).rename(home / name)
    sync_folder(home)
    shutil.rmtree(staged)
