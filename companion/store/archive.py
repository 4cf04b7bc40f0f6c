"""A backup: one zip of the database, the settings and the journal, with a manifest of their checksums."""

import errno
import hashlib
import json
import os
import shutil
import sqlite3
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path, PureWindowsPath
from typing import IO, cast

from companion import system
from companion.config import FILE as SETTINGS
from companion.documents import ZIP_FAULTS
from companion.errors import DamagedError, InputError, StoreError
from companion.events import OnProgress, Progress, unwatched
from companion.paths import sync_folder

DATABASE = "companion.db"
_FOLDERS = ("journal", "probes")
CONTENTS = (DATABASE, SETTINGS, *_FOLDERS)
SCRATCH = ".backup-"
_MANIFEST = "manifest.json"
_FORMAT = 1
LARGEST_MANIFEST = 16 << 20


def write_archive(home: Path, target: Path, tell: OnProgress = unwatched, *, lean: bool = False) -> None:
    """The zip gets its name only once it has been read back and found whole. The companion may be running meanwhile.

    A `lean` one has no embeddings, which are made again when they are missing.
    """
    try:
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=SCRATCH, dir=target.parent) as scratch:
            tell(Progress("Copying the database"))
            copy, draft = Path(scratch, DATABASE), Path(scratch, "draft.zip")
            with reading(home / DATABASE) as source:
                source.execute("VACUUM INTO ?", [str(copy)])
            if lean:
                with closing(sqlite3.connect(copy)) as connection:
                    connection.executescript("PRAGMA journal_mode=OFF; PRAGMA secure_delete=ON; DELETE FROM vectors")
            tell(Progress("Checking the copy"))
            check_database(copy, shown_as=home / DATABASE)
            files = {DATABASE: copy} | {path.relative_to(home).as_posix(): path for path in other_files(home)}
            _pack(files, draft, tell)
            system.replace(draft, target)
        sync_folder(target.parent)
    except (OSError, sqlite3.Error, zipfile.BadZipFile) as error:
        cause = getattr(error, "strerror", None) or error
        if getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_CORRUPT:
            raise DamagedError(f"{home / DATABASE}: the database is damaged: {cause}.") from None
        raise StoreError(f"{target}: the backup could not be written: {cause}.") from None


def other_files(home: Path) -> list[Path]:
    """What a backup has beside the database."""
    paths = [home / SETTINGS, *(path for folder in _FOLDERS for path in sorted((home / folder).rglob("*")))]
    return [path for path in paths if path.suffix != ".tmp" and path.is_file()]


def _pack(files: dict[str, Path], target: Path, tell: OnProgress) -> None:
    target.touch(mode=0o600)
    with target.open("r+b") as file:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
            for number, (name, path) in enumerate(files.items()):
                tell(Progress("Packing", number, len(files)))
                archive.write(path, name)
            sums = {name: _checksum(archive, name) for name in files}  # reading checks each against its CRC
            archive.writestr(_MANIFEST, json.dumps({"format": _FORMAT, "files": sums}, indent=1))
        file.flush()
        os.fsync(file.fileno())


def is_archive(path: Path | IO[bytes]) -> bool:
    with suppress(OSError, *ZIP_FAULTS), zipfile.ZipFile(path) as archive:
        return {_MANIFEST, DATABASE} <= set(archive.namelist())
    return False


def verify(path: Path) -> None:
    """Check a backup against its checksums, with nothing written."""
    with _opened(path) as (archive, files):
        for name, checksum in files.items():
            _require(archive, name, checksum, path)


def unpack(path: Path, folder: Path, tell: OnProgress = unwatched, *, content: IO[bytes] | None = None) -> None:
    """Into an empty folder, checking every file. `content` is the zip, where the file itself is encrypted."""
    with _opened(path, content) as (archive, files):
        if (size := sum(archive.getinfo(name).file_size for name in files)) > shutil.disk_usage(folder).free:
            raise InputError(f"{path}: needs {size >> 20:,} MB of free disk space to unpack.")
        for number, (name, checksum) in enumerate(files.items()):
            tell(Progress("Unpacking", number, len(files)))
            _require(archive, name, checksum, path)
            target = folder / name
            target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            while target.exists():  # two names that differ in letter case, on a disk that ignores it
                target = target.with_stem(f"{target.stem} (2)")
            target.touch(mode=0o600)
            with archive.open(name) as source, target.open("wb") as file:
                shutil.copyfileobj(source, file)
                file.flush()
                os.fsync(file.fileno())
    check_database(folder / DATABASE, shown_as=path)


@contextmanager
def _opened(path: Path, content: IO[bytes] | None = None) -> Iterator[tuple[zipfile.ZipFile, dict[str, str]]]:
    damaged = InputError(f"{path}: is damaged, or is not a backup of a companion.")
    try:
        with zipfile.ZipFile(content or path) as archive:
            if all(member.flag_bits & 1 for member in archive.infolist() if member.file_size) and archive.namelist():
                raise InputError(f"{path}: is a zip with a password. Unpack it, and zip it again without one.")
            with archive.open(_MANIFEST) as file:
                manifest = json.loads(file.read(LARGEST_MANIFEST))
            if manifest["format"] != _FORMAT:
                raise InputError(f"{path}: was written by a newer release. Update Companion.")
            yield archive, {DATABASE: ""} | manifest["files"]
    except (*ZIP_FAULTS, LookupError, TypeError, AttributeError):
        raise damaged from None
    except OSError as error:
        if error.errno in (None, errno.EINVAL):  # a bad stream, or an offset before the start
            raise damaged from None
        raise InputError(f"{error.filename or path}: {error.strerror}.") from None


def _require(archive: zipfile.ZipFile, name: str, checksum: str, shown_as: Path) -> None:
    parts = PureWindowsPath(name).parts
    if parts[0] not in CONTENTS or ".." in parts or _checksum(archive, name) != checksum:
        raise InputError(f"{shown_as}: is damaged: {name} is not what was backed up.")


def check_database(path: Path, shown_as: Path) -> None:
    try:
        with reading(path) as connection:
            verdict = connection.execute("PRAGMA integrity_check(1)").fetchone()[0]
    except sqlite3.Error as error:
        verdict = str(error)
    if verdict != "ok":
        raise DamagedError(f"{shown_as}: the database is damaged: {' '.join(verdict.split())}.")


def address_to_read(path: Path) -> str:
    """In a folder that cannot be written, SQLite cannot make the files that reading a WAL database needs."""
    frozen = not os.access(path.parent, os.W_OK) and not Path(f"{path}-wal").exists()
    address = f"{system.sqlite_address(path.absolute())}?mode=ro"
    return f"{address}&immutable=1" if frozen else address


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(address_to_read(path), uri=True)) as connection:
        yield connection


def _checksum(archive: zipfile.ZipFile, name: str) -> str:
    with archive.open(name) as file:
        return hashlib.file_digest(cast(zipfile.ZipExtFile, file), "sha256").hexdigest()
