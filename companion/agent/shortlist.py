"""A first reading of a message, by the embedder alone: which tools it may be asking for, and what else it may be.

It costs one embedding, which recall needs anyway, so plain talk never waits for the model to choose.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from companion.agent.tool import Tool
from companion.memory.text import sentences
from companion.model.prompting import labelled, prompt_file
from companion.model.protocol import Backend, Chances

CONSULT_AT = 0.12
"""The chance from which the model is asked about a toolset."""
_FOLLOW_UP_AT = 0.02
_FOLLOW_UP_WORDS = 10
_SURE_AT = 0.5
_ASSUMES_AT, _FEW_WORDS_AT = 0.4, 0.7
_RUN_WORDS = 8
_RAMBLING_WORDS = 20
_MOST_PARTS = 12
_EDGE_CHARACTERS = 500


@dataclass(frozen=True)
class Signals:
    text: str
    """What the model is shown when it chooses a tool. Of a long message, that is the parts that may be requests."""
    chances: Chances
    """Of each tool, and of the labels in `talk.toml`, in the part where it is likeliest."""
    toolsets: Chances
    """Those worth asking the model about, the likeliest first."""
    talk: tuple[str, ...]
    """Sentences that ask for no tool."""
    care: Chances
    english: bool
    assumes_a_task: bool = False
    """That the companion did one, or will, as "what did they say?" does."""
    wants_few_words: bool = False

    @property
    def asks_for_action(self) -> float:
        return max([self.chances["cannot"], *self.toolsets.values()])


class Shortlist:
    def __init__(self, backend: Backend, tools: Sequence[Tool]) -> None:
        self._toolset_of = {tool.name: tool.toolset.name for tool in tools}
        files = ["talk", *dict.fromkeys(self._toolset_of.values())]
        written = {label: blocks for name in files for label, blocks in prompt_file(name)["requests"].items()}
        requests, care = labelled(written), labelled(prompt_file("care")["requests"])
        ordinary = [text for texts in requests.values() for text in texts]
        blocks = [*written.values(), *prompt_file("care")["requests"].values()]
        self._requests = backend.classifier("requests", requests | {"talk": [*requests["talk"], *care["None"]]})
        self._care = backend.classifier("worries", care | {"None": [*care["None"], *ordinary[::2]]})
        languages = labelled({"english": [block[0] for block in blocks], "other": [block[1] for block in blocks]})
        assuming = labelled({"Yes": prompt_file("assumption")["messages"]})["Yes"] + requests.get("actions", [])
        plain = [text for label in ("talk", "about_me", "cannot") for text in requests[label]]
        self._assumptions = backend.classifier("assumptions", {"No": plain, "Yes": assuming})
        wishes = labelled(prompt_file("brief")["wishes"])
        self._wishes = backend.classifier("wishes", {"No": [*plain, *wishes["No"]], "Yes": wishes["Yes"]})
        self._languages = backend.classifier("languages", languages)

    def read(self, text: str, just_used: str = "") -> Signals:
        """A short message after a tool was used may well carry on with it, as "make it 4" does."""
        if len(text) > 2 * _EDGE_CHARACTERS:  # a request stands before or after what was pasted
            text = f"{text[:_EDGE_CHARACTERS].rpartition(' ')[0]}\n{text[-_EDGE_CHARACTERS:].partition(' ')[2]}"
        found = sentences(text)
        whole = list(dict.fromkeys([text, *found[: _MOST_PARTS // 2], *found[-_MOST_PARTS // 2 :]]))
        read = dict(zip(whole, self._requests(whole), strict=True))
        if runs := [run for one in whole[len(whole) > 1 :] for run in self._runs(one, read[one])][-_MOST_PARTS:]:
            sure = zip(runs, self._requests(runs), strict=True)
            read |= {run: chances for run, chances in sure if max(self._by_toolset(chances).values()) >= _SURE_AT}
        likeliest = _highest([self._by_toolset(chances) for chances in read.values()])
        if just_used and len(text.split()) <= _FOLLOW_UP_WORDS and likeliest[just_used] >= _FOLLOW_UP_AT:
            likeliest[just_used] = max(likeliest[just_used], 2 * CONSULT_AT)
        ranked = sorted(likeliest.items(), key=lambda entry: -entry[1])
        return Signals(
            text=text,
            chances=_highest(list(read.values())),
            toolsets={name: chance for name, chance in ranked if chance >= CONSULT_AT},
            talk=tuple(one for one in found if one in read and sum(self._by_toolset(read[one]).values()) < CONSULT_AT),
            care=self.care(whole),
            english=self._languages([text])[0]["english"] >= 0.3,
            assumes_a_task=self._assumptions([text])[0]["Yes"] >= _ASSUMES_AT,
            wants_few_words=any(one["Yes"] >= _FEW_WORDS_AT for one in self._wishes(whole)),
        )

    def care(self, texts: Sequence[str]) -> Chances:
        return min(self._care(texts), key=lambda chances: chances["None"])

    def _runs(self, sentence: str, chances: Chances) -> list[str]:
        """People run two requests together, or put one at the end of a ramble, with a comma or no mark between."""
        words = sentence.split()
        asks = sum(self._by_toolset(chances).values()) >= _SURE_AT
        clauses = [part for part in sentence.split(", ") if asks and part != sentence and len(part.split()) > 2]
        if len(words) <= (_RUN_WORDS if asks else _RAMBLING_WORDS):
            return clauses
        starts = [*range(0, len(words) - _RUN_WORDS, _RUN_WORDS // 2), len(words) - _RUN_WORDS]
        return [*(" ".join(words[start : start + _RUN_WORDS]) for start in starts), *clauses]

    def _by_toolset(self, chances: Chances) -> Chances:
        totals = dict.fromkeys(self._toolset_of.values(), 0.0)
        for tool, toolset in self._toolset_of.items():
            totals[toolset] += chances[tool]
        return totals


def _highest(readings: Sequence[Mapping[str, float]]) -> Chances:
    return {label: max(reading[label] for reading in readings) for label in readings[0]}
