"""The companion's own words about the records, kept only where they add no fact to them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from companion.identity.creed import Self
from companion.memory.remarks import Section
from companion.memory.support import unsupported_names
from companion.memory.text import sentences, shorten
from companion.model.models import Models
from companion.model.prompting import by_example, chance_of_yes, prompt_file
from companion.model.protocol import LanguageModel, Sampling

_GRAMMAR = r"""
root ::= {} " " ({}) (" " word)+ [.!?]
rest ::= [^.!?\n"“”]+
word ::= [^m .!?\n"“”] letter* | "m" [^y .!?\n"“”] letter* | "my" letter+
letter ::= [^ .!?\n"“”]"""
"""A thought begins as a question or a musing does. Left free, it states facts of its own making, and
with "my" it takes the user's body or belongings for its own."""
_QUESTION = r'root ::= "How " [^.!?\n"“”]+ "?"'
_SAME_FACTS_AT, _FAIR_THOUGHT_AT, _FITTING_AT = 0.6, 0.25, 0.5
_MOST_DRAFTS = 2


@dataclass(frozen=True)
class Fact:
    note: str
    evidence: tuple[str, ...]
    sentence: str = ""
    """How the diary says it, where code can word that."""


def retell(models: Models, own: Self, section: Section, facts: Sequence[Fact], earlier: Sequence[str]) -> list[str]:
    """What the facts were, and a thought on them, from the draft that holds up longest. It avoids `earlier` ones."""
    model, notes = models.for_work(), [fact.note for fact in facts]
    file, given = prompt_file("diary"), facts[0].sentence
    request = file["requests"][section]
    prompt = by_example("diary", personality=shorten(own.personality, 160), notes=notes, request=request)
    fact = "" if given else f"{file['starts'].get(section, '[A-Z]')} rest [.!?]"
    sampling = Sampling(80, 0.6, _GRAMMAR.format(fact, " | ".join(map(json.dumps, file["musings"]))), avoid=earlier)

    def holds_up(sentence: str, least: float) -> bool:
        if sentence in earlier or unsupported_names(sentence, " ".join(notes)):
            return False
        return sentence == given or chance_of_yes(model, by_example("retold", notes=notes, diary=sentence)) >= least

    best: list[str] = []
    for _ in range(_MOST_DRAFTS):
        written = model.write(replace(prompt, opening=given), sampling)
        found = sentences(given + written.text)
        whole = list(dict.fromkeys(found if written.ending == "complete" else found[:-1]))
        kept = takewhile(lambda pair: holds_up(*pair), zip(whole, (_SAME_FACTS_AT, _FAIR_THOUGHT_AT), strict=False))
        best = max(best, [sentence for sentence, _ in kept], key=len)
        if len(best) >= len(found[:2]):
            break
    return best


def ask_after(model: LanguageModel, said: str) -> tuple[str, str]:
    """A question about how something went, and what is wrong with it, if anything."""
    written = model.write(by_example("ask_after", said=shorten(said, 200)), Sampling(28, grammar=_QUESTION))
    return written.text, flaw_in_question(model, said, written.text if written.ending == "complete" else "")


def flaw_in_question(model: LanguageModel, said: str, question: str) -> str:
    if question and not unsupported_names(question, said):
        prompt = by_example("presumes", said=shorten(said, 300), question=question)
        if chance_of_yes(model, prompt) >= _FITTING_AT:
            return ""
    return "It does not match what was said."
