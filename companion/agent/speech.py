"""Writing one reply in its manner. Text is passed on as it comes, unless its sentence may be one to leave unsaid."""

import re
from collections.abc import Callable
from dataclasses import replace

from companion.agent.manner import ADMISSION, Manner, without_restating
from companion.memory.support import Grounds
from companion.memory.text import sentence_spans
from companion.model.protocol import LanguageModel, Prompt, Written

_MOST_RESTARTS = 3
_PART_OF_A_NAME = re.compile(r"\s+(?![a-z])\S*$")


class Speech:
    def __init__(
        self, manner: Manner, grounds: Grounds | None, on_text: Callable[[str], object], stopped: Callable[[], bool]
    ) -> None:
        self._manner, self._grounds, self._on_text, self._stopped = manner, grounds, on_text, stopped
        self._shown = self._held = ""
        self._pieces = self._restarts = 0
        self._overrun = self._in_a_rut = False

    def write(self, model: LanguageModel, prompt: Prompt) -> Written:
        """A sentence that starts down a rut is begun again with another word. All before it is still cached."""
        manner = self._manner
        prompt, sampling = replace(prompt, opening=manner.opening), manner.sampling
        while True:
            ending = model.write(
                prompt, sampling, self._hear, lambda: self._overrun or self._in_a_rut or self._stopped()
            ).ending
            if not self._in_a_rut:
                break
            word = " " * self._held.startswith(" ") + self._held.split()[0]
            self._held, self._in_a_rut, self._restarts = "", False, self._restarts + 1
            if self._stopped() or (self._shown and self._restarts >= _MOST_RESTARTS):
                ending = "stopped" if self._stopped() else "complete"
                break
            tried = sampling.not_first if self._shown == prompt.opening else ()
            prompt = replace(prompt, opening=self._shown)
            left = max(manner.sampling.max_tokens - self._pieces, 1)
            sampling = replace(sampling, max_tokens=left, not_first=(*tried, word))
        self._release(self._grounded(len(self._held), ended=ending != "stopped" or self._overrun))
        if manner.terse_answer_to and (answer := without_restating(self._shown, manner.terse_answer_to)):
            self._on_text(answer)
            self._shown = answer
        return Written(self._shown, "complete" if self._overrun else ending)

    def _hear(self, piece: str) -> None:
        if self._overrun or self._in_a_rut:
            return  # the model runs a little ahead
        if not (self._shown or self._held):
            piece = (self._manner.opening + piece).lstrip()
        self._overrun = self._manner.has_overrun(text := self._shown + self._held + piece)
        if self._overrun or not piece:
            return
        self._held, self._pieces = self._held + piece, self._pieces + 1
        start = sentence_spans(text)[-1][0]
        is_new = start >= len(self._shown) and (start or not (self._manner.opening or self._restarts >= _MOST_RESTARTS))
        verdict = self._manner.ruts.verdict(text[start:], first=not start) if is_new else "clear"
        ready = len(self._held) if verdict == "clear" else len(text[len(self._shown) : start].rstrip(" "))
        self._release(self._grounded(ready, ended=False))
        self._in_a_rut = verdict == "rut" and not self._overrun

    def _grounded(self, ready: int, ended: bool) -> int:
        """How much of what is ready may be shown. A name waits until it is whole, and so does a later sentence.

        One with no grounds ends the reply: its sentence is left out or, if that is the first, broken off.
        """
        shown, text = len(self._shown), self._shown + self._held
        if not self._grounds or not (starts := [start for start, _ in sentence_spans(text)]):
            return ready
        unfinished = starts[-1] or (name.start() if (name := _PART_OF_A_NAME.search(text)) else len(text))
        text = text[: shown + ready] if ended else text[: min(shown + ready, unfinished)].rstrip()
        for name in (one for one in self._grounds.lacking(text) if one.start() >= shown):
            before = text[: max(text.rfind(" ", 0, name.start()), shown)]
            if start := max(start for start in starts if start <= name.start()):
                self._held = text[shown:start].rstrip()
            elif not self._grounds.may_stand(text[: name.start()]):
                self._held = f"{before[shown:].rstrip(',')}{'… no, ' * bool(before)}{ADMISSION}."
            else:
                continue
            self._overrun, self._grounds = True, None
            return len(self._held)
        return max(len(text) - shown, 0)

    def _release(self, length: int) -> None:
        piece, self._held = self._held[:length], self._held[length:]
        self._shown += piece
        if piece and not self._manner.terse_answer_to:
            self._on_text(piece)
