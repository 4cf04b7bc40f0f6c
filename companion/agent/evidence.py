"""Which lines of the portrait a reply drew on. They are always in view, so no note says."""

from collections.abc import Sequence

from companion.memory.beliefs import Belief
from companion.memory.text import stems


def drawn_on(portrait: Sequence[Belief], message: str, reply: str) -> list[Belief]:
    """Those that the exchange half retells, where the reply brings one of the user's own earlier words."""
    asked, answered = stems(message), stems(reply)

    def is_retold(belief: Belief) -> bool:
        stated = stems(belief.words)
        telling = (stated & stems(belief.quote)) or stated
        return bool(telling & (answered - asked)) and 2 * len(stated & (asked | answered)) >= len(stated)

    return list(filter(is_retold, portrait))
