"""Time to the first word, against `create_chat_completion` on the same GGUF. Finished stages are not run again.

python tests/benchmarks/speed.py WORK_FOLDER

The benchmark reaches past the public calls for three things: the prompt that was sent, whether the model is idle,
and a handle for background work.
"""

import json
import shutil
import sys
import threading
import time
from contextlib import contextmanager
from itertools import count, pairwise
from pathlib import Path
from statistics import median

import llama_cpp
import persona

from companion import Companion, ManualClock
from companion.config import ModelSettings, change_setting
from companion.model.catalogue import usable_cores
from companion.model.engine.native import BATCH, Context
from companion.model.files import gguf_path
from companion.model.protocol import Message, Prompt, Sampling

MODEL = "smollm2-1.7b"
BETWEEN_TURNS = 20
KEYSTROKE = 60 / (40 * 5)
BUSY_TURNS = 12
TURNS = [
    turn
    for talk, (said, question, answer) in zip(persona.SMALL_TALK, persona.NEEDED, strict=True)
    for turn in ((talk, None, None), (question, said, answer))
]


@contextmanager
def awake(work, name, source="seed"):
    if not (work / "seed").exists():
        with Companion.open(work / "seed", model=MODEL, clock=ManualClock(persona.START)) as companion:
            for text, at in persona.memories():
                companion.remember(text, at=at)
            companion.recall("anything")
        change_setting(work / "seed", "chat.temperature", 0)
        change_setting(work / "seed", "model.context_tokens", 3328)  # forces one trim, at about turn 25
    shutil.rmtree(work / name, ignore_errors=True)
    with Companion.open(shutil.copytree(work / source, work / name), clock=ManualClock(persona.START)) as companion:
        companion._app.models.ready()
        companion._app.models.encoder.load()
        companion._app.models.encoder.rerank("warm", ["up"])
        yield companion


def pause(companion):
    """The time between turns. Once the model is idle, the rest of it would change nothing."""
    deadline = time.monotonic() + BETWEEN_TURNS
    while companion._app.models.language._child.busy and time.monotonic() < deadline:
        time.sleep(0.1)


def timed_say(companion, text):
    started, times = time.perf_counter(), []
    reply = companion.say(text, on_text=lambda _: times.append(time.perf_counter() - started))
    call = companion._app.store.rows("SELECT * FROM model_calls WHERE prompt = 'chat' ORDER BY id DESC LIMIT 1")[0]
    row = {"seconds": times[0], "prompt": call["prompt_tokens"], "new": call["evaluated_tokens"], "reply": reply.text}
    return row, reply


class Bare:
    """llama.cpp with nothing around it."""

    def __init__(self):
        self.context, self.depth = Context(gguf_path(MODEL), ModelSettings()), 0

    def seconds(self, depth, tokens):
        self.context.cut(0, min(depth, self.depth))
        for start in range(self.depth, depth, BATCH):
            self.context.decode(0, start, range(start, min(start + BATCH, depth)), outputs=0)
        started = time.perf_counter()
        self.context.decode(0, depth, range(tokens), outputs=1)
        self.depth = depth + tokens
        return time.perf_counter() - started


def peer_seconds(peer, companion, text, memories):
    """The same system prompt and the same history, with the three best memories in the system prompt."""
    context = companion._app.conversation.context
    system = "\n".join([context.system, "You remember:", *(f"- {memory.text}" for memory in memories)])
    history = [{"role": turn.role, "content": companion.memory(turn.episode_id).text} for turn in context.turns[:-2]]
    messages = [{"role": "system", "content": system}, *history, {"role": "user", "content": text}]
    started = time.perf_counter()
    peer.create_chat_completion(messages, max_tokens=1)
    return time.perf_counter() - started


def quiet(work):
    """Ours, the floor and the peer take each turn one after another, so a slow minute slows all three."""
    cores = usable_cores()
    peer = llama_cpp.Llama(str(gguf_path(MODEL)), n_ctx=4096, n_threads=cores, n_threads_batch=cores, verbose=False)
    bare, rows = Bare(), []
    with awake(work, "quiet") as companion:
        companion.wake()
        pause(companion)
        for text, needed, answer in TURNS:
            best = companion.recall(text, k=3)
            row, reply = timed_say(companion, text)
            pause(companion)
            with companion._app.models.language.foreground():
                row["floor"] = bare.seconds(row["prompt"] - row["new"], row["new"])
                row["per_24"] = bare.seconds(row["prompt"], 24)
                row["peer"] = peer_seconds(peer, companion, text, best)
            row["needs"] = bool(needed)
            row["reached"] = needed in [memory.text for memory in reply.recalled]
            row["in_best_3"] = needed in [memory.text for memory in best]
            row["right"] = bool(answer) and answer in reply.text.lower()
            rows.append(row)
            print(row, flush=True)
    return rows


