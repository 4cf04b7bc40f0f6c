"""Whisper's published weights, written as the one file that whisper.cpp loads."""

import json
import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from gguf.vocab import bytes_to_unicode
from safetensors.numpy import load_file

_MAGIC, _HALF_PRECISION = 0x67676D6C, 1
_SIZES = (
    *("vocab_size", "max_source_positions", "d_model", "encoder_attention_heads", "encoder_layers"),
    *("max_target_positions", "d_model", "decoder_attention_heads", "decoder_layers", "num_mel_bins"),
)
_RENAMED = {
    "model.": "",
    "layers": "blocks",
    "self_attn_layer_norm": "attn_ln",
    "encoder_attn_layer_norm": "cross_attn_ln",
    "final_layer_norm": "mlp_ln",
    "encoder.layer_norm": "encoder.ln_post",
    "decoder.layer_norm": "decoder.ln",
    "self_attn": "attn",
    "encoder_attn": "cross_attn",
    "q_proj": "query",
    "k_proj": "key",
    "v_proj": "value",
    "out_proj": "out",
    "fc1": "mlp.0",
    "fc2": "mlp.2",
    "embed_positions.weight": "positional_embedding",
    "embed_tokens": "token_embedding",
}


def converted(folder: Path) -> bytes:
    return b"".join([*_header(folder), *_tensors(folder)])


def _integers(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}i", *values)


def _header(folder: Path) -> Iterator[bytes]:
    config, front, vocabulary = (
        json.loads((folder / f"{name}.json").read_bytes()) for name in ("config", "preprocessor_config", "vocab")
    )
    yield _integers(_MAGIC, *(config[name] for name in _SIZES), _HALF_PRECISION)
    filters = np.array(front["mel_filters"], "<f4")
    yield _integers(*filters.shape) + filters.tobytes() + _integers(len(vocabulary))
    byte_of = {letter: byte for byte, letter in bytes_to_unicode().items()}
    for token in sorted(vocabulary, key=vocabulary.get):
        yield _integers(len(token)) + bytes(byte_of[letter] for letter in token)


def _tensors(folder: Path) -> Iterator[bytes]:
    for name, values in load_file(folder / "model.safetensors").items():
        if name.startswith("model."):  # the output layer is the embedding again
            for old, new in _RENAMED.items():
                name = name.replace(old, new)
            is_halved = values.ndim > 1 and "positional" not in name
            shape = (*values.shape, 1) if "conv" in name and values.ndim == 1 else values.shape
            yield _integers(len(shape), len(name), is_halved, *reversed(shape)) + name.encode()
            yield values.astype("<f2" if is_halved else "<f4").tobytes()
