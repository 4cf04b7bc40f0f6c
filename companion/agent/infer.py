"""A second look, before it says that it was never told: "What do I drive?" is answered by "Picked up the Yaris!"

No score of likeness tells that from a near miss. So the model reads the nearest memories, away from the chat, and its
answer is given only if it is made of one memory's words and that memory is judged to show it.
"""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from companion.memory.episodes import Memory
from companion.memory.support import unsupported_names
from companion.memory.text import stems
from companion.model.prompting import by_example, chance_of_yes
from companion.model.protocol import LanguageModel, Prompt, Sampling

_UNTOLD_AT = 0.4
_SHOWN_BY = 0.2
"""How far the chance that the memory shows the answer must exceed the chance that it was never told."""
_SENTENCE = r'root ::= [A-Z] ([^.!?\n] | "." [0-9] | "Dr." | "Mr." | "Mrs." | "St.")+ "."'
_DODGES = re.compile(r"(?i)\b(?:don['’]t|do not|not told|unknown|remember|mention\w*|asked)\b")
_THEY = {"you": "they", "your": "their"}


@dataclass(frozen=True)
class Inference:
    text: str
    """Empty if the answer seems to have been told, but could not be made out."""
    source: Memory


def inference_prompts() -> list[Prompt]:
    """Their examples take longer to read than any question, so they are worth reading ahead."""
    return [by_example("infer", lines=[], question=""), by_example("support", evidence=[], claim="")]


def infer(model: LanguageModel, question: str, leads: Mapping[Memory, str]) -> Inference | None:
    """`leads` are quotes, the likeliest first."""
    prompt = replace(by_example("infer", lines=[*leads.values()][::-1], question=question), background=False)
    if (untold := math.exp(model.score(prompt, ["Not"])[0])) > _UNTOLD_AT:
        return None
    written = model.write(prompt, Sampling(28, grammar=_SENTENCE, not_first=("Not", "No", "Yes", "I")))
    news = stems(written.text) - stems(question)
    source = max(leads, key=lambda memory: len(news & stems(leads[memory])))
    claim = _as_far_as_told(written.text, news & stems(leads[source]), stems(question))
    if written.ending != "complete" or not claim or _DODGES.search(claim):
        return Inference("", source)
    if unsupported_names(claim, f"{leads[source]} {question}"):
        return Inference("", source)
    claim = re.sub(r"^You(?= \w+ is\b)", "Your", claim)  # a slip that it makes
    theirs = re.sub(r"(?i)\byour?\b", lambda found: _THEY[found[0].lower()], claim)
    check = by_example("support", evidence=[leads[source]], claim=theirs[0].upper() + theirs[1:])
    if chance_of_yes(model, replace(check, background=False)) < untold + _SHOWN_BY:
        return Inference("", source)
    return Inference(f"I think y{claim[1:]}" if re.match(r"Your?\b", claim) else claim, source)


def _as_far_as_told(claim: str, told: set[str], asked: set[str]) -> str:
    """Without what it adds of its own, as in "Rebecca, by Daphne du Maurier". Empty if nothing in it was told."""
    parts = claim.split()
    if not (found := [number for number, part in enumerate(parts) if stems(part) & told]):
        return ""
    if not re.search(r"(?i)^(?:\S*, |\S+ (?:by|with|in|at|on|from|and|for|which|who) )", " ".join(parts[found[-1] :])):
        return claim
    rest = stems(" ".join(parts[found[-1] + 1 :]))
    return claim if rest <= asked else " ".join(parts[: found[-1] + 1]).rstrip(",") + "."
