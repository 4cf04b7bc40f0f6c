"""A vector for each belief: a second key to the message that it came from, and the way to others on its matter."""

import threading

import numpy as np
from numpy.typing import NDArray

from companion.model.protocol import Encoder, Vectors
from companion.store.database import Store

CHANGES = "beliefs changed"
"""A mark that counts every change to the beliefs."""
_BATCH = 64
_KEYED = "holder = '' AND kind != 'mood' AND meant != 'unreal'"


class Keys:
    def __init__(self, store: Store, encoder: Encoder) -> None:
        self._store, self._encoder, self._lock = store, encoder, threading.Lock()
        self._version: object = None
        self._ids = np.zeros((0, 2), np.int64)
        self._vectors: Vectors = np.zeros((0, 0), np.float32)

    def catch_up(self) -> None:
        """A vector is kept only if its words are still the belief's, since they may have been forgotten meanwhile."""
        words = "iif(statement = '', ltrim(topic || ': ', ': ') || quote, statement)"
        missing = f"SELECT id, {words} FROM beliefs WHERE {_KEYED} AND embedder != ? LIMIT ?"
        keep = f"UPDATE beliefs SET embedder = ?, vector = ? WHERE id = ? AND {words} = ?"
        while self._store.writable and (rows := self._store.tuples(missing, [self._encoder.name, _BATCH])):
            vectors = self._encoder.embed([text for _, text in rows]).astype("<f2")
            with self._store.transaction():
                for row, vector in zip(rows, vectors, strict=True):
                    self._store.execute(keep, [self._encoder.name, vector.tobytes(), *row])
                self._store.set_mark(CHANGES, self._store.mark(CHANGES) + 1)

    def cosines(self, vector: Vectors) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float32]]:
        """Each belief's id, its episode's id, and its cosine with the vector."""
        with self._lock:
            if (version := self._store.mark(CHANGES)) != self._version:
                self._load()
                self._version = version
            ids, vectors = self._ids, self._vectors
        cosines = np.einsum("ij,j->i", vectors, vector) if len(ids) else np.zeros(0, np.float32)
        return ids[:, 0], ids[:, 1], cosines

    def _load(self) -> None:
        sql = f"SELECT id, episode_id, vector FROM beliefs WHERE {_KEYED} AND embedder = ?"
        rows = self._store.tuples(sql, [self._encoder.name])
        self._ids = np.array([row[:2] for row in rows], np.int64).reshape(-1, 2)
        self._vectors = np.array([np.frombuffer(row[2], "<f2") for row in rows], np.float32)
