"""The model and its context, over llama.cpp's C interface. `llama_cpp.Llama` has one sequence and cannot yield."""

import ctypes
from collections.abc import Sequence
from pathlib import Path

import llama_cpp as lib
import numpy as np
from numpy.typing import NDArray

from companion.config import ModelSettings
from companion.errors import ModelError
from companion.model.engine.devices import GPU, INTEGRATED_GPU, free_bytes, layers_that_fit
from companion.system import usable_cores

Logits = NDArray[np.float32]
BATCH = 128
_TOKENS_AT_A_TIME = 4
_ERROR_LEVEL = 4
_CACHE_TYPES = {"f16": (lib.GGML_TYPE_F16, 2.0), "q8_0": (lib.GGML_TYPE_Q8_0, 34 / 32)}
_errors: list[str] = []


def _keep_errors(level: int, text: bytes, _: object) -> None:
    if level == _ERROR_LEVEL and not _errors:
        _errors.append(text.decode(errors="replace").strip())


_log = lib.llama_log_callback(_keep_errors)


def _first_error() -> str:
    cause = _errors[0].partition(": ")[2] or _errors[0] if _errors else "no cause was given"
    _errors.clear()
    return cause


def _fact(model: int, name: str) -> int:
    """A number from the file's own description of its architecture, or 0."""

    def value(key: str) -> str:
        buffer = ctypes.create_string_buffer(256)
        lib.llama_model_meta_val_str(model, key.encode(), buffer, len(buffer))
        return buffer.value.decode(errors="replace")

    found = value(f"{value('general.architecture')}.{name}")
    return int(found) if found.isdigit() else 0


