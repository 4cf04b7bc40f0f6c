"""xvfb-run python tests/trials/scrolling.py HOME

The real window on a long history, such as the one that year.py leaves, topped up to 50,000 messages. The wheel turns
every frame, far back and then forward again.
"""

import sys
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
import psutil
from companion_ui.window import Window
from PySide6.QtCore import QEventLoop, QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication
from scripted import script

from companion import Companion

script()
with Companion.open(home := Path(sys.argv[1])) as companion, (store := companion._app.store).transaction():
    companion.pause()
    columns = "kind, source, voice, speaker, text, at, epoch, day, thread, importance"
    chat = "FROM episodes WHERE thread = 'chat'"
    while (count := store.value(f"SELECT count(*) {chat}")) < 50_000:
        store.execute(f"INSERT INTO episodes ({columns}) SELECT {columns} {chat} LIMIT ?", [50_000 - count])
app = QApplication([])
(window := Window(home)).show()
transcript, loop, beats = window.chat.transcript, QEventLoop(), []


def wait(seconds):
    QTimer.singleShot(1000 * seconds, loop.quit)
    loop.exec()


def turn():
    beats.append(time.perf_counter())
    keys = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
    app.sendEvent(
        transcript.viewport(), QWheelEvent(QPointF(9, 9), QPointF(), QPoint(), QPoint(0, angle), *keys, False)
    )


wait(20)
(frames := QTimer(interval=16, timerType=Qt.TimerType.PreciseTimer)).timeout.connect(turn)
frames.start()
for angle in (120, 120, -120):
    beats.clear()
    first = next(row.memory_id for row in transcript.rows if row.memory_id)
    wait(15)
    gaps = np.percentile([1000 * (b - a) for a, b in pairwise(beats)], (50, 99, 100)).round()
    passed = abs(next(row.memory_id for row in transcript.rows if row.memory_id) - first)
    print(f"{count} messages, wheel {angle}: {passed} passed; frames (median, 99%, worst) {gaps} ms;", end=" ")
    print(f"{len(transcript.rows)} widgets; {psutil.Process().memory_info().rss / 1e6:.0f} MB")
window.quit()
window.bridge.wait_until_closed()
