"""Storing, starting and recalling with 10,000 and 100,000 memories. The vectors are random; the queries are embedded.

python tests/benchmarks/scale.py
"""

import random
import tempfile
import time
from datetime import timedelta
from statistics import median

import numpy as np
import persona

from companion import Companion

chance = random.Random(1)
TEXTS = [text for text, _ in persona.memories()]


def seconds(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def grow(home, start, size):
    with Companion.open(home, model="smollm2-135m") as companion, companion._app.store.transaction():
        for number in range(start, size):
            companion.remember(
                f"{chance.choice(TEXTS)} word{number % 9973}", at=persona.START - timedelta(minutes=number)
            )
        for (passage,) in companion._app.store.tuples("SELECT id FROM passages EXCEPT SELECT passage_id FROM vectors"):
            vector = np.random.default_rng(passage).normal(0, 384**-0.5, 384).astype("<f2").tobytes()
            companion._app.store.insert(
                "vectors", passage_id=passage, embedder=companion._app.models.encoder.name, vector=vector
            )


def measure(home, size):
    started = time.perf_counter()
    with Companion.open(home) as companion:
        companion._app.memory.recall.backlog()
        start_up = time.perf_counter() - started
        encoder, matrix = companion._app.models.encoder, np.ones((size, 384), np.float32)
        questions = [question for _, question, _ in persona.NEEDED] + ["What did I clean after work in the evening?"]
        companion.recall("warm up")
        ours = median(seconds(companion.recall, question) for question in questions)
        embedding = median(seconds(lambda q=question: encoder.embed([q], query=True)) for question in questions)
        product = median(seconds(np.dot, matrix, matrix[0]) for _ in questions)
        store = median(seconds(companion.remember, text) for text in TEXTS[:50])
    print(
        f"{size:,}: open and load the index {start_up:.2f} s; remember {1000 * store:.1f} ms; "
        f"recall {1000 * ours:.0f} ms; embedding {1000 * embedding:.0f} ms + product {1000 * product:.1f} ms; "
        f"{ours / (embedding + product):.1f}x",
        flush=True,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for start, size in ((0, 10_000), (10_000, 100_000)):
            grow(folder, start, size)
            measure(folder, size)
