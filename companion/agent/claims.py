"""Only a receipt says that something was done. Each sentence of the model's is checked for a claim of its own."""

from collections.abc import Callable
from dataclasses import dataclass

from companion.memory.text import sentence_spans, shorten
from companion.model.judging import Trace, asked_now, judge
from companion.model.models import Models
from companion.model.prompting import labelled, prompt_file
from companion.model.protocol import Ending, Prompt, Sampling

_SENTENCES_CHECKED = 6
"""Of plain talk. Further on it is telling a story or giving steps, in which "I've sent it" claims nothing."""


@dataclass(frozen=True)
class Caution:
    """How readily a sentence is taken for a claim, which depends on how much the message invites one."""

    consult_at: float
    """The embedder's chance from which the model is asked too."""
    claim_at: float
    holds_back: bool
    """Whether each sentence waits until it has been checked. Otherwise it is shown as it comes."""


IN_TALK = Caution(0.4, 0.7, holds_back=False)
AROUND_A_REQUEST = Caution(0.08, 0.33, holds_back=True)
IF_ASSUMED_DONE = Caution(0.08, 0.13, holds_back=True)
"""Low, since "I have not done that" is then a fair reply even to a sentence that claimed nothing."""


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

    def is_claim(self, message: str, sentence: str, caution: Caution, trace: Trace) -> bool:
        prior = self._classifier([sentence])[0]
        if prior["Action"] < caution.consult_at:
            return False
        chance = judge(self._models, claim_prompt(message, sentence), prior, trace)["Action"]
        return chance >= caution.claim_at

    def write(
        self,
        prompt: Prompt,
        sampling: Sampling,
        is_claim: Callable[[str], bool],
        holds_back: bool,
        on_text: Callable[[str], object],
        stop: Callable[[], bool],
    ) -> Spoken:
        stream = _Stream(is_claim, holds_back, on_text)
        stream.add(prompt.opening)
        ending = self._models.language.write(prompt, sampling, stream.add, lambda: bool(stream.claim) or stop()).ending
        stream.add("", ended=True)
        text = stream.text[: stream.checked].rstrip() if stream.claim else stream.text
        return Spoken(text, "complete" if stream.claim else ending, stream.claim, stream.shown > stream.checked + 2)


class _Stream:
    def __init__(self, is_claim: Callable[[str], bool], holds_back: bool, on_text: Callable[[str], object]) -> None:
        self._is_claim, self._holds_back, self._on_text = is_claim, holds_back, on_text
        self.text = self.claim = ""
        self.checked = self.shown = self._sentences = 0

    def add(self, piece: str, ended: bool = False) -> None:
        if self.claim:
            return  # the model runs a little ahead
        self.text = (self.text + piece).lstrip()
        spans = sentence_spans(self.text)
        for start, end in spans[self._sentences : None if ended else -1]:
            if (self._holds_back or self._sentences < _SENTENCES_CHECKED) and self._is_claim(self.text[start:end]):
                self.claim = self.text[start:end]
                return
            self.checked, self._sentences = end, self._sentences + 1
        ready = self.checked if self._holds_back and not ended else len(self.text)
        if ready > self.shown:
            self._on_text(self.text[self.shown : ready])
            self.shown = ready
