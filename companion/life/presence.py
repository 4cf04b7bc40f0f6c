"""Where the user is and how they are: from the feed, from what they say, and from what a front end reports."""

import threading
from datetime import datetime

from companion.agent.care import speaks_of_self_harm
from companion.clock import Clock
from companion.errors import CancelledError, InputError
from companion.events import Events, Notice
from companion.memory.beliefs import Beliefs
from companion.memory.episodes import Episodes
from companion.memory.feed import Entry, read_feed
from companion.memory.moods import Mood, Moods, mood_named
from companion.paths import in_home

FEED = "feed.jsonl"
_REPORT_HOLDS = 20 * 60
_WORDS_HOLD = 2 * 3600
_AWAY_AFTER = 5 * 60
_QUIET_FOR = 10 * 60
_BUSY = ("meeting", "call", "sleep", "driv", "present")


class Presence:
    """Moments are seconds since the epoch."""

    def __init__(self, episodes: Episodes, clock: Clock, events: Events, born: datetime) -> None:
        self._episodes, self._store, self._clock, self._events = episodes, episodes.store, clock, events
        self.moods = Moods(episodes.store)
        self._spoke = self.last_message_at() or born.timestamp()
        self._at_keyboard = self._busy_until = 0.0
        self._feed: tuple[object, list[Entry]] = None, []
        self._complained = False
        self._wanted = threading.Event()

    def last_message_at(self) -> float:
        return last.at.timestamp() if (last := self._episodes.last_from_user()) else 0

    def touch(self) -> None:
        """The user wants the companion now."""
        self._spoke = self._clock.now().timestamp()
        self._wanted.set()

    def begin_work(self) -> None:
        self._wanted.clear()

    def yield_if_wanted(self) -> None:
        if self._wanted.is_set():
            raise CancelledError("The user goes first.")

    def left_alone(self, now: datetime) -> bool:
        return not 0 <= now.timestamp() - self._spoke < _QUIET_FOR

    def away_since(self, now: datetime) -> float | None:
        """None while they are at the computer. With no word on that, not talking to it counts as away."""
        if not self.left_alone(now) or 0 <= now.timestamp() - self._at_keyboard < _AWAY_AFTER:
            return None
        return max(self._spoke, self._at_keyboard)

    def busy(self, now: datetime) -> bool:
        return 0 < self._busy_until - now.timestamp() <= _REPORT_HOLDS

    def observe(self, emotion: str, idle_minutes: float | None) -> None:
        now = self._clock.now().timestamp()
        if emotion:
            if not (mood := mood_named(emotion)):
                raise InputError(f"{emotion!r} is not a mood that it knows. Try stressed, low or calm.")
            self.moods.drop_after(now)
            self.moods.note(mood, now, _WORDS_HOLD)
        if idle_minutes is not None:
            self._at_keyboard = now - 60 * idle_minutes

    def catch_up(self, feed: str) -> None:
        """Take in what has been said and reported since the last time, in the order that it happened."""
        now, store = self._clock.now(), self._store
        said = self._episodes.from_user_after(store.mark("moods heard"))
        shown = Beliefs(store).moods(after=store.mark("moods read"))
        notes: list[tuple[float, Mood | None, float, int | None]] = [
            *((one.at.timestamp(), mood_named(one.topic), _WORDS_HOLD, one.memory_id) for one in shown),
            *((one.at.timestamp(), "low", _WORDS_HOLD, one.id) for one in said if speaks_of_self_harm(one.text)),
        ]
        self.moods.drop_after(now.timestamp())
        fed = latest = store.mark("fed") if store.mark("fed") <= now.timestamp() else 0
        for entry in self._entries(feed):
            moment = entry.timestamp.replace(tzinfo=entry.timestamp.tzinfo or now.tzinfo).timestamp()
            if moment <= now.timestamp():
                is_busy = any(word in entry.activity.lower() for word in _BUSY)
                self._busy_until = moment + _REPORT_HOLDS if is_busy else moment
                if entry.idle_minutes is not None:
                    self._at_keyboard = max(self._at_keyboard, moment - 60 * entry.idle_minutes)
                if int(moment) > fed:
                    notes.append((moment, mood_named(entry.emotion), _REPORT_HOLDS, None))
                    latest = max(latest, int(moment))
        if notes or said:
            with store.transaction():
                for moment, mood, holds_for, episode in sorted(notes, key=lambda note: note[0]):
                    if mood and moment <= now.timestamp():
                        self.moods.note(mood, moment, holds_for, episode)
                store.set_mark("fed", latest)
                store.set_mark("moods heard", said[-1].id if said else store.mark("moods heard"))
                store.set_mark("moods read", shown[-1].id if shown else store.mark("moods read"))

    def _entries(self, feed: str) -> list[Entry]:
        path = in_home(self._store.path.parent, feed or FEED)
        version = (path, (stat := path.stat()).st_size, stat.st_mtime_ns) if path.exists() else path
        if version != self._feed[0]:
            entries, faults = read_feed(path) if feed or path.exists() else ([], [])
            self._feed = version, entries
            if faults and not self._complained:
                self._complained = True
                self._events.emit(Notice(f"Part of the feed of your state was skipped. {faults[-1]}"))
        return self._feed[1]
