"""Turn a publisher's safetensors (Llama or one of its near relatives, with byte-level BPE) into a quantized GGUF.

Run as a child process, since llama.cpp aborts on a fault: `python -m companion.model.convert FOLDER OUT TYPE`.
"""

import ctypes
import json
import os
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import llama_cpp
import numpy as np
from numpy.typing import NDArray

# The publisher's class, then llama.cpp's names for the architecture and for its way of splitting text.
_ARCHITECTURES = {
    "LlamaForCausalLM": ("llama", "smollm"),
    "SmolLM3ForCausalLM": ("smollm3", "llama-bpe"),
    "GraniteForCausalLM": ("granite", "refact"),
}


def convert(folder: Path, target: Path, quantization: str) -> None:
    config = _json(folder / "config.json")
    if config["architectures"][0] not in _ARCHITECTURES or config.get("rope_scaling"):
        sys.exit(f"{folder}: only Llama, SmolLM3 and Granite weights with no rope scaling can be converted")
    architecture, splitting = _ARCHITECTURES[config["architectures"][0]]
    unquantized = folder / "f16.gguf"
    writer = gguf.GGUFWriter(unquantized, architecture)
    _describe(writer, config)
    _add_vocabulary(writer, folder, config, splitting)
    _write_tensors(writer, sorted(folder.glob("*.safetensors")), config)
    try:
        _quantize(unquantized, target, quantization)
    finally:
        unquantized.unlink()


def _json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def _describe(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    if config["model_type"] == "granite":
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_residual_scale(config["residual_multiplier"])
        writer.add_logit_scale(config["logits_scaling"])


def _add_vocabulary(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any], splitting: str) -> None:
    tokenizer = _json(folder / "tokenizer.json")
    texts = {number: text for text, number in tokenizer["model"]["vocab"].items()}
    kinds = dict.fromkeys(texts, gguf.TokenType.NORMAL)
    for added in tokenizer["added_tokens"]:
        texts[added["id"]] = added["content"]
        kinds[added["id"]] = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
    numbers = range(config["vocab_size"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(splitting)
    writer.add_token_list([texts[number] for number in numbers])
    writer.add_token_types([kinds[number] for number in numbers])
    writer.add_token_merges(
        [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]]
    )
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    template = _json(folder / "tokenizer_config.json").get("chat_template")
    writer.add_chat_template(template or (folder / "chat_template.jinja").read_text(encoding="utf-8"))


def _stored_tensors(path: Path) -> Iterator[tuple[str, NDArray[np.uint16]]]:
    """Each tensor as raw bfloat16 bits, mapped and not yet read. NumPy has no such type, nor has safetensors."""
    data = np.memmap(path, mode="r")
    start = 8 + int.from_bytes(bytes(data[:8]), "little")
    for name, entry in json.loads(bytes(data[8:start])).items():
        if name != "__metadata__":
            if entry["dtype"] != "BF16":
                sys.exit(f"{path}: {name} is {entry['dtype']}, and only BF16 can be converted")
            low, high = entry["data_offsets"]
            yield name, data[start + low : start + high].view(np.uint16).reshape(entry["shape"])


def _write_tensors(writer: gguf.GGUFWriter, shards: list[Path], config: dict[str, Any]) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    tensors = [
        (name, bits, np.dtype("f4" if bits.ndim == 1 else "f2"))
        for shard in shards
        for name, bits in _stored_tensors(shard)
    ]
    for name, bits, kind in tensors:
        writer.add_tensor_info(str(names.get_name(name, (".weight",))), bits.shape, kind, bits.size * kind.itemsize)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    for name, bits, kind in tensors:
        values = (bits.astype(np.uint32) << 16).view(np.float32).astype(kind)
        if count := heads.get(name.split(".")[-2]):
            # llama.cpp rotates neighbouring rows of a head, where the publisher pairs its two halves.
            values = values.reshape(count, 2, -1, bits.shape[1]).swapaxes(1, 2).reshape(bits.shape)
        writer.write_tensor_data(values)
    writer.close()


def _quantize(source: Path, target: Path, quantization: str) -> None:
    options = llama_cpp.llama_model_quantize_default_params()
    options.ftype = gguf.LlamaFileType[f"MOSTLY_{quantization}"].value
    if llama_cpp.llama_model_quantize(bytes(source), bytes(target), ctypes.byref(options)):
        sys.exit(f"llama.cpp could not quantize {source}")


if __name__ == "__main__":
    threading.Thread(target=lambda: (os.read(0, 1), os._exit(1)), daemon=True).start()  # it ends with its parent
    convert(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3])
