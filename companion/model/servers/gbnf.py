"""Checking text against GBNF, for a server that cannot. It is read a character at a time, in all ways at once."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

_PART = re.compile(r'\s*(?:#[^\n]*|("(?:\\.|[^"\\])*"|\[(?:\\.|[^\]\\])*\]|[\w-]+\s*::=|[\w-]+|\{[\d, ]+\}|\S))')
_CHARACTER = re.compile(r"\\x..|\\u....|\\U........|\\.|.", re.DOTALL)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f"}
_REPEATS = {"?": "0,1", "*": "0,", "+": "1,"}


class Characters(NamedTuple):
    ranges: tuple[tuple[str, str], ...]
    negated: bool = False

    def has(self, character: str) -> bool:
        return any(low <= character <= high for low, high in self.ranges) != self.negated


Item = Characters | str
"""A string names a rule."""
Stack = tuple[Item, ...]
"""What is still to come, the next thing first."""


@dataclass(frozen=True)
class Progress:
    """How far a text has got in a grammar. It is false once no ending could make the text legal."""

    rules: dict[str, list[Stack]]
    stacks: frozenset[Stack]

    def __bool__(self) -> bool:
        return bool(self.stacks)

    @property
    def may_end(self) -> bool:
        return () in self.stacks

    def after(self, text: str) -> "Progress":
        stacks = self.stacks
        for character in text:
            fitting = (one for one in stacks if one and isinstance(one[0], Characters) and one[0].has(character))
            stacks = _expanded(self.rules, (one[1:] for one in fitting))
        return Progress(self.rules, stacks)

    def forced(self) -> str:
        """The text that has to come next, whatever is written."""
        text, progress = "", self
        while not progress.may_end and len(heads := {stack[0] for stack in progress.stacks}) == 1:
            head = heads.pop()
            assert isinstance(head, Characters)
            if head.negated or len(head.ranges) > 1 or head.ranges[0][0] != head.ranges[0][1]:
                break
            text, progress = text + head.ranges[0][0], progress.after(head.ranges[0][0])
        return text


def start_of(grammar: str) -> Progress:
    rules = _Parser(grammar).rules
    return Progress(rules, _expanded(rules, [("root",)]))


def _expanded(rules: dict[str, list[Stack]], stacks: Iterable[Stack]) -> frozenset[Stack]:
    """So that each starts with a character, or is empty."""
    waiting, seen = list(stacks), set[Stack]()
    while waiting:
        if (stack := waiting.pop()) not in seen:
            seen.add(stack)
            if stack and isinstance(stack[0], str):
                waiting += [one + stack[1:] for one in rules[stack[0]]]
    return frozenset(one for one in seen if not one or isinstance(one[0], Characters))


class _Parser:
    def __init__(self, grammar: str) -> None:
        self._parts = [found[1] for found in _PART.finditer(grammar) if found[1]][::-1]
        self.rules: dict[str, list[Stack]] = {}
        while self._parts:
            name = self._parts.pop().removesuffix("::=").strip()
            self.rules[name] = self._choices()

    def _choices(self) -> list[Stack]:
        choices: list[list[Stack]] = [[]]
        while self._parts and not self._parts[-1].endswith("::=") and (part := self._parts.pop()) != ")":
            if part == "|":
                choices.append([])
            elif part in _REPEATS or part[0] == "{":
                choices[-1][-1] = self._repeated(choices[-1][-1], _REPEATS.get(part) or part[1:-1])
            else:
                choices[-1].append(self._piece(part))
        return [tuple(item for piece in pieces for item in piece) for pieces in choices]

    def _piece(self, part: str) -> Stack:
        if part == "(":
            return (self._named(self._choices()),)
        if part[0] == '"':
            return tuple(Characters(((one, one),)) for one in map(_character, _CHARACTER.findall(part[1:-1])))
        if part[0] == "[":
            return (_characters(part[1:-1]),)
        return (Characters((), negated=True) if part == "." else part,)

    def _repeated(self, piece: Stack, bounds: str) -> Stack:
        least, comma, most = bounds.replace(" ", "").partition(",")
        rest: Stack = ()
        if comma and not most:
            rest = (name := self._named([]),)
            self.rules[name] = [(), piece + rest]
        for _ in range(int(most or least) - int(least)):
            rest = (self._named([(), piece + rest]),)
        return piece * int(least) + rest

    def _named(self, choices: list[Stack]) -> str:
        self.rules[name := f"#{len(self.rules)}"] = choices
        return name


def _characters(inside: str) -> Characters:
    left, ranges = _CHARACTER.findall(inside.removeprefix("^")), []
    while left:
        is_range = len(left) > 2 and left[1] == "-"
        ranges.append((_character(left[0]), _character(left[2 if is_range else 0])))
        del left[: 3 if is_range else 1]
    return Characters(tuple(ranges), inside.startswith("^"))


def _character(written: str) -> str:
    if len(written) > 2:
        return chr(int(written[2:], 16))
    return _ESCAPES.get(written[1], written[1]) if len(written) == 2 else written
