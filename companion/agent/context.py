"""What the model sees of the conversation. It only grows at its end, so the model's cache stays warm."""

import json
from collections.abc import Collection, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from datetime import datetime

from companion.errors import ModelError
from companion.model.prompting import prompt_file
from companion.model.protocol import LanguageModel, Message, Prompt, Role
from companion.store.database import Store

# Shares of the model's window. Every token in view slows every new one, so history is trimmed long before it must be.
TRIM_AT = 0.4
OVERDUE_AT = 0.65
"""A script, or a command per message, may never leave time for a rebuild. Past this, trimming at once is cheaper."""
KEEP = 0.1


@dataclass(frozen=True)
class Turn:
    role: Role
    text: str
    """Exactly as the model saw it, with the time and any notes."""
    episode_id: int | None = None
    noted: tuple[int, ...] = ()
    """The episodes that its notes quote."""
    stamp: datetime | None = None
    """The time that it tells, if it tells one."""
    row: int | None = None
    """None for a turn that is off the record."""


@dataclass(frozen=True)
class _Rebuild:
    system: str
    start: int
    ready: Future[bool]


def portrait_heading() -> str:
    return f"\n\n{prompt_file('turn')['portrait']}\n"


def _messages(system: str, turns: Sequence[Turn]) -> list[Message]:
    return [Message("system", system), *(Message(turn.role, turn.text) for turn in turns)]


class ChatContext:
    """Changed by one thread at a time. `turns` is replaced and never mutated, so others can read it."""

    def __init__(self, store: Store, model: LanguageModel) -> None:
        self._store, self._model = store, model
        self._rebuild: _Rebuild | None = None
        rows = store.rows("SELECT * FROM chat_context ORDER BY id")
        self.system: str = next((row["text"] for row in rows if row["role"] == "system"), "")
        self.turns: tuple[Turn, ...] = tuple(
            Turn(
                role=row["role"],
                text=row["text"],
                episode_id=row["episode_id"],
                noted=tuple(json.loads(row["noted"])),
                stamp=datetime.fromisoformat(row["stamp"]) if row["stamp"] else None,
                row=row["id"],
            )
            for row in rows
            if row["role"] != "system"
        )

    @property
    def portrait(self) -> str:
        """The end of the system prompt."""
        return self.system.partition(portrait_heading())[2]

    def messages(self, *more: Turn) -> list[Message]:
        return _messages(self.system, [*self.turns, *more])

    def on_record(self) -> list[Message]:
        return _messages(self.system, [turn for turn in self.turns if turn.row])

    def in_view(self, last_turns: int = 0) -> set[int]:
        return {number for turn in self.turns[-last_turns:] for number in (turn.episode_id, *turn.noted) if number}

    def last_stamp(self) -> datetime | None:
        return next((turn.stamp for turn in reversed(self.turns) if turn.stamp), None)

    def append(self, turns: Sequence[Turn], *, on_record: bool) -> None:
        if on_record:
            with self._store.transaction():
                turns = [replace(turn, row=self._insert(turn)) for turn in turns]
        self.turns = (*self.turns, *turns)

    def remove(self, gone: Collection[Turn]) -> None:
        if rows := [turn.row for turn in gone if turn.row]:
            self._store.execute(
                "DELETE FROM chat_context WHERE id IN (SELECT value FROM json_each(?))", [json.dumps(rows)]
            )
        self.turns = tuple(turn for turn in self.turns if not any(turn is other for other in gone))
        self._rebuild = None

    def switch(self, system: str, start: int = 0) -> None:
        """Take a new system prompt, and drop the turns before `start`."""
        with self._store.transaction():
            self._store.execute("DELETE FROM chat_context WHERE role = 'system'")
            self._insert(Turn("system", system))
            self.remove(self.turns[:start])
        self.system = system

    def prepare(self, system: str) -> Future[bool] | None:
        """If the context is long or its system prompt out of date, have the next one evaluated in the background."""
        if self._rebuild:
            start = self._rebuild.start
        else:
            start = self._recent_start() if self._length() > TRIM_AT * self._model.window() else 0
        if start or system != self.system:
            prompt = Prompt("rebuild", _messages(system, [*self.turns[start:], Turn("user", "")]), background=True)
            self._rebuild = _Rebuild(system, start, self._model.read_ahead(prompt))
        else:
            self._rebuild = None
        return self._rebuild.ready if self._rebuild else None

    def switch_if_ready(self) -> None:
        if (rebuild := self._rebuild) and rebuild.ready.done() and rebuild.ready.result():
            self.switch(rebuild.system, rebuild.start)

    def fits(self, turn: Turn, room: int) -> bool:
        return self._model.count(self.messages(turn)) + room <= self._model.window()

    def must_trim(self, turn: Turn, room: int) -> bool:
        tokens, window = self._model.count(self.messages(turn)), self._model.window()
        return tokens + room > window or (self._length(turn) > OVERDUE_AT * window and self._recent_start() > 0)

    def trim_now(self, system: str) -> None:
        """For when the user outran the rebuild, or pasted a great deal. Each call drops more."""
        if not self.turns:
            raise ModelError("The creed and self leave no room to talk. Raise the setting model.context_tokens.")
        self.switch(system, self._recent_start() or len(self.turns))

    def _length(self, *more: Turn) -> int:
        """The portrait has a budget of its own."""
        return self._model.count(_messages(self.system.partition(portrait_heading())[0], [*self.turns, *more]))

    def _recent_start(self) -> int:
        """Where the exchanges worth keeping begin. The last is always among them."""
        starts = [index for index, turn in enumerate(self.turns) if turn.role == "user"] or [0]
        start, budget = starts.pop(), KEEP * self._model.window()
        while starts and self._model.count(_messages("-", self.turns[starts[-1] :])) <= budget:
            start = starts.pop()
        return start

    def _insert(self, turn: Turn) -> int:
        stamp = turn.stamp.isoformat() if turn.stamp else ""
        columns = {"role": turn.role, "text": turn.text, "episode_id": turn.episode_id}
        return self._store.insert("chat_context", noted=json.dumps(turn.noted), stamp=stamp, **columns)


def clear_context(store: Store) -> None:
    """Of a home that is not open. Its next conversation starts afresh."""
    store.execute("DELETE FROM chat_context")
