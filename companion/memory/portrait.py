"""What matters most about the user and their people, as lines that stay in the model's cached prefix."""

import re
from datetime import date, timedelta

from companion.memory.beliefs import Belief, Beliefs
from companion.memory.dates import spoken, spoken_with_weekday
from companion.memory.support import unsupported_names

_WEIGHED = 400
_STALE_AFTER = timedelta(days=21)
_KIND_WEIGHTS = {"fact": 2, "person": 2, "event": 1}


def candidates(beliefs: Beliefs) -> list[Belief]:
    return beliefs.weightiest(_WEIGHED)


def portrait(beliefs: Beliefs, today: date, characters: int) -> list[Belief]:
    """Oldest first, so that news adds to the end of the prefix."""

    def weight(belief: Belief) -> float:
        if belief.kind == "event" and (belief.last_day or belief.at.date()) < today - _STALE_AFTER:
            return 0
        return belief.importance + (_KIND_WEIGHTS.get(belief.kind, 0) if belief.meant == "now" else -1)

    chosen = []
    for belief in sorted(candidates(beliefs), key=weight, reverse=True):
        characters -= len(dated(belief)) + 3
        if characters < 0:
            break
        chosen.append(belief)
    return sorted(chosen, key=lambda belief: belief.id)


def dated(belief: Belief) -> str:
    """A belief's statement, with the date that "on Friday" meant when it was said."""
    first, last = belief.first_day, belief.last_day
    if not (first and last) or str(first.year) in belief.words:
        return belief.words
    when = spoken_with_weekday(first) if first == last else f"{spoken(first)} to {spoken(last)}"
    return f"{belief.words.removesuffix('.')} ({when})."


def about_those_named(beliefs: Beliefs, text: str) -> list[Belief]:
    """What is believed of the user's people whose names are in the text, weightiest first."""
    words = set(re.findall(r"\w+", text.lower()))

    def names(belief: Belief) -> set[str]:
        found = [*(one[0] for one in unsupported_names(belief.words, "")), *belief.about.split()]
        return {name.lower() for name in found if name.istitle()}

    return [one for one in candidates(beliefs) if one.kind == "person" and names(one) & words]
