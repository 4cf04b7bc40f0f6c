"""Backing up on time, restoring, and moving the home."""

import io
import os
import shutil
import tempfile
import zlib
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from companion import system
from companion.config import change_setting, salvage_settings
from companion.errors import CompanionError, DamagedError, InputError
from companion.events import OnProgress, Progress, unwatched
from companion.identity.record import load_identity
from companion.paths import SAVED_STATE, choose_home, drop_saved_state, remove, sync_folder, write_atomically
from companion.store.archive import SCRATCH, check_database, is_archive, other_files, unpack, write_archive
from companion.store.backups import FOLDER, REPLACED, STAGED, UNPACKING, automatic, back_up, finish_restore, stamp
from companion.store.database import FILE, LOCK, OURS, OutdatedError, Store, sole_writer
from companion.store.encryption import decrypt, encrypt, is_encrypted

HELD = "held since"
"""A mark: the time of a restore, until the user resumes."""
_STALE = "stale backups"
"""A mark that 0.1.0 may have left: the automatic backups hold something forgotten, and it is not known what."""
_EVERY = timedelta(hours=6)
IN_AN_EXPORT = "backup.zip"
_LATEST = """SELECT total(n) FROM (SELECT seq AS n FROM sqlite_sequence UNION ALL SELECT max(id) FROM snapshots
             UNION ALL SELECT value FROM marks WHERE name = 'edits')"""
"""Grows with every row that is added, and with every correction."""


@dataclass(frozen=True)
class Restored:
    source: Path
    replaced: Path | None
    """Where the files that it replaced were put, if there were any."""
    left_out: tuple[str, ...] = ()
    """Lines of the settings that were not valid, and are now comments."""

    def lines(self) -> list[str]:
        replaced = f" What it replaced is in {self.replaced}." if self.replaced else ""
        return [f"Restored {self.source}.{replaced}", *(f"Left out, as no valid setting: {n}" for n in self.left_out)]


def backup_due(store: Store, now: datetime) -> bool:
    """Whether the last routine backup is old enough, and something has changed since."""
    waited = not 0 <= now.timestamp() - store.mark("backed up at") < _EVERY.total_seconds()
    return waited and _version(store) != store.mark("backed up")


def _version(store: Store) -> int:
    edited_in_place = [
        store.tuples(f"SELECT * FROM {rows}") for rows in ("reminders WHERE pending", "list_items WHERE open")
    ]
    files = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in other_files(store.path.parent)]
    return zlib.crc32(repr([store.value(_LATEST), edited_in_place, files]).encode())


def back_up_now(store: Store, now: datetime) -> None:
    version = _version(store)
    with store.copying:
        back_up(store.path.parent, now, "routine")
        drop_stale_backups(store, now)
    with store.transaction():
        store.set_mark("backed up", version)
        store.set_mark("backed up at", int(now.timestamp()))


def drop_stale_backups(store: Store, now: datetime) -> None:
    """While the database is damaged the stale backups stay, and the next routine backup tries again."""
    if store.mark(_STALE):
        with suppress(DamagedError):
            fresh = back_up(store.path.parent, now, "routine")
            for path in automatic(store.path.parent).keys() - {fresh}:
                path.unlink()
            store.set_mark(_STALE, 0)


def save_copy(store: Store, target: Path, tell: OnProgress, passphrase: str | None = None) -> None:
    home = store.path.parent.resolve()
    if passphrase == "":
        raise InputError("The passphrase is empty.")
    if target.is_dir():
        raise InputError(f"{target}: is a folder. Name a file, such as {target / 'companion.zip'}.")
    if system.is_inside(target, home) and not system.is_same(target.parent, home / FOLDER):
        raise InputError(f"{target}: is inside the companion's home. Keep a backup somewhere else.")
    if target.is_file() and target.stat().st_size and not _is_a_backup(target, passphrase):
        raise InputError(f"{target}: is some other file, and has been left as it is. Choose another name.")
    if not passphrase:
        write_archive(home, target, tell)
        return
    if store.writable:  # the plain copy stays off the target's drive, and where forgetting reaches it after a crash
        (home / FOLDER).mkdir(mode=0o700, exist_ok=True)
    with (
        store.copying,
        tempfile.TemporaryDirectory(prefix=SCRATCH, dir=home / FOLDER if store.writable else None) as name,
    ):
        plain = Path(name, IN_AN_EXPORT)
        write_archive(home, plain, tell)
        tell(Progress("Encrypting"))
        encrypt(plain.read_bytes(), target, passphrase)


