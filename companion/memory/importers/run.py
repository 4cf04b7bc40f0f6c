"""An import from start to finish: tell each file's format, read it, and store what is new."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from companion.documents import clean, decode, parse_json
from companion.errors import InputError
from companion.events import OnProgress, Progress
from companion.memory.importers import chatgpt, notes, sillytavern
from companion.memory.importers.files import CHAT_SUFFIXES, NOTE_SUFFIXES, File, files_in
from companion.memory.importers.records import Entry, Skipped, Thread, table
from companion.memory.stream import MemoryStream
from companion.memory.text import shorten

_BATCH = 200
_SAMPLES = 3
_CARD = "A character card is not a memory: it starts a new companion, with `companion --home NEW init --card FILE`."


@dataclass
class ImportReport:
    formats: list[str] = field(default_factory=list)
    new: int = 0
    known: int = 0
    """Imported before, or imported and since forgotten."""
    first: datetime | None = None
    last: datetime | None = None
    samples: list[str] = field(default_factory=list)
    skipped: Skipped = field(default_factory=Counter)
    """How many of what."""
    problems: list[str] = field(default_factory=list)
    """Files that could not be read, each with its cause."""

    def lines(self) -> list[str]:
        span = f", from {self.first:%Y-%m-%d} to {self.last:%Y-%m-%d}" if self.first and self.last else ""
        return [
            f"{', '.join(self.formats)}: {self.new:,} new{span}; {self.known:,} already imported.",
            *(f"  “{sample}”" for sample in self.samples),
            *(f"Skipped {what}: {count:,}" for what, count in sorted(self.skipped.items())),
            *(f"Could not read {problem}" for problem in self.problems),
        ]


def run_import(memory: MemoryStream, given: Path, on_progress: OnProgress, *, dry_run: bool = False) -> ImportReport:
    report = ImportReport()
    seen: set[str] = set()
    for thread, file, done in _threads(given, report):
        on_progress(Progress(f"Reading {given.name}", int(1000 * done), 1000))
        new = _new_entries(memory, thread, file, seen, report)
        if not dry_run:
            _store(memory, thread, file, new)
    report.skipped = +report.skipped
    return report


def check_importable(given: Path) -> None:
    """Raises what an import would, if there is nothing to import."""
    next(_threads(given, ImportReport()))


def _threads(given: Path, report: ImportReport) -> Iterator[tuple[Thread, File, float]]:
    """Each thread that has entries, with its file and the share of the work done."""
    given = given.expanduser().absolute()
    with files_in(given) as files:
        layout = notes.folder_format([file.path for file in files])
        alone = len(files) == 1 and files[0].label == str(given)
        for done, file in enumerate(files):
            try:
                threads = [thread for thread in _read(file, layout, alone, report.skipped) if thread.entries]
            except InputError as error:
                report.problems.append(str(error))
                continue
            except MemoryError:
                report.problems.append(f"{file.label}: is too large for the memory that is free.")
                continue
            for part, thread in enumerate(threads):
                if thread.format not in report.formats:
                    report.formats.append(thread.format)
                yield thread, file, (done + part / len(threads)) / len(files)
    if not report.formats:
        raise InputError(next(iter(report.problems), f"{given}: holds no chats or notes that can be imported."))


def _read(file: File, layout: str, alone: bool, skipped: Skipped) -> Iterator[Thread]:
    if layout != notes.NOTES and not (file.suffix in NOTE_SUFFIXES and notes.holds_memories(file.path)):
        skipped["persona, skill and settings files"] += 1
    elif file.suffix in NOTE_SUFFIXES:
        text = decode(file.read(), file.label)
        agent = layout != notes.NOTES
        yield notes.read_agent_memory(text, file.path, layout, skipped) if agent else notes.read_note(text, file.path)
    elif file.suffix == ".jsonl":
        yield sillytavern.read(decode(file.read(), file.label), file.label, skipped)
    elif file.suffix in CHAT_SUFFIXES:
        yield from _read_json(file, alone, skipped)
    elif not alone:
        skipped["files of other kinds"] += 1
    elif file.suffix in (".png", ".charx"):
        raise InputError(f"{file.label}: {_CARD}")
    else:
        raise InputError(f"{file.label}: only zip, JSON, JSONL, Markdown and text files, or folders, can be imported.")


def _read_json(file: File, alone: bool, skipped: Skipped) -> Iterator[Thread]:
    items = chatgpt.conversations_in(parse_json(decode(file.read(), file.label), file.label))
    keys = {key for item in items for key in table(item)}
    if "mapping" in keys:
        yield from chatgpt.read(items, skipped)
    elif "mes" in keys:
        yield sillytavern.read_messages([table(item) for item in items], file.label, skipped)
    elif "chat_messages" in keys:
        raise InputError(f"{file.label}: is an export from Claude, which cannot be imported.")
    elif keys & {"spec", "first_mes"} or {"name", "personality"} <= keys:
        raise InputError(f"{file.label}: {_CARD}")
    elif alone:
        raise InputError(f"{file.label}: has no ChatGPT conversations or SillyTavern messages in it.")
    else:
        skipped["files of other kinds"] += 1


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode(errors="replace")).hexdigest()[:32]


def _new_entries(
    memory: MemoryStream, thread: Thread, file: File, seen: set[str], report: ImportReport
) -> list[tuple[str, Entry, datetime]]:
    """An entry is known by its thread, its words and how often they have come before in that thread."""
    new = []
    repeats: Counter[tuple[str, str]] = Counter()
    at = next((entry.at for entry in thread.entries if entry.at), file.modified)
    for entry in thread.entries:
        at = entry.at or at
        if not (words := " ".join(clean(entry.text).split())):
            continue
        exported = " ".join(clean(entry.as_exported).split()) or words
        repeats[entry.speaker, exported] += 1
        key = _digest(thread.format, thread.key, entry.speaker, exported, repeats[entry.speaker, exported])
        if key in seen or memory.store.value("SELECT 1 FROM episodes WHERE import_key = ?", [key]):
            report.known += 1
            continue
        seen.add(key)
        local = memory.local(at)
        new.append((key, entry, local))
        report.new += 1
        report.first, report.last = min(report.first or local, local), max(report.last or local, local)
        if len(report.samples) < _SAMPLES:
            report.samples.append(shorten(words, 90))
    return new


def _store(memory: MemoryStream, thread: Thread, file: File, new: list[tuple[str, Entry, datetime]]) -> None:
    origin = clean(f"{file.label} ({thread.title})" if thread.title else file.label)
    for start in range(0, len(new), _BATCH):
        with memory.store.transaction():
            for key, entry, at in new[start : start + _BATCH]:
                memory.episodes.add(
                    entry.text,
                    at,
                    kind="note",
                    source="import",
                    voice=entry.voice,
                    speaker=entry.speaker or memory.user_name,
                    thread=_digest(thread.format, thread.key or key),
                    importance=entry.importance,
                    fiction=thread.fiction,
                    origin=origin,
                    import_key=key,
                )
