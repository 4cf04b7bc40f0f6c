"""What an instruction holds: the values that may be meant for the page, and the words around them."""

import re
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Literal

from companion.browser.figures import DATE, NUMBER, ORDINAL, TIME, read_date, read_ordinal
from companion.browser.words import FILLER, INTERFACE, meaning, stem, tokens

Shape = Literal["quoted", "address", "date", "time", "ordinal", "code", "number", "name", "words"]
_CAPITAL = r"[A-ZÀ-ÞĀ-Ž](?:[\w/-]|['’](?!s\b)|\.(?= [A-Z]\w+,|\w))*"
_SECRET = (
    r"(?i:\b(?:password|passphrase|passcode|(?<=\w )pin)\b(?: (?:for|of) \S+(?= is))?"
    r"(?: (?:is|to|as|of|with|field|box))*(?:[:=] ?| ))"
)
_NO_SECRET = (
    FILLER | INTERFACE | {"reset", "manager", "change", "recovery", "hint", "settings", "policy", "rules", "help"}
)
# The first that matches wins, and later ones cannot overlap it.
_SHAPES: tuple[tuple[Shape, str], ...] = (
    ("quoted", r"""["“](?P<v>[^"“”]*)["”](?!\w)"""),
    ("quoted", r"(?<!\w)['‘](?P<v>[^'‘’]+)['’](?!\w)"),
    ("code", rf"{_SECRET}(?P<v>(?=\S*[^\sa-z.,;])[^\s\0]*[^\s\0.,;])"),
    ("address", r"(?P<v>https?://\S+[^\s.,;:!?)])"),
    ("date", rf"(?i)\b(?P<v>{DATE})\b"),
    ("time", rf"(?i)\b(?P<v>{TIME})\b"),
    ("name", r"(?<=\w: )(?P<v>[A-Z][^:]*?)(?=,? \w+: | (?:on|at|and|then) [\d\0a-z]|[.;]?$)"),
    ("ordinal", rf"(?i)\b(?P<v>{ORDINAL})\b(?! name)"),
    ("number", rf"(?<![\w.@-])(?P<v>{NUMBER})(?![\w@-])"),
    ("code", r"(?<!\S)(?P<v>(?=\S*[\d@_])[^\s\0]*[^\s\0.,;:!?])"),
    ("name", rf"(?:(?<=[^.!?] )|(?<=[>(]))(?P<v>{_CAPITAL}(?: {_CAPITAL})*)"),
)
_LONGEST_PHRASE = 3
_EXTREMES = {
    r"cheapest|least expensive|lowest price": ("least", "price"),
    r"dearest|priciest|most expensive|highest price": ("most", "price"),
    r"shortest|fastest|quickest": ("least", "duration"),
    r"longest|slowest": ("most", "duration"),
    r"lowest|smallest|least|fewest|minimum": ("least", ""),
    r"highest|largest|biggest|greatest|most|maximum|best": ("most", ""),
}
_ROLES = {"checkbox": "checkbox", "radio": "radio", **dict.fromkeys(("textbox", "field", "input", "text"), "field")}