def typed(work):
    rows = []
    with awake(work, "typed") as companion:
        companion.wake()
        for text, _, _ in TURNS:
            pause(companion)
            for length in range(1, len(text) + 1):
                companion.draft(text[:length])
                time.sleep(KEYSTROKE)
            rows.append(timed_say(companion, text)[0])
    return rows


def busy(work):
    """The same turns twice, alone and with endless background scoring."""
    done, rows = threading.Event(), []
    with awake(work, "alone") as alone, awake(work, "busy") as working:
        model = working._app.models.language

        def score_for_ever():
            for number in count():
                notes = " ".join(text for text, _ in persona.memories()[number % 300 :][:20])
                model.score(Prompt("background", [Message("user", notes)], background=True), ["Yes", "No"])
                if done.is_set():
                    return

        for companion in (alone, working):
            companion.wake()
            pause(companion)
        background = threading.Thread(target=score_for_ever)
        background.start()
        for number, (text, _, _) in enumerate(TURNS[:BUSY_TURNS]):
            with model.foreground():
                undisturbed = timed_say(alone, text)[0]
                pause(alone)
            time.sleep(1.5 + number / 10)  # land at different points of a chunk
            rows.append({"alone": undisturbed["seconds"], "busy": timed_say(working, text)[0]["seconds"]})
        done.set()
        background.join()
    return rows


def restart(work):
    with awake(work, "warm", source="quiet") as companion:
        warm = timed_say(companion, "I'm back. Did you miss me?")[0]
    shutil.rmtree(work / "unsaved", ignore_errors=True)
    shutil.copytree(work / "quiet", work / "unsaved", ignore=shutil.ignore_patterns("cache"))
    with awake(work, "cold", source="unsaved") as companion:
        return {"warm": warm, "cold": timed_say(companion, "I'm back. Did you miss me?")[0]}


def output(work):
    """Tokens a second, the three ways in turn."""
    bare, rates, length = Bare(), {"bare": [], "free": [], "constrained": []}, 40
    prompt = Prompt("story", [Message("user", "Write a very long story about a lighthouse keeper.")])
    with awake(work, "output") as companion:
        model = companion._app.models.language
        depth = model.count(prompt.messages)
        for _ in range(4):
            bare.seconds(depth - 1, 1)
            started, token = time.perf_counter(), 0
            for position in range(depth, depth + length):
                token = int(bare.context.decode(0, position, [token], outputs=1).argmax())
            rates["bare"].append(length / (time.perf_counter() - started))
            for name, grammar in (("free", ""), ("constrained", 'root ::= ([a-z]+ " ")+ "."')):
                times = []
                model.write(
                    prompt, Sampling(length + 1, 0.5, grammar), lambda _, t=times: t.append(time.perf_counter())
                )
                rates[name].append((len(times) - 1) / (times[-1] - times[0]))
    return rates


def report(results):
    turns = results["quiet"]
    needy, other = [row for row in turns if row["needs"]], [row for row in turns if not row["needs"]]

    def middle(rows, key="seconds"):
        return median(row[key] for row in rows)

    def against_peer(title, ours, rows):
        print(f"{title}: {ours:.2f} s, peer {middle(rows, 'peer'):.1f} s, {middle(rows, 'peer') / ours:.1f}x")

    against_peer("needs a memory", middle(needy), needy)
    print(f"  floor {middle(needy, 'floor'):.2f} s, {middle(needy) / middle(needy, 'floor'):.2f}x")
    print("  of", len(needy), {key: sum(row[key] for row in needy) for key in ("reached", "in_best_3", "right")})
    against_peer("other turns", middle(other), other)
    print(
        f"  floor {middle(other, 'floor'):.2f} s; new tokens {middle(other, 'new')}; prompt {middle(turns, 'prompt')}"
    )
    against_peer("typed", middle(results["typed"]), turns)
    delays = [row["busy"] - row["alone"] for row in results["busy"]]
    print(f"background work adds: median {median(delays):.2f} s, most {max(delays):.2f} s")
    print(f"  24 tokens take {middle(turns[:BUSY_TURNS], 'per_24'):.2f} s")
    slowest, trims = max(row["seconds"] for row in turns), sum(b["prompt"] < a["prompt"] for a, b in pairwise(turns))
    print(f"slowest turn: {slowest:.2f} s, {slowest / middle(needy):.2f}x; trims: {trims}")
    warm, cold = (results["restart"][name]["seconds"] for name in ("warm", "cold"))
    print(f"restart: {warm:.2f} s, cold {cold:.1f} s, {cold / warm:.1f}x")
    rates = {name: median(values) for name, values in results["output"].items()}
    print("output:", *(f"{name} {rate:.1f}/s ({rate / rates['bare']:.2f}x)" for name, rate in rates.items()))


if __name__ == "__main__":
    folder, results = Path(sys.argv[1]), {}
    for stage in (quiet, typed, busy, restart, output):
        file = folder / f"{stage.__name__}.json"
        if not file.exists():
            file.write_text(json.dumps(stage(folder), indent=1))
        results[stage.__name__] = json.loads(file.read_text())
    report(results)
