"""One thing that the user says. It is heard pause by pause as they speak, so that little is left when they stop."""

import re
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future

import numpy as np

from companion.voice.sound import CHUNK, MOST_SECONDS, RATE, Samples


def _chunks(seconds: float) -> int:
    return round(seconds * RATE / CHUNK)


_SPEECH_AT, _STILL_SPEECH_AT = 0.5, 0.3
_LEAD_IN, _LEAST_SPEECH, _PAUSE, _END = map(_chunks, (0.4, 0.16, 0.25, 0.8))
_LEAST_PART, _LONGEST_PART, _LONGEST = map(_chunks, (3, 25, MOST_SECONDS))
_NOT_WORDS = re.compile(r"\[[^\]]*\]|\([^)]*\)|\*[^*]*\*")
"""Whisper's way of noting a silence or a noise."""


class Utterance:
    def __init__(
        self, is_speech: Callable[[Samples, bool], float], hear: Callable[[Samples, str], Future[str]]
    ) -> None:
        """`is_speech` is also told whether a chunk is the first, and `hear` the words that came before."""
        self._is_speech, self._hear = is_speech, hear
        self._quiet: deque[Samples] = deque(maxlen=_LEAD_IN)
        self._part: list[Samples] = []
        self._heard: list[Future[str]] = []
        self._so_far: Future[str] | None = None
        """The part as it stood at its last pause, which is all of it unless they have gone on since."""
        self._fed = self._spoken = self._silent = 0

    @property
    def has_begun(self) -> bool:
        return self._spoken >= _LEAST_SPEECH

    @property
    def has_ended(self) -> bool:
        return self.has_begun and self._silent >= _END

    @property
    def is_full(self) -> bool:
        return self._fed >= _LONGEST

    def feed(self, chunk: Samples) -> None:
        least = _STILL_SPEECH_AT if self._spoken and not self._silent else _SPEECH_AT
        is_speech, self._fed = self._is_speech(chunk, not self._fed) >= least, self._fed + 1
        self._silent = 0 if is_speech else self._silent + 1
        if is_speech:
            self._part += [*self._quiet, chunk]
            self._quiet.clear()
            self._spoken, self._so_far = self._spoken + 1, None
        else:
            (self._part if self._part and self._silent <= _PAUSE else self._quiet).append(chunk)
        if self._silent == _PAUSE and not self.has_begun:  # a cough or a door
            self._part, self._spoken = [], 0
        elif self._part and (self._silent == _PAUSE or len(self._part) >= _LONGEST_PART):
            self._so_far = self._hear(np.concatenate(self._part), self.words_so_far())
            if len(self._part) >= _LEAST_PART:
                self._heard.append(self._so_far)
                self._part, self._so_far = [], None

    def words_so_far(self) -> str:
        return _joined([one for one in self._heard if one.done()])

    def words(self) -> str:
        if not (self._part and self.has_begun):
            return _joined(self._heard)
        return _joined([*self._heard, self._so_far or self._hear(np.concatenate(self._part), self.words_so_far())])


def _joined(parts: list[Future[str]]) -> str:
    return " ".join(_NOT_WORDS.sub("", " ".join(part.result() for part in parts)).split())
