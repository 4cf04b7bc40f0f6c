"""python tests/trials/build_speed.py OTHER_PYTHON

Output speed on SmolLM2-1.7B under this Python and under the self-contained build's, in turns.
"""

import subprocess
import sys
from statistics import median

MEASURE = """
import time
from companion.config import ModelSettings
from companion.model.engine.native import Context
from companion.model.files import gguf_path

context = Context(gguf_path("smollm2-1.7b"), ModelSettings())
context.decode(0, 0, range(16), outputs=1)
started = time.perf_counter()
context.decode(0, 16, range(16, 144), outputs=1)
read = time.perf_counter()
for place in range(144, 208):
    context.decode(0, place, [place], outputs=1)
print(128 / (read - started), 64 / (time.perf_counter() - read))
"""

runs = {python: [] for python in (sys.executable, sys.argv[1])}
for _ in range(3):
    for python, rates in runs.items():
        rates.append([float(rate) for rate in subprocess.check_output([python, "-I", "-c", MEASURE]).split()])
for python, rates in runs.items():
    print(python, "prompt {:.1f}, output {:.1f} tokens a second".format(*map(median, zip(*rates, strict=True))))
