"""What the lab costs. Run it with nothing else at work.

[MODEL=NAME] python tests/benchmarks/crowds.py decisions|scaling|surrogate

decisions  two turns of the desert's 25 agents, and some of the last turn's prompts put to `create_chat_completion`
scaling    the scripted desert, at ten times the agents and ten times the turns
surrogate  100,000 agents for 30 steps, beside 300 prompt tokens
"""

import sys
import tempfile
import time
from pathlib import Path
from random import Random
from statistics import median

import llama_cpp
import numpy as np
import psutil
from runs import MODEL

from companion.config import Settings
from companion.events import unwatched
from companion.lab.kernel.record import recording
from companion.lab.studies.playing import engine, play, played
from companion.lab.studies.study import load_study
from companion.lab.worlds import desert as desert_world
from companion.lab.worlds.herding import drawn
from companion.model.files import gguf_path
from companion.model.protocol import Message, Prompt
from companion.system import usable_cores

AGENTS, TURNS, PUT_TO_THE_PEER = 25, 2, 11


def desert(policy, **changes):
    return load_study("desert").specs(1, policy, MODEL, changes, ["persona"])[0]


def timed(work, *arguments, **options):
    started = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - started


def gigabytes():
    own = psutil.Process()
    return sum(one.memory_info().rss for one in (own, *own.children(recursive=True))) / 1e9


def seconds_a_token(model):
    text = " ".join(Random(time.time()).choices(["red", "cup", "old", "tree", "runs"], k=300))
    prompt = Prompt("floor", [Message("user", text)])
    return timed(model.score, prompt, ["Yes", "No"]) / model.count(prompt.messages)


def decisions():
    desert_world.conduct = lambda *_: {}  # its probes at the start are no decisions, and take longer than both turns
    with engine(MODEL, Settings(), unwatched) as live:
        model, asked, calls = live().language, [], []
        seconds_a_token(model)
        floor, alone, score = seconds_a_token(model), gigabytes(), model.score
        model._on_call = calls.append

        def watched(prompt, answers):
            started, scores = time.perf_counter(), score(prompt, answers)
            if prompt.name.startswith("agent"):
                asked.append((prompt, time.perf_counter() - started, calls[-1].evaluated_tokens))
            return scores

        model.score = watched
        with recording(None, desert("model", turns=TURNS + 1)) as record, played(record, live, stop_after=TURNS):
            print(f"memory beyond the model: {gigabytes() - alone:.2f} GB, and {gigabytes():.2f} in all")
    prompts, seconds, tokens = zip(*asked[-AGENTS:], strict=True)
    overhead = sum(seconds) / sum(tokens) / floor
    print(f"ours: {median(seconds):.2f} s for {median(tokens)} new tokens, {overhead:.2f}x their cost")
    cores = usable_cores()
    peer = llama_cpp.Llama(str(gguf_path(MODEL)), n_ctx=4096, n_threads=cores, n_threads_batch=cores, verbose=False)
    switch, theirs = " /no_think" if MODEL.startswith(("smollm3", "qwen3")) else "", []
    for system, user in (prompt.messages for prompt in prompts[:PUT_TO_THE_PEER]):
        messages = [{"role": "system", "content": system.text + switch}, {"role": "user", "content": user.text}]
        theirs.append(timed(peer.create_chat_completion, messages, max_tokens=512, seed=1))
    ours = median(seconds[1:PUT_TO_THE_PEER])
    print(f"peer: {median(theirs[1:]):.2f} s, {median(theirs[1:]) / ours:.1f}x our {ours:.2f} s on the same prompts")


def scaling():
    def seconds(**changes):
        with tempfile.TemporaryDirectory() as folder:
            return timed(play, desert("scripted", **changes), Path(folder, "run.db"), None, unwatched)

    base = median(seconds() for _ in range(5))
    for changes in ({"agents": 250}, {"turns": 400}):
        print(
            changes,
            f"{median(seconds(**changes) for _ in range(3)) / base:.1f}x the {base:.2f} s of 25 agents for 40 turns",
        )


def surrogate():
    table = np.random.default_rng(0).dirichlet([1, 1, 1], (12, 20, 7))[..., :2]
    crowd = median(timed(drawn, table, 100_000, np.arange(20) % 3 - 1, 30, Random(seed)) for seed in range(5))
    with engine(MODEL, Settings(), unwatched) as live:
        token = min(seconds_a_token(live().language) for _ in range(2))
    print(f"100,000 agents: {crowd:.2f} s, the time of {crowd / token:.0f} prompt tokens")


if __name__ == "__main__":
    {"decisions": decisions, "scaling": scaling, "surrogate": surrogate}[sys.argv[1]]()
