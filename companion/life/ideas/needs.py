"""What a message of the user's calls for, as the model sees it."""

from companion.model.prompting import by_example, chances
from companion.model.protocol import LanguageModel

_TOPICS = ["Health", "Trouble", "Question", "Project", "Joy", "Chatter"]
_NEEDS = {"Worry": 0.6, "Question": 0.45, "Project": 0.33, "Joy": 0.3, "Chatter": 0.6}
"""The chance at which each counts, in order. A worry comes first, since to miss one costs most."""
_MAY_WORRY_AT = 0.35


def _chances(model: LanguageModel, said: str) -> dict[str, float]:
    """A small model knows an illness or a trouble better than it knows a worry."""
    found = chances(model, by_example("need", said=said), _TOPICS)
    return found | {"Worry": found["Health"] + found["Trouble"]}


def may_be_a_worry(model: LanguageModel, said: str) -> bool:
    """Enough to speak gently of it, though not to ask after it."""
    return _chances(model, said)["Worry"] >= _MAY_WORRY_AT


def need_of(model: LanguageModel, said: str) -> str:
    """One of the needs, or "Mixed"."""
    found = _chances(model, said)
    return next((need for need, least in _NEEDS.items() if found[need] >= least), "Mixed")
