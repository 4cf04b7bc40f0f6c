"""Choosing the sentences of a text that matter. They are quoted, since a small model garbles what it retells."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from companion.memory.text import content_words, is_question, sentences
from companion.model.protocol import Encoder

_MOST_READ = 160
_SHORTEST, _LONGEST = 25, 400


def gist(lines: Sequence[str], encoder: Encoder, focus: str, interests: Sequence[str], most: int = 4) -> list[str]:
    """In the text's own order. A sentence counts for being central, early, concrete, on the `focus` if there is one
    and near the user's `interests`, and against for repeating one that has been chosen."""
    everything = list(dict.fromkeys(sentence for line in lines for sentence in sentences(line)))
    whole = [one for one in everything if _SHORTEST <= len(one) <= _LONGEST and not is_question(one)]
    found = whole or [one[:_LONGEST] for one in everything]
    wanted = set(content_words(focus))
    nearest = sorted(range(len(found)), key=lambda index: not wanted & set(content_words(found[index])))
    found = [found[index] for index in sorted(nearest[:_MOST_READ])]
    if len(found) <= 1:
        return found
    vectors = encoder.embed(found)
    scores = _standard(vectors @ vectors.mean(axis=0)) + 1.5 / (1 + np.arange(len(found)))
    scores += [0.7 * any(map(str.isdigit, sentence)) for sentence in found]
    if wanted:
        scores += 3 * _standard(vectors @ encoder.embed([focus], query=True)[0])
    if interests:
        scores += 0.4 * _standard((vectors @ encoder.embed(interests, query=True).T).max(axis=1))
    chosen: list[int] = []
    for _ in range(min(most, (len(found) + 1) // 2)):
        chosen.append(int(scores.argmax()))
        scores -= 0.7 * _standard(vectors @ vectors[chosen[-1]]).clip(0)
        scores[chosen] = -np.inf
    return [found[index] for index in sorted(chosen)]


def _standard(values: NDArray[np.float32]) -> NDArray[np.float64]:
    return np.asarray((values - values.mean()) / (values.std() + 1e-6), np.float64)
