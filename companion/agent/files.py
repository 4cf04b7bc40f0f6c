"""Answering from the files that the user has handed over in this conversation."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from companion.agent.consulting import Consulted, consult_prompt, holds_the_answer
from companion.memory.quoting import quotable
from companion.memory.text import shorten
from companion.model.judging import Trace, asked_now, brief, likeliest
from companion.model.models import Models
from companion.model.prompting import chances
from companion.sources.excerpts import Passage
from companion.sources.finding import rank_within
from companion.sources.limits import PICTURES

_LONGEST_REQUEST, _MOST_SHOWN = 400, 3200
_AT_ONCE, _MOST_READ = 3, 9
_MEANS_IT_AT = 0.7
"""The chance from which a later message is taken to be about the whole of a file."""


@dataclass(frozen=True)
class InHand:
    locations: tuple[str, ...] = ()
    passages: tuple[Passage, ...] = ()
    is_new: bool = False
    """They came with this very message."""
    troubles: tuple[str, ...] = ()
    brought_by: tuple[int, ...] = ()
    """The message that they came with, if it is on the record."""


def consult_files(models: Models, files: InHand, text: str, trace: Trace) -> Consulted | None:
    """None if the message is about something else."""
    lacks = "picture" if any(one.lower().endswith(PICTURES) for one in files.locations) else "not_in_file"
    if not files.passages:
        return Consulted(lacks=lacks) if files.is_new else None
    request = shorten(" ".join(text.split()), _LONGEST_REQUEST)
    scope = chances(models.language, asked_now("scope", message=quotable(request)), ["Detail", "Whole", "Other"])
    trace(f"of the file, it asks for: {brief(scope)}")
    if scope["Whole"] > scope["Detail"] and (files.is_new or scope["Whole"] >= _MEANS_IT_AT):
        return _overview(files, request)
    if not files.is_new and likeliest(scope) != "Detail":
        return None
    hits = rank_within(files.passages, request, models.encoder)
    trace(f"the file: {'; '.join(f'{hit.passage.heading} {hit.fit:.1f}' for hit in hits[:3])}")
    best = [hit.passage for hit in hits[: _MOST_READ if files.is_new else _AT_ONCE]]
    for start in range(0, len(best), _AT_ONCE):
        passages = tuple(best[start : start + _AT_ONCE])
        if holds_the_answer(models, prompt := consult_prompt(passages, request), trace):
            return Consulted(passages, prompt, brought_by=files.brought_by, troubles=files.troubles)
    return Consulted(lacks=lacks, troubles=files.troubles) if files.is_new else None


def _overview(files: InHand, request: str) -> Consulted:
    shown = _spread(files.passages)
    lines = [f"{one.heading}: {' '.join(one.text.split())}" for one in shown]
    partly = f"That is from {len(shown)} of its {len(files.passages):,} passages, taken from start to end."
    notices = (f"{partly} A question searches them all.",) if len(shown) < len(files.passages) else ()
    prompt = asked_now("overview", lines=lines, request=request)
    return Consulted(shown, prompt, is_whole=True, brought_by=files.brought_by, troubles=(*files.troubles, *notices))


def _spread(passages: Sequence[Passage]) -> tuple[Passage, ...]:
    return tuple(passages[:: math.ceil(sum(len(one.text) for one in passages) / _MOST_SHOWN)])
