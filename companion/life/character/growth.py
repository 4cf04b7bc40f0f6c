"""Changes to the self: the one that an insight may suggest, and those that the user asks for in so many words."""

import math
import re
from dataclasses import dataclass, replace

from companion.identity.creed import Self
from companion.memory.support import unsupported_names
from companion.memory.text import content_words, sentences, shorten
from companion.model.prompting import by_example
from companion.model.protocol import LanguageModel, Sampling

_LINE = r'root ::= " " [^.\n]+ "."'
_WORTH_A_CHANGE = 0.25
"""Left to its likeliest word, a small model never changes at all."""
_FIELDS = {"goal": "goals", "value": "values", "boundar": "boundaries", "personalit": "personality"}
_FIELD = r"(?P<field>goal|value|boundar|personalit)\w*"
_ASKING = (
    r"(?i)(?:(?:please|also|and|ok|okay|from now on|can you|could you"
    r"|I(?:'d| would) like you to|I want you to),? )*"
)
_ADDS = (
    re.compile(rf"{_ASKING}add (?P<line>.+) (?:to your|as one of your|as a(?: new)?) {_FIELD}"),
    re.compile(rf"{_ASKING}(?:make it your|your new) {_FIELD}(?: is)?(?::| to| that)? (?P<line>.+)"),
    re.compile(rf"{_ASKING}add (?:an? |this )?(?:new )?{_FIELD}: (?P<line>.+)"),
    re.compile(rf"{_ASKING}make (?P<line>.+) (?:one of your|your) {_FIELD}"),
)
_DROPS = re.compile(rf"{_ASKING}(?:drop|remove|delete|take) (?P<line>.+?) (?:from|out of|off) your {_FIELD}")
_ADJECTIVES = r"[\w-]{3,20}(?: and (?:more |less )?[\w-]{3,20})?"
_TRAIT = re.compile(
    rf"{_ASKING}(?:(?:be|become|try (?:to be|being)|change your personality to be) "
    rf"(?P<trait>(?:a (?:bit|little|lot) |much )?(?:more|less) {_ADJECTIVES})|stop being so (?P<dropped>{_ADJECTIVES}))"
    r"(?: with me)?(?:,? (?:please|from now on|in (?:the )?future))*(?:, I\b.*)?"
)
_ABOUT_LENGTH = re.compile(r"(?i)brief|concise|short|long|detail|wordy|verbose|specific|precise|clear")
_LONGEST_REQUEST = 300


@dataclass(frozen=True)
class Edit:
    field: str
    line: str
    drops: bool = False


def suggested(model: LanguageModel, current: Self, insight: str, original: Self | None) -> Edit | None:
    """Showing it the `original` may itself invite change, so that is the caller's choice."""

    def described(own: Self) -> str:
        return " ".join([shorten(own.personality, 200), *own.goals])

    prompt = by_example("grow", current=described(current), original=original and described(original), insight=insight)
    none, goal, value = map(math.exp, model.score(prompt, ["No", "Goal", "Value"]))
    if goal + value < _WORTH_A_CHANGE * (none + goal + value):
        return None
    opening = "Goal:" if goal >= value else "Value:"
    written = model.write(replace(prompt, opening=opening), Sampling(24, grammar=_LINE))
    line = re.sub(
        r"\b(?:them|they|their)\b", lambda found: "your" if found[0] == "their" else "you", written.text.strip()
    )
    if written.ending != "complete" or not content_words(line) or unsupported_names(line, insight):
        return None
    return Edit("goals", line) if opening == "Goal:" else Edit("values", line.rstrip("."))


def requested(message: str) -> dict[str, Edit]:
    """By the sentence that asks. How long its replies should be is a standing lesson, and no matter of character."""
    edits = {}
    for sentence in sentences(message) if len(message) <= _LONGEST_REQUEST else ():
        plain = sentence.replace("’", "'").rstrip(".!? ")
        if (found := _TRAIT.fullmatch(plain)) and not _ABOUT_LENGTH.search(plain):
            edits[sentence] = Edit("personality", f"I am {found['trait'] or 'less ' + found['dropped']} now.")
        elif found := next(filter(None, (pattern.fullmatch(plain) for pattern in (_DROPS, *_ADDS))), None):
            field, line = _FIELDS[found["field"].lower()], found["line"].strip("\"'“” ").rstrip(".")
            if content_words(line):
                edits[sentence] = Edit(
                    field, line if field == "values" else f"{line[0].upper()}{line[1:]}.", found.re is _DROPS
                )
    return edits
