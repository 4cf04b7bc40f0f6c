"""DeBERTa-v3 (He et al., 2021) in NumPy. It is a BERT whose attention knows how far apart two tokens are."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding

from companion.model.bert import Bert, Floats, gelu, softmax

_LABELS = ("entailment", "neutral", "contradiction")


class Deberta(Bert):
    _PROJECTIONS = ("query_proj", "key_proj", "value_proj")

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
        self._order = [config["label2id"][label] for label in _LABELS]
        self._buckets = _buckets(config["max_position_embeddings"], config["position_buckets"])
        distances = self._norm("encoder", self._weights["encoder.rel_embeddings.weight"])
        self._distances = [
            [self._split(self._linear(f"{layer}.attention.self.{part}", distances)) for part in self._PROJECTIONS[:2]]
            for layer in (f"encoder.layer.{number}" for number in range(self._layers))
        ]

    def chances(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        """That the first of each pair entails the second, says nothing of it, and contradicts it."""
        firsts = np.array([states[0] for states in self._states(pairs)])
        return softmax(self._linear("classifier", gelu(self._linear("pooler.dense", firsts))))[:, self._order]

    def _embed(self, encoding: Encoding) -> Floats:
        return self._weights["embeddings.word_embeddings.weight"][encoding.ids].astype(np.float32)

    def _scores(self, layer: int, query: Floats, key: Floats) -> Floats:
        places = np.arange(query.shape[1])
        apart = self._buckets[places[:, None] - places + len(self._buckets) // 2]
        used, apart = np.unique(apart, return_inverse=True)
        as_query, as_key = (table[:, used].swapaxes(1, 2) for table in self._distances[layer])
        to_place = (query @ as_key)[:, places[:, None], apart]
        from_place = (key @ as_query)[:, places, apart]
        scores: Floats = (query @ key.swapaxes(1, 2) + to_place + from_place) * (3 * query.shape[2]) ** -0.5
        return scores


def _buckets(longest: int, span: int) -> NDArray[np.intp]:
    """The row of the table for each distance from `-longest` to `longest`. Far ones share rows."""
    apart, near = np.arange(-longest, longest + 1), span // 2
    far = np.ceil(np.log(np.maximum(abs(apart), near) / near) / np.log((longest - 1) / near) * (near - 1)) + near
    rows = np.where(abs(apart) <= near, apart, far * np.sign(apart)) + span
    return np.asarray(np.clip(rows, 0, 2 * span - 1), np.intp)
