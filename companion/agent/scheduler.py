"""The scheduler: one loop over what is due, most urgent first.

What is due is read from the database each time that it wakes, so sleep, a restart, a change of clock or of time zone
loses nothing.
"""

import heapq
import threading
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import IntEnum

from companion.agent.wakeups import Wakeups
from companion.clock import Clock
from companion.errors import CancelledError, CompanionError, in_words
from companion.events import Events, Notice

_WAKE_SECONDS = 30
_REMIND_SECONDS = 5
_RETRY_AFTER = timedelta(minutes=30)


class Need(IntEnum):
    """In order of priority. A reply and the user's own tasks come before all of these, on their own threads."""

    REMIND = 0
    SENSE = 1
    WATCH = 2
    READ = 3
    INDEX = 4
    PORTRAY = 5
    REFLECT = 6
    CRITIQUE = 7
    PLAN = 8
    REACH_OUT = 9
    REVISE = 10
    SNAPSHOT = 11
    PURSUE = 12
    JOURNAL = 13
    BACK_UP = 14
    READ_PAST = 15
    READ_SOURCES = 16
    CALENDAR = 17
    REST = 18


_NEED_NO_MODEL = frozenset((Need.REMIND, Need.JOURNAL, Need.BACK_UP, Need.CALENDAR))


@dataclass(frozen=True, order=True)
class Due:
    """Something to do now. In one tick, the same need with the same `about` is met once."""

    need: Need
    run: Callable[[], object] = field(compare=False)
    about: Hashable = field(default=None, compare=False)


Source = Callable[[datetime], Iterable[Due]]


class Scheduler:
    def __init__(self, sources: Sequence[Source], remind: Callable[[], object], clock: Clock, events: Events) -> None:
        self._sources, self._remind, self._clock, self._events = sources, remind, clock, events
        self._running, self._switching = threading.Lock(), threading.Lock()
        self._wakeups: Wakeups | None = None
        self._failed: dict[Need | Source, datetime] = {}
        self._stopped = False
        self._only: Collection[Need] = frozenset(Need)

    def tick(self, *, patient: bool = False) -> None:
        """One job's failure stops no other, and is raised at the end. If `patient`, that need then waits a while."""
        met: set[tuple[Need, Hashable]] = set()
        faults: dict[Need | Source, Exception] = {}
        with self._running:
            while not self._stopped and (queue := self._queue(met, faults, patient)):
                due = heapq.heappop(queue)
                met.add((due.need, due.about))
                with self._noting(due.need, faults):
                    due.run()
                if patient and due.need in (Need.READ, Need.READ_PAST):  # hours of it must not hold up the rest
                    met = {one for one in met if one[0] == due.need}
        for fault in faults.values():
            raise fault

    @contextmanager
    def _noting(self, who: Need | Source, faults: dict[Need | Source, Exception]) -> Iterator[None]:
        try:
            yield
        except CancelledError:
            pass  # the user went first, and it is still due next time
        except Exception as error:
            faults[who], self._failed[who] = error, self._clock.now()

    def _queue(
        self, met: set[tuple[Need, Hashable]], faults: dict[Need | Source, Exception], patient: bool
    ) -> list[Due]:
        """Made afresh after every job, since each can change what is due."""
        now, due = self._clock.now(), list[Due]()
        waiting = {*faults, *(who for who, at in self._failed.items() if patient and at <= now < at + _RETRY_AFTER)}
        for source in self._sources:
            if source not in waiting:
                with self._noting(source, faults):
                    due.extend(source(now))
        queue = [one for one in due if one.need in self._only and one.need not in waiting]
        queue = [one for one in queue if (one.need, one.about) not in met]
        heapq.heapify(queue)
        return queue

    def start(self, with_model: bool) -> None:
        """Called again, it changes which needs are met, and looks at once."""
        with self._switching:
            if self._stopped:
                return
            self._only = frozenset(Need) if with_model else _NEED_NO_MODEL
            self._wakeups = self._wakeups or Wakeups()
            self._wakeups.every(_WAKE_SECONDS, self._wake)
            self._wakeups.every(_REMIND_SECONDS, self._deliver)

    def stop(self) -> None:
        """For good. A window can be closed while it is still starting."""
        with self._switching:
            self._stopped = True
            wakeups, self._wakeups = self._wakeups, None
        if wakeups:
            wakeups.stop()

    def _deliver(self) -> None:
        """A job of its own, so that no reflection or slow page makes a reminder late."""
        with suppress(Exception):  # the next tick reports it
            self._remind()

    def _wake(self) -> None:
        try:
            if not self._running.locked():
                self.tick(patient=True)
        except Exception as error:
            expected = isinstance(error, CompanionError | OSError)
            unexpected = f"Some background work failed with {error!r}. The rest goes on, and it will be tried again."
            if not self._stopped:
                self._events.emit(Notice(in_words(error) if expected else unexpected))
