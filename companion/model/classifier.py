"""A logistic regression over a text's embedding and its runs of letters, fitted to written examples.

The runs of letters carry it across typing slips and into languages that the embedder does not know. It is fitted once
for each embedder and set of examples, and kept beside the models.
"""

import hashlib
import os
import threading
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from companion.events import OnProgress, Progress
from companion.model.protocol import Chances, Encoder, Vectors
from companion.paths import models_folder

_BUCKETS = 8192
_LETTERS_WEIGHT = 1.0
_FLEXIBILITY = 20.0
_LONGEST = 400
_AT_ONCE = 64


class LinearClassifier:
    def __init__(
        self,
        name: str,
        examples: Mapping[str, Sequence[str]],
        encoder: Encoder,
        embedded: dict[str, Vectors],
        on_progress: OnProgress,
    ) -> None:
        """`embedded` is shared between classifiers, many of whose examples are the same."""
        self._name, self._examples, self._encoder, self._on_progress = name, examples, encoder, on_progress
        self._embedded = embedded
        self._fitting = threading.Lock()
        self._fitted: dict[str, Vectors] = {}

    def __call__(self, texts: Sequence[str]) -> list[Chances]:
        with self._fitting:
            fitted = self._fitted = self._fitted or self._load_or_fit()
        texts = [text[-_LONGEST:] for text in texts]
        features = _features(texts, self._encoder.embed(texts, query=True), fitted["centre"])
        scores = np.einsum("tf,lf->tl", features, fitted["weights"]) + fitted["bias"]
        weights = np.exp(scores - scores.max(axis=1, keepdims=True))
        return [dict(zip(self._examples, (row / row.sum()).tolist(), strict=True)) for row in weights]

    def _load_or_fit(self) -> dict[str, Vectors]:
        recipe = (self._encoder.name, self._examples, _BUCKETS, _LETTERS_WEIGHT, _FLEXIBILITY)
        key = hashlib.sha256(repr(recipe).encode()).hexdigest()[:16]
        path = models_folder() / "classifiers" / f"{self._name}-{key}.npz"
        with suppress(OSError, ValueError, EOFError, BadZipFile), path.open("rb") as file:
            return dict(np.load(file))
        fitted = self._fit()
        with suppress(OSError):  # it is only a cache
            _save(path, fitted)
        return fitted

    def _fit(self) -> dict[str, Vectors]:
        from scipy.sparse import csr_array  # slow to import, and only needed the first time
        from sklearn.linear_model import LogisticRegression

        texts = [text for some in self._examples.values() for text in some]
        labels = [number for number, some in enumerate(self._examples.values()) for _ in some]
        new = sorted(set(texts) - self._embedded.keys())
        for start in range(0, len(new), _AT_ONCE):
            self._on_progress(Progress("Learning to recognise requests (once)", start, len(new)))
            some = new[start : start + _AT_ONCE]
            self._embedded.update(zip(some, self._encoder.embed(some, query=True), strict=True))
        vectors = np.array([self._embedded[text] for text in texts])
        centre = vectors.mean(axis=0)
        model = LogisticRegression(C=_FLEXIBILITY, max_iter=200)
        model.fit(csr_array(_features(texts, vectors, centre)), labels)
        weights, bias = model.coef_, model.intercept_
        if len(self._examples) == 2:  # it gives only the second label's
            weights, bias = np.vstack([0 * weights, weights]), np.append(0, bias)
        return {"centre": centre, "weights": weights.astype(np.float32), "bias": bias.astype(np.float32)}


def _features(texts: Sequence[str], vectors: Vectors, centre: Vectors) -> Vectors:
    letters = np.zeros((len(texts), _BUCKETS), np.float32)
    for row, text in zip(letters, texts, strict=True):
        padded = f" {' '.join(text.lower().split())} "
        runs = (padded[start : start + size] for size in (3, 5) for start in range(len(padded) - 2))
        row[[zlib.crc32(run.encode()) % _BUCKETS for run in runs]] = 1
    return np.hstack([_unit(vectors - centre), _LETTERS_WEIGHT * _unit(letters)])


def _unit(rows: Vectors) -> Vectors:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-6), np.float32)


def _save(path: Path, fitted: dict[str, Vectors]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with (scratch := path.with_suffix(f".{os.getpid()}.unfinished")).open("wb") as file:
        np.savez(file, allow_pickle=False, **fitted)
    scratch.replace(path)
