"""Every passage as a row of NumPy arrays, kept in step with the database, so that ranking is a few array operations."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from companion.memory.episodes import SITTING_GAP_SECONDS, Episodes
from companion.model.protocol import Vectors

Rows = NDArray[np.intp]

_READ_AT_ONCE = 1024  # keeps the cost linear, and lets other threads at the database
_COLUMNS = {
    "id": ("p.id", "i8"),
    "episode": ("e.id", "i8"),
    "epoch": ("e.epoch", "f8"),
    "day": ("CAST(julianday(e.day) - 1721424.5 AS INTEGER)", "i4"),
    "importance": ("e.importance", "f4"),
    "pinned": ("e.pinned", "?"),
    "fiction": ("e.fiction", "?"),
    "current": ("e.status = 'current'", "?"),
    "by_user": ("e.voice = 'user'", "?"),
    "by_self": ("e.voice = 'self' AND e.kind != 'insight'", "?"),
    "summary": ("e.kind = 'summary'", "?"),
    "insight": ("e.kind = 'insight'", "?"),
    "words": ("p.words", "f4"),
    "first_person": ("p.first_person", "f4"),
    "asks": ("p.asks", "i1"),
    "dated": ("p.dated", "?"),
    "first_day": ("p.first_day", "i4"),
    "last_day": ("p.last_day", "i4"),
}


class Index:
    """Not thread-safe: `Recall` holds the lock."""

    def __init__(self, episodes: Episodes, embedder: str) -> None:
        self._episodes, self._store, self._embedder = episodes, episodes.store, embedder
        self._edits = -1
        self._vectors: Vectors = np.zeros((0, 0), np.float32)
        self._clear()

    def _clear(self) -> None:
        kinds = {name: kind for name, (_, kind) in _COLUMNS.items()} | {
            "speaker": "i4",
            "thread": "i4",
            "embedded": "?",
        }
        self._columns = {name: np.zeros(0, kind) for name, kind in kinds.items()}
        self.speakers: dict[str, int] = {}
        self._threads: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self["id"])

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self._columns[column]

    def refresh(self) -> None:
        if (edits := self._store.mark("edits")) != self._edits:
            self._clear()
            self._edits = edits
        first, parts = len(self), [self._columns]
        while part := self._read_rows(after=int(parts[-1]["id"][-1]) if len(parts[-1]["id"]) else 0):
            parts.append(part)
        if len(parts) > 1:
            self._columns = {name: np.concatenate([part[name] for part in parts]) for name in self._columns}
            self._find_sittings()
            for start in range(first, len(self), _READ_AT_ONCE):
                self._read_vectors(self["id"][start : start + _READ_AT_ONCE])

    def _read_rows(self, after: int) -> dict[str, NDArray[Any]]:
        rows = self._store.tuples(
            f"SELECT e.speaker, e.thread, {', '.join(sql for sql, _ in _COLUMNS.values())} FROM passages AS p "
            "JOIN episodes AS e ON e.id = p.episode_id WHERE p.id > ? ORDER BY p.id LIMIT ?",
            [after, _READ_AT_ONCE],
        )
        if not rows:
            return {}
        speakers, threads, *others = zip(*rows, strict=True)
        new: dict[str, Sequence[object]] = dict(zip(_COLUMNS, others, strict=True))
        new["speaker"] = [self.speakers.setdefault(name.lower(), len(self.speakers)) for name in speakers]
        new["thread"] = [self._threads.setdefault(name, len(self._threads)) for name in threads]
        new["embedded"] = [False] * len(rows)
        return {name: np.array(new[name], column.dtype) for name, column in self._columns.items()}

    def _read_vectors(self, passages: NDArray[Any]) -> None:
        stored = self._store.tuples(
            "SELECT passage_id, vector FROM vectors WHERE passage_id BETWEEN ? AND ? AND embedder = ?",
            [int(passages[0]), int(passages[-1]), self._embedder],
        )
        if stored:
            numbers, blobs = zip(*stored, strict=True)
            self._place(numbers, np.frombuffer(b"".join(blobs), "<f2").reshape(len(blobs), -1))

    def _find_sittings(self) -> None:
        """A sitting is an unbroken run of one thread. Its rows are each other's context if two people are talking."""
        joined = (np.diff(self["thread"]) == 0) & (np.abs(np.diff(self["epoch"])) < SITTING_GAP_SECONDS)
        self.sitting_starts = np.flatnonzero(np.append(True, ~joined))
        self.sitting = np.append(0, np.cumsum(~joined))
        self.follows = np.append(False, joined & ((np.diff(self["speaker"]) != 0) | (np.diff(self["episode"]) == 0)))

    def rows_of(self, passages: Sequence[int] | NDArray[np.int64]) -> Rows:
        wanted = np.asarray(passages, np.int64)
        rows = np.searchsorted(self["id"], wanted)
        return rows[rows < len(self)]  # the rest were written since the last refresh

    def holding(self, phrase: str) -> Rows:
        found = self._store.value("SELECT group_concat(rowid) FROM passage_words WHERE passage_words MATCH ?", [phrase])
        return self.rows_of(np.fromstring(found or "", np.int64, sep=","))

    def cosines(self, vector: Vectors) -> NDArray[np.float32]:
        cosines = np.zeros(len(self), np.float32)
        if self._vectors.size:
            filled = min(len(self), len(self._vectors))
            # Not `@`: BLAS threads keep spinning afterwards, on the cores that the model needs next.
            cosines[:filled] = np.einsum("ij,j->i", self._vectors[:filled], vector)
        return np.where(self["embedded"], cosines, np.float32(0))

    def passage(self, row: int) -> tuple[int, int]:
        start, length = self._store.tuples("SELECT start, length FROM passages WHERE id = ?", [int(self["id"][row])])[0]
        return start, start + length

    def unembedded(self) -> Rows:
        return np.flatnonzero(np.logical_and(self["current"], np.logical_not(self["embedded"])))

    def texts_to_embed(self, rows: Rows) -> dict[int, str]:
        found = self._store.tuples(
            "SELECT p.id, e.id, p.start, e.speaker, substr(e.text, p.start + 1, p.length) FROM passages AS p "
            "JOIN episodes AS e ON e.id = p.episode_id WHERE p.id IN (SELECT value FROM json_each(?))",
            [json.dumps(self["id"][rows].tolist())],
        )
        return {
            number: f"{'' if start else self._episodes.prompted_by(episode)} {speaker}: {text}".strip()
            for number, episode, start, speaker, text in found
        }

    def keep(self, passages: Sequence[int], vectors: Vectors, edits: int) -> None:
        """Vectors made before an edit may carry words that have since been forgotten, and are dropped."""
        if edits != self._store.mark("edits"):
            return
        halves = vectors.astype("<f2")
        if self._store.writable:
            with self._store.transaction():
                for number, vector in zip(passages, halves, strict=True):
                    self._store.execute(
                        "INSERT OR REPLACE INTO vectors SELECT id, ?, ? FROM passages WHERE id = ?",
                        [self._embedder, vector.tobytes(), number],
                    )
        self._place(passages, halves)

    def _place(self, passages: Sequence[int], vectors: NDArray[np.float16]) -> None:
        if len(self._vectors) < len(self):
            grown = np.zeros((len(self) * 5 // 4 + 256, vectors.shape[1]), np.float32)
            grown[: len(self._vectors), : self._vectors.shape[1]] = self._vectors
            self._vectors = grown
        rows = self.rows_of(passages)
        self._vectors[rows] = vectors
        self["embedded"][rows] = True
