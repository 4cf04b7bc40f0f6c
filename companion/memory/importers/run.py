"""An import from start to finish: read each file, tell whose words each entry is, and store what is new."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from companion.documents import clean
from companion.errors import InputError
from companion.events import OnProgress, Progress
from companion.memory.episodes import Memory, Voice
from companion.memory.importers import formats
from companion.memory.importers.files import File, files_in
from companion.memory.importers.keys import digest, keyed, words
from companion.memory.importers.records import Entry, Skipped, Thread
from companion.memory.importers.speakers import Choice, Speakers, listing
from companion.memory.stream import MemoryStream
from companion.memory.text import shorten

_BATCH = 200
_SAMPLES = 3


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
    notices: list[str] = field(default_factory=list)
    """What was read, but may have been misread."""
    speakers: list[str] = field(default_factory=list)
    """The people that the user must choose among, the most talkative first."""
    me: str | None = None
    """The speaker who was taken for the user. Empty for nobody, and None if there is no chat between people."""
    reassigned: int = 0
    """Entries imported before, that become the user's or stop being so."""
    superseded: int = 0
    """Memories that release 0.1.0 made by misreading one of these files, and that are now marked as replaced."""
    own: int = 0
    """How many entries are the user's own words."""
    own_keys: list[str] = field(default_factory=list, repr=False)
    """Their import keys, new or already imported, without fiction and what was since corrected or forgotten."""
    disowned_keys: list[str] = field(default_factory=list, repr=False)
    """The import keys of what was stored as the user's own words, and no longer is."""

    @property
    def changes(self) -> int:
        return self.new + self.reassigned + self.superseded

    def lines(self) -> list[str]:
        span = f", from {self.first:%Y-%m-%d} to {self.last:%Y-%m-%d}" if self.first and self.last else ""
        return [
            f"{', '.join(self.formats)}: {self.new:,} new{span}; {self.known:,} already imported.",
            *(f"  “{sample}”" for sample in self.samples),
            *self._who(),
            *(f"Skipped {what}: {count:,}" for what, count in sorted(self.skipped.items())),
            *self.notices,
            *(f"Could not read {problem}" for problem in self.problems),
        ]

    def _who(self) -> Iterator[str]:
        if self.me is not None:
            speakers = f" The speakers are {listing(self.speakers)}." if self.speakers else ""
            yield f"{self.me or 'Nobody'} was taken for you.{speakers}"
        if self.reassigned:
            yield f"Already imported, with a change of speaker: {self.reassigned:,}"
        if self.superseded:
            yield f"Misread by an earlier release, and replaced: {self.superseded:,}"


@dataclass(frozen=True)
class _Change:
    """An entry to store, or a stored one whose voice is wrong."""

    key: str
    entry: Entry
    at: datetime
    voice: Voice
    stored: Memory | None


def run_import(
    memory: MemoryStream, given: Path, on_progress: OnProgress, *, dry_run: bool = False, me: str | None = None
) -> ImportReport:
    """`me` names the speaker of a WhatsApp or Telegram chat who is the user, or is empty if none is."""
    choice = Choice() if me is None else _choose(given, me, on_progress)
    report, speakers = ImportReport(), Speakers()
    seen: set[str] = set()
    for thread, file in _threads(given, report, on_progress):
        speakers.count(thread)
        changes = _changes(memory, thread, file, choice, seen, report)
        misread, erased = _misread(memory, thread)
        if erased:
            changes, misread = _without_new(changes, file, report), {}
        _count(thread, changes, misread, report)
        if not dry_run:
            for start in range(0, len(changes), _BATCH):
                _store(memory, thread, file, changes[start : start + _BATCH])
            _supersede(memory, misread)
    report.skipped = +report.skipped
    report.speakers, report.own = speakers.to_ask(), len(report.own_keys)
    return report


def check_importable(given: Path, me: str | None = None) -> None:
    """Raises what an import would, if there is nothing to import or `me` names no speaker."""
    if me is None:
        next(_threads(given, ImportReport(), lambda _: None))
    else:
        _choose(given, me, lambda _: None)


def _choose(given: Path, me: str, on_progress: OnProgress) -> Choice:
    """Reads everything once, so that a wrong name is refused before anything is stored."""
    speakers = Speakers()
    for thread, _ in _threads(given, ImportReport(), on_progress):
        speakers.count(thread)
    return speakers.choose(me, str(given))


