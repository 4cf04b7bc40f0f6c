"""What a message wants of memory: a fact of the user's own life, advice that such a fact may bear on, or nothing."""

from collections.abc import Sequence
from typing import Literal

from companion.agent.shortlist import Signals
from companion.memory.beliefs import Belief
from companion.memory.text import is_question, sentences, shorten
from companion.model.judging import Trace, asked_now, judge
from companion.model.models import Models
from companion.model.prompting import labelled, prompt_file
from companion.model.protocol import Prompt

Want = Literal["Life", "Advice", "Other"]
_CONSULT_IF_ASKED, _CONSULT_FROM, _CONSULT_TO = 0.05, 0.18, 0.8
"""The embedder's chances of Life between which the model is asked too."""
_LIFE_AT = 0.4
_ADVICE_AT = 0.25
"""Low, since a needless fact costs only a moment."""
_IF_NAMED = 0.3
"""The least chance of Life for a question that names one of the user's people, whom the embedder cannot know."""
_LONGEST = 400


def wants_prompt(text: str, known: str = "") -> Prompt:
    return asked_now("wants", message=shorten(text, _LONGEST), known=known)


class Wants:
    def __init__(self, models: Models) -> None:
        own, talk = labelled(prompt_file("wants")["messages"]), labelled(prompt_file("talk")["requests"])
        news = [text for texts in labelled(prompt_file("read")["messages"]).values() for text in texts]
        life = [*own["Life"], *talk["about_me"]]
        other = [text for text in (*own["Other"], *talk["talk"], *news) if text not in (*life, *own["Advice"])]
        self._models = models
        self._read = models.backend.classifier("wants", {"Other": other, "Life": life, "Advice": own["Advice"]})

    def of(self, text: str, signals: Signals, named: Sequence[Belief], trace: Trace | None) -> Want:
        """`named` are about the people that it names. With no `trace` it is a draft, and the model is not asked."""
        asked = list(filter(is_question, sentences(text)))[-3:]
        readings = self._read([text, *asked])
        found = dict(max(readings, key=lambda one: one["Life"]))
        found["Life"] = max(found["Life"], signals.chances["about_me"])
        if asked and named:
            found["Life"] = max(found["Life"], _IF_NAMED)
        if trace and (_CONSULT_IF_ASKED if asked else _CONSULT_FROM) <= found["Life"] < _CONSULT_TO:
            found = judge(self._models, wants_prompt(text, named[0].words if named else ""), found, trace)
        if found["Life"] >= _LIFE_AT:
            return "Life"
        return "Advice" if max(one["Advice"] for one in (*readings, found)) >= _ADVICE_AT else "Other"
