"""Adjusting the logits: words that may not come first, and sentences that should not be written again."""

import re

import numpy as np

from companion.model.engine.native import Logits, Vocabulary
from companion.model.protocol import Prompt, Sampling

_PENALTY_PER_WORD = 1.2
_MOST_PENALTY = 5.0
"""A fact leads its rivals by more than this, and a stock phrase by less."""
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")


class Steering:
    def __init__(self, vocabulary: Vocabulary, prompt: Prompt, sampling: Sampling) -> None:
        self._vocabulary, self._opening, self._avoid = vocabulary, prompt.opening, sampling.avoid
        self._not_first = [vocabulary.tokenize_onward(word)[0] for word in sampling.not_first]
        told = (text for role, text in prompt.messages if role == "user" and sampling.avoid)
        self._told = set(re.findall(r"\w{4,}", " ".join(told).lower()))

    def steer(self, logits: Logits, written: str) -> Logits:
        logits = logits.copy()
        if not written:
            logits[self._not_first] = -np.inf
        sentence = _SENTENCE_END.split(self._opening + written)[-1]
        penalty = min(_PENALTY_PER_WORD * len(sentence.split()), _MOST_PENALTY)
        for word in self._next_words(sentence):
            logits[self._vocabulary.tokenize_onward(word)[0]] -= penalty
        return logits

    def _next_words(self, sentence: str) -> set[str]:
        """Those that would carry an earlier sentence on. Figures and the user's own words may well be facts."""
        rests = (earlier[len(sentence) :] for earlier in self._avoid if sentence and earlier.startswith(sentence))
        words = (found[0] for rest in rests if (found := re.match(r" [^\W\d]+", rest)))
        return {word for word in words if word.strip().lower() not in self._told}
