"""Start-up in several checkouts, taken in turn: seconds until the window shows, and to the first word of `say`.

[MODEL=NAME] python tests/benchmarks/starting.py CHECKOUT...
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import persona
from runs import MODEL

TEXTS = persona.SMALL_TALK[:5]
WINDOW = """import os, sys, pathlib
from PySide6.QtWidgets import QApplication
from companion_ui.window import Window
app = QApplication([])
(window := Window(pathlib.Path(sys.argv[1]))).show()
print(1, flush=True)
os._exit(0)"""


def first_byte(checkout, *arguments):
    paths = {"PYTHONPATH": os.pathsep.join([checkout, f"{checkout}/ui"]), "QT_QPA_PLATFORM": "offscreen"}
    started = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *arguments], stdout=subprocess.PIPE, cwd=checkout, env=os.environ | paths
    ) as child:
        child.stdout.read(1)
        seconds = time.perf_counter() - started
        child.communicate()
    assert child.returncode == 0
    return seconds


with tempfile.TemporaryDirectory() as scratch:
    homes = {str(Path(one).absolute()): f"{scratch}/{number}" for number, one in enumerate(sys.argv[1:])}
    words, windows = ({checkout: [] for checkout in homes} for _ in range(2))
    for checkout, home in homes.items():
        first_byte(checkout, "-m", "companion", "--home", home, "init", "--model", MODEL)
    for text in TEXTS * 2:  # the first time, each prompt that is needed has yet to be cached
        for checkout, home in homes.items():
            words[checkout].append(first_byte(checkout, "-m", "companion", "--home", home, "say", text))
    for _ in TEXTS:
        for checkout, home in homes.items():
            windows[checkout].append(first_byte(checkout, "-c", WINDOW, home))
for checkout in homes:
    first, again = median(words[checkout][: len(TEXTS)]), median(words[checkout][len(TEXTS) :])
    print(f"{checkout}: window {median(windows[checkout]):.2f} s; first word {again:.1f} s, and uncached {first:.1f} s")
