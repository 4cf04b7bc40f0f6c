"""The line of the portrait that bears on a plan or a request for advice. A small model seldom brings one up by itself,
but it can pick one when asked, and then uses it."""

from collections.abc import Sequence

from companion.agent.context import ChatContext, Turn
from companion.memory.beliefs import Belief
from companion.memory.quoting import literal
from companion.model.judging import Trace
from companion.model.models import Models
from companion.model.prompting import labelled, prompt_file
from companion.model.protocol import Prompt, Sampling

_ADVICE_AT = 0.5
_LINE_TOKENS = 60


class Bearing:
    def __init__(self, models: Models, context: ChatContext) -> None:
        self._models, self._context = models, context
        self._advice = models.backend.classifier("advice", labelled(prompt_file("advice")["messages"]))

    def may_matter(self, text: str) -> bool:
        picks = self._models.profile.picks_a_fact and self._context.portrait
        return bool(picks and self._advice([text])[0]["Yes"] >= _ADVICE_AT)

    def pick(self, portrayed: Sequence[Belief], opening: str, text: str, trace: Trace) -> Belief | None:
        turn = Turn("user", "\n".join(filter(None, [opening, text, prompt_file("turn")["which"]])))
        lines = {one.words: one for one in portrayed}
        if not lines or not self._context.fits(turn, _LINE_TOKENS):
            return None
        sampling = Sampling(_LINE_TOKENS, grammar=f"root ::= {' | '.join(map(literal, lines))}")
        line = self._models.language.write(Prompt("which", self._context.messages(turn), '"'), sampling).text.strip()
        trace(f"bears on it: {line}")
        return lines.get(line)
