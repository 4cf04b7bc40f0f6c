"""Time to the first word, against `create_chat_completion` on the same GGUF. Finished stages are not run again.

[MODEL=NAME] python tests/benchmarks/speed.py WORK_FOLDER [STAGE ...]

The benchmark reaches past the public calls for the prompt that was sent, whether the model is idle, a handle for
background work, and the writing of one tool call.
"""

import json
import shutil
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from itertools import count, pairwise
from pathlib import Path
from statistics import median

import llama_cpp
import persona
from runs import MODEL

from companion import Companion, ManualClock
from companion.config import ModelSettings, change_setting
from companion.model.engine.native import BATCH, Context
from companion.model.files import gguf_path
from companion.model.protocol import Message, Prompt, Sampling
from companion.system import usable_cores

BETWEEN_TURNS = 20
KEYSTROKE = 60 / (40 * 5)
BUSY_TURNS = 12
PEER_EVERY = 5
REQUESTS = [
    "remind me tomorrow at half past nine to send the signed lease back",
    "can you set a reminder for Thursday 6pm to pick up the dry cleaning",
    "wake me at 6:45",
    "every Sunday evening remind me to put the bins out",
    "put oat milk, rye bread and batteries on the shopping list",
    "add renew the passport to my to-do list",
    "take the batteries off the shopping list",
    "what's 18% of 2450?",
    "move the dry cleaning reminder to Friday morning",
    "what date is it 45 days from now",
]
TURNS = [
    turn
    for talk, (said, question, answer) in zip(persona.SMALL_TALK, persona.NEEDED, strict=True)
    for turn in ((talk, None, None), (question, said, answer))
]


def read_some(companion):
    """What the questions need is read, and as many other messages again. Reading all 400 would take an hour."""
    needed = json.dumps([said for said, _, _ in persona.NEEDED])
    kept = "SELECT id FROM episodes WHERE id % 26 = 0 OR text IN (SELECT value FROM json_each(?))"
    companion._app.store.execute(f"DELETE FROM unread WHERE episode_id NOT IN ({kept})", [needed])
    companion.beliefs()
    companion._app.conversation.redraw_portrait()


@contextmanager
def awake(work, name, source="seed"):
    if not (work / "seed").exists():
        with Companion.open(work / "seed", model=MODEL, clock=ManualClock(persona.START)) as companion:
            for text, at in persona.memories():
                companion.remember(text, at=at)
            read_some(companion)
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
    calls = companion._app.store.rows("SELECT * FROM model_calls WHERE prompt IN ('chat', 'infer') ORDER BY id")
    call = calls[-1] if calls[-1]["prompt"] == "chat" else calls[-2]  # the second look read the prompt of its answer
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


def load_peer():
    cores = usable_cores()
    return llama_cpp.Llama(str(gguf_path(MODEL)), n_ctx=4096, n_threads=cores, n_threads_batch=cores, verbose=False)


def peer_seconds(peer, companion, text, memories):
    """The same system prompt and the same history, with the three best memories in the system prompt."""
    context = companion._app.conversation.speaker.context
    system = "\n".join([context.system, "You remember:", *(f"- {memory.text}" for memory in memories)])
    history = [{"role": turn.role, "content": companion.memory(turn.episode_id).text} for turn in context.turns[:-2]]
    messages = [{"role": "system", "content": system}, *history, {"role": "user", "content": text}]
    started = time.perf_counter()
    peer.create_chat_completion(messages, max_tokens=1)
    return time.perf_counter() - started


def quiet(work):
    """Ours, the floor and the peer take each turn one after another, so a slow minute slows all three."""
    peer, bare, rows = load_peer(), Bare(), []
    with awake(work, "quiet") as companion:
        companion.wake()
        pause(companion)
        for number, (text, needed, answer) in enumerate(TURNS):
            best = companion.recall(text, k=3)
            row, reply = timed_say(companion, text)
            pause(companion)
            with companion._app.models.language.foreground():
                row["floor"] = bare.seconds(row["prompt"] - row["new"], row["new"])
                row["per_24"] = bare.seconds(row["prompt"], 24)
                if number % PEER_EVERY == 1:
                    row["peer"] = peer_seconds(peer, companion, text, best)
            row["needs"] = bool(needed)
            row["reached"] = needed in [memory.text for memory in reply.recalled]
            row["in_best_3"] = needed in [memory.text for memory in best]
            row["right"] = bool(answer) and answer in reply.text.lower()
            rows.append(row)
            print(row, flush=True)
    return rows


def typed(work):
    peer, rows = load_peer(), []
    with awake(work, "typed") as companion:
        companion.wake()
        for number, (text, _, _) in enumerate(TURNS):
            best = companion.recall(text, k=3)
            pause(companion)
            for length in range(1, len(text) + 1):
                companion.draft(text[:length])
                time.sleep(KEYSTROKE)
            rows.append(row := timed_say(companion, text)[0])
            if number % PEER_EVERY == 1:
                pause(companion)
                with companion._app.models.language.foreground():
                    row["peer"] = peer_seconds(peer, companion, text, best)
            print(row, flush=True)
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
    shutil.copytree(work / "quiet", work / "unsaved", ignore=shutil.ignore_patterns("model-state"))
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


