"""The scheduler: one loop over what is due, most urgent first.

APScheduler only wakes it. What is due is read from the database each time, so sleep, a restart, a change of clock
or of time zone loses nothing and repeats nothing.
"""

import heapq
import threading
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from enum import IntEnum
from typing import Any

from companion.clock import Clock
from companion.errors import CancelledError, CompanionError
from companion.events import Events, Notice

_WAKE_SECONDS = 30
_REMIND_SECONDS = 5
_RETRY_AFTER = timedelta(minutes=30)


class Need(IntEnum):
    """In order of priority. A reply and the user's own tasks come before all of these, on their own threads."""

    REMIND = 0
    SENSE = 1
    WATCH = 2
    INDEX = 3
    REFLECT = 4
    CRITIQUE = 5
    PLAN = 6
    REACH_OUT = 7
    REVISE = 8
    SNAPSHOT = 9
    PURSUE = 10
    JOURNAL = 11
    BACK_UP = 12
    REST = 13


_NEED_NO_MODEL = frozenset((Need.REMIND, Need.JOURNAL, Need.BACK_UP))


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
        self._scheduler: Any = None
        self._failed: dict[Need, datetime] = {}
        self._stopped = False
        self._only: Collection[Need] = frozenset(Need)

    def tick(self, *, patient: bool = False) -> None:
        """One job's failure stops no other, and is raised at the end. If `patient`, that need then waits a while."""
        met: set[tuple[Need, Hashable]] = set()
        faults: dict[Need, CompanionError] = {}
        with self._running:
            while not self._stopped and (queue := self._queue(met, faults, patient)):
                due = heapq.heappop(queue)
                met.add((due.need, due.about))
                try:
                    due.run()
                except CancelledError:
                    continue  # the user went first, and it is still due next time
                except CompanionError as error:
                    faults[due.need], self._failed[due.need] = error, self._clock.now()
        for fault in faults.values():
            raise fault

    def _queue(self, met: set[tuple[Need, Hashable]], faults: Iterable[Need], patient: bool) -> list[Due]:
        """Made afresh after every job, since each can change what is due."""
        now = self._clock.now()
        waiting = {*faults, *(need for need, at in self._failed.items() if patient and at <= now < at + _RETRY_AFTER)}
        due = (one for source in self._sources for one in source(now) if one.need in self._only)
        queue = [one for one in due if (one.need, one.about) not in met and one.need not in waiting]
        heapq.heapify(queue)
        return queue

    def start(self, with_model: bool) -> None:
        """Called again, it changes which needs are met, and looks at once."""
        from apscheduler.schedulers.background import BackgroundScheduler  # slow to import

        options = {"next_run_time": datetime.now(UTC), "misfire_grace_time": None, "max_instances": 2}
        with self._switching:
            if self._stopped:
                return
            self._only = frozenset(Need) if with_model else _NEED_NO_MODEL
            if not self._scheduler:
                self._scheduler = BackgroundScheduler(timezone=UTC, daemon=True)
                self._scheduler.start()
            for job, seconds in ((self._wake, _WAKE_SECONDS), (self._deliver, _REMIND_SECONDS)):
                self._scheduler.add_job(
                    job, "interval", seconds=seconds, id=job.__name__, replace_existing=True, **options
                )

    def stop(self) -> None:
        """For good. A window can be closed while it is still starting."""
        with self._switching:
            self._stopped = True
            scheduler, self._scheduler = self._scheduler, None
        if scheduler:
            scheduler.shutdown(wait=False)

    def _deliver(self) -> None:
        """A job of its own, so that no reflection or slow page makes a reminder late."""
        with suppress(CompanionError):  # the next tick reports it
            self._remind()

    def _wake(self) -> None:
        try:
            if not self._running.locked():
                self.tick(patient=True)
        except CompanionError as error:
            if not self._stopped:
                self._events.emit(Notice(str(error)))
