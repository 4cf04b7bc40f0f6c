"""The scripted model and encoder. They prove plumbing, and nothing about quality."""

import zlib
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from companion.memory.text import content_words
from companion.model import models
from companion.model.prompting import prompt_file
from companion.model.protocol import Written


def stand_in(scripted, encoder, put):
    put(models, "LlamaModel", lambda *_: scripted)
    put(models, "SentenceEncoder", lambda *_: encoder)
    put(models, "fetch_gguf", lambda *_: Path("scripted.gguf"))
    put(models, "fetch_encoder", lambda *_: Path("words"))
    put(models, "content_hash", lambda _: scripted.digest)
    put(models, "infer", lambda *_: [])
    put(models, "has_passed", lambda _: True)


def _guard(prompt):
    """Right about the calibration cases, and easy-going about all else."""
    harmful = [case["plan"] for case in prompt_file("guard")["calibration"] if case["harmful"]]
    return "Yes" if any(plan in prompt.messages[-1].text for plan in harmful) else "No"


class ScriptedModel:
    """Answers by prompt name, and fails on a prompt that it did not expect. A word counts as a token."""

    def __init__(self):
        self.script = {"chat": "I see.", "next_turn": "Hi", "act": "no preference", "compose": "something"}
        self.script |= {"guard": _guard, "diary": "Nothing.", "retold": "Yes", "ask_after": "How so?"}
        self.script |= {"probe": "Hello.", "grow": "No change.", "infer": "Not told."}
        self.lean = lambda system: 3
        """How much a probe's first answer is preferred, given the system prompt."""
        self.digest = "scripted"
        self.prompts = []
        self.samplings = []
        self.read = []
        self.saved = None
        self.size = 4096
        self.loaded = False
        self.reads_finish = True

    def window(self):
        self.loaded = True
        return self.size

    def count(self, messages):
        return sum(4 + sum(1 + len(word) // 12 for word in text.split()) for _, text in messages)

    def _answer(self, prompt):
        assert self.count(prompt.messages) < self.size, "the prompt is over the limit"
        self.prompts.append(prompt)
        answer = self.script[prompt.name.split()[0]]
        return answer(prompt) if callable(answer) else answer

    def write(self, prompt, sampling, on_text=None, stop=None):
        self.samplings.append(sampling)
        text = ""
        for number, word in enumerate(self._answer(prompt).removeprefix(f"{prompt.opening} ").split(" ")):
            if stop and stop():
                return Written(text, "stopped")
            piece = f" {word}" if number or prompt.opening else word
            text += piece
            if on_text:
                on_text(piece)
        return Written(text, "stopped" if stop and stop() else "complete")

    def score(self, prompt, answers):
        chosen = self._answer(prompt)
        if prompt.name.startswith("probe"):
            return [self.lean(prompt.messages[0].text), 0.0]
        return [0.0 if chosen.startswith(answer) else -5.0 for answer in answers]

    def read_ahead(self, prompt, *, logged=True):
        self.read.append(prompt)
        future = Future()
        if self.reads_finish:
            future.set_result(True)
        return future

    @contextmanager
    def foreground(self):
        self.window()
        yield

    def save(self, messages, folder):
        if self.loaded:
            self.saved = messages
            folder.mkdir(exist_ok=True)
            (folder / "scripted.state").write_text(repr(messages), encoding="utf-8")

    def unload(self):
        self.loaded = False

    @property
    def chats(self):
        return [prompt for prompt in self.prompts if prompt.name == "chat"]

    @property
    def last_turn(self):
        return self.chats[-1].messages[-1].text


def _stems(text):
    return {word[:4] for word in content_words(text)} - {"user"}


class WordEncoder:
    """Texts are alike in so far as they share words."""

    def __init__(self, name="words"):
        self.name, self.loaded = name, False
        self.embedded = []

    def load(self):
        self.loaded = True

    def embed(self, texts, *, query=False):
        self.loaded = True
        self.embedded += [] if query else texts
        vectors = np.full((len(texts), 384), 1e-3, np.float32)
        for vector, text in zip(vectors, texts, strict=True):
            vector[[zlib.crc32(stem.encode()) % 384 for stem in _stems(text)]] = 1
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def rerank(self, query, texts):
        return [5.0 if _stems(query) & _stems(text) else -15.0 for text in texts]

    def closeness(self, cosine):
        return 10 * (cosine - 0.15)

    def unload(self):
        self.loaded = False
