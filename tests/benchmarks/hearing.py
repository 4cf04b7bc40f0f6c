"""Word errors on real recordings, and the time from the end of speech to its first sound.

[MODEL=NAME] python tests/benchmarks/hearing.py errors|delay FOLDER...

A recording is a WAV file that is named by its words, or has them in a `.txt` beside it. Numbers count as the same in
digits or in words. For the delay, each is played to it in real time, and the talk key is let go at its end.
"""

import re
import sys
import threading
import time
from datetime import UTC, datetime
from pathlib import Path
from statistics import median

import numpy as np
from runs import newborn
from transformers.models.whisper.english_normalizer import EnglishTextNormalizer

from companion.voice.sound import CHUNK, RATE, read_sound
from companion.voice.speech import Speech

recordings = sorted(path for folder in sys.argv[2:] for path in Path(folder).glob("*.wav"))
normal = EnglishTextNormalizer({})


def words(text):
    return re.findall(r"\w+", normal(text))


def distance(said, heard):
    row = list(range(len(heard) + 1))
    for number, word in enumerate(said, 1):
        before, row = row, [number]
        for place, other in enumerate(heard):
            row.append(min(before[place] + (word != other), before[place + 1] + 1, row[-1] + 1))
    return row[-1]


def errors(companion):
    wrong = total = 0
    for path in recordings:
        said = words(text.read_text() if (text := path.with_suffix(".txt")).exists() else path.stem)
        wrong, total = wrong + distance(said, words(companion.voice.hear(path))), total + len(said)
    print(f"{wrong} errors in {total} words of {len(recordings)} recordings: {wrong / total:.1%}")


def timed(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def one_turn(companion, samples):
    voice, utterance, sounded, clauses = companion.voice, companion.voice.utterance(), [], []
    started = time.perf_counter()
    for number, chunk in enumerate(samples[: len(samples) // CHUNK * CHUNK].reshape(-1, CHUNK), 1):
        time.sleep(max(started + number * CHUNK / RATE - time.perf_counter(), 0))
        utterance.feed(chunk)
    ended, stop = started + len(samples) / RATE, threading.Event()

    def synthesise(clause):
        clauses.append((clause, time.perf_counter()))
        return voice._synthesiser()(clause)

    def out(sounds, _):
        next(sounds)
        sounded.append(time.perf_counter())
        stop.set()

    text, heard, speech = utterance.words(), time.perf_counter(), Speech(synthesise, out, bool)
    companion.may_act_on(text)
    companion.say(text, speech.feed, stop)
    speech.finish()
    time.sleep(3)
    hearing = timed(lambda: utterance._hear(samples[-3 * RATE :], "").result())
    clause = clauses[0][1] - heard + timed(voice._synthesiser(), clauses[0][0])
    return sounded[0] - ended, hearing, clause


def delay(companion):
    companion.voice.prepare_to_hear()
    companion.voice.prepare_to_speak()
    rows = [one_turn(companion, read_sound(path).at(RATE)) for path in recordings]
    print("seconds to the first sound, of hearing 3 s, and of the first clause:", np.median(rows, axis=0).round(2))
    ratios = [took / (hearing + clause) for took, hearing, clause in rows]
    print(f"against their sum: {median(ratios):.2f} at the median, {max(ratios):.2f} at most, of {len(rows)}")


with newborn(datetime(2027, 3, 1, 10, tzinfo=UTC), awake=sys.argv[1] == "delay") as (companion, _):
    {"errors": errors, "delay": delay}[sys.argv[1]](companion)
