"""How new a text is beside earlier ones."""

from collections.abc import Sequence

from companion.model.protocol import Encoder

REPEATS_BELOW = 0.25


def novelty(encoder: Encoder, text: str, earlier: Sequence[str]) -> float:
    """From 0, for the same text, to 1, for one that is no nearer to any of them than unrelated texts are."""
    if not earlier:
        return 1.0
    own, *others = encoder.embed([text, *earlier])
    nearest = encoder.closeness(max(float(own @ other) for other in others))
    return round(min(max(1 - nearest / encoder.closeness(1.0), 0.0), 1.0), 2)
