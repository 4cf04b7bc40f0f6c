"""What a message of the user's calls for, as the model sees it."""

from companion.model.prompting import by_example, chances
from companion.model.protocol import LanguageModel

_TOPICS = ["Health", "Trouble", "Question", "Project", "Joy", "Chatter"]
_NEEDS = {"Worry": 0.6, "Question": 0.45, "Project": 0.33, "Joy": 0.3, "Chatter": 0.6}
"""The chance at which each counts, in order. A worry comes first, since to miss one costs most."""


def need_of(model: LanguageModel, said: str) -> str:
    """One of the needs, or "Mixed". A small model knows an illness or a trouble better than it knows a worry."""
    found = chances(model, by_example("need", said=said), _TOPICS)
    found["Worry"] = found["Health"] + found["Trouble"]
    return next((need for need, least in _NEEDS.items() if found[need] >= least), "Mixed")
