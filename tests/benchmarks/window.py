"""The real window, on the home's model: the longest stall of its thread, peak memory, and CPU at rest.

xvfb-run python tests/benchmarks/window.py HOME      a copy of HOME is used, such as the speed benchmark's `quiet`
"""

import shutil
import sys
import tempfile
import threading
import time
from itertools import pairwise
from pathlib import Path

import psutil
from companion_ui.window import Window
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

IDLE_SECONDS = 60


def family():
    return [psutil.Process(), *psutil.Process().children(recursive=True)]


def wait(seconds):
    loop = QEventLoop()
    QTimer.singleShot(int(1000 * seconds), loop.quit)
    loop.exec()


def until(condition):
    while not condition():
        wait(0.1)


def main(home):
    app = QApplication([])
    app.setStyle("Fusion")
    window = Window(home)
    window.show()
    print(f"model processes when the window is shown: {len(family()) - 1}")
    app.processEvents()
    beats, peak, done = [], [0], threading.Event()
    pulse = QTimer(interval=20)
    pulse.timeout.connect(lambda: beats.append(time.perf_counter()))
    pulse.start()

    def watch_memory():
        while not done.wait(0.25):
            peak[0] = max(peak[0], sum(process.memory_info().rss for process in family()))

    threading.Thread(target=watch_memory, daemon=True).start()
    until(lambda: window.side.status.text() == "Ready")
    for text in ("Where does my sister live?", "Tell me about the moon."):
        for letter in text:
            window.chat.composer.entry.insertPlainText(letter)
            wait(0.1)
        window.chat.composer.send.click()
        until(lambda: not window.chat.composer.busy)
    window.side.entries["Memory"].click()
    window.memory.tabs["recent"].click()
    wait(3)
    window.memory.search.setText("cat")
    wait(3)
    window.side.entries["Chat"].click()
    pulse.stop()
    print(f"longest gap in the event loop: {1000 * max(b - a for a, b in pairwise(beats)):.0f} ms")

    def cpu_over(seconds):
        before = sum(sum(process.cpu_times()[:2]) for process in family())
        wait(seconds)
        return (sum(sum(process.cpu_times()[:2]) for process in family()) - before) / seconds

    until(lambda: cpu_over(3) < 0.2)  # any reflection that was due
    done.set()
    print(f"peak memory of all processes: {peak[0] / 1e9:.2f} GB")
    print(f"CPU at rest: {cpu_over(IDLE_SECONDS):.2%} of a core")
    window.close()
    window.bridge.wait_until_closed()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(shutil.copytree(sys.argv[1], Path(scratch, "home")))
