"""WhatsApp's "Export chat". Its own lines are in the phone's language, so they are told by their form alone."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePosixPath

from companion.errors import InputError
from companion.memory.importers.records import (
    DIRECTION_MARKS,
    Entry,
    Person,
    Skipped,
    Thread,
    plain_name,
    quotation,
    split_quotations,
)
from companion.memory.importers.stamps import FIRST_YEAR, LAST_YEAR, Stamp, date_order, stamp_of, unknown_marks

FORMAT = "WhatsApp chat"
SUFFIXES = (".txt", ".text")
_LRM = "\u200e"
"""After a space, iOS puts this direction mark before whatever the sender did not type."""
_OTHER_MARKS = re.compile(rf"(?<=[^ \n]){_LRM}|(?!{_LRM}){DIRECTION_MARKS.pattern}")
_SENDER = re.compile(r"(.{1,80}?):(?:\s|$)")
_SENDER_WITHOUT_SPACE = re.compile(r"([^:]{1,40}):(?![\d/])")
_QUOTE_MARKS = re.compile('["“”„«»]')
_TAG = rf"{_LRM}?<(?![A-Za-z]+\d?>)[^\W\d][^<>=/@\n]{{1,200}}>"
"""Such as <Media omitted>, <attached: a.jpg> or the note that a message was edited."""
_TAG_AT_AN_END = re.compile(rf"\A{_TAG}(?!\S)|(?<!\S){_TAG}\Z")
_FORWARDED = re.compile(rf"{_LRM}?\[[^\W\d][^\d\[\]\n]{{2,30}}\](?:\s|$)")
"""Newer exports start such a message with a label in brackets. Older ones do not mark it."""
_ANDROID_FILE = re.compile(r"(?P<name>.{1,200}\.\w{0,5}) \((?P<label>[^()]{1,40})\)")
_IOS_FILE = re.compile(r"<[^<>:]{1,40}: ?(?P<name>[^<>]{1,200})>")
_MEDIA_NAME = re.compile(r"[A-Z]{3}-\d{8}-WA\d+\.\w*")
_DOCUMENT_NAME = re.compile(r"\S{1,200}\.\w{2,5}|.{1,200} •")
_COPIED = re.compile(r"\[(?=[^\]\n]{0,30}\d[:.]\d\d)(?=[^\]\n]{0,30}\d[-/.]\d)[^\]\n]{8,40}\] [^:\n]{1,80}: ")
"""How each message starts when several are copied, and pasted into another."""


@dataclass(frozen=True, slots=True)
class _Message:
    number: int
    """Of its first line."""
    stamp: Stamp
    sender: str
    """Empty for a system line."""
    lines: list[str]
    marked: bool
    """iOS starts the line of a message that has an attachment with a direction mark."""


def is_named_as_export(path: PurePosixPath) -> bool:
    return path.suffix.lower() in SUFFIXES and (path.stem.startswith("_chat") or "whatsapp" in path.stem.lower())


def attachments(text: str) -> set[str]:
    """Names that files sent in this chat may have."""
    lines = [line.replace(_LRM, "").strip() for message in _split(text)[1] for line in message.lines]
    found = (_ANDROID_FILE.fullmatch(line) or _IOS_FILE.search(line) for line in lines)
    return {plain_name(match["name"]) for match in found if match}


def read(text: str, path: PurePosixPath, label: str, skipped: Skipped) -> Thread | None:
    """None if the text is not a chat."""
    before, messages = _split(text)
    if not _is_chat(before, messages, is_named_as_export(path)):
        return None
    order, in_doubt = date_order([message.stamp for message in messages])
    times = [message.stamp.read(order) for message in messages]
    notices = _notices(messages, [message for message, at in zip(messages, times, strict=True) if not at], label)
    if in_doubt:
        notices.append(f"{label}: its dates can be read in more than one order, and were read as {order}.")
    skipped["lines before a chat's first message"] += before
    # Android follows a file's name with the same words each time, such as "(file attached)".
    files = filter(None, (_ANDROID_FILE.fullmatch(message.lines[0].lstrip(_LRM)) for message in messages))
    file_labels = {file["label"] for file in files if _MEDIA_NAME.fullmatch(file["name"])}
    entries: list[Entry] = []
    for message, at in zip(messages, times, strict=True):
        if not message.sender:
            skipped["system lines"] += 1
        elif said := list(_entries(message, at, file_labels)):
            entries.extend(said)
        else:
            skipped["media, calls and notices"] += 1
    return Thread(FORMAT, entries[0].identity if entries else "", "", entries, notices=tuple(notices))


def _split(text: str) -> tuple[int, list[_Message]]:
    """How many lines of text stand before the first message, and the messages."""
    lines = _OTHER_MARKS.sub("", text).split("\n")
    starts = {number: start for number, line in enumerate(lines, 1) if (start := _start(number, line))}
    layouts = Counter(start.stamp.layout for start in starts.values())
    layout = max(layouts, key=layouts.__getitem__, default="")
    # A line that someone typed may start with a date too, but seldom just as the phone writes it.
    styles = {start.stamp.style for start in starts.values() if start.sender}
    before = 0
    messages: list[_Message] = []
    for number, line in enumerate(lines, 1):
        start = starts.get(number)
        if start and start.stamp.layout == layout and (start.stamp.style in styles or not messages):
            messages.append(start)
        elif messages:
            messages[-1].lines.append(line.rstrip())
        elif line.strip():
            before += 1
    return before, messages


def _start(number: int, line: str) -> _Message | None:
    """The message that this line begins, if it is stamped."""
    if not (found := stamp_of(line)):
        return None
    stamp, rest = found
    named = _SENDER.match(rest) or (_SENDER_WITHOUT_SPACE.match(rest) if stamp.layout == "brackets" else None)
    sender = ""
    # A colon inside quotation marks is part of a group's new name.
    if named and len(_QUOTE_MARKS.findall(named[1])) % 2 == 0:
        sender, rest = plain_name(named[1]), rest[named.end() :]
    return _Message(number, stamp, sender, [rest.rstrip()], line.startswith(_LRM))


def _is_chat(before: int, messages: list[_Message], named: bool) -> bool:
    """A note may quote a few messages, and a diary may start each line with the time."""
    said = [message for message in messages if message.sender]
    if named and messages and not before:
        return True
    if len(messages) == 1:
        return bool(said) and not before and not any(said[0].lines[1:])
    return len(said) > 2 * before and (named or 2 * len(said) >= len(messages))


def _notices(messages: list[_Message], undated: list[_Message], label: str) -> list[str]:
    notices = []
    if undated:
        first = undated[0]
        fault = f"{label}: line {first.number}: {first.stamp.written!r} is not a time from {FIRST_YEAR} to {LAST_YEAR}."
        if 2 * len(undated) > len(messages):
            remedy = "Export the chat with the phone set to the Gregorian calendar. If this is a note, name it .md."
            raise InputError(f"{fault} {remedy}")
        notices.append(f"{fault} Such a message takes the time of the one before.")
    marks = unknown_marks([message.stamp for message in messages])
    if unknown := next((message for message in messages if message.stamp.mark in marks), None):
        where = f"{label}: line {unknown.number}: {unknown.stamp.written!r}"
        notices.append(f"{where} names a part of the day that is not known, so times may be 12 hours early.")
    return notices


def _entries(message: _Message, at: datetime | None, file_labels: set[str]) -> Iterator[Entry]:
    text = "\n".join(message.lines).rstrip()
    forwarded = _FORWARDED.match(text)
    lines = _typed(text[forwarded.end() :] if forwarded else text, message, file_labels).split("\n")
    # Messages that were pasted in are a quotation, to the end of the one that holds them.
    pasted = (place for place, line in enumerate(lines) if _COPIED.match(line) or _has_sender(line))
    end = 0 if forwarded else next(pasted, len(lines))
    own, quoted = "\n".join(lines[:end]), "\n".join(lines[end:])
    identity = f"{message.stamp.identity} {message.sender}"
    entry = Entry(message.sender, own, at, identity=identity, person=Person(message.sender))
    if own:
        yield from split_quotations(entry)
    if quoted:
        yield quotation(entry, quoted)


def _has_sender(line: str) -> bool:
    start = _start(0, line)
    return bool(start and start.sender)


def _typed(text: str, message: _Message, file_labels: set[str]) -> str:
    """The text without what WhatsApp wrote into it."""
    on_ios = message.stamp.layout != "dash"
    first, *rest = text.lstrip(_LRM).split("\n")
    if (file := _ANDROID_FILE.fullmatch(first)) and file["label"] in file_labels:
        text = "\n".join(line for line in rest if line != file["name"])
    text = _TAG_AT_AN_END.sub("", text).rstrip()
    if on_ios and text.startswith(_LRM):
        return ""
    if on_ios and message.marked:
        above, _, last = text.rpartition("\n")
        caption = last.partition(_LRM)[0].rstrip()
        text = above if _DOCUMENT_NAME.fullmatch(caption) else f"{above}\n{caption}"
    text = text.replace(_LRM, "").strip()
    return "" if text == "null" else text  # Android's word for what it cannot export
