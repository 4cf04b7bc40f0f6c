"""`${name}` in a browse script. A script with no variables is left as it is."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from companion.documents import Form, Yaml, fold_key
from companion.errors import InputError

_USE = re.compile(r"\$(\$?)\{(\w+)\}")
_JAVASCRIPT = ("evaluate", "verify", "expect_js", "instruction")
_LONGEST = 1 << 20


def filled(document: Yaml, values: Mapping[str, str], path: Path) -> Yaml:
    """JavaScript has `${…}` of its own, and gets the values as the object `vars`, so that they stay text."""

    def fill(data: Any, at: tuple[str | int, ...]) -> Any:
        if isinstance(data, dict):
            return {key: fill(value, (*at, fold_key(key))) for key, value in data.items()}
        if isinstance(data, list):
            return [fill(item, (*at, index)) for index, item in enumerate(data)]
        if not at or at[0] == "vars" or not data.strip():
            return data
        if at[-1] in _JAVASCRIPT and "vars" not in at:
            return f"{{ const vars = {json.dumps(dict(values))};\n{data}\n}}" if "vars" in data else data
        place, names = f"{path}:{document.line_of(at)}", [use[2] for use in _USE.finditer(data) if not use[1]]
        if unknown := next((name for name in names if name not in values), None):
            raise InputError(f"{place}: vars: {Form.unknown(unknown, values).removesuffix('?')}.")
        if sum(len(values[name]) for name in names) > _LONGEST:
            raise InputError(f"{place}: with its variables, this has over {_LONGEST:,} characters.")
        return _USE.sub(lambda use: use[0][1:] if use[1] else values[use[2]], data)

    return Yaml(fill(document.data, ()), document.lines) if values else document
