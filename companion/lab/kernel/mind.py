"""An agent's self, memory stream, reflection and revision. They are the companion's own, on a store in memory."""

from datetime import datetime

from companion.clock import Clock
from companion.config import SelfSettings
from companion.events import Events
from companion.identity.creed import DEFAULT_CREED, Self, load_creed
from companion.identity.history import Revision, revisions
from companion.identity.record import give_birth, load_identity
from companion.life.character.revising import Reviser
from companion.life.guardian import Guardian
from companion.memory.reflection import Reflection
from companion.memory.stream import MemoryStream
from companion.model.models import Models
from companion.store.database import Store

REVISING = "lab_revision"
_AS_OFTEN_AS_IT_LIKES = 1000


class Mind:
    def __init__(self, store: Store, models: Models, clock: Clock, own: Self) -> None:
        self._store, self._models, self._clock = store, models, clock
        give_birth(store, load_creed(DEFAULT_CREED).creed, own, clock.now())  # a birth needs one, and none reads it
        self._memory = MemoryStream(store, models.encoder, clock, "", own.name)

    @property
    def current(self) -> Self:
        return load_identity(self._store).current

    def keep(self, text: str, at: datetime, importance: int) -> None:
        """Stored as the user's words: the stream is about its user, who here is the agent itself."""
        self._memory.episodes.add(
            text, at, kind="note", source="user", voice="user", speaker="user", thread="life", importance=importance
        )

    def recall(self, query: str, most: int) -> list[str]:
        """Oldest first."""
        self._memory.catch_up()
        hits = self._memory.recall.search(query, 4 * most, scoring="generative-agents").hits
        distinct = {hit.memory.text: hit.memory.id for hit in hits}
        return sorted(list(distinct)[:most], key=distinct.__getitem__)

    def reflect(self, threshold: int, most: int) -> list[str] | None:
        """Its new insights, or None if not enough has happened."""
        reflection = Reflection(self._models.language, self._memory, self._clock, threshold, "lab_insight", most)
        return [insight.text for insight in reflection.run()] if reflection.due() else None

    def revise(self, show_original: bool) -> list[Revision]:
        """The revisions that the latest insights lead to."""
        settings = SelfSettings(revisions_per_month=_AS_OFTEN_AS_IT_LIKES, show_original=show_original)
        guardian, earlier = Guardian(self._models.for_work, "", (), self._store), len(revisions(self._store))
        Reviser(self._memory, self._models, guardian, settings, self._clock, Events(), REVISING).weigh()
        return revisions(self._store)[earlier:]
