"""A page's alerts, confirmations and prompts."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from playwright.async_api import Dialog, Error

_KEPT = 50


@dataclass(frozen=True)
class Answer:
    accept: bool
    text: str = ""
    """For a prompt."""


class Dialogs:
    def __init__(self) -> None:
        self.messages: list[str] = []
        self.questions = 0
        """How many have asked for an answer, unlike an alert."""
        self.answer: Answer | None = None
        """With none, an "Are you sure?" belongs to the click that raised it, and a prompt is cancelled."""
        self.decide: Callable[[str, bool], Answer] | None = None
        """Stands in for `answer`. It is given the message, and whether text is asked for."""
        self.replied = ""

    async def respond(self, dialog: Dialog) -> None:
        if dialog.type != "beforeunload":
            self.messages = [*self.messages, dialog.message][-_KEPT:]
        asks = dialog.type in ("confirm", "prompt")
        if asks:
            self.questions += 1
        answer = (asks and self.answer) or Answer(dialog.type != "prompt")
        if asks and not self.answer and self.decide:
            answer = await asyncio.to_thread(self.decide, dialog.message, dialog.type == "prompt")
        self.replied = answer.text
        with suppress(Error):
            if answer.accept:
                await dialog.accept(answer.text or dialog.default_value)
            else:
                await dialog.dismiss()
