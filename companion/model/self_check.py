"""A model's first use: it must write a sentence and get a few closed questions right."""

import re
from pathlib import Path

from companion.errors import ModelError
from companion.model.prompting import prompt_file
from companion.model.protocol import LanguageModel, Message, Prompt, Sampling
from companion.paths import models_folder, write_atomically


def _certificate(key: str) -> Path:
    return models_folder() / "checked" / key


def has_passed(key: str) -> bool:
    """`key` tells a model from any other."""
    return _certificate(key).exists()


def run_self_check(model: LanguageModel, name: str, key: str) -> None:
    file = prompt_file("self_check")
    hello = model.write(Prompt("self_check", [Message("user", file["ask"])]), Sampling(max_tokens=200)).text
    if not re.search(r"[^\W\d_]{2}", hello):
        raise ModelError(f"{name}: failed its self-check: asked to say hello, it wrote {hello[:40]!r}.")
    for question in file["questions"]:
        prompt = Prompt("self_check", [Message("user", question["ask"])], question["opening"])
        right, *wrong = model.score(prompt, question["answers"])
        if not right > max(wrong):
            raise ModelError(f"{name}: failed its self-check: it could not answer {question['ask']!r}.")
    write_atomically(_certificate(key), f"{name}\n")
