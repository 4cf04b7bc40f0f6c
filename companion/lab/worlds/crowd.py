"""A crowd that votes on posts, step by step. Its votes come from live agents or from a table of their chances."""

from collections.abc import Callable
from random import Random

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.int64]
Votes = Callable[[Numbers, Numbers, Numbers], Numbers]
"""For each voter, post and the score that it shows: -1, 0 or 1."""
SHOWN = range(-3, 4)
_WAKING, _POSTS_SEEN, _SECONDS_APART = 0.1, 5, 180


class Crowd:
    """In each step a tenth wake, and each sees the five hottest posts that are new to them."""

    def __init__(self, size: int, starts: Numbers, luck: Random) -> None:
        self.scores = starts.copy()
        self._seen = np.zeros((size, len(starts)), bool)
        self._luck = np.random.default_rng(luck.getrandbits(64))

    def step(self, votes: Votes) -> None:
        size, posts = self._seen.shape
        heat = np.sign(self.scores) * np.log10(np.maximum(abs(self.scores), 1))
        ranked = np.argsort(-(heat + _SECONDS_APART * np.arange(posts) / 45_000), kind="stable")
        awake = self._luck.choice(size, max(round(_WAKING * size), 1), replace=False)
        unseen = ~self._seen[awake][:, ranked]
        columns, rows = np.nonzero((unseen & (unseen.cumsum(axis=1) <= _POSTS_SEEN)).T)
        voters, shown = awake[rows], ranked[columns]
        self._seen[voters, shown] = True
        self.scores += np.bincount(shown, votes(voters, shown, self.scores[shown]), posts).astype(np.int64)


def surrogate(table: NDArray[np.float64], luck: Random) -> Votes:
    """`table` has the chances of up and of down for each kind of person, post and score in `SHOWN`.

    It has no memory and writes nothing, and takes any higher or lower score for the nearest that it has.
    """
    draws = np.random.default_rng(luck.getrandbits(64))

    def votes(voters: Numbers, posts: Numbers, scores: Numbers) -> Numbers:
        up, down = table[voters % len(table), posts, np.clip(scores, SHOWN[0], SHOWN[-1]) - SHOWN[0]].T
        draw = draws.random(len(voters))
        return np.asarray((draw < up).astype(np.int64) - (draw >= 1 - down))

    return votes
