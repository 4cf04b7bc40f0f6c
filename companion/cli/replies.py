"""A reply in the terminal. Each line of a receipt starts with a bar, which the model's words never hold."""

import signal
import threading
from collections.abc import Callable
from typing import Any

from companion.agent.actions import Action
from companion.agent.reply import Reply
from companion.cli.terminal import aside, brief, one_line, show
from companion.journal.markdown import unescape

_BAR = "┃"
_LABELS = {"failed": "not done", "needs consent": "question", "needs detail": "question"}


def receipt_lines(action: Action) -> str:
    text = f"[{_LABELS.get(action.status, action.status)}] {unescape(action.receipt.replace('**', ''))}"
    return "\n".join(f"{_BAR} {line}" for line in text.splitlines() if line)


def as_data(reply: Reply) -> dict[str, Any]:
    def of_action(action: Action) -> dict[str, Any]:
        return {name: getattr(action, name) for name in ("id", "tool", "arguments", "ok", "status", "receipt")}

    return {name: getattr(reply, name) for name in ("text", "words", "ending", "notices", "trace", "id")} | {
        "recalled": [brief(memory) for memory in reply.recalled],
        "actions": [of_action(action) for action in reply.actions],
        "receipts": [of_action(action) for action in reply.receipts],
    }


def stream(speak: Callable[..., Reply], name: str = "") -> Reply:
    stop, mid_line = threading.Event(), False

    def on_text(piece: str) -> None:
        nonlocal mid_line
        lead = f"{name}> " if name and not mid_line else ""
        show(lead + (piece if mid_line else piece.lstrip()).replace(_BAR, "|"), end="")
        mid_line = True

    def on_action(action: Action) -> None:
        nonlocal mid_line
        if mid_line:
            show()
        show(receipt_lines(action))
        mid_line = False

    def interrupt(*_: object) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()

    before = signal.signal(signal.SIGINT, interrupt)
    try:
        reply = speak(on_text=on_text, stop=stop, on_action=on_action)
    finally:
        signal.signal(signal.SIGINT, before)
        if mid_line:
            show()
    recalled = [f"  recalled {one_line(memory)}" for memory in reply.recalled]
    for line in (*recalled, *reply.notices, *(f"  trace: {step}" for step in reply.trace)):
        aside(line)
    return reply
