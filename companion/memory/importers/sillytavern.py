"""SillyTavern's chat files. Role-play is imported as fiction."""

import re
from contextlib import suppress
from datetime import datetime
from typing import Any

from companion.clock import month_number
from companion.documents import parse_json
from companion.errors import InputError
from companion.memory.importers.records import Entry, Skipped, Thread, flag, moment, string, table

FORMAT = "SillyTavern chat"
_COMPACT = re.compile(r"(\d{4})-(\d+)-(\d+) ?@(\d+)h ?(\d+)m ?(\d+)s")
_WORDY = re.compile(r"([a-z]{3})[a-z]* (\d+), (\d{4}),? (\d+):(\d+)\s*([ap])m", re.IGNORECASE)


def read(text: str, name: str, skipped: Skipped) -> Thread:
    lines = []
    for line in filter(str.strip, text.split("\n")):
        try:
            lines.append(table(parse_json(line.lstrip("\ufeff").rstrip(", \t"), name)))
        except InputError:
            skipped["lines that are not JSON"] += 1
    return read_messages(lines, name, skipped)


def read_messages(lines: list[dict[str, Any]], name: str, skipped: Skipped) -> Thread:
    if not any("mes" in line for line in lines):
        raise InputError(f"{name}: is not a SillyTavern chat: no line has a `mes`.")
    entries = []
    for line in lines:
        text = string(line.get("mes")) or string(table(line.get("mes")).get("message"))
        if flag(line.get("is_system")):
            skipped["hidden and system messages"] += 1
        elif text.strip():
            speaker = "" if flag(line.get("is_user")) else string(line.get("name")).strip() or "Character"
            entries.append(Entry(speaker, text, _date(line.get("send_date"))))
        elif not line.keys() & {"chat_metadata", "user_name", "character_name"}:
            skipped["messages with no text"] += 1
    # A branch or a later save of a chat starts the same way, and so adds only what is new.
    first = entries[0] if entries else Entry("", "", None)
    return Thread(FORMAT, f"{first.speaker} {first.at}", "", entries, fiction=True)


def _date(value: Any) -> datetime | None:
    with suppress(ValueError):
        if match := _COMPACT.match(string(value).strip()):
            return moment("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}".format(*map(int, match.groups())))
        if match := _WORDY.match(string(value).strip()):
            month = month_number(match[1])
            hour = int(match[4]) % 12 + 12 * (match[6].lower() == "p")
            return moment(f"{match[3]}-{month:02}-{int(match[2]):02}T{hour:02}:{int(match[5]):02}")
    return moment(value)
