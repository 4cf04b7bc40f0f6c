"""The ways that something enters memory, or is changed there."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from companion.clock import Clock
from companion.documents import clean
from companion.errors import InputError
from companion.memory.beliefs import Beliefs
from companion.memory.episodes import CHAT_THREAD, Episodes, Memory, Voice
from companion.memory.recall import Recall
from companion.memory.statements import BeliefKind, Statement, order_topic, statements
from companion.memory.text import shorten
from companion.model.protocol import Encoder
from companion.store.database import Store

# How many new passages a search embeds first: all that a script is likely to add, or just the newest few where a
# background worker will get to the rest.
CATCH_UP_ALONE = 5000
CATCH_UP_WITH_HELP = 16


class MemoryStream:
    def __init__(self, store: Store, encoder: Encoder, clock: Clock, user_name: str, own_name: str) -> None:
        self.store, self._clock = store, clock
        self.user_name, self.own_name = user_name or "user", own_name
        self.episodes = Episodes(store)
        self.beliefs = Beliefs(store)
        self.recall = Recall(self.episodes, self.beliefs, encoder, clock)
        self.catch_up_limit = CATCH_UP_ALONE

    def catch_up(self, skip: Collection[int] = ()) -> None:
        self.recall.embed_some(self.catch_up_limit, skip)

    def version(self, without: Collection[int] = ()) -> tuple[int, int]:
        """Differs whenever a search could."""
        latest = [number for (number,) in self.store.tuples("SELECT id FROM episodes ORDER BY id DESC LIMIT 2")]
        return self.store.mark("edits"), next((number for number in latest if number not in without), 0)

    def local(self, at: datetime | None) -> datetime:
        """A time with no zone is taken to be the user's."""
        now = self._clock.now()
        return now if at is None else at.astimezone(now.tzinfo) if at.tzinfo else at.replace(tzinfo=now.tzinfo)

    def hear(self, text: str) -> Memory:
        with self.store.transaction():
            memory = self.episodes.add(
                text,
                self._clock.now(),
                kind="message",
                source="user",
                voice="user",
                speaker=self.user_name,
                thread=CHAT_THREAD,
            )
            self.beliefs.notice(memory)
        return memory

    def last_heard(self) -> Memory | None:
        found = self.episodes.last_from_user()
        return found if found and found.status == "current" else None

    def speak(self, text: str, answering: Memory | None, recalled: Sequence[Memory], ending: str) -> Memory:
        answers = [answering.id] if answering else []
        with self.store.transaction():
            for attempt in self.episodes.among(self.episodes.derived(answers, ["answers"])):
                if attempt.status == "current":
                    self.episodes.change(attempt.id, status="replaced")
            return self.episodes.add(
                text,
                self._clock.now(),
                kind="message",
                source="self",
                voice="self",
                speaker=self.own_name,
                thread=CHAT_THREAD,
                links={"answers": answers, "recalled": [memory.id for memory in recalled]},
                importance=1,
                ending=ending,
            )

    def remember(self, text: str, speaker: str | None, at: datetime | None) -> Memory:
        speaker = clean(speaker or "") or self.user_name
        voices: dict[str, Voice] = {
            self.own_name.lower(): "self",
            self.user_name.lower(): "user",
            "user": "user",
            "me": "user",
        }
        voice = voices.get(speaker.lower(), "other")
        with self.store.transaction():
            memory = self.episodes.add(
                text,
                self.local(at),
                kind="note",
                source="self" if voice == "self" else "user",
                voice=voice,
                speaker=speaker,
                thread="notes",
            )
            self.beliefs.notice(memory)
        return memory

    def quote_page(self, text: str, url: str, site: str, read_for: Sequence[int] = ()) -> Memory:
        """A page's words stay a page's words: they never become a belief, an instruction or evidence about the user."""
        known = self.episodes.where(
            "thread = 'web' AND origin = ? AND text = ? AND status = 'current'", url, clean(text)
        )
        if known:
            return known[0]
        return self.episodes.add(
            text,
            self._clock.now(),
            kind="note",
            source="web",
            voice="other",
            speaker=site,
            thread="web",
            links={"recalled": read_for},
            origin=url,
        )

    def announce(self, text: str, quoting: Sequence[Memory], origin: str) -> Memory:
        """A message that it begins. It stands in the conversation, and in the inbox."""
        with self.store.transaction():
            message = self.speak(text, None, quoting, "complete")
            self.store.update("episodes", message.id, origin=origin)
            self.store.insert("inbox", episode_id=message.id)
        return self.episodes.get(message.id)

    def unanswered(self, skip: Collection[int], now: datetime) -> list[Memory]:
        """The question that it began, if that is the last thing in the conversation and is still fresh."""
        last = [one for one in self.episodes.history(2) if one.id not in skip][-1:]
        return [one for one in last if one.origin in ("follow up", "breathe") and now - one.at < timedelta(days=1)]

    def inbox(self) -> list[Memory]:
        return self.episodes.where("id IN inbox AND status = 'current' ORDER BY id")

    def note_answer(self, question: str, answer: str, kind: BeliefKind, topic: str) -> Memory:
        """An answer may be a bare "Lisbon", so the question says what it is about."""
        now = self._clock.now()
        with self.store.transaction():
            self.episodes.add(
                question, now, kind="note", source="self", voice="self", speaker=self.own_name, thread="interview"
            )
            memory = self.episodes.add(
                answer,
                now,
                kind="note",
                source="user",
                voice="user",
                speaker=self.user_name,
                thread="interview",
                importance=7,
            )
            for statement in statements(memory.text) or [Statement(shorten(memory.text, 300), kind, topic)]:
                self.beliefs.add(memory, statement)
        return memory

    def rate(self, reply_id: int, good: bool, comment: str) -> None:
        """A comment becomes a standing lesson, in the user's words."""
        reply = self._current(reply_id)
        if (reply.kind, reply.voice) != ("message", "self"):
            raise InputError(f"Memory {reply_id} is not a reply.")
        with self.store.transaction():
            self.store.update("episodes", reply_id, rating=1 if good else -1)
            if clean(comment):
                lesson = self.episodes.add(
                    comment,
                    self._clock.now(),
                    kind="feedback",
                    source="user",
                    voice="user",
                    speaker=self.user_name,
                    thread="feedback",
                    links={"rates": [reply_id]},
                )
                self._add_lesson(lesson)

    def correct(self, memory_id: int, text: str) -> tuple[Memory, set[int]]:
        """Returns the new memory and the ids that no longer hold: the old one, and whatever was concluded from it."""
        old = self._current(memory_id)
        with self.store.transaction():
            new = self.episodes.add(
                text,
                old.at,
                kind="feedback" if old.kind == "feedback" else "note",
                source="user",
                voice="user" if old.voice == "self" else old.voice,
                speaker=self.user_name if old.voice == "self" else old.speaker,
                thread="corrections",
                links={"corrects": [memory_id]},
                pinned=old.pinned,
                fiction=old.fiction,
            )
            outdated = {memory_id, *self.episodes.derived([memory_id], ["cites"])}
            for memory in self.episodes.among(outdated):
                if memory.status == "current":
                    self.episodes.change(memory.id, status="replaced")
            if old.kind == "feedback":
                self._add_lesson(new)
            elif not old.fiction:
                self.beliefs.notice(new)
        return new, outdated

    def pin(self, memory_id: int, pinned: bool) -> None:
        self.episodes.change(self._current(memory_id).id, pinned=pinned)

    def _add_lesson(self, lesson: Memory) -> None:
        self.beliefs.add(lesson, Statement(shorten(lesson.text, 300), "instruction", order_topic(lesson.text)))

    def _current(self, memory_id: int) -> Memory:
        memory = self.episodes.get(memory_id)
        if memory.status != "current":
            raise InputError(f"Memory {memory_id} has been {memory.status}.")
        return memory
