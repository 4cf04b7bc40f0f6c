"""The ways that something enters memory, or is changed there."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from companion.clock import Clock
from companion.documents import clean
from companion.errors import InputError
from companion.memory.beliefs import Beliefs
from companion.memory.episodes import CHAT_THREAD, Episodes, Memory, Voice
from companion.memory.keys import Keys
from companion.memory.recall import Recall
from companion.memory.statements import BeliefKind, Statement
from companion.memory.text import only_asks
from companion.memory.unread import Unread
from companion.model.protocol import Encoder
from companion.store.database import Store

# How many new passages a search embeds first: all that a script is likely to add, or just the newest few where a
# background worker will get to the rest.
CATCH_UP_ALONE = 5000
CATCH_UP_WITH_HELP = 16
TOLD = "source = 'user' AND voice = 'user' AND kind IN ('message', 'note') AND status = 'current'"
NO_REQUEST = """id NOT IN (SELECT asked_in FROM reminders) AND NOT EXISTS (
    SELECT 1 FROM links JOIN episodes AS reply ON reply.id = episode_id
    WHERE source_id = episodes.id AND relation = 'answers' AND reply.origin = 'errand')"""
_UNDONE = "SELECT 1 FROM actions WHERE reply_id = ? AND status = 'undone'"
_BEGAN_AFTER = "conversation began after"


class MemoryStream:
    def __init__(self, store: Store, encoder: Encoder, clock: Clock, user_name: str, own_name: str) -> None:
        self.store, self._clock = store, clock
        self.user_name, self.own_name = user_name or "user", own_name
        self.episodes = Episodes(store)
        self.beliefs, self.keys, self.unread = Beliefs(store), Keys(store, encoder), Unread(store)
        self.recall = Recall(self.episodes, self.beliefs, self.keys, encoder, clock)
        self.catch_up_limit = CATCH_UP_ALONE

    def catch_up(self, skip: Collection[int] = ()) -> None:
        self.recall.embed_some(self.catch_up_limit, skip)

    def version(self, without: Collection[int] = ()) -> tuple[int, ...]:
        """Differs whenever a search could."""
        latest = [number for (number,) in self.store.tuples("SELECT id FROM episodes ORDER BY id DESC LIMIT 2")]
        return *self.beliefs.version(), next((number for number in latest if number not in without), 0)

    def local(self, at: datetime | None) -> datetime:
        """A time with no zone is taken to be the user's."""
        now = self._clock.now()
        if at is None:
            return now
        return at.astimezone(now.tzinfo) if at.tzinfo else at.replace(tzinfo=now.tzinfo)

    def hear(self, text: str, files: Sequence[str] = ()) -> Memory:
        with self.store.transaction():
            memory = self.episodes.add(
                text,
                self._clock.now(),
                kind="message",
                source="user",
                voice="user",
                speaker=self.user_name,
                thread=CHAT_THREAD,
                origin="\n".join(files),
            )
            self.unread.add(memory.id)
        return memory

    def last_with_files(self, since: datetime) -> Memory | None:
        """The user's latest message of this conversation that came with files."""
        having = "day >= ? AND +thread = ? AND +voice = 'user' AND origin != '' AND +id > ? AND epoch >= ?"
        found = self.episodes.where(
            having, str(since.date()), CHAT_THREAD, self.store.mark(_BEGAN_AFTER), since.timestamp()
        )
        return max((one for one in found if one.status == "current"), key=lambda one: one.id, default=None)

    def last_heard(self) -> Memory | None:
        found = self.episodes.last_from_user()
        return found if found and found.status == "current" else None

    def begin_conversation(self) -> None:
        self.store.set_mark(_BEGAN_AFTER, max((message.id for message in self.episodes.history(1)), default=0))

    def last_exchange(self, before: int | None) -> tuple[Memory, Memory] | None:
        """The user's latest message of this conversation, and the reply to it."""
        message = self.episodes.last_from_user(before)
        if not message or message.status != "current" or message.id <= self.store.mark(_BEGAN_AFTER):
            return None
        replies = self.episodes.among(self.episodes.derived([message.id], ["answers"]))
        return next(((message, reply) for reply in replies if reply.status == "current"), None)

    def speak(
        self,
        text: str,
        answering: Memory | None,
        recalled: Sequence[Memory],
        ending: str,
        made_from: Sequence[int] = (),
        origin: str = "",
    ) -> Memory:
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
                links={"answers": answers, "recalled": [memory.id for memory in recalled], "cites": made_from},
                origin=origin,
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
            if voice == "user":
                self.unread.add(memory.id, backdated=at is not None)
        return memory

    def mark_read(self, message: Memory, importance: int) -> None:
        """This is no edit, which would have the whole index read again."""
        self.store.update("episodes", message.id, importance=importance, was_read=True)
        self.unread.remove(message.id)

    def take_as_fiction(self, message_id: int) -> None:
        """The message is lines of a story, and says nothing about the user."""
        with self.store.transaction():
            self.episodes.change(message_id, fiction=True)
            self.unread.remove(message_id)
            self.beliefs.unlearn([message_id])

    def note_request(self, text: str) -> Memory:
        """Something that the user entered by hand, which says nothing about them."""
        return self.episodes.add(
            text, self._clock.now(), kind="note", source="user", voice="user", speaker=self.user_name, thread="forms"
        )

    def told(self, limit: int) -> list[Memory]:
        """The latest things that the user has said, apart from questions and requests for a tool."""
        said = self.episodes.where(f"{TOLD} AND {NO_REQUEST} ORDER BY id DESC LIMIT ?", limit)
        return [memory for memory in said if not only_asks(memory.text)]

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
        """A message that the companion begins. It stands in the conversation, and in the inbox."""
        with self.store.transaction():
            message = self.speak(text, None, quoting, "complete", origin=origin)
            self.store.insert("inbox", episode_id=message.id)
        return message

    def just_shown(self, skip: Collection[int], now: datetime) -> list[Memory]:
        """The last thing in the conversation, if code worded it or the companion began it, and it is still fresh."""
        last = [one for one in self.episodes.history(1, before=min(skip, default=None)) if one.status == "current"]
        fresh = [
            one for one in last if abs(now - one.at) < timedelta(days=1) and one.id > self.store.mark(_BEGAN_AFTER)
        ]
        origins = ("follow up", "ask", "tell", "breathe", "morning note", "reminder", "errand", "care")
        shown = [one for one in fresh if one.origin in origins]
        return [one for one in shown if not self.store.value(_UNDONE, [one.id])]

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
            self.beliefs.add(memory, Statement(memory.text[:300], kind, topic))
            self.unread.add(memory.id)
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
                self.beliefs.instruct(lesson, lesson.text)
                self.unread.add(lesson.id)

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
                self.beliefs.instruct(new, new.text)
            if new.voice == "user" and not old.fiction:
                self.unread.add(new.id, backdated=True)
        return new, outdated

    def note_correction(self, text: str) -> Memory:
        now = self._clock.now()
        return self.episodes.add(
            text, now, kind="note", source="user", voice="user", speaker=self.user_name, thread="corrections"
        )

    def pin(self, memory_id: int, pinned: bool) -> None:
        self.episodes.change(self._current(memory_id).id, pinned=pinned)

    def _current(self, memory_id: int) -> Memory:
        memory = self.episodes.get(memory_id)
        if memory.status != "current":
            raise InputError(f"Memory {memory_id} has been {memory.status}.")
        return memory
