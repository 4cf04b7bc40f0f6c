"""A file, a folder or a zip, as one list of files, within stated limits."""

import os
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path, PurePosixPath

from companion.documents import ZIP_FAULTS, decode, read_bytes
from companion.errors import InputError
from companion.memory.importers.records import moment

MOST_FILES = 200_000
DEEPEST_FOLDER = 32
LARGEST_CHAT_FILE = 1 << 30
LARGEST_CHAT_TEXT = 256 << 20
LARGEST_NOTE = 16 << 20
MOST_BYTES = 4 << 30
MOST_EXPANSION = 200
"""Of a zipped file over the size of a note. A real export expands about tenfold."""
NOTE_SUFFIXES = (".md", ".markdown", ".txt", ".text")
CHAT_SUFFIXES = (".json", ".jsonl")


@dataclass(frozen=True)
class File:
    path: PurePosixPath
    """Within what was given."""
    label: str
    """For messages."""
    size: int
    modified: datetime | None
    _read: Callable[[], bytes]

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    def check_size(self, limit: int | None = None) -> None:
        limit = limit or (LARGEST_NOTE if self.suffix in NOTE_SUFFIXES else LARGEST_CHAT_FILE)
        if self.size > limit:
            raise InputError(f"{self.label}: is larger than the limit of {limit >> 20} MB.")

    def text(self, limit: int | None = None) -> str:
        self.check_size(limit)
        try:
            return decode(self._read(), self.label)
        except (*ZIP_FAULTS, OSError) as error:
            raise InputError(f"{self.label}: cannot be unpacked: {error}.") from None


@contextmanager
def files_in(given: Path) -> Iterator[list[File]]:
    if given.is_dir():
        yield _limited(_walk(given), given)
    elif not given.is_file():
        raise InputError(f"{given}: there is no such file or folder.")
    elif zipfile.is_zipfile(given) or given.suffix.lower() == ".zip":
        try:
            archive = zipfile.ZipFile(given)
        except (*ZIP_FAULTS, OSError) as error:
            raise InputError(f"{given}: is a damaged or unfinished zip: {error}.") from None
        with archive:
            yield _limited(_members(archive, given), given)
    else:
        yield [_on_disk(given, given.parent)]


def _hidden(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "node_modules")


def _on_disk(path: Path, root: Path) -> File:
    status, inside = path.stat(), PurePosixPath(root.name, *path.relative_to(root).parts)
    return File(
        inside, str(path), status.st_size, moment(status.st_mtime), partial(read_bytes, path, LARGEST_CHAT_FILE)
    )


def _walk(root: Path) -> Iterator[File]:
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if not _hidden(name)]
        paths = (Path(folder, name) for name in names if not _hidden(name))
        yield from (_on_disk(path, root) for path in paths if path.is_file())


def _members(archive: zipfile.ZipFile, given: Path) -> Iterator[File]:
    for member in archive.infolist():
        path = PurePosixPath(member.filename.replace("\\", "/"))
        if not path.parts or member.is_dir():
            continue
        # A zip of a hidden folder, such as .hermes, starts with that name.
        if not any(map(_hidden, (*path.parts[1:], path.parts[0].lstrip("."), path.name))):
            modified = moment("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}".format(*member.date_time))
            yield File(path, f"{given}: {path}", member.file_size, modified, partial(_unpack, archive, member))


def _unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if member.file_size > max(LARGEST_NOTE, MOST_EXPANSION * member.compress_size):
        raise zipfile.BadZipFile(f"it expands by more than the limit of {MOST_EXPANSION} times")
    with archive.open(member) as file:
        return file.read(member.file_size)  # never more than it declared


def _limited(files: Iterator[File], given: Path) -> list[File]:
    kept: list[File] = []
    total = 0
    for file in files:
        kept.append(file)
        total += file.size if file.suffix in (*NOTE_SUFFIXES, *CHAT_SUFFIXES) else 0
        if len(kept) > MOST_FILES:
            raise InputError(f"{given}: has more than the limit of {MOST_FILES:,} files.")
        if len(file.path.parts) > DEEPEST_FOLDER + 2:
            raise InputError(f"{given}: has folders nested deeper than the limit of {DEEPEST_FOLDER}.")
        if total > MOST_BYTES:
            raise InputError(f"{given}: has more than the limit of {MOST_BYTES >> 30} GB of text.")
    return sorted(kept, key=lambda file: file.path)