def _threads(given: Path, report: ImportReport, on_progress: OnProgress) -> Iterator[tuple[Thread, File]]:
    """Each thread that has entries, with its file."""
    given = given.expanduser().absolute()
    with files_in(given) as found:
        alone = len(found) == 1 and found[0].label == str(given)
        attached = formats.attachments(found)
        files = [file for file in found if file.path not in attached]
        report.skipped["attachments"] += len(found) - len(files)
        folder = formats.survey(files, alone)
        for done, file in enumerate(files):
            try:
                threads = [thread for thread in formats.read(file, folder, report.skipped) if thread.entries]
            except InputError as error:
                report.problems.append(str(error))
                continue
            except MemoryError:
                report.problems.append(f"{file.label}: is too large for the memory that is free.")
                continue
            for part, thread in enumerate(threads):
                if thread.format not in report.formats:
                    report.formats.append(thread.format)
                report.notices.extend(thread.notices)
                share = (done + part / len(threads)) / len(files)
                on_progress(Progress(f"Reading {given.name}", int(1000 * share), 1000))
                yield thread, file
    if not report.formats:
        raise InputError(next(iter(report.problems), f"{given}: holds no chats or notes that can be imported."))


def _dated(thread: Thread, file: File) -> Iterator[tuple[str, Entry, datetime | None]]:
    at = next((entry.at for entry in thread.entries if entry.at), file.modified)
    for key, entry in keyed(thread):
        at = entry.at or at
        yield key, entry, at


def _stored(memory: MemoryStream, key: str) -> Memory | None:
    return next(iter(memory.episodes.where("import_key = ?", key)), None)


def _changes(
    memory: MemoryStream, thread: Thread, file: File, choice: Choice, seen: set[str], report: ImportReport
) -> list[_Change]:
    """Also reports the entries that need no change."""
    changes = []
    for key, entry, at in _dated(thread, file):
        if key in seen:
            report.known += 1
            continue
        seen.add(key)
        stored = _stored(memory, key)
        own = choice.is_user(entry.person, thread) if entry.person else not entry.speaker
        if own is None:  # nobody has said who the user is this time, so an earlier answer stands
            own = stored is not None and stored.voice == "user"
        if entry.person:
            report.me = report.me or (entry.speaker if own else "")
        voice: Voice = "user" if own else "other"
        if stored is None or (stored.voice != voice and stored.status != "forgotten"):
            changes.append(_Change(key, entry, memory.local(at), voice, stored))
        else:
            report.known += 1
            if own and stored.status == "current" and not thread.fiction:
                report.own_keys.append(key)
    return changes


def _misread(memory: MemoryStream, thread: Thread) -> tuple[dict[str, Memory], bool]:
    """What release 0.1.0 made of the same file, by key, and whether the user has had any of that forgotten."""
    current, erased = {}, False
    for key, entry in keyed(thread.formerly) if thread.formerly else ():
        if stored := _stored(memory, key):
            erased = erased or words(stored.text) != words(entry.text)
            if stored.status == "current":
                current[key] = stored
    return current, erased


def _without_new(changes: list[_Change], file: File, report: ImportReport) -> list[_Change]:
    """Read anew, the file would bring back what was forgotten."""
    kept = [change for change in changes if change.stored]
    if len(kept) < len(changes):
        report.known += len(changes) - len(kept)
        report.notices.append(f"{file.label}: stays as an earlier release read it, since you had some of it forgotten.")
    return kept


def _count(thread: Thread, changes: list[_Change], misread: dict[str, Memory], report: ImportReport) -> None:
    report.superseded += len(misread)
    report.disowned_keys.extend(key for key, stored in misread.items() if stored.voice == "user")
    for change in changes:
        if change.stored:
            report.known += 1
            report.reassigned += 1
            if change.voice != "user":
                report.disowned_keys.append(change.key)
        else:
            _count_new(change, report)
        current = change.stored is None or change.stored.status == "current"
        if change.voice == "user" and current and not thread.fiction:
            report.own_keys.append(change.key)


def _count_new(change: _Change, report: ImportReport) -> None:
    report.new += 1
    report.first, report.last = min(report.first or change.at, change.at), max(report.last or change.at, change.at)
    if len(report.samples) < _SAMPLES:
        report.samples.append(shorten(words(change.entry.text), 90))


def _supersede(memory: MemoryStream, misread: dict[str, Memory]) -> None:
    if misread:
        with memory.store.transaction():
            for stored in misread.values():
                memory.episodes.change(stored.id, status="replaced")


def _store(memory: MemoryStream, thread: Thread, file: File, changes: list[_Change]) -> None:
    origin = clean(f"{file.label} ({thread.title})" if thread.title else file.label)
    with memory.store.transaction():
        for change in changes:
            speaker = memory.user_name if change.voice == "user" else change.entry.speaker
            if change.stored:
                memory.episodes.change(change.stored.id, voice=change.voice, speaker=speaker)
                # A passage is embedded with its speaker's name.
                memory.store.execute(
                    "DELETE FROM vectors WHERE passage_id IN (SELECT id FROM passages WHERE episode_id = ?)",
                    [change.stored.id],
                )
            else:
                memory.episodes.add(
                    change.entry.text,
                    change.at,
                    kind="note",
                    source="import",
                    voice=change.voice,
                    speaker=speaker,
                    thread=digest(thread.format, thread.key or change.key),
                    importance=change.entry.importance,
                    fiction=thread.fiction,
                    origin=origin,
                    import_key=change.key,
                )
