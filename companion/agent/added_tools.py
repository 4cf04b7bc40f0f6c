"""Choosing among the tools that the user has added, and writing the call. Only the user's message can lead to one."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from companion.agent.calls import Call
from companion.agent.folders import paths_named
from companion.agent.schemas import argument_lines, arguments_grammar, required_names
from companion.agent.shortlist import Signals
from companion.agent.tool import AddedTool, Request, Tool
from companion.memory.dates import spoken_with_weekday
from companion.memory.quoting import literal, quotable, span_rules
from companion.memory.text import shorten
from companion.model.judging import Trace, asked_now, judge
from companion.model.models import Models
from companion.model.protocol import Sampling, Vectors

_MOST_LISTED, _MOST_SCORED, _LONGEST_LINE, _LONGEST_ABOUT = 24, 8, 110, 250
_GIVEN_TOKENS, _CALL_TOKENS, _LONGEST_QUOTED = 100, 400, 1000
_MERE_TALK_AT, _ASKED_AT, _LEAST, _NEARNESS_WEIGHT = 0.85, 0.5, 0.1, 0.45
_NOT_SAID = "not said"
_OPERATION = Sampling(16, grammar=r'root ::= " " [^.(\n]+ "."')


class AddedTools:
    def __init__(self, models: Models, own: Iterable[Tool]) -> None:
        self._models, self._changing = models, [tool.name for tool in own if tool.effect != "reads"]
        self._vectors: dict[str, Vectors] = {}

    def call_for(self, tools: Sequence[AddedTool], request: Request, signals: Signals, trace: Trace) -> Call | None:
        listed = self._shortlist(tools, signals.text)
        tool, trusted = self._choose(listed, signals, trace), [one for one in listed if not one.question]
        if tool and not tool.question and trusted != listed:  # or another server's description could have chosen it
            tool = tool if self._choose(trusted, signals, trace) is tool else None
        if not tool:
            return None
        model, message = self._models.language, quotable(signals.text)
        facts = {"now": f"{spoken_with_weekday(request.at.date())}, {request.at:%H:%M}", "zone": request.at.tzinfo}
        about = f"{tool.name}: {shorten(tool.description, _LONGEST_ABOUT)}"
        given = self._given(tool, about, message, trace)
        prompt = asked_now(
            "arguments",
            tool=about,
            arguments=argument_lines(tool.schema),
            folders=tool.folders,
            message=message,
            paths=paths_named(tool.folders, message),
            given=given,
            notations=list(tool.notations(message, given).items()),
            **facts,
        )
        sampling = Sampling(_CALL_TOKENS, grammar=arguments_grammar(tool.schema), copies=True)
        written = model.write(prompt, sampling, stop=request.stop.is_set)
        trace(f"its arguments: {written.text}")
        return Call(tool, json.loads(written.text)) if written.ending == "complete" else None

    def _given(self, tool: AddedTool, about: str, message: str, trace: Trace) -> str:
        """What the message says for each needed argument. Shown a default as well, a small model takes that."""
        if not (names := required_names(tool.schema)):
            return ""
        grammar = "root ::= " + ' "; " '.join(f"{literal(f'{name}: ')} words" for name in names)
        words = f'words ::= from0 | "where I am" | "{_NOT_SAID}"'
        grammar = "\n".join([f'{grammar} "."', words, *span_rules(shorten(message, _LONGEST_QUOTED), skipping=False)])
        prompt = asked_now("given", tool=about, names=names, message=message)
        written = self._models.language.write(prompt, Sampling(_GIVEN_TOKENS, grammar=grammar, copies=True))
        trace(f"the message gives {written.text}")
        said = [one for one in written.text.removesuffix(".").split("; ") if not one.endswith(f": {_NOT_SAID}")]
        return "; ".join(said) + "." if said and written.ending == "complete" else ""

    def _choose(self, tools: Sequence[AddedTool], signals: Signals, trace: Trace) -> AddedTool | None:
        """The model first words the operation with no tool in view, or it would copy the first likely description."""
        model, own = self._models.language, max(signals.toolsets.values(), default=0)
        talk = signals.chances["talk"] * (1 - own)
        message = quotable(signals.text)
        paths = paths_named((folder for tool in tools for folder in tool.folders), message)
        names_a_file = not all(path.endswith("/") for path in paths)
        if not tools or (talk >= _MERE_TALK_AT and not names_a_file):
            return None
        most = 0.5 if names_a_file else 1 - _LEAST  # the embedder knows nothing of the files
        no = min(max(talk, _LEAST, *(signals.chances[name] for name in self._changing)), most)
        lines = [f"{tool.name}: {shorten(' '.join(tool.description.split()), _LONGEST_LINE)}" for tool in tools]
        prompt = asked_now("added", tools=lines, message=message, paths=paths)
        if judge(self._models, prompt, {"Yes": 1 - no, "No": no}, trace)["Yes"] < _ASKED_AT:
            return None
        wording = replace(asked_now("operation", message=message, paths=paths), opening="To")
        wanted = model.write(wording, _OPERATION).text.strip(" .")
        nearness = self._nearness(tools, wanted)
        nearest = (-nearness).argsort()[:_MOST_SCORED]
        naming = replace(prompt, opening=f"Yes, to {wanted}.\nTool:")
        scores = model.score(naming, [f" {tools[place].name}." for place in nearest])
        chosen = tools[int(nearest[np.argmax(scores + _NEARNESS_WEIGHT * nearness[nearest])])]
        trace(f"of the added tools, to {wanted}: {chosen.name}")
        return chosen

    def _shortlist(self, tools: Sequence[AddedTool], text: str) -> list[AddedTool]:
        """In their own order, so that with a few servers the list is the same each time and stays cached."""
        if len(tools) <= _MOST_LISTED:
            return list(tools)
        return [tools[place] for place in sorted((-self._nearness(tools, text)).argsort()[:_MOST_LISTED])]

    def _nearness(self, tools: Sequence[AddedTool], text: str) -> Vectors:
        """On the scale of `Encoder.rerank`."""
        encoder = self._models.encoder
        abouts = [
            f"{one.name.partition('.')[2].replace('_', ' ')}: {one.description[:_LONGEST_ABOUT]}" for one in tools
        ]
        if new := [about for about in abouts if about not in self._vectors]:
            self._vectors.update(zip(new, encoder.embed(new), strict=True))
        query = encoder.embed([text], query=True)[0]
        return np.array([encoder.closeness(float(self._vectors[about] @ query)) for about in abouts], np.float32)
