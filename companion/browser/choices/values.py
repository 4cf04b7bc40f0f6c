"""What might be typed into a field, and how well each suits it."""

import re
from collections.abc import Iterator

from companion.browser.choices.situation import Situation
from companion.browser.figures import read_date
from companion.browser.instruction import Instruction, Value
from companion.browser.page import Control, Page
from companion.browser.words import FILLER, GENERIC, Fit, fit, hint_words, meaning, phrase_in, stem

_STANDS_OUT = {"quoted": 1.8, "code": 1.2, "date": 1.0, "time": 1.0, "name": 0.9, "number": 0.9, "words": -0.3}
_SUITS = {
    "date": r"\d{4}\W|\W\d{4}",
    "time": r"(?i)\d(?::\d| ?[ap]m)",
    "email": r"\w@\w",
    "year": r"^\d{4}$",
    **dict.fromkeys(("number", "range", "slider", "quantity", "age"), r"^-?[\d.]+$"),
    "tel": r"^[\d+() -]{6,}$",
    "url": r"^https?:",
}
_WHEN = re.compile(r"(?i)date|day|when|from|to|until|start|end|check|depart|arriv|return|due|birth")


def recased(text: str, instruction: Instruction) -> str:
    if instruction.says("upper ?case|capitals|capital letters"):
        return text.upper()
    return text.lower() if instruction.says("lower ?case") else text


def field_words(field: Control) -> frozenset[str]:
    own = meaning(field.name) or frozenset(map(stem, hint_words(field.hint)))
    return own - GENERIC | ({stem(field.type)} if field.secret else set())


def cue(value: Value, control: Control) -> float:
    """How plainly the words around a value name this control."""
    words = field_words(control)
    before = next((3.0 - 0.5 * gap for gap, word in enumerate(value.before[:3]) if word in words), 0.0)
    named_after = value.after[:1] in (("in",), ("into",), ("as",), (stem("for"),)) and words & set(value.after[1:4])
    return max(before, 3.0 if named_after else 1.5 if words & set(value.after[:1]) else 0.0)


def _shape_fit(text: str, field: Control) -> float:
    for name, pattern in _SUITS.items():
        if name == field.type or (field.type == "text" and stem(name) in field_words(field) and name != "email"):
            return 2.0 if re.search(pattern, text) else -4.0
    return (
        -2.0
        if read_date(text) and field_words(field) and field.type != "textarea" and not _WHEN.search(field.name)
        else 0.0
    )


def _suits(value: Value, field: Control, page: Page) -> float:
    score = _STANDS_OUT[value.shape] + cue(value, field) + _shape_fit(value.text, field)
    if value.shape == "words":
        labels = frozenset().union(
            *(meaning(control.label) for control in page.controls), *map(meaning, page.lines[:9])
        )
        score -= 2.5 * bool(meaning(value.text) & labels) + 2.0 * (value.start == 0) + 0.3 * value.text.count(" ")
        score -= 1.0 * (value.before[:1] in (("the",), ("that",), ("this",)))
    elif field.type == "textarea" and value.shape == "quoted":
        score += 0.3 * min(value.text.count(" "), 3)
    if any(
        fit(value.text, c.label) >= Fit.ANY_CASE for c in page.controls if c.role in ("button", "link", "item", "tab")
    ):
        score -= 3.0 if value.before[:1] != (stem("enter"),) else 0.0
    elif any(
        fit(value.text, c.name) >= Fit.ANY_CASE for c in page.controls if c.role in ("field", "checkbox", "radio")
    ):
        score -= 3.0
    elif value.shape == "number" and value.touching & field_words(field):
        score += 1.0
    elif value.text in page.labelled or any(value.text in control.options for control in page.controls):
        score -= 3.0
    elif any(value.text in control.context[:1] for control in page.controls if control.role != "field"):
        score -= 2.0
    return score


def offers(now: Situation, field: Control) -> dict[str, float]:
    """Texts for a field, each with its score."""
    instruction, page = now.task, now.page
    rivals = [other for other in page.controls if other.role == "field" and not other.value and other is not field]
    repeats = instruction.says("both|each|twice|all|every") or bool(
        re.search(r"(?i)confirm|verify|repeat|again", field.name)
    )
    found: dict[str, float] = {}
    candidates = [value for value in instruction.values + instruction.phrases if value.shape in _STANDS_OUT]
    for place, value in enumerate(candidates):
        text, score = recased(value.text, instruction), _suits(value, field, page) - 0.1 * min(place, 4)
        if now.is_used(value) and not repeats:
            score -= 4.0
        if any(_suits(value, other, page) > _suits(value, field, page) + 0.9 for other in rivals[:12]):
            score -= 2.0
        if value.shape == "words" and instruction.first("quoted"):  # who quotes one value usually quotes them all
            score -= 2.0
        if set(value.before[:2]) & {"end", stem("ending")}:
            score -= 1.5
        found[text] = max(score, found.get(text, score))
    for text, score in _from_page(instruction, page, field):
        found[text] = max(score - 4.0 * (text in now.typed), found.get(text, -9.0))
    return found


def _from_page(instruction: Instruction, page: Page, field: Control) -> Iterator[tuple[str, float]]:
    filled = [other for other in page.controls if other.role == "field" and other.value and not other.secret]
    copying = instruction.says("copy|paste")
    for number, other in enumerate(filled, 1):
        if other is not field:
            yield other.value, (3.0 + (number == instruction.ordinal) if copying else -2.0)
    for label, value in page.labelled.items():
        asked = label.lower() not in FILLER and phrase_in(label, instruction.text)
        if (asked or fit(label, field.name) >= Fit.ANY_CASE) and not instruction.mentions(value):
            yield value, 2.5 + 0.01 * len(label) + (fit(label, field.name) >= Fit.ANY_CASE)
    for line in page.lines[:5]:
        if len(line) < 200 and fit(line, field.name) < Fit.ANY_CASE:
            yield line, (0.5 if instruction.says("below|above|shown|displayed|copy") else -2.5)
