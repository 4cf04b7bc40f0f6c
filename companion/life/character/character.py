"""`Character`, which `Companion.character` is: the self's history, editing and undoing it, and its snapshots."""

import time
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from typing import Any

from companion.agent.scheduler import Due, Need
from companion.clock import Clock
from companion.documents import validate
from companion.events import Events, LifeChanged, OnProgress
from companion.identity.creed import Self
from companion.identity.history import Revision, revisions
from companion.identity.record import load_identity
from companion.identity.snapshots import Reason, Snapshot
from companion.life.character.revising import Reviser, Suggestion
from companion.life.character.watching import Watcher
from companion.life.life import Life
from companion.store.database import Store


class Character:
    def __init__(
        self, store: Store, reviser: Reviser, watcher: Watcher, life: Life, clock: Clock, events: Events
    ) -> None:
        self._store, self._reviser, self._watcher, self._life = store, reviser, watcher, life
        self._clock, self._events = clock, events

    def revisions(self) -> list[Revision]:
        """Oldest first."""
        return revisions(self._store)

    def edit(self, **fields: Any) -> None:
        """Replace any of a self file's fields. The user's own edit does not go to the guardian."""
        with self._store.transaction():
            own = validate(Self, load_identity(self._store).current.model_dump() | fields, "The self")
            self._reviser.keep(own, "You edited it.", "user")
        self._events.emit(LifeChanged())

    def undo(self, revision_id: int) -> None:
        self._reviser.undo(revision_id)

    def suggestions(self) -> list[Suggestion]:
        return self._reviser.pending()

    def decide(self, suggestion_id: int, accept: bool) -> None:
        self._reviser.decide(suggestion_id, accept)
        self._events.emit(LifeChanged())

    def snapshots(self) -> list[Snapshot]:
        """Oldest first, with the gaps."""
        return self._watcher.snapshots.all()

    def snapshot(self, on_progress: OnProgress | None = None) -> Snapshot:
        """Take one now."""
        self._store.require_writer()
        return self._watcher.take("asked", on_progress or self._events.emit)

    def chain_broken_at(self) -> int | None:
        return self._watcher.snapshots.broken_at()

    def due(self, now: datetime) -> Iterator[Due]:
        restraint = self._life.restraint
        if not restraint.why_resting() and self._reviser.is_due():
            yield Due(Need.REVISE, self._reviser.weigh, "insights")
        if self._watcher.has_news() and restraint.may_message(now):
            yield Due(Need.REACH_OUT, self._watcher.tell, "drift")
        if (reason := self._watcher.due(now)) and self._watcher.can_measure() and not restraint.why_not_working(now):
            yield Due(Need.SNAPSHOT, partial(self._in_the_background, reason))

    def _in_the_background(self, reason: Reason) -> None:
        presence, started = self._life.presence, time.monotonic()
        presence.begin_work()
        try:
            self._watcher.take(reason, lambda _: presence.yield_if_wanted())
        finally:
            self._life.restraint.spend(time.monotonic() - started, self._clock.now())
