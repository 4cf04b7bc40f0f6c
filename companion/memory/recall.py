"""Finding memories: embed what is new, rank every passage, then follow summaries, insights and changes of fact."""

import threading
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from companion.clock import Clock
from companion.documents import clean
from companion.errors import InputError
from companion.memory import ranking
from companion.memory.beliefs import Beliefs
from companion.memory.episodes import ONLY_ASKS, Episodes, Memory
from companion.memory.index import Index
from companion.memory.keys import Keys
from companion.memory.ranking import Query, Scores
from companion.model.protocol import Encoder, Vectors

Scoring = Literal["hybrid", "generative-agents"]
_EMBED_BATCH = 64
_LEADERS = 10
_STATED = 3
_EVIDENCE_BONUS = 0.5


@dataclass(frozen=True)
class Hit:
    memory: Memory
    score: float
    cosine: float
    keywords: float
    """The share of the query's words in or around the passage."""
    in_period: bool


@dataclass(frozen=True)
class Found:
    query: Query
    hits: list[Hit]
    stated: tuple[Memory, ...] = ()
    """The messages whose statements are nearest to the query, best first. Among thousands, chatter that shares a word
    with a question outranks the passing remark that answers it, but has no such statement."""


class Recall:
    def __init__(self, episodes: Episodes, beliefs: Beliefs, keys: Keys, encoder: Encoder, clock: Clock) -> None:
        self._keys = keys
        self._episodes, self._beliefs, self.encoder, self._clock = episodes, beliefs, encoder, clock
        self._index = Index(episodes, encoder.name)
        self._lock = threading.RLock()
        self._all_embedded_at: object = None

    def backlog(self) -> int:
        """Passages with no vector yet. They are found by keyword meanwhile."""
        store = self._episodes.store
        with self._lock:
            if (version := (store.value("SELECT max(id) FROM passages"), store.mark("edits"))) == self._all_embedded_at:
                return 0
            self._index.refresh()
            if not (left := len(self._index.unembedded())):
                self._all_embedded_at = version
            return left

    def unload(self) -> None:
        """The index is read again on the next need."""
        with self._lock:
            self._index = Index(self._episodes, self.encoder.name)

    def weigh(self, episode_id: int, importance: int) -> None:
        with self._lock:
            self._index["importance"][self._index["episode"] == episode_id] = importance

    def embed_some(self, most: int, skip: Collection[int] = ()) -> None:
        """Newest first. The lock is not held while the encoder works."""
        while most > 0:
            with self._lock:
                edits = self._episodes.store.mark("edits")
                self._index.refresh()
                rows = self._index.unembedded()
                rows = rows[~np.isin(self._index["episode"][rows], list(skip))]
                texts = self._index.texts_to_embed(rows[-min(most, _EMBED_BATCH) :])
            if not texts:
                return
            vectors = self.encoder.embed(list(texts.values()))
            with self._lock:
                self._index.refresh()
                self._index.keep(list(texts), vectors, edits)
            most -= len(texts)

    def search(
        self, text: str, k: int, *, scoring: Scoring = "hybrid", told_only: bool = False, skip: Collection[int] = ()
    ) -> Found:
        """The best `k` episodes. `told_only` leaves out questions, fiction and, unless asked for, its own replies."""
        if scoring not in ("hybrid", "generative-agents"):
            raise InputError(f"Unknown scoring {scoring!r}; use 'hybrid' or 'generative-agents'.")
        with self._lock:
            index, now = self._index, self._clock.now()
            index.refresh()
            usable = np.logical_and(index["current"], ~np.isin(index["episode"], list(skip)))
            if told_only:
                usable &= np.logical_not(index["fiction"]) & (index["asks"] != ONLY_ASKS)
                usable &= np.logical_not(index["by_self"]) | ranking.asks_own_words(text)
            query = ranking.read_query(clean(text), index, now, usable)
            if k < 1 or not query.text or not usable.any():
                return Found(query, [])
            vector = self.encoder.embed([query.text], query=True)[0]
            direct, keyed = index.cosines(vector), self._keyed(vector)
            cosines = np.maximum(direct, keyed)
            found = ranking.signals(index, query, cosines, now)
            scores = ranking.weigh(found) if scoring == "hybrid" else ranking.generative_agents(index, cosines, now)
            scores[~usable] = -np.inf
            if scoring == "hybrid":
                self._follow_leaders(scores)
            scores[index["summary"].astype(bool)] = -np.inf
            in_period = np.maximum(found["said in the period"], found["is about the period"]) == 1
            figures = (scores, cosines, found["keywords nearby"], in_period)
            hits = [Hit(self._cut(row), *(column[row].item() for column in figures)) for row in self._best(scores, k)]
            return Found(query, hits, tuple(map(self._cut, self._best(np.where(usable, keyed, -np.inf), _STATED))))

    def _keyed(self, query: Vectors) -> Scores:
        """For each passage, the cosine of the nearest statement that was read from its message, if there is one."""
        index, (_, episodes, keyed) = self._index, self._keys.cosines(query)
        nearest = np.full(max(index["episode"].max(), episodes.max(initial=0)) + 1, -np.inf, np.float32)
        np.maximum.at(nearest, episodes, keyed)
        return np.asarray(nearest[index["episode"]])

    def _follow_leaders(self, scores: Scores) -> None:
        """A matching summary or insight lifts its evidence, and an outdated statement the one that replaced it."""
        index = self._index
        for row in self._best(scores, _LEADERS):
            episode = int(index["episode"][row])
            if index["summary"][row] or index["insight"][row]:
                evidence = np.isin(index["episode"], [m.id for m in self._episodes.sources(episode, "cites")])
                scores[evidence] += _EVIDENCE_BONUS + np.clip(scores[row] - scores[evidence], 0, 4) / 2
            for newer in self._beliefs.replacing(episode):
                lifted = (index["episode"] == newer.memory_id) & np.isfinite(scores)
                scores[lifted] = np.maximum(scores[lifted], scores[row] + 0.01)

    def _best(self, scores: Scores, k: int) -> list[int]:
        """The best row of each of the best `k` episodes."""
        width = 4 * k
        while True:
            rows = np.argpartition(-scores, width)[:width] if width < len(scores) else np.arange(len(scores))
            best: dict[int, int] = {}
            for row in rows[np.lexsort((-rows, -scores[rows]))]:
                if np.isfinite(scores[row]):
                    best.setdefault(int(self._index["episode"][row]), int(row))
            if len(best) >= k or width >= len(scores):
                return list(best.values())[:k]
            width *= 8

    def _cut(self, row: int) -> Memory:
        memory = self._episodes.get(int(self._index["episode"][row]))
        start, end = self._index.passage(row)
        return replace(memory, text=memory.text[start:end])
