"""Markdown and text notes, and the memory files of OpenClaw and Hermes."""

import re
from contextlib import suppress
from datetime import datetime
from pathlib import PurePosixPath
from typing import Any

import frontmatter
import yaml
from frontmatter.default_handlers import YAMLHandler

from companion.clock import MONTH_NAMES, month_number
from companion.memory.importers.files import NOTE_SUFFIXES
from companion.memory.importers.records import Entry, Skipped, Thread, moment

NOTES, OPENCLAW, HERMES = "notes", "OpenClaw folder", "Hermes folder"
_OPENCLAW_FILES = ("soul.md", "identity.md", "agents.md", "user.md", "memory.md")
_LONGEST_FRONT_MATTER = 1 << 15
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_YEAR, _DAY = r"(?P<year>(?:19|20)\d\d)", r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_MONTH, _GAP = rf"(?<![a-z])(?P<month>{MONTH_NAMES})", r"[-_.,/\s]{1,3}"
_DATES = [
    re.compile(rf"(?<!\d){pattern}(?!\d)", re.IGNORECASE)
    for pattern in (
        rf"{_YEAR}(?P<gap>[-_./ ])(?P<month>\d\d?)(?P=gap){_DAY}",
        rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)(?:\d{{4}}|\d{{6}})?",
        rf"{_DAY}{_GAP}(?:of )?{_MONTH}{_GAP}{_YEAR}",
        rf"{_MONTH}{_GAP}{_DAY}{_GAP}{_YEAR}",
        rf"{_YEAR}{_GAP}{_MONTH}{_GAP}{_DAY}",
        # With the year last, only dots or a day over 12 tell the day from the month.
        rf"{_DAY}\.(?P<month>\d\d?)\.{_YEAR}",
        rf"(?P<day>1[3-9]|[23]\d){_GAP}(?P<month>\d\d?){_GAP}{_YEAR}",
        rf"(?P<month>\d\d?){_GAP}(?P<day>1[3-9]|[23]\d){_GAP}{_YEAR}",
    )
]
_YEAR_LAST = re.compile(rf"(?<!\d)\d\d?{_GAP}\d\d?{_GAP}{_YEAR}(?!\d)")
_IN_FOLDERS = re.compile(r"\d{4}/\d\d?/\d\d?")
_DREAM = re.compile(r"(?ims)^##[ \t]+(?:Light|REM|Deep) Sleep\b.*?(?=^##?[ \t]|\Z)")
_COMMENT = re.compile(r"<!--[^\n]{0,500}?-->")
_IMPORTANCE = re.compile(r"<!--\s*importance:\s*(10|[1-9])\s*-->", re.IGNORECASE)
_BULLET = re.compile(r"(?m)^(?:[-*+]|\d+\.)[ \t]+")
_UNFILLED = re.compile(r"[^:\n]{1,40}:[*_\s]*(?:\([^)]*\))?[*_\s]*")


def resembles(paths: list[PurePosixPath]) -> str:
    """The agent whose files have such names, if any."""
    if any(path.parent.name.lower() == "memories" and _is_core_memory(path) for path in paths):
        return HERMES
    personas = {path.parent for path in paths if path.name.lower() in ("soul.md", "identity.md")}
    signs = {path for path in paths if path.parent in personas and path.name.lower() in _OPENCLAW_FILES}
    daily = any(path.parent.name.lower() == "memory" and path.parent.parent in personas for path in paths)
    return OPENCLAW if len(signs) + daily > 1 else NOTES


def folder_format(paths: list[PurePosixPath]) -> str:
    """Anyone's notes may have an Identity.md and a Memory.md, so the more other notes there are, the more is asked."""
    notes = [path for path in paths if path.suffix.lower() in NOTE_SUFFIXES]
    others = [path for path in notes if not _belongs_to_an_agent(path)]
    if not others:
        return resembles(notes)
    # An agent names its own files in capitals.
    signs = [path for path in notes if path.stem.isupper() or path.parent.name == "memory"]
    if 2 * sum(not path.stem.isupper() for path in others) > len(notes):
        top = next((folder for folder in min(paths).parents if folder in max(paths).parents), None)
        signs = _where_an_agent_keeps_them(signs, top)
    return resembles(signs)


