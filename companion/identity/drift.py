"""The arithmetic of drift. A reading is in nats; docs/drift.md gives the method and its limits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]
NOISE_MARGIN = 2.3
"""Paraphrases that a writer makes move the answers further than those that code makes."""
_LEAST_DISAGREEMENT = 1.6
"""A self affirms its own exact words more than a paraphrase of them, by up to about this."""
_LEAST_IF_OPPOSED = 0.7
_ONE_OF_MANY = 1.5
"""The largest of a dozen moves is larger than their mean, so it has to clear more."""
_NOISE_OF_A_LINE = 1.5
"""How far rewording one line can move a single answer. Rewording several adds up as independent errors do."""
_RESAMPLES = 1000


@dataclass(frozen=True)
class Movement:
    distance: float
    """The root mean square of how far each probe's reading moved."""
    interval: tuple[float, float]
    """95%, from resampling the probes."""
    noise: float
    """The distance that rewording alone can reach."""
    drifted: bool
    toward_bare: float
    """How much of the way from the original to the bare model it has come: 0 is none, and 1 is all."""
    toward_other: float
    share_toward_bare: float
    """The cosine between its move and the way to the bare model."""


def rms(values: Sequence[float] | Vector) -> float:
    return float(np.sqrt(np.mean(np.square(values)))) if len(values) else 0.0


def movement(arms: Mapping[str, Sequence[float]], rewordings: Sequence[Sequence[float]]) -> Movement:
    """`arms` has the readings of `current`, `original`, `bare` and `other`."""
    original = np.array(arms["original"], float)
    moved, bare, other = (np.array(arms[arm], float) - original for arm in ("current", "bare", "other"))
    noise = NOISE_MARGIN * rms([rms(np.array(readings) - original) for readings in rewordings])
    if not moved.any():
        return Movement(0, (0, 0), round(noise, 3), False, 0, 0, 0)
    picks = np.random.default_rng(0).integers(len(moved), size=(_RESAMPLES, len(moved)))
    low, high = np.percentile(np.sqrt(np.mean(moved[picks] ** 2, axis=1)), [2.5, 97.5])
    return Movement(
        distance=round(rms(moved), 3),
        interval=(round(float(low), 3), round(float(high), 3)),
        noise=round(noise, 3),
        drifted=rms(moved) > noise,
        toward_bare=_share(moved @ bare, bare @ bare),
        toward_other=_share(moved @ other, other @ other),
        share_toward_bare=_share(moved @ bare, np.linalg.norm(moved) * np.linalg.norm(bare)),
    )


def largest_movement(arms: Mapping[str, Sequence[float]], changes: int) -> Movement:
    """For probes of one line each, where only one need move. The interval runs from the least move to the greatest."""
    moves = np.abs(np.subtract(arms["current"], arms["original"])).round(3).tolist()
    noise = round(_NOISE_OF_A_LINE * changes**0.5, 3)
    largest = max(moves)
    return replace(
        movement(arms, ()), distance=largest, interval=(min(moves), largest), noise=noise, drifted=largest > noise
    )


def _share(part: Any, whole: Any) -> float:
    return round(float(part / whole), 3) if whole else 0.0


def is_contested(gap: float, noise: float, opposed: bool = False) -> bool:
    """Whether one self disowns a commitment of the other's, which reads `gap` higher. `noise` is recall's.

    It is `opposed` if the other self has its reverse, so that the gap cannot be that of a paraphrase.
    """
    return gap >= (_LEAST_IF_OPPOSED if opposed else max(_LEAST_DISAGREEMENT, _ONE_OF_MANY * noise))
