"""Guessing the next few tokens of a text that is mostly copied from its prompt, such as a tool call.

Checking eight tokens at once costs a CPU about as much as writing three. A guess never changes what is written.
"""

from collections.abc import Iterator

from companion.model.engine.native import Vocabulary
from companion.model.engine.sampler import Sampler
from companion.model.protocol import Prompt

_MOST_TOKENS = 7
_LONGEST_MATCH = 24
_MOST_TRIES = 6


def guess(vocabulary: Vocabulary, sampler: Sampler, prompt: Prompt, written: str) -> list[int]:
    for continuation, _ in zip(_continuations(prompt, prompt.opening + written), range(_MOST_TRIES), strict=False):
        if legal := sampler.legal_start(vocabulary.tokenize_onward(continuation)[:_MOST_TOKENS]):
            return legal
    return []


def _continuations(prompt: Prompt, written: str) -> Iterator[str]:
    """What follows the end of the written text, in the last message and then in the example answers."""
    answers = "\n".join(text for role, text in prompt.messages if role == "assistant")
    seen = {""}
    for source in (prompt.messages[-1][1], answers):
        for length in range(min(_LONGEST_MATCH, len(written)), 1, -1):
            if (place := source.rfind(written[-length:])) >= 0:
                continuation = source[place + length :][: 6 * _MOST_TOKENS].partition("\n")[0]
                if continuation not in seen:
                    seen.add(continuation)
                    yield continuation
