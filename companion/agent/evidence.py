"""Which lines of the portrait a reply drew on. They are always in view, so no note says."""

from collections.abc import Sequence

from companion.memory.beliefs import Belief
from companion.memory.text import stems


def drawn_on(portrait: Sequence[Belief], message: str, reply: str, *, answers: bool) -> list[Belief]:
    """Those that the exchange half retells, where the reply brings one of the user's own earlier words. A reply that
    `answers` from the portrait drew on at least the one that it retells most."""
    asked, answered = stems(message), stems(reply)

    def retold(belief: Belief) -> float:
        stated = stems(belief.words)
        telling = (stated & stems(belief.quote)) or stated
        return len(stated & (asked | answered)) / len(stated) if telling & (answered - asked) else 0

    ranked = sorted(filter(retold, portrait), key=retold, reverse=True)
    return [one for one in ranked if retold(one) >= 0.5] or ranked[:answers]
