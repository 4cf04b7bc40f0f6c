"""Closed questions that the embedder and the model answer together, each as far as the profile trusts it."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from companion.model.models import Models
from companion.model.prompting import by_example, chances
from companion.model.protocol import Chances, Prompt

Trace = Callable[[str], object]
_LEAST = 1e-3


def asked_now(name: str, /, **values: Any) -> Prompt:
    return replace(by_example(name, **values), background=False)


def judge(models: Models, prompt: Prompt, prior: Mapping[str, float], trace: Trace) -> Chances:
    """`prior` is the embedder's chance of each answer."""
    return opinions(models, prompt, prior, trace)[1]


def opinions(models: Models, prompt: Prompt, prior: Mapping[str, float], trace: Trace) -> tuple[Chances, Chances]:
    """The model's own, and the two together."""
    trust = models.profile.trust
    own = chances(models.language, prompt, list(prior)) if trust else prior
    weights = {
        answer: math.pow(max(own[answer], _LEAST), trust) * math.pow(max(chance, _LEAST), 1 - trust)
        for answer, chance in prior.items()
    }
    blended = {answer: weight / sum(weights.values()) for answer, weight in weights.items()}
    trace(f"{prompt.name}: the embedder says {brief(prior)}; the model {brief(own)}; together {brief(blended)}")
    return dict(own), blended


def likeliest(options: Mapping[str, float]) -> str:
    return max(options, key=options.__getitem__)


def brief(options: Mapping[str, float]) -> str:
    ranked = sorted(options.items(), key=lambda entry: -entry[1])[:3]
    return ", ".join(f"{label} {chance:.2f}" for label, chance in ranked if chance >= 0.005) or "nothing"
