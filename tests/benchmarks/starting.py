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
    rows = {checkout: [] for checkout in homes}
    for checkout, home in homes.items():
        first_byte(checkout, "-m", "companion", "--home", home, "init", "--model", MODEL)
        first_byte(checkout, "-m", "companion", "--home", home, "say", "Hello.")
    for text in persona.SMALL_TALK[:7]:
        for checkout, home in homes.items():
            word = first_byte(checkout, "-m", "companion", "--home", home, "say", text)
            rows[checkout].append((first_byte(checkout, "-c", WINDOW, home), word))
for checkout, times in rows.items():
    print(checkout, "window {:.2f} s, first word {:.2f} s".format(*map(median, zip(*times, strict=True))))
