"""Telegram Desktop's JSON export, of one chat or of a whole account."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import PurePosixPath
from typing import Any

from companion.memory.importers.records import (
    Entry,
    Person,
    Skipped,
    Thread,
    keyword,
    listed,
    moment,
    plain_name,
    quotation,
    string,
    table,
)

FORMAT = "Telegram export"
AS_HTML = "looks like Telegram's HTML export. Export again, and choose the format “Machine-readable JSON”."
_JSON = "result.json"
_FIRST_PAGES = ("messages.html", "export_results.html")
_PAGE = re.compile(r"(?:messages\d*|export_results)\.html")
_CHAT_FOLDER = re.compile(r"chat_\d+")
_ESCAPE = re.compile(r"\\\\|\\x(?P<code>[01][0-9A-F])")
_DELETED = "Deleted account"
_LOGIN_CODES = "777000"
"""Telegram's own account."""


def with_json_escapes(text: str) -> str:
    r"""Telegram writes a control character as \x01, which JSON does not allow. Valid JSON comes back unchanged."""
    return _ESCAPE.sub(lambda escape: rf"\u00{escape['code']}" if escape["code"] else escape[0], text)


def is_page(path: PurePosixPath) -> bool:
    return bool(_PAGE.fullmatch(path.name.lower()))


def not_to_read(paths: list[PurePosixPath]) -> set[PurePosixPath]:
    """The files that were sent in the chats, and every web page but the one that shows that there is no JSON."""
    with_json = {path.parent for path in paths if path.name.lower() == _JSON}
    exports = with_json | {path.parent for path in paths if path.name.lower() in _FIRST_PAGES}
    if not exports:
        return set()
    found = set()
    for path in paths:
        sent = any(
            (folder.name == "files" and folder.parent in exports)
            or (_CHAT_FOLDER.fullmatch(folder.name) and folder.parent.parent in exports)
            for folder in path.parents
        )
        spare = path.parent in with_json or (path.parent in exports and path.name.lower() not in _FIRST_PAGES)
        if sent or (is_page(path) and spare):
            found.add(path)
    return found


def chats_in(document: Any) -> list[dict[str, Any]]:
    """Empty unless this is Telegram's: other programs' exports have `messages` too."""
    export = table(document)
    of_account = [chat for key in ("chats", "left_chats") for chat in listed(table(export.get(key)).get("list"))]
    chats = [table(chat) for chat in of_account] or [export]
    messages = (table(message) for chat in chats for message in listed(chat.get("messages")))
    ours = any(keyword(message, "type") in ("message", "service") and "date" in message for message in messages)
    return chats if ours else []


def read(document: Any, skipped: Skipped) -> Iterator[Thread]:
    chats = chats_in(document)
    # The chat of saved messages has its owner's id.
    saved = (keyword(chat, "id") for chat in chats if keyword(chat, "type") == "saved_messages")
    owner = keyword(table(table(document).get("personal_information")), "user_id") or next(saved, "")
    for chat in chats:
        kind = keyword(chat, "type")
        if kind == "verification_codes" or keyword(chat, "id") == _LOGIN_CODES:
            skipped["chats of login codes"] += 1
            continue
        title = plain_name(string(chat.get("name"))) or kind.replace("_", " ")
        thread = Thread(FORMAT, keyword(chat, "id") or title, title, owner=owner)
        for message in map(table, listed(chat.get("messages"))):
            if keyword(message, "type") == "service":
                skipped["system lines"] += 1
            elif entries := list(_entries(message, kind, thread)):
                thread.entries.extend(entries)
            elif "rich_message" in message:
                skipped["messages laid out as articles"] += 1
            else:
                skipped["messages with no text"] += 1
        yield thread


def _entries(message: dict[str, Any], kind: str, thread: Thread) -> Iterator[Entry]:
    speaker, person = _author(message, kind, thread)
    at = moment(message.get("date_unixtime")) or moment(message.get("date"))
    whole = Entry(speaker, "", at, identity=f"{thread.key} {keyword(message, 'id') or at}", person=person)
    parts = listed(message.get("text")) or [message.get("text")]
    for quoted, run in groupby(parts, lambda part: keyword(table(part), "type") == "blockquote"):
        text = "".join(string(part) or string(table(part).get("text")) for part in run)
        if text.strip():
            yield quotation(whole, text) if quoted else replace(whole, text=text)


def _author(message: dict[str, Any], kind: str, thread: Thread) -> tuple[str, Person | None]:
    """The name of whoever wrote the words, and the sender if that is a person who did."""
    for key in ("forwarded_from", "via_bot"):
        if key in message:
            return plain_name(string(message[key])) or _DELETED, None
    name = plain_name(string(message.get("from")))
    account = keyword(message, "from_id").removeprefix("user")
    if kind.endswith("channel") or account.startswith(("channel", "chat")):
        return name or thread.title or _DELETED, None
    name = name or _DELETED
    if kind == "bot_chat" and account == thread.key:
        return name, None
    return name, Person(name, account)
