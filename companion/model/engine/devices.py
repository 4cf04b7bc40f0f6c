"""How much of a model the GPU has room for. Run as a module, it prints the GPUs' free bytes.

Asking for too much need not fail: Metal only warns, and NVIDIA's Windows driver spills into main memory and crawls.
"""

import ctypes
from collections.abc import Collection

import llama_cpp as lib
from llama_cpp._ctypes_extensions import load_shared_library
from llama_cpp._ggml import libggml, libggml_base_path

CPU, GPU, INTEGRATED_GPU = range(3)
_WORKING_BYTES = 600 << 20
"""Left for llama.cpp's own buffers, and the desktop."""


def free_bytes(kinds: Collection[int]) -> int:
    base, total = load_shared_library("ggml-base", libggml_base_path), 0
    libggml.ggml_backend_dev_get.restype, libggml.ggml_backend_dev_count.restype = ctypes.c_void_p, ctypes.c_size_t
    for index in range(libggml.ggml_backend_dev_count()):
        device = ctypes.c_void_p(libggml.ggml_backend_dev_get(ctypes.c_size_t(index)))
        if base.ggml_backend_dev_type(device) in kinds:
            free, whole = ctypes.c_size_t(), ctypes.c_size_t()
            base.ggml_backend_dev_memory(device, ctypes.byref(free), ctypes.byref(whole))
            total += free.value
    return total


def layers_that_fit(free: int, needed: int, layers: int) -> int:
    """-1 is all. `needed` is the bytes of the weights and the cache, which go wherever their layer does."""
    room = max(free - _WORKING_BYTES, 0)
    return -1 if room >= needed else room * layers // needed


if __name__ == "__main__":
    lib.llama_backend_init()
    print(free_bytes([GPU]))
