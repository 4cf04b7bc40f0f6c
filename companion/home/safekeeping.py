"""Backing up on time, restoring, and moving the home."""

import os
import shutil
from contextlib import closing, suppress
from datetime import datetime, timedelta
from pathlib import Path

from companion.config import change_setting
from companion.errors import CompanionError, DamagedError, InputError
from companion.events import OnProgress, Progress, unwatched
from companion.home.copies import renew_backups
from companion.identity.record import load_identity
from companion.model.models import SAVED_STATE
from companion.paths import choose_home, remove, sync_folder, write_atomically
from companion.store.archive import check_database, is_archive, unpack, write_archive
from companion.store.backups import FOLDER, REPLACED, STAGED, UNPACKING, automatic, back_up, finish_restore, stamp
from companion.store.database import FILE, LOCK, OURS, OutdatedError, Store, sole_writer

HELD = "held since"
"""A mark: the time of a restore, until the user resumes."""
STALE = "stale backups"
"""A mark: the automatic backups hold something that has been forgotten."""
_EVERY = timedelta(hours=6)
IN_AN_EXPORT = "backup.zip"
_LATEST = """SELECT total(n) FROM (SELECT seq AS n FROM sqlite_sequence UNION ALL SELECT max(id) FROM snapshots
             UNION ALL SELECT value FROM marks WHERE name = 'edits')"""
"""Grows with every row that is added, and with every correction."""


def backup_due(store: Store, now: datetime) -> bool:
    """If something has been stored since the last one."""
    waited = not 0 <= now.timestamp() - store.mark("backed up at") < _EVERY.total_seconds()
    return waited and store.value(_LATEST) != store.mark("backed up")


def back_up_now(store: Store, now: datetime) -> None:
    version = int(store.value(_LATEST))
    with store.copying:
        back_up(store.path.parent, now, "routine")
        drop_stale_backups(store, now)
    with store.transaction():
        store.set_mark("backed up", version)
        store.set_mark("backed up at", int(now.timestamp()))


def drop_stale_backups(store: Store, now: datetime) -> None:
    """While the database is damaged they stay, and the next routine backup tries again."""
    if store.mark(STALE):
        with suppress(DamagedError):
            renew_backups(store.path.parent, now)
            store.set_mark(STALE, 0)


def save_copy(store: Store, target: Path, tell: OnProgress) -> None:
    home = store.path.parent.resolve()
    if target.is_dir():
        raise InputError(f"{target}: is a folder. Name a file, such as {target / 'companion.zip'}.")
    if target.resolve().is_relative_to(home) and target.resolve().parent != home / FOLDER:
        raise InputError(f"{target}: is inside the companion's home. Keep a backup somewhere else.")
    if target.is_file() and target.stat().st_size and not is_archive(target):
        raise InputError(f"{target}: is some other file, and has been left as it is. Choose another name.")
    write_archive(store.path.parent, target, tell)


def restore(home: Path, source: Path | None, now: datetime, tell: OnProgress = unwatched) -> tuple[Path, Path | None]:
    """From a backup or an export, or else the latest automatic backup. Returns that, and where the old files went."""
    if not (source := source or next(reversed(automatic(home)), None)):
        raise InputError(f"{home}: has no automatic backup. Name a backup file.")
    source, work = source / IN_AN_EXPORT if source.is_dir() else source, home / UNPACKING
    with sole_writer(home):
        finish_restore(home)
        shutil.rmtree(work, ignore_errors=True)
        work.mkdir(mode=0o700)
        try:
            unpack(source, work, tell)
            _hold_back(work, source, now)
            earlier = len(list((home / REPLACED).glob(f"{stamp(now)}*")))
            write_atomically(work / REPLACED, name := stamp(now) + f"-{earlier + 1}" * bool(earlier))
            work.rename(home / STAGED)
        finally:
            shutil.rmtree(work, ignore_errors=True)
        shutil.rmtree(home / SAVED_STATE, ignore_errors=True)
        finish_restore(home)
    return source, kept if (kept := home / REPLACED / name).exists() else None


def move_home(home: Path, folder: Path, tell: OnProgress = unwatched) -> None:
    """Make `folder` the usual home. A companion that lives there is used; otherwise this one, closed, moves."""
    if (folder / FILE).exists():
        with suppress(OutdatedError), closing(Store(folder, only_read=True)) as store:
            load_identity(store)
        choose_home(folder)
        return
    if folder.resolve().is_relative_to(home.resolve()) or (folder.exists() and any(folder.iterdir())):
        raise InputError(f"{folder}: choose an empty folder outside the present one, or one with a companion in it.")
    with sole_writer(home):
        names = [name for name in OURS if (home / name).exists() and name not in (LOCK, SAVED_STATE)]
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            for name in sorted(names, key=lambda name: name == FILE):  # until the last, it is not taken for a home
                _copy(home / name, folder / name, tell)
            check_database(folder / FILE, shown_as=folder / FILE)
            choose_home(folder)
        except (OSError, CompanionError):
            _remove(folder, names)
            raise
        _remove(home, [*names, SAVED_STATE])


def _copy(source: Path, target: Path, tell: OnProgress) -> None:
    tell(Progress("Copying"))
    if source.is_dir():
        target.mkdir(mode=0o700)
        for child in source.iterdir():
            _copy(child, target / child.name, tell)
    else:
        with Path(shutil.copy2(source, draft := target.with_name(f".{target.name}.tmp"))).open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(target)
    sync_folder(target.parent)


def _remove(folder: Path, names: list[str]) -> None:
    for name in names:
        with suppress(OSError):
            remove(folder / name)


def _hold_back(work: Path, source: Path, now: datetime) -> None:
    """What fell due since the backup may have been done already."""
    try:
        with closing(Store(work)) as store:
            load_identity(store)
            store.set_mark(HELD, int(now.timestamp()))
            for mark in ("backed up", STALE):
                store.set_mark(mark, 0)
        change_setting(work, "life.paused", True)
    except CompanionError as error:
        raise InputError(str(error).replace(str(work), str(source))) from None
