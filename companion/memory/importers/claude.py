"""Claude's data export."""

import re
from collections.abc import Iterator
from typing import Any

from companion.memory.importers.records import (
    Entry,
    Skipped,
    Thread,
    keyword,
    listed,
    moment,
    split_quotations,
    string,
    table,
)

FORMAT = "Claude export"
_ROOT = "00000000-0000-4000-8000-000000000000"
"""The parent of a conversation's first message, and of each edit of it."""
_INLINE_THINKING = re.compile(r"<antThinking>.*?(?:</antThinking>|\Z)", re.DOTALL)


def read(conversations: list[Any], skipped: Skipped) -> Iterator[Thread]:
    for conversation in map(table, conversations):
        if not isinstance(conversation.get("chat_messages"), list):
            skipped["conversations that could not be read"] += 1
            continue
        started = moment(conversation.get("created_at"))
        title = string(conversation.get("name")) or "Untitled"
        thread = Thread(FORMAT, string(conversation.get("uuid")) or f"{title} {started}", title)
        for message in _chosen_branch(conversation, skipped):
            skipped["attachments"] += len(listed(message.get("attachments")) or listed(message.get("files")))
            at = moment(message.get("created_at")) or (None if thread.entries else started)
            sender, text = keyword(message, "sender"), _text(message, skipped)
            if not text.strip():
                skipped["messages with no text"] += 1
            elif sender in ("human", "user"):
                thread.entries.extend(split_quotations(Entry("", text, at)))
            elif sender == "assistant":
                thread.entries.append(Entry("Claude", _INLINE_THINKING.sub("", text), at))
            else:
                skipped["system, tool, reasoning and hidden messages"] += 1
        yield thread


def _chosen_branch(conversation: dict[str, Any], skipped: Skipped) -> list[dict[str, Any]]:
    """From the current message, or the latest, back to the root. Without a parent, a message follows the one before."""
    messages = [table(message) for message in conversation["chat_messages"]]
    places = {keyword(message, "uuid"): place for place, message in enumerate(messages) if keyword(message, "uuid")}
    parents = [keyword(message, "parent_message_uuid") for message in messages]
    if not places.keys() & parents:
        return messages
    leaves = set(range(len(messages))) - {places.get(parent) for parent in parents}
    times = [at.timestamp() if (at := moment(message.get("created_at"))) else 0 for message in messages]
    latest = max(leaves, key=lambda leaf: (times[leaf], leaf), default=len(messages) - 1)
    place = places.get(keyword(conversation, "current_leaf_message_uuid"), latest)
    branch: dict[int, dict[str, Any]] = {}
    while place >= 0 and place not in branch:
        branch[place] = messages[place]
        if parents[place] == _ROOT:
            break
        place = places.get(parents[place], place - 1)
    skipped["edited or regenerated messages"] += len(messages) - len(branch)
    return list(branch.values())[::-1]


def _text(message: dict[str, Any], skipped: Skipped) -> str:
    """Beside the blocks stands a flat `text`, which has the thinking in it. Older exports have only that."""
    blocks = [table(block) for block in listed(message.get("content"))]
    if not blocks:
        return string(message.get("text"))
    texts = [string(block.get("text")) for block in blocks if keyword(block, "type") == "text"]
    skipped["thinking, tool and other blocks"] += len(blocks) - len(texts)
    return "\n\n".join(text.strip() for text in texts if text.strip())
