"""Prompt files, and closed questions asked by example."""

import hashlib
import math
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from companion.model.protocol import LanguageModel, Message, Prompt

_FOLDERS = sorted(Path(__file__).parents[1].glob("*/prompts"))
"""Each package keeps the prompts that it asks. Their names are unique."""
_FILES = {path.name: path for folder in _FOLDERS for path in folder.iterdir()}
_templates = Environment(
    loader=FileSystemLoader(_FOLDERS), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)


def render(name: str, /, **values: Any) -> str:
    return _templates.get_template(f"{name}.j2").render(values).strip()


@cache
def prompt_file(name: str) -> dict[str, Any]:
    return tomllib.loads(_FILES[f"{name}.toml"].read_text(encoding="utf-8"))


@cache
def prompts_hash() -> str:
    texts = (_FILES[name].read_text(encoding="utf-8") for name in sorted(_FILES))
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()


def by_example(name: str, /, **values: Any) -> Prompt:
    """A background question after worked examples. They are the same every time, so they are evaluated once."""
    file = prompt_file(name)
    ask = _templates.from_string(file["ask"])
    messages = [Message("system", _templates.from_string(file["system"]).render(values))]
    for example in file["examples"]:
        messages += [
            Message("user", ask.render(file.get("defaults", {}) | example).strip()),
            Message("assistant", example["answer"]),
        ]
    fixed = 0 if "{" in file["system"] else len(messages)
    return Prompt(name, [*messages, Message("user", ask.render(values).strip())], background=True, fixed=fixed)


def labelled(blocks: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """A classifier's examples, which prompt files hold one a line: a block in English, then one in other languages."""
    return {label: [line for block in some for line in block.splitlines() if line] for label, some in blocks.items()}


def examples_only(prompt: Prompt) -> Prompt:
    """For reading ahead."""
    return replace(prompt, messages=prompt.messages[: prompt.fixed], opening="", background=True)


def chances(model: LanguageModel, prompt: Prompt, answers: Sequence[str]) -> dict[str, float]:
    """Of each answer, given that it is one of them."""
    scores = model.score(prompt, answers)
    weights = [math.exp(score - max(scores)) for score in scores]
    return {answer: weight / sum(weights) for answer, weight in zip(answers, weights, strict=True)}


def chance_of_yes(model: LanguageModel, prompt: Prompt) -> float:
    return chances(model, prompt, ["Yes", "No"])["Yes"]