def calls(work):
    """From the read prompt to the whole call, its choice included; and the same call, written a token at a time."""
    rows = []
    with awake(work, "calls") as companion:
        acting, model = companion._app.conversation.acting, companion._app.models.language
        for text in REQUESTS:
            signals = acting.shortlist.read(text)
            prompt = acting.prompt(toolset := next(iter(signals.toolsets)), text)
            model.read_ahead(prompt).result()
            started = time.perf_counter()
            written = "\n".join(map(str, acting._ask(toolset, signals, "", lambda _: None)))
            ours = time.perf_counter() - started
            model.write(prompt, Sampling(1))
            started = time.perf_counter()
            model.write(prompt, Sampling(200, grammar=f"root ::= {json.dumps(written, ensure_ascii=False)}"))
            rows.append({"call": written, "seconds": ours, "plain": time.perf_counter() - started})
            print(rows[-1], flush=True)
    return rows


def start(work):
    """`companion say` in a new process, and a new process that loads the model and evaluates as many tokens."""

    def first_byte(*arguments):
        started = time.perf_counter()
        with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE, cwd=Path(__file__).parent) as child:
            child.stdout.read(1)
            seconds = time.perf_counter() - started
            child.communicate()
        return seconds

    load = f"""from companion.config import ModelSettings
from companion.model.engine.native import Context
from pathlib import Path
Context(Path({str(gguf_path(MODEL))!r}), ModelSettings())
print(1, flush=True)"""
    with awake(work, "start") as companion:
        companion.say("Hello again.")
    bare, rows = Bare(), []
    for text in persona.SMALL_TALK[:5]:
        seconds = first_byte("-m", "companion", "--home", str(work.absolute() / "start"), "say", text)
        with Companion.open(work / "start") as companion:
            sql = "SELECT prompt_tokens, evaluated_tokens FROM model_calls WHERE prompt = 'chat' ORDER BY id DESC"
            prompt, new = companion._app.store.tuples(sql)[0]
        rows.append(
            {"seconds": seconds, "new": new, "load": first_byte("-c", load), "floor": bare.seconds(prompt - new, new)}
        )
        print(rows[-1], flush=True)
    return rows


def middle(rows, key="seconds"):
    return median(row[key] for row in rows if key in row)


def report(results):
    turns = results["quiet"]
    needy, other = [row for row in turns if row["needs"]], [row for row in turns if not row["needs"]]

    def against_peer(title, ours, rows):
        print(f"{title}: {ours:.2f} s, peer {middle(rows, 'peer'):.1f} s, {middle(rows, 'peer') / ours:.1f}x")

    against_peer("needs a memory", middle(needy), needy)
    print(f"  floor {middle(needy, 'floor'):.2f} s, {middle(needy) / middle(needy, 'floor'):.2f}x")
    print("  of", len(needy), {key: sum(row[key] for row in needy) for key in ("reached", "in_best_3", "right")})
    against_peer("other turns", middle(other), other)
    print(
        f"  floor {middle(other, 'floor'):.2f} s; new tokens {middle(other, 'new')}; prompt {middle(turns, 'prompt')}"
    )
    for title, rows in (("other turns", results["typed"][::2]), ("needs a memory", results["typed"][1::2])):
        against_peer(f"{title}, typed", middle(rows), rows)
    slowest, trims = max(row["seconds"] for row in turns), sum(b["prompt"] < a["prompt"] for a, b in pairwise(turns))
    print(f"slowest turn: {slowest:.2f} s, {slowest / middle(needy):.2f}x; trims: {trims}")
    print(f"a tool call: {middle(results['calls']):.2f} s, token by token {middle(results['calls'], 'plain'):.2f} s")
    print("`companion say`:", {key: round(middle(results["start"], key), 2) for key in ("seconds", "load", "floor")})
    if "busy" in results:
        delays = [row["busy"] - row["alone"] for row in results["busy"]]
        print(f"background work adds: median {median(delays):.2f} s, most {max(delays):.2f} s")
        print(f"  24 tokens take {middle(turns[:BUSY_TURNS], 'per_24'):.2f} s")
    if "restart" in results:
        warm, cold = (results["restart"][name]["seconds"] for name in ("warm", "cold"))
        print(f"restart: {warm:.2f} s, cold {cold:.1f} s, {cold / warm:.1f}x")
    if "output" in results:
        rates = {name: median(values) for name, values in results["output"].items()}
        print("output:", *(f"{name} {rate:.1f}/s ({rate / rates['bare']:.2f}x)" for name, rate in rates.items()))


if __name__ == "__main__":
    folder, results = Path(sys.argv[1]), {}
    stages = {stage.__name__: stage for stage in (quiet, typed, busy, restart, output, calls, start)}
    folder.mkdir(exist_ok=True)
    for name in sys.argv[2:] or stages:
        if not (file := folder / f"{name}.json").exists():
            file.write_text(json.dumps(stages[name](folder), indent=1))
        results[name] = json.loads(file.read_text())
    if results.keys() >= {"quiet", "typed", "calls", "start"}:
        report(results)
