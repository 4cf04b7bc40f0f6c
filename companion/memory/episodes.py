"""The stream of episodes: everything said, noted, imported or concluded, and what each was derived from."""

import json
import re
import sqlite3
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, Literal

from companion.documents import clean
from companion.errors import InputError
from companion.memory.dates import named_periods, relative_periods
from companion.memory.text import content_words, index_text, is_question, only_asks, passage_spans, sentences
from companion.store.database import Store

Kind = Literal["message", "note", "feedback", "summary", "insight"]
Source = Literal["user", "self", "web", "import"]
Voice = Literal["user", "self", "other"]
Relation = Literal["answers", "recalled", "cites", "corrects", "rates"]

CHAT_THREAD = "chat"
SITTING_GAP_SECONDS = 3600
ENDS_ASKING, ONLY_ASKS = 1, 2
_FIRST_PERSON = re.compile(r"\b(?:I|my|me|we|our)\b", re.IGNORECASE)
_BARE_ANSWER_WORDS = 6
_LISTS = {
    "recent": "source != 'self'",
    "pinned": "pinned",
    "insights": "kind = 'insight'",
    "summaries": "kind = 'summary'",
}


@dataclass(frozen=True)
class Memory:
    id: int
    text: str
    """From `recall`, a long text is cut to the passage that matched."""
    speaker: str
    at: datetime
    source: Source
    kind: Kind
    voice: Voice
    """Whose words these are: the user's, the companion's or someone else's."""
    importance: int
    status: Literal["current", "replaced", "forgotten"]
    ending: Literal["complete", "length", "stopped"]
    pinned: bool
    rating: int
    fiction: bool
    origin: str
    """The file, conversation or page that it came from, or for a message that it began, the occasion."""

    @property
    def files(self) -> tuple[str, ...]:
        """Those that came with a message of the user's."""
        return tuple(self.origin.splitlines()) if (self.source, self.kind) == ("user", "message") else ()


def _memory(row: sqlite3.Row) -> Memory:
    fields = {name: row[name] for name in Memory.__dataclass_fields__}
    fields.update(at=datetime.fromisoformat(row["at"]), pinned=bool(row["pinned"]), fiction=bool(row["fiction"]))
    return Memory(**fields)


def _importance_by_length(text: str) -> int:
    """Stands in until the model has read the text."""
    told = len(content_words(" ".join(one for one in sentences(text) if not is_question(one))))
    return 1 + sum(told >= length for length in (2, 3, 8, 14))


def _asks(passage: str) -> int:
    if only_asks(passage):
        return ONLY_ASKS
    return ENDS_ASKING if any(map(is_question, sentences(passage)[-1:])) else 0


