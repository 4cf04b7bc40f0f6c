"""Markdown and text notes, and the memory files of OpenClaw and Hermes."""

import re
from datetime import datetime
from pathlib import PurePosixPath
from typing import Any

import frontmatter
import yaml
from frontmatter.default_handlers import YAMLHandler

from companion.memory.importers.records import Entry, Skipped, Thread, moment

NOTES, OPENCLAW, HERMES = "notes", "OpenClaw folder", "Hermes folder"
_OPENCLAW_FILES = ("soul.md", "identity.md", "agents.md", "user.md", "memory.md")
_LONGEST_FRONT_MATTER = 1 << 15
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_DREAM = re.compile(r"(?ims)^##[ \t]+(?:Light|REM|Deep) Sleep\b.*?(?=^##?[ \t]|\Z)")
_COMMENT = re.compile(r"<!--[^\n]{0,500}?-->")
_IMPORTANCE = re.compile(r"<!--\s*importance:\s*(10|[1-9])\s*-->", re.IGNORECASE)
_BULLET = re.compile(r"(?m)^(?:[-*+]|\d+\.)[ \t]+")
_UNFILLED = re.compile(r"[^:\n]{1,40}:[*_\s]*(?:\([^)]*\))?[*_\s]*")


def folder_format(paths: list[PurePosixPath]) -> str:
    names = {str(path).lower() for path in paths}
    if any(name.endswith(("memories/memory.md", "memories/user.md")) for name in names):
        return HERMES
    # Anyone's notes may have an identity.md, so it takes a second sign beside it.
    personas = {path.parent for path in paths if path.name.lower() in ("soul.md", "identity.md")}
    signs = {path for path in paths if path.parent in personas and path.name.lower() in _OPENCLAW_FILES}
    daily = any(path.parent.name.lower() == "memory" and path.parent.parent in personas for path in paths)
    return OPENCLAW if len(signs) + daily > 1 else NOTES


def holds_memories(path: PurePosixPath) -> bool:
    """In an agent's folder, the rest is its persona, skills and settings."""
    return path.name.lower() in ("memory.md", "user.md") or path.parent.name.lower() in ("memory", "memories")


def read_note(text: str, path: PurePosixPath) -> Thread:
    at, text = _dated(text, path)
    return Thread(NOTES, str(at or ""), "", [Entry("", text, at)] if text.strip() else [])


def read_agent_memory(text: str, path: PurePosixPath, agent: str, skipped: Skipped) -> Thread:
    at, text = _dated(text, path)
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


def _dated(text: str, path: PurePosixPath) -> tuple[datetime | None, str]:
    """What only looks like front matter stays part of the text."""
    try:
        front, body = frontmatter.parse(text, handler=_AsTyped())
    except (yaml.YAMLError, RecursionError):
        front, body = {}, text
    stated = [value for key, value in front.items() if key.lower() in ("date", "created") and isinstance(value, str)]
    day = _DATE.search(" ".join([*stated[:1], path.name]))
    return moment(f"{day[0]}T12:00") if day else None, body if front else text
