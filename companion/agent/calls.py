"""How a call is written, and the grammar that keeps the model to legal ones and to the user's own words."""

import ast
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, Literal, get_args, get_origin

from companion.agent.tool import Address, Json, Quote, Tool, When
from companion.memory.quoting import literal, span_rules

_ADDRESS = re.compile(
    r"https?://[^\s<>”]+|(?<![\w@.])(?:(?:[a-z0-9-]+\.)+[a-z]{2,}|localhost|\d+(?:\.\d+){3})\b(?::\d+)?(?:/[^\s<>”]*)?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Call:
    tool: Tool
    arguments: Json

    def __str__(self) -> str:
        values = (f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in self.arguments.items())
        return f"{self.tool.name}({', '.join(values)})"

    def quotes(self) -> list[str]:
        found: list[str] = []
        for name, kind in self.tool.parameters.items():
            if kind in (Quote, When, Address, list[Quote]):
                found += self.arguments[name] if kind == list[Quote] else [self.arguments[name]]
        return [quote for quote in found if quote]

    def taken(self) -> list[str]:
        """Its quotes, and the figures in what the model wrote freely, such as a sum."""
        free = " ".join(self.arguments[name] for name, kind in self.tool.parameters.items() if kind is str)
        return [*self.quotes(), *re.findall(r"\d+(?:\.\d+)?", free)]


def addresses_in(text: str) -> list[str]:
    found = (address.rstrip(".,;:!?'’") for address in _ADDRESS.findall(text))
    return list(dict.fromkeys(one[:-1] if one.count(")") > one.count("(") else one for one in found))


def without_quotes(text: str, quotes: Sequence[str]) -> str:
    """What is left of the text once each quote has been taken out of it."""
    for quote in sorted(quotes, key=len, reverse=True):
        for part in [quote] if quote in text else quote.split():
            text = re.sub(rf"(?<!\w){re.escape(part)}(?!\w)", " ", text, count=1)
    return " ".join(text.split())


def opening_of(tool: Tool) -> str:
    """The part of a call that is the same every time, short of the token that differs."""
    return f"{tool.name}({next(iter(tool.parameters))}" if tool.parameters else tool.name


def grammar(first: Tool, tools: Sequence[Tool], text: str, most: int) -> str:
    """For what follows `opening_of(first)`: the rest of that call, then up to `most` in all, one a line."""
    rest = _arguments(first).replace(literal(f"({next(iter(first.parameters), '')}="), '"="', 1)
    calls = " | ".join(f"{literal(tool.name)} {_arguments(tool)}" for tool in tools)
    root = f'root ::= {rest} ("\\n" ({calls})){{0,{most - 1}}}' if most > 1 else f"root ::= {rest}"
    return f"{root}\n{_values(text)}"


def opening_up_to(call: Call, name: str) -> str:
    """The call as far as one argument, which `value_grammar` then lets the model write anew."""
    earlier = dict(takewhile(lambda given: given[0] != name, call.arguments.items()))
    return f"{str(Call(call.tool, earlier))[:-1]}{', ' if earlier else ''}{name}"


def value_grammar(kind: Any, text: str) -> str:
    return f'root ::= "=" {_rule(kind)} [,)]\n{_values(text)}'


def _values(text: str) -> str:
    rules = [
        'quote ::= "\\"" from0? "\\""',
        'quotes ::= "[" ("\\"" from0 "\\"" (", \\"" from0 "\\""){0,29})? "]"',
        r'text ::= "\"" [^"\\\n]{0,160} "\""',
        f"address ::= {' | '.join(literal(json.dumps(one, ensure_ascii=False)) for one in ['', *addresses_in(text)])}",
    ]
    return "\n".join([*rules, *span_rules(text, skipping=True)])


def parse(text: str, tools: Sequence[Tool]) -> list[Call]:
    """Of text that `grammar` allowed. A line that was cut off is left out."""
    named, calls = {tool.name: tool for tool in tools}, []
    for line in dict.fromkeys(text.split("\n")):
        try:
            node = ast.parse(line, mode="eval").body
        except SyntaxError:
            continue
        if isinstance(node, ast.Call) and (tool := named.get(ast.unparse(node.func))):
            calls.append(Call(tool, {str(given.arg): ast.literal_eval(given.value) for given in node.keywords}))
    return calls


def _arguments(tool: Tool) -> str:
    parts = [
        f"{literal(f'{lead}{name}=')} {_rule(kind)}"
        for lead, (name, kind) in zip(["(", *[", "] * len(tool.parameters)], tool.parameters.items(), strict=False)
    ]
    return " ".join([*parts, '")"']) if parts else '"()"'


def _rule(kind: Any) -> str:
    if get_origin(kind) is Literal:
        return f"({' | '.join(literal(json.dumps(choice)) for choice in get_args(kind))})"
    return {Quote: "quote", When: "quote", list[Quote]: "quotes", Address: "address", str: "text"}[kind]