def _layers_to_try(path: Path, settings: ModelSettings) -> list[int]:
    """How many to put on the GPU: what its free memory allows, and fewer if that fails all the same."""
    if not lib.llama_supports_gpu_offload():
        return [0]
    if settings.gpu_layers >= 0:
        return [settings.gpu_layers]
    loading = lib.llama_model_default_params()
    loading.vocab_only = True
    if not (model := lib.llama_model_load_from_file(bytes(path), loading)):
        return [0]
    layers = _fact(model, "block_count")
    lib.llama_model_free(model)
    needed = path.stat().st_size + (settings.cache_megabytes << 20)
    fitting = layers_that_fit(free_bytes([GPU]) or free_bytes([INTEGRATED_GPU]), needed, layers)
    return list(dict.fromkeys([fitting, (layers if fitting < 0 else fitting) // 2, 0]))


class Vocabulary:
    def __init__(self, model: int) -> None:
        self.handle = lib.llama_model_get_vocab(model)
        self.size: int = lib.llama_vocab_n_tokens(self.handle)
        self.bos: int = lib.llama_vocab_bos(self.handle)
        self.eos: int = lib.llama_vocab_eos(self.handle)
        self.starts_with_bos: bool = lib.llama_vocab_get_add_bos(self.handle)
        special = lib.LLAMA_TOKEN_ATTR_CONTROL | lib.LLAMA_TOKEN_ATTR_USER_DEFINED | lib.LLAMA_TOKEN_ATTR_UNKNOWN
        tokens = [token for token in range(self.size) if lib.llama_vocab_get_attr(self.handle, token) & special]
        self.special_texts = [self.spelling(token) for token in tokens]
        self.control_texts = {self.spelling(t) for t in tokens if lib.llama_vocab_is_control(self.handle, t)}
        self._adds_a_space = b"".join(map(self.piece, self.tokenize("a"))) != b"a"

    def spelling(self, token: int) -> str:
        return str(lib.llama_vocab_get_text(self.handle, token).decode(errors="replace")) if token >= 0 else ""

    def tokenize(self, text: str) -> list[int]:
        data = text.encode(errors="replace")
        room = len(data) + 2
        tokens = (lib.llama_token * room)()
        return list(tokens[: lib.llama_tokenize(self.handle, data, len(data), tokens, room, False, True)])

    def tokenize_onward(self, text: str) -> list[int]:
        """As in the middle of a text. SentencePiece puts a space before the start of one."""
        return self.tokenize(f"\n{text}")[len(self.tokenize("\n")) :] if self._adds_a_space else self.tokenize(text)

    def piece(self, token: int) -> bytes:
        buffer = ctypes.create_string_buffer(1024)
        length = lib.llama_token_to_piece(self.handle, token, buffer, len(buffer), 0, True)
        return buffer.raw[:length]

    def ends_turn(self, token: int) -> bool:
        return bool(lib.llama_vocab_is_eog(self.handle, token))


class Context:
    """One pool of cache cells, shared by all the sequences. A copied prefix takes no more cells."""

    def __init__(self, path: Path, settings: ModelSettings) -> None:
        lib.llama_log_set(_log, None)
        lib.llama_backend_init()
        for layers in _layers_to_try(path, settings):
            _errors.clear()
            if self._open(path, settings, layers):
                break
        else:
            raise ModelError(f"{path}: llama.cpp could not load it: {_first_error()}.")
        self.gpu_layers = layers
        self.vocabulary = Vocabulary(self._model)
        self.template: str = (lib.llama_model_chat_template(self._model, None) or b"").decode(errors="replace")
        self.can_rewind = not (lib.llama_model_is_recurrent(self._model) or lib.llama_model_is_hybrid(self._model))
        self._sliding_window: int = lib.llama_model_n_swa(self._model)
        self._memory = lib.llama_get_memory(self._context)
        self._batch = lib.llama_batch_init(BATCH, 0, 1)

    def _open(self, path: Path, settings: ModelSettings, gpu_layers: int) -> bool:
        loading = lib.llama_model_default_params()
        loading.n_gpu_layers = gpu_layers
        # The CPU back end repacks the weights, so a mapped file would be held in memory twice.
        loading.load_mode = lib.LLAMA_LOAD_MODE_NONE
        self._model = lib.llama_model_load_from_file(bytes(path), loading)
        if not self._model:
            return False
        self.window: int = min(settings.context_tokens, lib.llama_model_n_ctx_train(self._model) or 1 << 30)
        cache_type, value_bytes = _CACHE_TYPES[settings.cache_type]
        affordable = int((settings.cache_megabytes << 20) / (self._values_per_token() * value_bytes))
        self.threads = settings.threads or usable_cores()

        options = lib.llama_context_default_params()
        options.n_ctx = self.cells = max(self.window, min(affordable // 256 * 256, 3 * self.window))
        options.n_batch = options.n_ubatch = BATCH
        options.n_seq_max = self.sequences = settings.prefixes
        options.kv_unified = True
        options.n_threads = options.n_threads_batch = self.threads
        options.type_k = options.type_v = cache_type
        options.flash_attn_type = (
            lib.LLAMA_FLASH_ATTN_TYPE_AUTO if settings.flash_attention else lib.LLAMA_FLASH_ATTN_TYPE_DISABLED
        )
        self._context = lib.llama_init_from_model(self._model, options)
        if not self._context:
            lib.llama_model_free(self._model)
        return bool(self._context)

    def _values_per_token(self) -> int:
        head = _fact(self._model, "attention.key_length")
        width = int(head or lib.llama_model_n_embd(self._model) // max(lib.llama_model_n_head(self._model), 1))
        return max(1, int(2 * width * lib.llama_model_n_head_kv(self._model) * lib.llama_model_n_layer(self._model)))

    def decode(self, sequence: int, start: int, tokens: Sequence[int], outputs: int) -> Logits | None:
        """Append tokens, and return the logits after each of the last `outputs`. None means that the pool is full."""
        batch, padding = self._batch, self._padding(start, len(tokens))
        batch.n_tokens = len(tokens) + padding
        for index, token in enumerate([*tokens, *[tokens[-1]] * padding]):
            batch.token[index], batch.pos[index] = token, start + index
            batch.n_seq_id[index], batch.seq_id[index][0] = 1, sequence
            batch.logits[index] = len(tokens) - outputs <= index < len(tokens)
        status = lib.llama_decode(self._context, batch)
        if status == 1:
            return None
        if status:
            raise ModelError(f"llama.cpp could not evaluate the prompt: {_first_error()}.")
        if padding:
            self.cut(sequence, start + len(tokens))
        if not outputs:
            lib.llama_synchronize(self._context)
            return np.empty((0, self.vocabulary.size), np.float32)
        return np.ctypeslib.as_array(lib.llama_get_logits(self._context), (outputs, self.vocabulary.size)).copy()

    def _padding(self, start: int, count: int) -> int:
        """The CPU multiplies four tokens at a time, and each one left over costs almost as much as four."""
        spare = -count % _TOKENS_AT_A_TIME
        can_be_cut = self.can_rewind and not self._sliding_window and start + count + spare <= self.window
        return spare if can_be_cut and not self.gpu_layers and count % _TOKENS_AT_A_TIME > 1 else 0

    def can_go_back(self, sequence: int, length: int) -> bool:
        """Whether a longer sequence can be cut to `length`. Sliding layers may have dropped what that would need."""
        if not self.can_rewind or not self._sliding_window:
            return self.can_rewind
        return bool(lib.llama_memory_seq_pos_min(self._memory, sequence) <= max(length - self._sliding_window, 0))

    def cut(self, sequence: int, keep: int) -> None:
        lib.llama_memory_seq_rm(self._memory, sequence, keep, -1)

    def copy(self, source: int, target: int, length: int) -> None:
        self.cut(target, 0)
        lib.llama_memory_seq_cp(self._memory, source, target, 0, length)

    def save(self, sequence: int, tokens: Sequence[int], path: Path) -> bool:
        array = (lib.llama_token * len(tokens))(*tokens)
        return bool(lib.llama_state_seq_save_file(self._context, bytes(path), sequence, array, len(tokens)))

    def load(self, sequence: int, path: Path) -> list[int]:
        """The tokens that the sequence now holds: none if the file was refused."""
        array, length = (lib.llama_token * self.window)(), ctypes.c_size_t()
        if lib.llama_state_seq_load_file(self._context, bytes(path), sequence, array, len(array), ctypes.byref(length)):
            return list(array[: length.value])
        self.cut(sequence, 0)
        return []
