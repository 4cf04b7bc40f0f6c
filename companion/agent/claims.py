"""Only a receipt says that something was done. Each sentence of the model's is checked for a claim of its own."""

from collections.abc import Callable
from dataclasses import dataclass

from companion.agent.judging import Trace, asked_now, judge
from companion.memory.text import sentence_spans, shorten
from companion.model.models import Models
from companion.model.prompting import labelled, prompt_file
from companion.model.protocol import Ending, Prompt, Sampling

_CONSULT_AT, _WARY_CONSULT_AT = 0.4, 0.08
_CLAIM_AT, _WARY_CLAIM_AT = 0.75, 0.45
_SENTENCES_CHECKED = 6
"""Of plain talk. Further on it is telling a story or giving steps, in which "I've sent it" claims nothing."""


@dataclass(frozen=True)
class Spoken:
    text: str
    """Up to the first claim."""
    ending: Ending
    claim: str = ""
    claim_was_shown: bool = False


def claim_prompt(message: str, sentence: str) -> Prompt:
    return asked_now("claim", message=shorten(message, 160), sentence=shorten(sentence, 300))


class ClaimCheck:
    def __init__(self, models: Models) -> None:
        self._models = models
        self._classifier = models.backend.classifier("claims", labelled(prompt_file("claim")["requests"]))

    def is_claim(self, message: str, sentence: str, wary: bool, trace: Trace) -> bool:
        prior = self._classifier([sentence])[0]
        if prior["Action"] < (_WARY_CONSULT_AT if wary else _CONSULT_AT):
            return False
        chance = judge(self._models, claim_prompt(message, sentence), prior, trace)["Action"]
        return chance >= (_WARY_CLAIM_AT if wary else _CLAIM_AT)

    def write(
        self,
        prompt: Prompt,
        sampling: Sampling,
        is_claim: Callable[[str], bool],
        wary: bool,
        on_text: Callable[[str], object],
        stop: Callable[[], bool],
    ) -> Spoken:
        """If `wary`, each sentence is held back until it has been checked. Otherwise it is shown as it comes."""
        stream = _Stream(is_claim, wary, on_text)
        stream.add(prompt.opening)
        ending = self._models.language.write(prompt, sampling, stream.add, lambda: bool(stream.claim) or stop()).ending
        stream.add("", ended=True)
        text = stream.text[: stream.checked].rstrip() if stream.claim else stream.text
        return Spoken(text, "complete" if stream.claim else ending, stream.claim, stream.shown > stream.checked + 2)


class _Stream:
    def __init__(self, is_claim: Callable[[str], bool], wary: bool, on_text: Callable[[str], object]) -> None:
        self._is_claim, self._wary, self._on_text = is_claim, wary, on_text
        self.text = self.claim = ""
        self.checked = self.shown = self._sentences = 0

    def add(self, piece: str, ended: bool = False) -> None:
        if self.claim:
            return  # the model runs a little ahead
        self.text = (self.text + piece).lstrip()
        spans = sentence_spans(self.text)
        for start, end in spans[self._sentences : None if ended else -1]:
            if (self._wary or self._sentences < _SENTENCES_CHECKED) and self._is_claim(self.text[start:end]):
                self.claim = self.text[start:end]
                return
            self.checked, self._sentences = end, self._sentences + 1
        ready = self.checked if self._wary and not ended else len(self.text)
        if ready > self.shown:
            self._on_text(self.text[self.shown : ready])
            self.shown = ready