class Episodes:
    def __init__(self, store: Store) -> None:
        self.store = store

    def add(
        self,
        text: str,
        at: datetime,
        *,
        kind: Kind,
        source: Source,
        voice: Voice,
        speaker: str,
        thread: str,
        links: Mapping[Relation, Iterable[int]] | None = None,
        **more: Any,
    ) -> Memory:
        """`at` is in the user's zone, which fixes the day that the episode belongs to."""
        text = clean(text)
        if not text:
            raise InputError("The text is empty.")
        columns = {"kind": kind, "source": source, "voice": voice, "speaker": clean(speaker), "thread": thread}
        times = {"at": at.isoformat(), "epoch": at.timestamp(), "day": at.date().isoformat()}
        more["importance"] = more.get("importance") or _importance_by_length(text)
        with self.store.transaction():
            number = self.store.insert("episodes", text=text, **columns, **times, **more)
            for relation, sources in (links or {}).items():
                for source_id in dict.fromkeys(sources):
                    self.store.insert("links", episode_id=number, relation=relation, source_id=source_id)
            self.index(number, text, at.date())
        return self.get(number)

    def index(self, number: int, text: str, written: date) -> None:
        """Split an episode into passages, noting once what ranking will want to know about each."""
        for start, end in passage_spans(text):
            passage = text[start:end]
            periods = [period for _, _, period in relative_periods(passage, written)]
            row = self.store.insert(
                "passages",
                episode_id=number,
                start=start,
                length=end - start,
                words=len(content_words(passage)),
                first_person=len(_FIRST_PERSON.findall(passage)),
                asks=_asks(passage),
                dated=bool(named_periods(passage, written)),
                first_day=periods[0].first.toordinal() if periods else 0,
                last_day=periods[0].last.toordinal() if periods else 0,
            )
            self.store.insert("passage_words", rowid=row, text=index_text(passage))

    def get(self, number: int) -> Memory:
        if not (found := self.where("id = ?", number)):
            raise InputError(f"There is no memory {number}.")
        return found[0]

    def where(self, condition: str, *values: Any) -> list[Memory]:
        return [_memory(row) for row in self.store.rows(f"SELECT * FROM episodes WHERE {condition}", values)]

    def among(self, numbers: Iterable[int]) -> list[Memory]:
        return self.where("id IN (SELECT value FROM json_each(?)) ORDER BY id", json.dumps(list(numbers)))

    def history(self, limit: int, before: int | None = None, after: int | None = None) -> list[Memory]:
        """The latest messages of the conversation, or the first ones `after` one. Oldest first."""
        order, step = ("DESC", -1) if after is None else ("ASC", 1)
        condition = f"thread = ? AND status != 'replaced' AND id > ? AND id < ? ORDER BY id {order} LIMIT ?"
        return self.where(condition, CHAT_THREAD, after or 0, before or 1 << 62, limit)[::step]

    def last_from_user(self, before: int | None = None) -> Memory | None:
        condition = "thread = ? AND voice = 'user' AND id < ? ORDER BY id DESC LIMIT 1"
        return next(iter(self.where(condition, CHAT_THREAD, before or 1 << 62)), None)

    def own_words(self, limit: int) -> list[str]:
        """The latest replies that the model wrote, those that were retried included."""
        condition = "thread = ? AND voice = 'self' AND origin = '' ORDER BY id DESC LIMIT ?"
        return [reply.text for reply in self.where(condition, CHAT_THREAD, limit)]

    def from_user_after(self, number: int, limit: int = -1) -> list[Memory]:
        return self.where("thread = ? AND voice = 'user' AND id > ? ORDER BY id LIMIT ?", CHAT_THREAD, number, limit)

    def listed(self, which: str, limit: int) -> list[Memory]:
        if which not in _LISTS:
            raise InputError(f"Unknown list {which!r}; use one of {', '.join(_LISTS)}.")
        return self.where(f"status = 'current' AND {_LISTS[which]} ORDER BY id DESC LIMIT ?", limit)

    def sources(self, number: int, relation: Relation | None = None) -> list[Memory]:
        condition = "id IN (SELECT source_id FROM links WHERE episode_id = ?1 AND relation = coalesce(?2, relation))"
        return self.where(condition, number, relation)

    def derived(self, numbers: Iterable[int], relations: Iterable[Relation]) -> set[int]:
        """Everything that was made from these episodes, at any remove."""
        rows = self.store.tuples(
            """WITH RECURSIVE made(id) AS (
                   SELECT episode_id FROM links WHERE source_id IN (SELECT value FROM json_each(?1))
                       AND relation IN (SELECT value FROM json_each(?2))
                   UNION SELECT episode_id FROM links JOIN made ON source_id = made.id
                       WHERE relation IN (SELECT value FROM json_each(?2)))
               SELECT id FROM made""",
            [json.dumps(list(numbers)), json.dumps(list(relations))],
        )
        return {number for (number,) in rows}

    def other_wordings(self, numbers: Collection[int]) -> set[int]:
        """What these corrected and what corrected them, at any remove."""
        rows = self.store.tuples(
            """WITH RECURSIVE earlier(id) AS (
                   SELECT value FROM json_each(?)
                   UNION SELECT source_id FROM links JOIN earlier ON episode_id = id AND relation = 'corrects')
               SELECT id FROM earlier""",
            [json.dumps(list(numbers))],
        )
        return {number for (number,) in rows} | self.derived(numbers, ["corrects"])

    def prompted_by(self, number: int) -> str:
        """The question that someone else had just asked, without which "Lisbon" means little."""
        rows = self.store.rows(
            """SELECT before.text, before.speaker != this.speaker AND abs(this.epoch - before.epoch) < ? AS near
               FROM episodes AS this JOIN episodes AS before ON before.thread = this.thread AND before.id < this.id
               WHERE this.id = ? AND before.status != 'replaced' ORDER BY before.id DESC LIMIT 1""",
            [SITTING_GAP_SECONDS, number],
        )
        asked = [part for part in sentences(rows[0]["text"][-400:]) if is_question(part)] if rows and rows[0][1] else []
        return " ".join(asked[-2:])

    def question_before(self, message: Memory) -> tuple[int | None, str]:
        """If it is too short to stand alone: the question that it answers, after the id of the message that asked."""
        earlier = self._just_before(message)
        is_answer = len(message.text.split()) <= _BARE_ANSWER_WORDS or self._thread(message) == "interview"
        question = self.prompted_by(message.id) if earlier and is_answer else ""
        return earlier[0].id if question else None, question

    def said_before(self, message: Memory) -> Memory | None:
        return next((one for one in self._just_before(message) if one.voice == "user" and not one.fiction), None)

    def _just_before(self, message: Memory) -> list[Memory]:
        sitting = "thread = ? AND id < ? AND status != 'replaced' ORDER BY id DESC LIMIT 2"
        earlier = self.where(sitting, self._thread(message), message.id)
        return [one for one in earlier if one.text and abs((message.at - one.at).total_seconds()) < SITTING_GAP_SECONDS]

    def _thread(self, message: Memory) -> str:
        return str(self.store.value("SELECT thread FROM episodes WHERE id = ?", [message.id]))

    def change(self, number: int, **columns: Any) -> None:
        with self.store.transaction():
            self.store.update("episodes", number, **columns)
            self.store.note_edit()
