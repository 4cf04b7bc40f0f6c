"""A stranger's JSON Schema, as a sketch for the prompt and a grammar for the answer."""

import json
from typing import Any

from companion.memory.quoting import literal
from companion.memory.text import shorten

_DEEPEST, _MOST_FIELDS, _MOST_CHOICES = 4, 24, 40
_SCALARS = {"string": "string", "integer": "integer", "number": "number", "boolean": "boolean", "null": '"null"'}
_RULES = r"""
string ::= "\"" ([^"\\\x00-\x1f] | "\\" ["\\nt])* "\""
integer ::= "-"? ("0" | [1-9] [0-9]{0,14})
number ::= integer ("." [0-9]{1,15})?
boolean ::= "true" | "false"
scalar ::= string | number | boolean
free ::= "{" (string ": " scalar (", " string ": " scalar)*)? "}"
"""


def arguments_grammar(schema: Any) -> str:
    """Required fields come first. Whatever it cannot make out is any plain value, for the server to check."""
    rules = _Rules(schema)
    root = rules.of_object(_followed(schema, schema), 0)
    return "\n".join([f"root ::= {root}", *(f"{name} ::= {body}" for body, name in rules.names.items())]) + _RULES


def argument_lines(schema: Any) -> list[str]:
    lines = []
    for name, field, is_required in _fields(_followed(schema, schema)):
        about = shorten(" ".join(str(_followed(field, schema).get("description", "")).split()), 200)
        kind = _sketch(field, schema, 1) + ("" if is_required else ", optional")
        lines.append(f"{json.dumps(name)} ({kind}) {about}".strip())
    return lines


def required_names(schema: Any) -> list[str]:
    return [name for name, _, is_required in _fields(_followed(schema, schema)) if is_required]


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _listed(value: Any) -> list[Any]:
    return value[:_MOST_CHOICES] if isinstance(value, list) else []


def _followed(schema: Any, root: Any) -> dict[str, Any]:
    """Only a reference within the schema itself is followed. Of several kinds, the first that is not null is taken."""
    schema = _table(schema)
    kinds = [_table(one) for one in _listed(schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"))]
    schema = schema | next((one for one in kinds if one.get("type") != "null"), {})
    if str(schema.get("$ref", "")).startswith("#/"):
        for part in schema["$ref"].split("/")[1:]:
            root = _table(root).get(part)
        schema = _table(root) | schema
    kind = schema.get("type")
    return _table(schema) | {"type": str(next((one for one in _listed(kind) if one != "null"), kind))}


def _fields(schema: Any) -> list[tuple[str, Any, bool]]:
    required, fields = _listed(_table(schema).get("required")), _table(_table(schema).get("properties"))
    ordered = sorted(fields, key=lambda name: name not in required)[:_MOST_FIELDS]
    return [(name, fields[name], name in required) for name in ordered]


def _choices(schema: dict[str, Any]) -> list[str]:
    values = [schema["const"]] if "const" in schema else _listed(schema.get("enum"))
    return [json.dumps(one, ensure_ascii=False) for one in values]


def _sketch(schema: Any, root: Any, depth: int) -> str:
    schema = _followed(schema, root) if depth < _DEEPEST else {}
    if choices := _choices(schema):
        return shorten(" or ".join(choices), 200)
    if schema.get("type") == "array":
        return f"list of {_sketch(schema.get('items'), root, depth + 1)}"
    if fields := _fields(schema):
        return shorten(f"{{{', '.join(json.dumps(name) for name, *_ in fields)}}}", 200)
    return str(schema["type"]) if schema.get("type") in (*_SCALARS, "object") else "any"


class _Rules:
    """Each is named once, or a schema that refers to itself would grow without bound."""

    def __init__(self, root: Any) -> None:
        self._root = root
        self.names: dict[str, str] = {}
        self._made: dict[tuple[int, int], str] = {}

    def of(self, schema: Any, depth: int) -> str:
        if (key := (id(schema), depth)) not in self._made:
            body = self._body(_followed(schema, self._root) if depth < _DEEPEST else {}, depth)
            self._made[key] = self.names.setdefault(body, f"value{len(self.names)}")
        return self._made[key]

    def of_object(self, schema: Any, depth: int) -> str:
        fields = _fields(schema)
        pairs = [f"{literal(json.dumps(name) + ': ')} {self.of(field, depth + 1)}" for name, field, _ in fields]
        count = sum(is_required for *_, is_required in fields)
        if not count:
            either = f"({' | '.join(pairs)})"
            return f'"{{" ({either} (", " {either})*)? "}}"' if pairs else '"{}"'
        optional = "".join(f' (", " {pair})?' for pair in pairs[count:])
        return '"{" ' + ' ", " '.join(pairs[:count]) + optional + ' "}"'

    def _body(self, schema: dict[str, Any], depth: int) -> str:
        if choices := _choices(schema):
            return " | ".join(map(literal, choices))
        if schema.get("type") == "array":
            item = self.of(schema.get("items"), depth + 1)
            return f'"[" ({item} (", " {item})*)? "]"'
        if _fields(schema):
            return self.of_object(schema, depth)
        return "free" if schema.get("type") == "object" else _SCALARS.get(schema.get("type", ""), "scalar")
