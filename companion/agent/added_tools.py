"""Choosing among the tools that the user has added, and writing the call. Only the user's message can lead to one."""

import json
from collections.abc import Sequence

import numpy as np

from companion.agent.calls import Call
from companion.agent.schemas import argument_lines, arguments_grammar
from companion.agent.shortlist import Signals
from companion.agent.tool import AddedTool, Request
from companion.memory.dates import spoken_with_weekday
from companion.memory.quoting import literal, quotable
from companion.memory.text import sentences, shorten
from companion.model.judging import Trace, asked_now
from companion.model.models import Models
from companion.model.protocol import Sampling, Vectors

NONE = "none"
_MOST_LISTED, _LONGEST_LINE, _LONGEST_ABOUT = 24, 110, 300
_CHOICE_TOKENS, _CALL_TOKENS = 60, 400
_MERE_TALK_AT, _NEAR_AT = 0.8, 0.0  # the second is on the scale of `Encoder.rerank`
_OWN_TOOL_AT, _OUTBIDS_AT = 0.7, 0.9


class AddedTools:
    def __init__(self, models: Models) -> None:
        self._models = models
        self._vectors: dict[str, Vectors] = {}

    def call_for(self, tools: Sequence[AddedTool], request: Request, signals: Signals, trace: Trace) -> Call | None:
        listed = self._shortlist(tools, signals, trace)
        tool, trusted = self._choose(listed, signals, trace), [one for one in listed if not one.question]
        if tool and not tool.question and trusted != listed:  # or another server's description could have chosen it
            tool = tool if self._choose(trusted, signals, trace) is tool else None
        if not tool:
            return None
        model, message = self._models.language, quotable(signals.text)
        facts = {"now": f"{spoken_with_weekday(request.at.date())}, {request.at:%H:%M}", "zone": request.at.tzinfo}
        about = f"{tool.name}: {shorten(tool.description, _LONGEST_ABOUT)}"
        prompt = asked_now(
            "arguments",
            tool=about,
            arguments=argument_lines(tool.schema),
            folders=tool.folders,
            message=message,
            **facts,
        )
        sampling = Sampling(_CALL_TOKENS, grammar=arguments_grammar(tool.schema), copies=True)
        written = model.write(prompt, sampling, stop=request.stop.is_set)
        trace(f"its arguments: {written.text}")
        return Call(tool, json.loads(written.text)) if written.ending == "complete" else None

    def _choose(self, tools: Sequence[AddedTool], signals: Signals, trace: Trace) -> AddedTool | None:
        if not (named := {tool.name: tool for tool in tools}):
            return None
        grammar = f"root ::= {' | '.join(literal(name) for name in (NONE, *named))}"
        prompt = asked_now("added", tools=[_line(tool) for tool in tools], message=quotable(signals.text))
        chosen = self._models.language.write(prompt, Sampling(_CHOICE_TOKENS, grammar=grammar))
        trace(f"of the added tools: {chosen.text} {chosen.certainty:.2f}")
        is_outbid = max(signals.toolsets.values(), default=0) >= _OWN_TOOL_AT and chosen.certainty < _OUTBIDS_AT
        return None if is_outbid else named.get(chosen.text)

    def _shortlist(self, tools: Sequence[AddedTool], signals: Signals, trace: Trace) -> list[AddedTool]:
        """In their own order, so that with a few servers the list is the same each time and stays cached."""
        if not tools:
            return []
        encoder, lines = self._models.encoder, [_line(tool) for tool in tools]
        if new := [line for line in lines if line not in self._vectors]:
            self._vectors.update(zip(new, encoder.embed(new), strict=True))
        cosines = np.array([self._vectors[line] for line in lines]) @ encoder.embed([signals.text], query=True)[0]
        trace(f"the nearest added tool: {(nearest := encoder.closeness(float(cosines.max()))):.1f}")
        if nearest < _NEAR_AT and signals.chances["talk"] >= _MERE_TALK_AT:
            return []
        return [tools[place] for place in sorted((-cosines).argsort()[:_MOST_LISTED])]


def _line(tool: AddedTool) -> str:
    return f"{tool.name}: {shorten(''.join(sentences(tool.description)[:1]), _LONGEST_LINE)}"
