"""From messages to tokens, through the model's own chat template, with what people wrote kept as plain text."""

import re
import string
from collections.abc import Sequence
from typing import Any

from llama_cpp.llama_chat_format import Jinja2ChatFormatter

from companion.errors import ModelError
from companion.model.engine.native import Vocabulary
from companion.model.engine.reasoning import close_open_block
from companion.model.protocol import Message

_BREAK = "\0"
_DATE = "\x01date\x01"
_ANSWER = "\x01answer\x01"
_LABEL = string.ascii_letters + " ':"


class _Formatter(Jinja2ChatFormatter):  # type: ignore[misc]
    @staticmethod
    def strftime_now(_: str) -> str:
        return _DATE


class Template:
    """A control token spelled inside a message gets a break after its first character, and the rendered prompt is
    tokenized between breaks. So the spelling can never become the token, and all other text tokenizes as it did in
    training. llama.cpp's `parse_special=False` is not enough: it still matches tokens such as `<think>`.
    """

    def __init__(self, source: str, vocabulary: Vocabulary) -> None:
        if not source:
            raise ModelError("it has no chat template, so it is not a chat model")
        self._vocabulary = vocabulary
        spellings = [text for text in vocabulary.special_texts if len(text) > 1 and text.strip(" \t\n▁")]
        self._special = re.compile(f"(?={'|'.join(map(re.escape, spellings)) or '(?!)'})(.)", re.DOTALL)
        self._unbreakable = dict.fromkeys([0, 1, *(ord(text) for text in vocabulary.control_texts if len(text) == 1)])
        probe = [Message("system", "Probe-1"), Message("assistant", "a"), Message("user", "b")]
        self._lead_in = self._left_out_of_history = ""
        self.end_of_turn: int | None = None
        """What follows an answer in the history. llama.cpp does not always know it for an end."""
        try:
            self._formatter = _Formatter(
                source, vocabulary.spelling(vocabulary.eos), vocabulary.spelling(vocabulary.bos)
            )
            self._study_answers()
        except Exception as error:  # a template is a program from the model's author, and can raise anything
            raise ModelError(f"its chat template does not work: {error}") from None
        self._takes_system = self._accepts([probe[0], probe[2]])
        self._takes_greeting = self._accepts(probe)

    def tokens(self, messages: Sequence[Sequence[Any]], opening: str = "") -> list[int]:
        """The prompt up to where the model's answer goes on."""
        turns = self._fit([Message(role, self._defuse(text, role)) for role, text in messages])
        if self._left_out_of_history:
            turns = [Message(role, _ANSWER + text if role == "assistant" else text) for role, text in turns]
        try:
            text = close_open_block(self._render(turns)).replace(_ANSWER, self._left_out_of_history)
        except Exception as error:
            raise ModelError(f"The model's chat template refused this conversation: {error}") from None
        tokens = self._split(text + self._lead_in + self._defuse(opening))
        vocabulary = self._vocabulary
        return [vocabulary.bos, *tokens] if vocabulary.starts_with_bos and tokens[:1] != [vocabulary.bos] else tokens

    def _study_answers(self) -> None:
        """Compare where the model is asked to write with where its answer stands a turn later.

        Some templates stop short of the answer, which has to be led in. Others open it with an empty thought that they
        drop afterwards, so that every reply would be evaluated twice and no example would look like the real thing.
        """
        question = Message("user", "Probe-1")
        exchange = [question, Message("assistant", "Probe-2"), Message("user", "Probe-3")]
        asked = close_open_block(self._render([question]))
        if question.text not in asked:
            raise ValueError("it leaves out what the user says")
        before, found, after = self._render(exchange).partition("Probe-2")
        if not found:
            raise ValueError("it leaves out the model's own turns")
        asked, before = (text.partition(question.text)[2] for text in (asked, before))
        if before.startswith(asked):
            self._lead_in = before[len(asked) :].rstrip(" ")
        elif asked.startswith(before):
            self._left_out_of_history = asked[len(before) :]
        ends = [text for text in self._vocabulary.special_texts if text.strip() and after.startswith(text)]
        if ends:
            self.end_of_turn = self._vocabulary.tokenize(max(ends, key=len))[-1]

    def _split(self, text: str) -> list[int]:
        return [token for part in text.split(_BREAK) for token in self._vocabulary.tokenize(part)]

    def _defuse(self, text: str, role: str = "") -> str:
        text = self._special.sub(lambda match: match[1] + _BREAK, text.translate(self._unbreakable))
        # A template may look for switches, such as `/think`, in the system prompt, which quotes the user.
        return re.sub(r"/(?=[a-z_]{5})", f"/{_BREAK}", text) if role == "system" else text

    def _fit(self, messages: list[Message]) -> list[Message]:
        """Many templates insist on strict turn-taking that starts with the user, and some have no system role."""
        turns: list[Message] = []
        for role, text in messages:
            if role == "system" and not self._takes_system:
                role = "user"
            if turns and turns[-1].role == role:
                turns[-1] = Message(role, f"{turns[-1].text}\n\n{text}")
            elif role != "assistant" or self._takes_greeting or any(turn.role == "user" for turn in turns):
                turns.append(Message(role, text))
        return turns if any(turn.role == "user" for turn in turns) else [*turns, Message("user", "")]

    def _accepts(self, messages: list[Message]) -> bool:
        try:
            return messages[0].text in self._render(messages)
        except Exception:
            return False

    def _render(self, messages: list[Message]) -> str:
        turns = [{"role": role, "content": text} for role, text in messages]
        rendered = self._formatter(messages=turns, enable_thinking=False).prompt
        # The system's date need not be the companion's, and would void every cached prefix at midnight.
        while _DATE in rendered:
            before, _, after = rendered.partition(_DATE)
            rendered = before.rstrip(_LABEL) + after.removeprefix(".").removeprefix("\n")
        return str(rendered)
