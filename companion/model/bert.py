"""The embedder and the reranker on the CPU, in NumPy. Importing torch takes longer than loading the language model."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from tokenizers import Encoding, Tokenizer

Floats = NDArray[np.float32]
_TOKENS_AT_ONCE = 512


class Bert:
    """Texts are laid end to end rather than padded, and only attention tells them apart."""

    _PROJECTIONS = ("query", "key", "value")

    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
        self._layers, self._heads = config["num_hidden_layers"], config["num_attention_heads"]
        self._epsilon = config["layer_norm_eps"]
        with safe_open(folder / "model.safetensors", "numpy") as file:
            self._weights = {
                name.removeprefix("bert.").removeprefix("deberta."): _usable(name, file.get_tensor(name))
                for name in file.keys()  # noqa: SIM118
            }
        longest = config["max_position_embeddings"]
        if (sentences := folder / "sentence_bert_config.json").exists():
            longest = json.loads(sentences.read_text(encoding="utf-8"))["max_seq_length"]
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(longest)

    def encode(self, texts: Sequence[str]) -> Floats:
        return np.array([states.mean(axis=0) for states in self._states(texts)])

    def predict(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        firsts = np.array([states[0] for states in self._states(pairs)])
        return self._linear("classifier", np.tanh(self._linear("pooler.dense", firsts)))[:, 0]

    def _states(self, inputs: Sequence[str | tuple[str, str]]) -> Iterator[Floats]:
        batch: list[Floats] = []
        for encoding in self._tokenizer.encode_batch(list(inputs)):
            batch.append(self._embed(encoding))
            if sum(map(len, batch)) >= _TOKENS_AT_ONCE:
                yield from self._forward(batch)
                batch = []
        if batch:
            yield from self._forward(batch)

    def _embed(self, encoding: Encoding) -> Floats:
        states: Floats = (
            self._weights["embeddings.word_embeddings.weight"][encoding.ids]
            + self._weights["embeddings.token_type_embeddings.weight"][encoding.type_ids]
            + self._weights["embeddings.position_embeddings.weight"][: len(encoding.ids)]
        )
        return states

    def _forward(self, batch: list[Floats]) -> list[Floats]:
        cuts = np.cumsum([len(text) for text in batch])[:-1]
        states = self._norm("embeddings", np.concatenate(batch))
        for number in range(self._layers):
            layer = f"encoder.layer.{number}"
            parts = (self._linear(f"{layer}.attention.self.{part}", states) for part in self._PROJECTIONS)
            texts = zip(*(np.split(part, cuts) for part in parts), strict=True)
            attended = np.concatenate([self._attend(number, *text) for text in texts])
            states += self._linear(f"{layer}.attention.output.dense", attended)
            states = self._norm(f"{layer}.attention.output", states)
            states += self._linear(f"{layer}.output.dense", gelu(self._linear(f"{layer}.intermediate.dense", states)))
            states = self._norm(f"{layer}.output", states)
        return np.split(states, cuts)

    def _attend(self, layer: int, *parts: Floats) -> Floats:
        query, key, value = map(self._split, parts)
        mixed: Floats = softmax(self._scores(layer, query, key)) @ value
        return mixed.swapaxes(0, 1).reshape(parts[0].shape)

    def _scores(self, layer: int, query: Floats, key: Floats) -> Floats:
        scores: Floats = query @ key.swapaxes(1, 2) * query.shape[2] ** -0.5
        return scores

    def _split(self, states: Floats) -> Floats:
        return states.reshape(len(states), self._heads, -1).swapaxes(0, 1)

    def _linear(self, name: str, inputs: Floats) -> Floats:
        outputs: Floats = (self._weights[f"{name}.weight"] @ inputs.T).T + self._weights[f"{name}.bias"]
        return outputs

    def _norm(self, name: str, states: Floats) -> Floats:
        centred = states - states.mean(axis=1, keepdims=True)
        scaled = centred / np.sqrt((centred * centred).mean(axis=1, keepdims=True) + self._epsilon)
        outputs: Floats = scaled * self._weights[f"{name}.LayerNorm.weight"] + self._weights[f"{name}.LayerNorm.bias"]
        return outputs


def _usable(name: str, tensor: Floats) -> Floats:
    """The table of words is most of a model and is only looked up in, so it stays as small as it was saved."""
    return tensor if "word_embeddings" in name else tensor.astype(np.float32, copy=False)


def softmax(scores: Floats) -> Floats:
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    chances: Floats = weights / weights.sum(axis=-1, keepdims=True)
    return chances


def gelu(x: Floats) -> Floats:
    """The usual approximation, since NumPy has no error function."""
    outputs: Floats = 0.5 * x * (1 + np.tanh(x * (0.7978845608 + 0.0356774081 * x * x)))
    return outputs
