"""What a message of the user's calls for, as the model sees it."""

from companion.model.prompting import by_example, chances
from companion.model.protocol import LanguageModel

_NEEDS = ["Worry", "Puzzle", "Plan", "Joy", "Over"]
_WORRY_AT, _CLEAR_AT = 0.35, 0.6


def need_of(model: LanguageModel, said: str) -> str:
    """One of the needs, or "Mixed". A worry counts sooner than the rest, since to miss one costs most."""
    found = chances(model, by_example("need", said=said), _NEEDS)
    if found["Worry"] >= _WORRY_AT:
        return "Worry"
    return next((need for need, chance in found.items() if chance >= _CLEAR_AT), "Mixed")
