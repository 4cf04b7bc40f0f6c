"""What every reader produces."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import groupby
from typing import Any

from companion.documents import clean

Skipped = Counter[str]
QUOTATION = "Quotation"
"""The speaker of quoted words, whose author an export does not name."""
DIRECTION_MARKS = re.compile("[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]")


@dataclass(frozen=True)
class Person:
    """A sender in a chat between people, who may be the user."""

    name: str
    account: str = ""
    """Tells namesakes apart, where the export has it."""


@dataclass(frozen=True)
class Entry:
    speaker: str
    """Empty where the format itself says that this is the user."""
    text: str
    at: datetime | None
    """With no zone, it is in the user's. None takes the time of the entry before."""
    importance: int | None = None
    as_exported: str = ""
    """The text with the exporter's markup, if it had any. A later import knows the entry by this."""
    identity: str = ""
    """Marks the message out in every export of its format. A later import knows it by this, not by its thread."""
    person: Person | None = None
    """Whose own words these are. Forwarded and quoted words have nobody."""


@dataclass(frozen=True)
class Thread:
    """One conversation or one file of notes."""

    format: str
    key: str
    """The same whenever this thread is imported, however the file was saved or where it lies."""
    title: str
    entries: list[Entry] = field(default_factory=list)
    fiction: bool = False
    owner: str = ""
    """The account that made the export, if the export says."""
    notices: tuple[str, ...] = ()
    """What may have been misread."""
    formerly: "Thread | None" = None
    """The same file as release 0.1.0 read it, if that was as another format. This thread takes its place."""


def split_quotations(entry: Entry) -> Iterator[Entry]:
    """Lines that start with ">" become entries of their own, which are not the sender's words."""
    for quoted, lines in groupby(entry.text.split("\n"), lambda line: line.startswith("> ") or line == ">"):
        if quoted:
            yield quotation(entry, "\n".join(line[2:] for line in lines))
        else:
            yield replace(entry, text="\n".join(lines))


def quotation(within: Entry, text: str) -> Entry:
    return replace(within, speaker=QUOTATION, text=text, person=None)


def plain_name(name: str) -> str:
    return " ".join(DIRECTION_MARKS.sub("", clean(name)).split())


def table(value: Any) -> dict[str, Any]:
    """Exports leave fields out, null them or change their type from one year to the next."""
    return {key.strip().lower(): item for key, item in value.items()} if isinstance(value, dict) else {}


def string(value: Any) -> str:
    return value if isinstance(value, str) else ""


def keyword(record: dict[str, Any], key: str) -> str:
    """A field that holds a type or an id."""
    value = record.get(key)
    return str(value).strip().lower() if isinstance(value, str | int) else ""


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def flag(value: Any) -> bool:
    return str(value).strip().lower() in ("true", "1")


def moment(value: Any) -> datetime | None:
    """From epoch seconds or milliseconds, or ISO 8601."""
    try:
        try:
            seconds = float(value)
        except ValueError:
            at = datetime.fromisoformat(value.strip())
        else:
            at = datetime.fromtimestamp(seconds / 1000 if seconds > 1e11 else seconds, UTC)
    except (TypeError, ValueError, OverflowError, OSError):
        return None
    return at if 1971 <= at.year <= 2200 else None
