"""ChatGPT's data export."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from companion.memory.importers.records import Entry, Skipped, Thread, flag, listed, moment, string, table

FORMAT = "ChatGPT export"
_SPOKEN = ("text", "multimodal_text", "")
_MARKER = re.compile(
    "\ue200(\\w*)\ue202?([^\ue200\ue201]*)\ue201|[\ue200-\ue206]"
    r"|【\d[\d:]*†[^【】]*】|:contentReference\[oaicite:\d+\]\{index=\d+\}"
)


def conversations_in(document: Any) -> list[Any]:
    found = table(document).get("conversations", document)
    return found if isinstance(found, list) else [found]


def read(conversations: list[Any], skipped: Skipped) -> Iterator[Thread]:
    for conversation in map(table, conversations):
        if not isinstance(conversation.get("mapping"), dict):
            skipped["conversations that could not be read"] += 1
        elif flag(conversation.get("is_do_not_remember")):
            skipped["conversations marked not to be remembered"] += 1
        else:
            started = moment(conversation.get("create_time"))
            title = string(conversation.get("title")) or "Untitled"
            key = string(conversation.get("conversation_id") or conversation.get("id")) or f"{title} {started}"
            thread = Thread(FORMAT, key, title)
            for message in _chosen_branch(conversation, skipped):
                if said := _said(message, skipped):
                    at = moment(message.get("create_time")) or (None if thread.entries else started)
                    speaker, text = said
                    thread.entries.append(Entry(speaker, _MARKER.sub(_in_its_place, text), at, as_exported=text))
            yield thread


def _in_its_place(marker: re.Match[str]) -> str:
    """Citations and widgets go. An entity stands in the sentence for its name, and a link for its label."""
    kind, content = marker[1] or "", marker[2]
    if kind == "url":
        return content.partition("\ue202")[0]
    if kind.endswith("entity"):
        with suppress(ValueError, IndexError, RecursionError):
            return string(listed(json.loads(content))[1])
    return ""


def _chosen_branch(conversation: dict[str, Any], skipped: Skipped) -> list[dict[str, Any]]:
    """From the current node back to the root. The other branches are edits and regenerations."""
    nodes = {name: table(node) for name, node in conversation["mapping"].items()}
    messages = {name: table(node.get("message")) for name, node in nodes.items()}
    name = string(conversation.get("current_node"))
    if name not in nodes:
        parents = {string(node.get("parent")) for node in nodes.values()}
        leaves = [(moment(messages[leaf].get("create_time")), leaf) for leaf in nodes if leaf not in parents]
        name = max(reversed(leaves), key=lambda leaf: leaf[0].timestamp() if leaf[0] else 0, default=(None, ""))[1]
    branch = []
    while name in messages:
        branch.append(messages.pop(name))
        name = string(nodes[name].get("parent"))
    skipped["edited or regenerated messages"] += sum(map(bool, messages.values()))
    return [message for message in reversed(branch) if message]


def _said(message: dict[str, Any], skipped: Skipped) -> tuple[str, str] | None:
    role = string(table(message.get("author")).get("role")).strip().lower()
    content = table(message.get("content"))
    if (
        role not in ("user", "assistant")
        or string(message.get("recipient")).strip().lower() not in ("all", "")
        or string(content.get("content_type")).strip().lower() not in _SPOKEN
        or flag(table(message.get("metadata")).get("is_visually_hidden_from_conversation"))
    ):
        skipped["system, tool, reasoning and hidden messages"] += 1
        return None
    parts = content.get("parts")
    # Voice chats keep their transcript in an object.
    texts = [
        string(part) or string(table(part).get("text")) for part in (parts if isinstance(parts, list) else [parts])
    ]
    if not (text := "\n".join(filter(None, texts)).strip()):
        skipped["messages with no text"] += 1
        return None
    return "" if role == "user" else "ChatGPT", text
