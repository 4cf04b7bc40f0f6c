"""Filling a pydantic model from a page. The model writes JSON under a grammar, and code checks each value."""

import json
import re
from collections.abc import Iterator
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from companion.browser.figures import NUMBER
from companion.browser.page import Page
from companion.browser.pilot import view
from companion.browser.pilot.asker import Asker
from companion.browser.pilot.reader import excerpt
from companion.errors import BrowserError, InputError
from companion.memory.quoting import literal
from companion.memory.text import shorten
from companion.model.protocol import Sampling

Shape = TypeVar("Shape", bound=BaseModel)
Schema = dict[str, Any]
PART_CHARACTERS, MOST_PARTS, DEEPEST = 1500, 12, 6
_MOST_TOKENS = 1500
_SCALARS = {
    "string": r'"\"" ([^"\\\x00-\x1f] | "\\" ["\\])* "\""',
    "integer": '"-"? ("0" | [1-9] [0-9]{0,15})',
    "number": '"-"? ("0" | [1-9] [0-9]{0,15}) ("." [0-9]{1,9})?',
    "boolean": '("true" | "false")',
    "null": '"null"',
}


def extract(asker: Asker, wanted: str, shape: type[Shape], page: Page) -> Shape:
    """For a list, the whole page is read, a part at a time. Otherwise only what bears most on `wanted` is."""
    if not (isinstance(shape, type) and issubclass(shape, BaseModel)):
        raise InputError(f"The shape to extract has to be a pydantic model, and this is {shape!r:.80}.")
    schema = shape.model_json_schema()
    sketch, rule = _described(schema, schema, 0)
    parts = _parts(page) if "[" in sketch else [excerpt(page, f"{wanted} {sketch}", PART_CHARACTERS)]
    sampling, whole = Sampling(_MOST_TOKENS, grammar=f"root ::= {rule}", copies=True), None
    for lines in parts:
        written = asker.write("extract", sampling, wanted=shorten(wanted, 600), shape=sketch, lines=lines)
        if written.ending != "complete":
            raise BrowserError("The model wrote on and on, and never finished the values.")
        whole = _joined(whole, _of_this_part(json.loads(written.text), lines, schema))
    seen = "\n".join([*page.lines, *view.passages(page)])
    if invented := [value for value in _leaves(whole) if not _stands_in(value, seen, schema)]:
        raise BrowserError(f"The model gave {invented[0]!r:.80}, which is not on the page.")
    try:
        return shape.model_validate(whole)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        raise BrowserError(f"What the page gives does not fit {shape.__name__}: {place}: {fault['msg']}.") from None


def _described(schema: Schema, root: Schema, depth: int) -> tuple[str, str]:
    """A sketch of the schema for the prompt, and its GBNF."""
    if depth > DEEPEST:
        raise InputError(f"The shape to extract is nested more than {DEEPEST} deep.")
    if "$ref" in schema:
        return _described(root["$defs"][schema["$ref"].rpartition("/")[2]], root, depth)
    if options := [schema["const"]] if "const" in schema else schema.get("enum"):
        texts = [json.dumps(one, ensure_ascii=False) for one in options]
        return " or ".join(texts), f"({' | '.join(map(literal, texts))})"
    if "anyOf" in schema:
        sketches, rules = zip(*(_described(one, root, depth) for one in schema["anyOf"]), strict=True)
        return " or ".join(sketches), f"({' | '.join(rules)})"
    if schema.get("items"):
        sketch, rule = _described(schema["items"], root, depth + 1)
        return f"[{sketch}]", f'"[" ({rule} (", " {rule})*)? "]"'
    if schema.get("properties"):
        fields = {json.dumps(name): _described(one, root, depth + 1) for name, one in schema["properties"].items()}
        rule = ' ", " '.join(f"{literal(name + ': ')} {rule}" for name, (_, rule) in fields.items())
        return f"{{{', '.join(f'{name}: {sketch}' for name, (sketch, _) in fields.items())}}}", f'"{{" {rule} "}}"'
    if schema.get("type") not in _SCALARS:
        raise InputError(
            "The shape to extract may hold texts, numbers, booleans, choices, lists and models, and no more."
        )
    return schema["type"], _SCALARS[schema["type"]]


def _parts(page: Page) -> list[list[str]]:
    parts: list[list[str]] = [[]]
    for passage in view.passages(page):
        for start in range(0, len(passage), PART_CHARACTERS):
            piece = passage[start : start + PART_CHARACTERS]
            if sum(map(len, parts[-1])) + len(piece) > PART_CHARACTERS:
                parts.append([])
            parts[-1].append(piece)
            if len(parts) > MOST_PARTS:
                raise BrowserError(
                    f"A list is extracted from at most {MOST_PARTS * PART_CHARACTERS:,} characters of page."
                )
    return parts


def _of_this_part(value: Any, lines: list[str], schema: Schema) -> Any:
    """For a part that has none of a list, the model may still write an entry. That is dropped."""
    seen = "\n".join(lines)
    if isinstance(value, dict):
        return {name: _of_this_part(one, lines, schema) for name, one in value.items()}
    if isinstance(value, list):
        return [one for one in value if any(leaf and _stands_in(leaf, seen, schema) for leaf in _leaves(one))]
    return value


def _joined(earlier: Any, later: Any) -> Any:
    if isinstance(earlier, dict) and isinstance(later, dict):
        return {name: _joined(earlier[name], later.get(name)) for name in earlier}
    if isinstance(earlier, list) and isinstance(later, list):
        return earlier + later
    return later if earlier in (None, "") else earlier


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for one in value.values() if isinstance(value, dict) else value:
            yield from _leaves(one)
    elif value is not None and not isinstance(value, bool):
        yield value


def _stands_in(value: str | float, text: str, schema: Schema) -> bool:
    """Whether the value stands in the text. One of the shape's own choices need not."""
    if isinstance(value, str):
        choices = re.findall(r'"(?:enum|const)": (\[.*?\]|".*?")', json.dumps(schema))
        return value.casefold() in text.casefold() or any(json.dumps(value) in one for one in choices)
    spellings = (
        text,
        re.sub(r"(?<=\d)[, ](?=\d{3})", "", text),
        re.sub(r"(?<=\d)\.(?=\d{3})", "", text).replace(",", "."),
    )
    return any(abs(float(number)) == abs(value) for one in spellings for number in re.findall(NUMBER, one))
