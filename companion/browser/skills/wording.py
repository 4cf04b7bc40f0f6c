"""Whether an instruction asks for a skill, and with which values."""

import re
from collections.abc import Collection
from functools import lru_cache
from itertools import permutations

from companion.browser.figures import DATE, NUMBER, ORDINAL, TIME
from companion.browser.instruction import Instruction, Value
from companion.browser.skills.form import SLOT, Parameter, Program, fill, slots
from companion.browser.words import FILLER, stem

_WORD = r"[^\s\"“”]+?"
_CAPITALISED = rf"(?-i:(?![a-z])){_WORD}"
# An unquoted value must not swallow a further request, such as "… and delete it".
_WORDS = rf"{_WORD}(?: (?!(?:and|then|but|not)\b){_WORD}){{0,5}}?"
_PATTERNS = {
    "date": DATE,
    "time": TIME,
    "ordinal": ORDINAL,
    "number": NUMBER,
    "address": r"\S+?",
    "code": r"\S+?",
    "name": rf"{_CAPITALISED}(?: (?:[a-z]{{1,3}} )?{_CAPITALISED}){{0,7}}?",
    "words": _WORDS,
}
_QUOTES = "\"“”'‘’"
_SMALL = frozenset(map(stem, FILLER))
_ADJOINING = re.compile(r"\{(\w+)\} (?=\{(\w+)\})")
_MOST_REORDERED = 4


def items(text: str) -> list[str]:
    """Those of a list such as "ham, egg and chips"."""
    parts = re.findall(r'"([^"]*)"', text) or re.split(r",? and |, ", text)
    return [] if text.lower() in ("nothing", "none") else parts


@lru_cache(2048)
def _pattern(wording: str, parameters: tuple[tuple[str, Parameter], ...]) -> re.Pattern[str]:
    known, pattern, seen, at = dict(parameters), "", set(), 0
    wording = wording.rstrip(".! ")
    for slot in (*SLOT.finditer(wording), None):
        between = wording[at : slot.start() if slot else None]
        pattern += re.sub(f"[{_QUOTES}]", f"[{_QUOTES}]", re.escape(between))
        if not slot:
            break
        at, name = slot.end(), slot[1]
        if not name:
            pattern += re.escape(slot[0][0])
        elif name in seen:
            pattern += f"(?P=_{name})"
        else:
            quoted = between[-1:] in set(_QUOTES) and wording[at : at + 1] in set(_QUOTES)
            body = '[^"“”]*?' if quoted else ".+?" if known[name].many else _PATTERNS.get(known[name].shape, _WORDS)
            pattern += f"(?P<_{name}>{body})"
            seen.add(name)
    return re.compile(f"(?:please,? )?{pattern}[.! ]*", re.IGNORECASE)


def match(program: Program, instruction: Instruction, shown: Collection[str] = ()) -> tuple[dict[str, str], int] | None:
    """The values, and how many characters of the instruction the wording itself accounts for.

    `shown` is what the page calls things, in lower case. It says where one of two adjoining values ends.
    """
    parameters = tuple(program.parameters.items())
    found = filter(None, (_pattern(wording, parameters).fullmatch(instruction.text) for wording in program.wordings))
    readings = [{name[1:]: text for name, text in one.groupdict().items()} for one in found]
    if readings:
        values = min(readings, key=lambda reading: sum(map(len, reading.values())))
        for one, other in {pair for wording in program.wordings for pair in _ADJOINING.findall(wording)}:
            words = f"{values.get(one, '')} {values.get(other, '')}".split()
            splits = [(" ".join(words[:at]), " ".join(words[at:])) for at in range(1, len(words))]
            if one in values and other in values:
                rated = [(values[one], values[other]), *splits]
                values[one], values[other] = max(rated, key=lambda pair: sum(part.lower() in shown for part in pair))
        return values, len(instruction.text) - sum(map(len, values.values()))
    reworded = _reworded(program, instruction)
    return (reworded, 0) if reworded else None


def _reworded(program: Program, instruction: Instruction) -> dict[str, str] | None:
    """A new wording is accepted only if it says nothing new, and leaves out nothing that was always said."""
    names = list(dict.fromkeys(slots(program.wordings[0])))
    if len(instruction.values) != len(names) or not 0 < len(names) <= _MOST_REORDERED:
        return None
    if any(parameter.many for parameter in program.parameters.values()):
        return None
    examples = [_example(wording) for wording in program.wordings]
    said, words = [example.words - _SMALL for example in examples], instruction.words - _SMALL
    if not frozenset.intersection(*said) <= words <= frozenset.union(*said):
        return None

    def agreement(name: str, value: Value) -> float:
        shape = program.parameters[name].shape
        if shape != value.shape and not {shape, value.shape} <= {"quoted", "name", "code", "words"}:
            return -9.0
        seen = [other for example in examples for other in example.values if other.text == name]
        cues = [(other.before[:1] == value.before[:1]) + (other.after[:1] == value.after[:1]) / 2 for other in seen]
        return sum(cues) / (len(cues) or 1)

    orders = sorted(permutations(instruction.values), key=lambda order: -sum(map(agreement, names, order)))
    best, *others = (sum(map(agreement, names, order)) for order in orders)
    if best < 0 or any(other > best - 0.5 for other in others):
        return None
    return {name: value.text for name, value in zip(names, orders[0], strict=True)}


@lru_cache(2048)
def _example(wording: str) -> Instruction:
    """The wording, with each parameter's name as its value."""
    bare = re.sub(f"[{_QUOTES}](\\{{\\w+\\}})[{_QUOTES}]", r"\1", wording)
    return Instruction(fill(bare, {name: f'"{name}"' for name in slots(wording)}))
