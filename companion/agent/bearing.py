"""The few facts that may bear on a plan or a request for advice. A small model seldom brings one up from the portrait
by itself, and picks the wrong one when asked to, but it does use those that stand beside the message."""

from collections.abc import Sequence

import numpy as np

from companion.memory.beliefs import Belief
from companion.memory.stream import MemoryStream

_OF_PEOPLE, _OF_HEALTH, _OF_THE_SUBJECT = 3, 4, 2
_WEIGHED = 40


def bearing_on(text: str, memory: MemoryStream, named: Sequence[Belief]) -> list[Belief]:
    """What is known of the people that it names, of the user's health, and of its subject. The likeliest is last."""
    ids, _, cosines = memory.keys.cosines(memory.recall.encoder.embed([text], query=True)[0])
    nearness = dict(zip(ids.tolist(), cosines.tolist(), strict=True))
    nearest = memory.beliefs.among(ids[np.argsort(-cosines)[:_WEIGHED]].tolist())

    def best(beliefs: Sequence[Belief], most: int) -> list[Belief]:
        current = [one for one in beliefs if one.holds and one.meant == "now" and one.kind != "instruction"]
        return sorted(current, key=lambda one: -nearness.get(one.id, 0))[:most]

    health = [one for one in nearest if one.topic == "health"]
    chosen = [*best(named, _OF_PEOPLE), *best(health, _OF_HEALTH), *best(nearest, _OF_THE_SUBJECT)]
    return list({one.id: one for one in chosen}.values())[::-1]
