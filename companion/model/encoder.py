"""The real embedder and reranker: the parent's handle on their process."""

import base64
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from companion.config import MemorySettings
from companion.model.catalogue import EMBEDDERS, RERANKER, Source
from companion.model.process import Child
from companion.system import usable_cores

_QUERIES_KEPT = 32


def encoder_sources(settings: MemorySettings) -> list[Source]:
    """The embedder, then the reranker, which reads English only."""
    return [EMBEDDERS[settings.embedder].source, *([RERANKER] if settings.embedder == "english" else [])]


class SentenceEncoder:
    def __init__(self, settings: MemorySettings, threads: int, locate: Callable[[], list[Path]]) -> None:
        """`locate` returns the folders of `encoder_sources`, fetching them if need be."""
        self._settings, self._threads, self._locate = settings, threads or usable_cores(), locate
        self._embedder = EMBEDDERS[settings.embedder]
        self.name = self._embedder.source.repo
        self._loading = threading.Lock()
        self._child: Child | None = None
        self._queries: dict[str, NDArray[np.float32]] = {}

    @property
    def loaded(self) -> bool:
        return bool(self._child and self._child.alive and not self._loading.locked())

    def load(self) -> None:
        self._running()

    def embed(self, texts: Sequence[str], *, query: bool = False) -> NDArray[np.float32]:
        """The latest queries are kept, since the shortlist and recall both embed each message."""
        if not query:
            return self._embed(texts, self._embedder.passage_prefix)
        known = self._queries
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            known = known | dict(zip(new, self._embed(new, self._embedder.query_prefix), strict=True))
            self._queries = dict(list(known.items())[-_QUERIES_KEPT:])
        return np.array([known[text] for text in texts])

    def _embed(self, texts: Sequence[str], prefix: str) -> NDArray[np.float32]:
        data = self._running().call({"do": "embed", "texts": [prefix + text for text in texts]})
        return np.frombuffer(base64.b64decode(data), np.float32).reshape(len(texts), -1)

    def rerank(self, query: str, texts: Sequence[str]) -> list[float]:
        if RERANKER not in encoder_sources(self._settings):
            return [0.0] * len(texts)
        return list(self._running().call({"do": "rerank", "query": query, "texts": texts}))

    def closeness(self, cosine: float) -> float:
        return self._embedder.cosine_weight * (cosine - self._embedder.neutral_cosine)

    def unload(self) -> None:
        self._queries = {}
        if self._child:
            self._child.close()

    def _running(self) -> Child:
        with self._loading:
            if not (self._child and self._child.alive):
                folders = [str(folder) for folder in self._locate()]
                load = {"embedder": folders[0], "reranker": "".join(folders[1:])}
                self._child = Child("companion.model.encoder_process", "embedder", OMP_NUM_THREADS=str(self._threads))
                self._child.call({"load": load | {"device": self._settings.device}})
            return self._child
