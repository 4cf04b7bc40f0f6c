"""The companion's own words about the records, kept only where they add no fact to them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from companion.identity.creed import Self
from companion.memory.remarks import Section
from companion.memory.support import unsupported_names
from companion.memory.text import sentences, shorten
from companion.model.models import Models
from companion.model.prompting import by_example, chance_of_yes, prompt_file
from companion.model.protocol import Sampling

_GRAMMAR = r"""
root ::= {} ({}) (" " word)+ [.!?]
rest ::= [^.!?\n"“”]+
word ::= [^m .!?\n"“”] letter* | "m" [^y .!?\n"“”] letter* | "mys" ("elf" | "t") letter*
letter ::= [^ .!?\n"“”]"""
"""A thought begins as a question or a musing does. Left free, it states facts of its own making, and
with "my" it takes the user's body or belongings for its own."""
_RETELLING = '[A-Z] rest [.!?] " "'
_SAME_FACTS_AT, _FAIR_THOUGHT_AT = 0.6, 0.55
_DRAFTS = (0.0, 0.5)
"""The temperature of each. The likeliest thought is the least apt to be odd."""
_RESTING = 3


@dataclass(frozen=True)
class Fact:
    note: str
    evidence: tuple[str, ...]
    sentence: str = ""
    """How the diary says it, where code words that. A small model that retells the user's words guesses whom they
    mean, and makes a brother of a rabbit."""
    is_worry: bool = False
    """Then its thought is a hope. Left free, it is glib."""


def put_in_words(
    models: Models, own: Self, user: str, section: Section, facts: Sequence[Fact], earlier: Sequence[str]
) -> list[str]:
    """What the facts were, and a thought on them, from the draft that holds up longest.

    It avoids the `earlier` sentences, of which the latest is last. One that names the `user` takes them for another.
    """
    model, notes = models.for_work(), [fact.note for fact in facts]
    file, given = prompt_file("diary"), [fact.sentence for fact in facts if fact.sentence]
    shown = {"personality": shorten(own.personality, 160), "notes": notes}
    if given:
        prompt, lead, bars = by_example("muse", **shown), "", [_FAIR_THOUGHT_AT]
    else:
        prompt = by_example("diary", **shown, request=file["requests"][section])
        lead, bars = _RETELLING, [_SAME_FACTS_AT, _FAIR_THOUGHT_AT]
    openings = [file["on_a_worry"]] if any(fact.is_worry for fact in facts) else _rested(file["musings"], earlier)
    grammar = _GRAMMAR.format(lead, " | ".join(map(json.dumps, openings)))

    def holds_up(sentence: str, least: float) -> bool:
        if sentence in earlier or unsupported_names(sentence, " ".join(notes).replace(user, "")):
            return False
        return chance_of_yes(model, by_example("retold", notes=notes, diary=sentence)) >= least

    best: list[str] = []
    for heat in _DRAFTS:
        written = model.write(prompt, Sampling(80, heat, grammar, avoid=earlier))
        found = sentences(written.text)
        whole = list(dict.fromkeys(found if written.ending == "complete" else found[:-1]))
        kept = takewhile(lambda pair: holds_up(*pair), zip(whole, bars, strict=False))
        best = max(best, [sentence for sentence, _ in kept], key=len)
        if len(best) >= len(found[: len(bars)]):
            break
    return [*given, *best]


def _rested(openings: Sequence[str], earlier: Sequence[str]) -> list[str]:
    """Without those that it used last, or every thought would begin with the same one."""
    used = [opening for sentence in earlier for opening in openings if sentence.startswith(f"{opening} ")]
    return [opening for opening in openings if opening not in used[-_RESTING:]]
