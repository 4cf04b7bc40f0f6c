"""Words of its own about the records, kept only where they add no fact to them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from companion.identity.creed import Self
from companion.memory.remarks import Section
from companion.memory.support import unsupported_names
from companion.memory.text import sentences, shorten
from companion.model.models import Models
from companion.model.prompting import by_example, chance_of_yes, prompt_file
from companion.model.protocol import LanguageModel, Sampling

_FACT_AND_THOUGHT = r"""
root ::= sentence " " sentence
sentence ::= [A-Z] [^.!?\n"“”]+ [.!?]"""
_QUESTION = r'root ::= "How " [^.!?\n"“”]+ "?"'
_SAME_FACTS_AT = _FITTING_AT = 0.5


@dataclass(frozen=True)
class Fact:
    note: str
    evidence: tuple[str, ...]


def retell(
    models: Models, own: Self, section: Section, facts: Sequence[Fact], earlier: Sequence[str]
) -> Iterator[tuple[str, tuple[str, ...]]]:
    """What the facts were, and a thought on them, for as long as that holds up. It leans away from `earlier` ones."""
    model, notes = models.for_work(), [fact.note for fact in facts]
    request = prompt_file("diary")["requests"][section]
    prompt = by_example("diary", personality=shorten(own.personality, 160), notes=notes, request=request)
    written = model.write(prompt, Sampling(80, 0.6, _FACT_AND_THOUGHT, avoid=earlier))
    found = sentences(written.text)
    for sentence in dict.fromkeys(found if written.ending == "complete" else found[:-1]):
        if sentence in earlier or unsupported_names(sentence, " ".join(notes)):
            return
        if chance_of_yes(model, by_example("retold", notes=notes, diary=sentence)) < _SAME_FACTS_AT:
            return
        yield sentence, tuple(dict.fromkeys(one for fact in facts for one in fact.evidence))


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