@dataclass(frozen=True)
class Value:
    text: str
    start: int
    shape: Shape
    before: tuple[str, ...]
    """Stems of the few words that lead up to it, nearest first."""
    after: tuple[str, ...]
    touching: frozenset[str]
    """The words on either side, even if they are values: "3 Apples", or "Guests to 3"."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    def overlaps(self, other: "Value") -> bool:
        return self.start < other.end and other.start < self.end


class Instruction:
    def __init__(self, text: str) -> None:
        self.text = " ".join(text.split())
        spans: list[tuple[int, int, Shape]] = []
        rest = self.text
        for shape, pattern in _SHAPES:
            for match in re.finditer(pattern, rest):
                if match["v"] and "\0" not in match["v"] and match["v"].split("'")[0] != "I":
                    spans.append((*match.span("v"), shape))
                    start, end = match.span(0 if shape == "quoted" else "v")
                    rest = rest[:start] + "\0" * (end - start) + rest[end:]
        self._rest = rest
        self._mentions: dict[str, list[Value]] = {}
        self.values = [self.value_at(*span) for span in sorted(spans)]
        """Those that stand out: by quotes, capitals or digits."""
        self.words = meaning(rest)
        """The sense of what is left."""

    def value_at(self, start: int, end: int, shape: Shape = "words") -> Value:
        before = tokens(re.split(r"\0+(?=[^\0]*\w)|[.;] ", self._rest[:start].rstrip("\0"))[-1])[-4:]
        after = tokens(re.split(r"[\0,.;]", self._rest[end:].lstrip("\0"))[0])[:5]
        following = re.match(r" ([^\W\d]+)", self.text[end:])
        counted = meaning(following[1]) if following and following[1].lower() not in FILLER else None
        touching = counted or meaning(" ".join(re.split(r"[,;]| and ", self.text[:start])[-1].split()[-3:]))
        cues = tuple(map(stem, before[::-1])), tuple(map(stem, after))
        return Value(self.text[start:end], start, shape, *cues, touching)

    def mentions(self, text: str) -> list[Value]:
        """Where it spells out a text that a page shows. A part of a quotation, date or time is no mention."""
        if text not in self._mentions:
            bare = text.strip(":*+ ") or text
            plausible = bare.lower() in self.text.lower() and bare
            places = re.finditer(rf"(?i)(?<![^\W_]){re.escape(bare)}(?![^\W_])", self.text) if plausible else ()
            found = [value for value in self.values if value.text.lower() == text.lower()]
            for place in () if found else places:
                value = self.value_at(*place.span())
                inside = [other for other in self.values if other.overlaps(value)]
                cut = [other for other in inside if other.start < value.start or other.end > value.end]
                if all(other.shape == "name" for other in cut):
                    same = next((other for other in inside if other.text == value.text), None)
                    found.append(same or replace(value, shape="name" if inside else "words"))
            self._mentions[text] = found
        return self._mentions[text]

    @cached_property
    def counted(self) -> list[tuple[int, str]]:
        """For "the 2nd checkbox", (2, "checkbox")."""
        ordinals = [value for value in self.values if value.shape == "ordinal"]
        words = [(value, role) for value in ordinals for word in value.after[:2] if (role := _ROLES.get(word))]
        copying = self.says("copy")
        return list(dict.fromkeys((read_ordinal(value.text), role) for value, role in words if not copying))

    @cached_property
    def phrases(self) -> list[Value]:
        """Short runs of ordinary words, any of which may be a value that nothing marks as one."""
        words = list(re.finditer(r"[^\W_]+(?:[-'’][^\W_]+)*", self._rest))[:60]
        found = []
        for index, first in enumerate(words):
            for last in words[index : index + _LONGEST_PHRASE]:
                run = self._rest[first.start() : last.end()]
                if last[0].lower() in FILLER | INTERFACE or re.search(r"[\0,.;:]", run):
                    break
                found.append(self.value_at(first.start(), last.end()))
        return found

    def says(self, pattern: str) -> bool:
        """Whether the instruction says this outside its values."""
        return bool(re.search(rf"(?i)\b(?:{pattern})\b", self._rest))

    def first(self, shape: Shape) -> Value | None:
        return next((value for value in self.values if value.shape == shape), None)

    @cached_property
    def date(self) -> date | None:
        return next(filter(None, (read_date(value.text) for value in self.values)), None)

    @cached_property
    def extreme(self) -> tuple[str, str] | None:
        """For "cheapest", ("least", "price")."""
        return next((wanted for pattern, wanted in _EXTREMES.items() if self.says(pattern)), None)

    def passwords(self) -> list[str]:
        found = []
        for cue in re.finditer(_SECRET, self.text):
            value = next((v.text for v in self.values if 0 <= v.start - cue.end() <= 1), None)
            word = re.match(r"\S*[^\s.,;]", self.text[cue.end() :])
            if value or (word and word[0].lower() not in _NO_SECRET):
                found.append(value or (word[0] if word else ""))
        return found + [
            v.text for v in self.values if stem("password") in v.after[:3] and v.after[0] in ("as", "in", "into")
        ]