def _where_an_agent_keeps_them(paths: list[PurePosixPath], top: PurePosixPath | None) -> list[PurePosixPath]:
    souls = {path.parent for path in paths if path.name == "SOUL.md"}
    workspaces = {folder for folder in souls if folder == top or folder.name.startswith("workspace")}
    places = workspaces | {folder / "memory" for folder in workspaces}
    if top is not None:
        places.add(top / "memories")
    return [path for path in paths if path.parent in places]


def _belongs_to_an_agent(path: PurePosixPath) -> bool:
    return path.name.lower() in _OPENCLAW_FILES or path.parent.name == "memory" or "skills" in path.parts


def _is_core_memory(path: PurePosixPath) -> bool:
    return path.name.lower() in ("memory.md", "user.md")


def holds_memories(path: PurePosixPath) -> bool:
    """In an agent's folder, the rest is its persona, skills and settings."""
    return _is_core_memory(path) or path.parent.name.lower() in ("memory", "memories")


def read_note(text: str, path: PurePosixPath, skipped: Skipped) -> Thread:
    stated, text = _front_matter(text)
    # Stored keys hold only an ISO date, so a note that is dated another way must be known without its date.
    iso = _ISO_DATE.search(f"{stated} {path.name}")
    key = moment(f"{iso[0]}T12:00") if iso else None
    at = _day_in(stated) or _day_in(path.name) or _day_in_folders(path) or key
    if at is None and (stated or _YEAR_LAST.search(path.name)):
        skipped["unclear dates of notes, which take their file's time"] += 1
    return Thread(NOTES, str(key or ""), "", [Entry("", text, at)] if text.strip() else [])


def read_agent_memory(text: str, path: PurePosixPath, agent: str, skipped: Skipped) -> Thread:
    stated, text = _front_matter(text)
    at = _day_in(stated) or _day_in(path.name)
    text, dreams = _DREAM.subn("", text)
    skipped["generated dream sections"] += dreams
    thread = Thread(agent, path.name.lower(), "")
    for block in re.split(r"(?m)^\s*§\s*$", text) if agent == HERMES else _blocks(text):
        importance = _IMPORTANCE.search(block)
        words = _COMMENT.sub("", block).strip()
        if re.search(r"\w", words) and not (agent == OPENCLAW and _UNFILLED.fullmatch(words)):
            thread.entries.append(Entry(agent.split()[0], words, at, int(importance[1]) if importance else None))
    return thread


def _blocks(text: str) -> list[str]:
    """Each bullet and each paragraph, without the headings."""
    text = re.sub(r"(?m)^#{1,6}[ \t].*$", "", text)
    return [item for paragraph in re.split(r"\n\s*\n", text) for item in _BULLET.split(paragraph)]


class _AsTyped(YAMLHandler):
    def load(self, fm: str, **_: object) -> Any:
        return yaml.load(fm, yaml.BaseLoader) if len(fm) <= _LONGEST_FRONT_MATTER else None


def _front_matter(text: str) -> tuple[str, str]:
    """The date that it states, and the text after it. What only looks like front matter stays part of the text."""
    try:
        front, body = frontmatter.parse(text, handler=_AsTyped())
    except (yaml.YAMLError, RecursionError):
        front, body = {}, text
    stated = [value for key, value in front.items() if key.lower() in ("date", "created") and isinstance(value, str)]
    return stated[0] if stated else "", body if front else text


def _day_in_folders(path: PurePosixPath) -> datetime | None:
    """As in 2024/05/17.md."""
    date = "/".join([*path.parts[-3:-1], path.stem])
    return _day_in(date) if _IN_FOLDERS.fullmatch(date) else None


def _day_in(text: str) -> datetime | None:
    for match in filter(None, (pattern.search(text) for pattern in _DATES)):
        with suppress(ValueError):  # ignoring case, a pattern also takes the long s of old print
            month = int(match["month"]) if match["month"].isdigit() else month_number(match["month"])
            if at := moment(f"{int(match['year'])}-{month:02}-{int(match['day']):02}T12:00"):
                return at
    return None