def _is_a_backup(path: Path, passphrase: str | None) -> bool:
    if not is_encrypted(path):
        return is_archive(path)
    with suppress(InputError):
        return is_archive(io.BytesIO(decrypt(path, passphrase)))
    return False


def restore(
    home: Path, source: Path | None, now: datetime, tell: OnProgress = unwatched, passphrase: str | None = None
) -> Restored:
    """From a backup or an export, or else the latest automatic backup."""
    if not (source := source or next(reversed(automatic(home)), None)):
        raise InputError(f"{home}: has no automatic backup. Name a backup file.")
    if source.is_dir():
        source = source / IN_AN_EXPORT
    work = home / UNPACKING
    content = io.BytesIO(decrypt(source, passphrase)) if is_encrypted(source) else None
    with sole_writer(home):
        finish_restore(home)
        shutil.rmtree(work, ignore_errors=True)
        work.mkdir(mode=0o700)
        try:
            unpack(source, work, tell, content=content)
            left_out = _hold_back(work, source, now)
            earlier = len(list((home / REPLACED).glob(f"{stamp(now)}*")))
            name = stamp(now) + (f"-{earlier + 1}" if earlier else "")
            write_atomically(work / REPLACED, name)
            system.replace(work, home / STAGED)
        finally:
            shutil.rmtree(work, ignore_errors=True)
        drop_saved_state(home)
        finish_restore(home)
    kept = home / REPLACED / name
    return Restored(source, kept if kept.exists() else None, tuple(left_out))


def move_home(home: Path, folder: Path, tell: OnProgress = unwatched) -> None:
    """Make `folder` the usual home. A companion that lives there is used; otherwise this one, closed, moves."""
    if (folder / FILE).exists():
        with suppress(OutdatedError), closing(Store(folder, only_read=True)) as store:
            load_identity(store)
        choose_home(folder)
        return
    held = {path.name.lower() for path in folder.iterdir()} if folder.exists() else set()
    if system.is_inside(folder, home) or held - system.LITTER - {LOCK}:
        raise InputError(f"{folder}: choose an empty folder outside the present one, or one with a companion in it.")
    with sole_writer(home):
        names = [name for name in OURS if (home / name).exists() and name not in (LOCK, SAVED_STATE, "cache")]
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            for name in sorted(names, key=lambda name: name == FILE):  # until the last, it is not taken for a home
                _copy(home / name, folder / name, tell)
            check_database(folder / FILE, shown_as=folder / FILE)
            choose_home(folder)
        except (OSError, CompanionError):
            _remove(folder, names)
            raise
        _remove(home, names)
        drop_saved_state(home)


def _copy(source: Path, target: Path, tell: OnProgress) -> None:
    tell(Progress("Copying"))
    if source.is_dir():
        target.mkdir(mode=0o700)
        for child in source.iterdir():
            _copy(child, target / child.name, tell)
    else:
        draft = target.with_name(f".{target.name}.tmp")
        with Path(shutil.copy2(source, draft)).open("rb+") as file:
            os.fsync(file.fileno())
        system.replace(draft, target)
    sync_folder(target.parent)


def _remove(folder: Path, names: list[str]) -> None:
    for name in names:
        with suppress(OSError):
            remove(folder / name)


def _hold_back(work: Path, source: Path, now: datetime) -> list[str]:
    """What fell due since the backup may have been done already. Returns the settings that had to be left out."""
    try:
        with closing(Store(work)) as store:
            load_identity(store)
            store.set_mark(HELD, int(now.timestamp()))
            for mark in ("backed up", _STALE):
                store.set_mark(mark, 0)
        left_out = salvage_settings(work)
        change_setting(work, "life.paused", True)
    except CompanionError as error:
        raise InputError(str(error).replace(str(work), str(source))) from None
    return left_out
