"""Raw engine speed under each setting, from which the defaults were chosen.

python tests/benchmarks/tuning.py MODEL.gguf [OTHER_QUANTIZATION.gguf ...]
"""

import multiprocessing
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import psutil

from companion.config import ModelSettings
from companion.model.engine.native import BATCH, Context

DEPTH = 1024
CHUNKS = (4, 8, 16, 32, 128)
VARIANTS = [{}, {"threads": 1}, {"threads": 4}, {"flash_attention": False}, {"cache_type": "q8_0"}]


def rate(context, chunk, total):
    """Tokens a second, appended in chunks to a prompt of DEPTH tokens."""
    started = time.perf_counter()
    for start in range(DEPTH, DEPTH + total, chunk):
        context.decode(0, start, range(start, start + chunk), outputs=int(chunk == 1))
    seconds = time.perf_counter() - started
    context.cut(0, DEPTH)
    return total / seconds


def measure(path, variant):
    context = Context(Path(path), ModelSettings(**variant))
    for start in range(0, DEPTH, BATCH):
        context.decode(0, start, range(start, start + BATCH), outputs=0)
    rates = [rate(context, chunk, max(chunk, 64)) for chunk in CHUNKS] + [rate(context, 1, 24)]
    return [*(f"{value:.1f}" for value in rates), f"{psutil.Process().memory_info().rss / 1e9:.2f}"]


if __name__ == "__main__":
    print("| model | setting |", *(f"chunks of {chunk} |" for chunk in CHUNKS), "output | GB |")
    for path, variant in [(sys.argv[1], v) for v in VARIANTS] + [(other, {}) for other in sys.argv[2:]]:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            row = fresh.submit(measure, path, variant).result()
        print("|", " | ".join([Path(path).stem, str(variant or "default"), *row]), "|", flush=True)
