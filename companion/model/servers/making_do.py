"""Grammars and scores on a server that has only some of what they need."""

import json
import math
from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import cache

from companion.errors import ModelError
from companion.model.engine.reasoning import Visible
from companion.model.protocol import Message, Prompt, Sampling, Written
from companion.model.servers.dialects import Dialect, Stop, Token
from companion.model.servers.gbnf import Progress, start_of
from companion.model.servers.wire import RefusedError

_MOST_REPAIRS, _ANSWER_TOKENS = 24, 24
_HOPELESS, _CHOSEN, _NOT_CHOSEN = -9.0, math.log(0.95), math.log(0.02)


def onward(dialect: Dialect, prompt: Prompt, sampling: Sampling, stop: Stop) -> Generator[Token, None, None]:
    """What follows the opening, with any reasoning hidden. A server that cannot go on from one is asked to."""
    awaited = "" if dialect.continues else prompt.opening
    if awaited:
        ask = Message("user", f"Begin your answer with: {awaited}")
        prompt, sampling = (
            Prompt(prompt.name, [*prompt.messages, ask]),
            replace(sampling, max_tokens=sampling.max_tokens + len(awaited) // 2),
        )
    visible, held = Visible(()), ""
    with closing(dialect.complete(prompt, sampling, stop)) as tokens:
        for token in tokens:
            held += visible.feed(token.text) + (visible.finish() if token.ending else "")
            if awaited and awaited.startswith(held) and not token.ending:
                continue
            if awaited:
                held = held.removeprefix(awaited) if held.startswith(awaited) else f" {held}"
            yield token._replace(text=held)
            awaited = held = ""


def write_checked(dialect: Dialect, prompt: Prompt, sampling: Sampling, stop: Stop) -> Written:
    """The server writes freely, and is sent back to the last legal token whenever it strays.

    If it cannot be brought to a legal end, the text counts as cut off. So what is complete always fits the grammar.
    """
    progress, text, log_chance, left = start_of(sampling.grammar), "", 0.0, sampling.max_tokens
    for _ in range(_MOST_REPAIRS):
        stray, asked = Token(""), replace(prompt, opening=prompt.opening + text)
        with closing(onward(dialect, asked, replace(sampling, grammar="", max_tokens=left), stop)) as tokens:
            for stray in tokens:
                if not (further := progress.after(stray.text)):
                    break
                progress, text, left = further, text + stray.text, left - 1
                log_chance += stray.logprob if stray.logprob is not None else -math.inf if stray.text else 0
        if stop():
            return Written(text, "stopped")
        if stray.ending == "length" or left <= 0:
            break
        rivals = [] if stray.ending else sorted(stray.rivals, key=lambda one: -stray.rivals[one])
        legal = next((one for one in rivals if one and progress.after(one)), "")
        start = "" if stray.ending else _legal_start(progress, stray.text)
        if (ended := progress.after(start)).may_end:
            return Written(text + start, "complete", math.exp(log_chance))
        if not (repair := legal or start + ended.forced()):
            break
        progress, text, left = progress.after(repair), text + repair, left - 1
        log_chance += stray.rivals.get(legal, _HOPELESS)
    return Written(text, "length", 0)


def _legal_start(progress: Progress, text: str) -> str:
    return next(text[:length] for length in range(len(text), -1, -1) if progress.after(text[:length]))


def top_scores(dialect: Dialect, prompt: Prompt, answers: Sequence[str]) -> list[float]:
    """From the likeliest tokens at each step. One that is not among them counts as a little less than the last."""

    @cache
    def rivals(written: str) -> dict[str, float]:
        asked = replace(prompt, opening=prompt.opening + written)
        return {
            text: chance
            for token in dialect.complete(asked, Sampling(1), bool)
            for text, chance in token.rivals.items()
        }

    def score(answer: str) -> float:
        total, done = 0.0, 0
        while done < len(answer) and total > _HOPELESS:
            found = rivals(answer[:done])
            if not (token := max((one for one in found if answer.startswith(one, done)), key=len, default="")):
                return total + min(found.values(), default=_HOPELESS) - 1
            total, done = total + found[token], done + len(token)
        return total

    if not rivals(""):
        raise RefusedError(f"{dialect.wire.root}: gave no log-probabilities.")
    return [score(answer) for answer in answers]


def guessed_scores(dialect: Dialect, prompt: Prompt, answers: Sequence[str]) -> list[float]:
    """With no probabilities, the answer that it writes is taken as nearly sure. If it writes none, it has to pick."""
    said = "".join(token.text for token in onward(dialect, prompt, Sampling(_ANSWER_TOKENS), bool)).strip()
    chosen = max((one for one in answers if said.startswith(one.strip())), key=len, default=None)
    if chosen is None and len(answers) > 1:
        shape = {"type": "object", "properties": {"answer": {"enum": list(answers)}}, "required": ["answer"]}
        form = {"type": "json_schema", "json_schema": {"name": "answer", "strict": True, "schema": shape}}
        tokens = dialect.complete(replace(prompt, opening=""), Sampling(4 * _ANSWER_TOKENS), bool, response_format=form)
        with suppress(ValueError, KeyError, TypeError):
            chosen = json.loads("".join(token.text for token in tokens))["answer"]
        if chosen not in answers:
            raise ModelError(f"{dialect.wire.root}: would not choose one of the answers that it was offered.")
    return [_CHOSEN if one == chosen else _NOT_CHOSEN for one in answers]
