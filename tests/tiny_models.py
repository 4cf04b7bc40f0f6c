"""Models of a few kilobytes with random weights. They say nothing, but llama.cpp caches them as it does real ones."""

import gguf
import numpy as np

WIDTH, HEADS, WINDOW = 64, 2, 32
CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
_SQUARE, _ROW, _HEAD = (WIDTH, WIDTH), (WIDTH,), (WIDTH // HEADS,)
_EVERY_LAYER = {"attn_norm": _ROW, "ffn_norm": _ROW} | dict.fromkeys(("ffn_gate", "ffn_up", "ffn_down"), _SQUARE)
_ATTENTION = dict.fromkeys(("attn_q", "attn_k", "attn_v", "attn_output"), _SQUARE)
_NORMED = _ATTENTION | {"attn_q_norm": _HEAD, "attn_k_norm": _HEAD}
_CONVOLUTION = {"shortconv.conv": (WIDTH, 3), "shortconv.in_proj": (3 * WIDTH, WIDTH), "shortconv.out_proj": _SQUARE}
_LAYERS = {
    "llama": [_ATTENTION] * 2,
    "gemma3": [_NORMED | {"post_attention_norm": _ROW, "post_ffw_norm": _ROW}] * 6,
    "lfm2": [_CONVOLUTION, _NORMED] * 2,
}


def write_model(path, architecture, template=CHATML, specials=()):
    """`llama` is plain, `gemma3` has a sliding window and `lfm2` is a hybrid."""
    layers, writer = _LAYERS[architecture], gguf.GGUFWriter(path, architecture)
    writer.add_context_length(4096)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(WIDTH)
    writer.add_block_count(len(layers))
    writer.add_head_count(HEADS)
    writer.add_head_count_kv([HEADS * ("attn_k" in layer) for layer in layers])
    writer.add_key_length(WIDTH // HEADS)
    writer.add_value_length(WIDTH // HEADS)
    writer.add_layer_norm_rms_eps(1e-5)
    if architecture == "gemma3":
        writer.add_sliding_window(WINDOW)
    if architecture == "lfm2":
        writer.add_shortconv_l_cache(3)
    specials = list(dict.fromkeys(["<s>", "</s>", "<|im_start|>", "<|im_end|>", *specials]))
    plain = [*gguf.vocab.bytes_to_unicode().values(), "qq"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list(specials + plain)
    writer.add_token_types([gguf.TokenType.CONTROL] * len(specials) + [gguf.TokenType.NORMAL] * len(plain))
    writer.add_token_merges(["q q"])
    writer.add_bos_token_id(0)
    writer.add_eos_token_id(1)
    writer.add_chat_template(template)
    last_norm = "token_embd_norm" if architecture == "lfm2" else "output_norm"
    shapes = {"token_embd": (len(specials + plain), WIDTH), last_norm: _ROW}
    for number, layer in enumerate(layers):
        shapes |= {f"blk.{number}.{name}": shape for name, shape in (_EVERY_LAYER | layer).items()}
    random = np.random.default_rng(1)
    for name, shape in shapes.items():
        values = np.ones(shape) if len(shape) == 1 else random.normal(0, 0.15, shape)
        writer.add_tensor(f"{name}.weight", values.astype(np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path
