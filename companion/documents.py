"""Reading files as people save them. Every outside file is decoded and validated here, once."""

import difflib
import json
import lzma
import re
import tomllib
import unicodedata
import zipfile
import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import chardet
import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from companion.errors import InputError

MAX_FORM_BYTES = 1 << 20
ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError, OverflowError)
"""What `zipfile` raises for damage. A password and an unknown compression are a RuntimeError."""
_MOST_VALUES, _DEEPEST = 200_000, 30
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_ENCODINGS = (*_UNICODE, "cp1252", "cp1251", "cp1253", "cp932", "gb18030")
"""With more to choose from, a short Western file is taken for something else."""


def decode(data: bytes, name: str | Path, errors: str = "strict") -> str:
    """Text with plain newlines."""
    encoding = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    try:
        text = data.decode(encoding or "utf-8", errors)
    except UnicodeDecodeError as error:
        raise InputError(f"{name}: cannot be read as text at byte {error.start}. Save it as UTF-8.") from None
    text = text.lstrip("\ufeff").rstrip("\x00\x1a")
    if "\x00" in text:
        raise InputError(f"{name}: is not a text file.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            if path.stat().st_size > limit:
                raise InputError(f"{path}: is larger than the limit of {limit >> 20} MB.")
            return file.read() if path.is_file() else file.read(limit)  # a size is allocated whole, and a pipe has none
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None


def read_text(path: Path, limit: int = MAX_FORM_BYTES) -> str:
    return decode(read_bytes(path, limit), path)


def clean(text: str) -> str:
    """Text fit to store: composed, with plain newlines, and no control characters or lone surrogates."""
    text = re.sub(r"\x1b\[[\d;]*m", "", text)  # a terminal's colours
    text = re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ufeff]", "", re.sub(r"\r\n?", "\n", text))
    return unicodedata.normalize("NFC", text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")).strip()


def parse_json(text: str, name: str | Path) -> Any:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}: is not valid JSON: {error.msg} (line {error.lineno}, column {error.colno})."
        ) from None
    except RecursionError:
        raise InputError(f"{name}: is nested too deeply.") from None
    except ValueError as error:
        raise InputError(f"{name}: is not valid JSON: {error}.") from None


def read_keyed(path: Path) -> str:
    """The text of a file of keys and values. Pasted from a web page, it has no-break spaces around its keys."""
    return re.sub(r"""(?m)^[-\w."' \xa0]*(?:[=:][ \xa0]*)?""", lambda key: key[0].replace("\xa0", " "), read_text(path))


def read_table(path: Path) -> Any:
    """The contents of a TOML or JSON file."""
    text = read_keyed(path)
    if path.suffix.lower() == ".json" or text.lstrip().startswith("{"):
        return parse_json(text, path)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        hint = " Put a Windows path in single quotes: 'C:\\Users'." if re.search(r'= *"[^"\n]*\\', text) else ""
        raise InputError(f"{path}: is not valid TOML: {error}.{hint}") from None
    except RecursionError:
        raise InputError(f"{path}: is nested too deeply.") from None


@dataclass(frozen=True)
class Yaml:
    data: Any
    """Tables, lists and text. `no`, `007` and `12:30` stay as they were typed."""
    lines: dict[tuple[str | int, ...], int]
    """Where each value starts, by its path of folded keys and indexes."""

    def line_of(self, path: Sequence[str | int]) -> int:
        return next(self.lines[key] for end in range(len(path), -1, -1) if (key := tuple(path[:end])) in self.lines)


def read_yaml(path: Path) -> Yaml:
    lines: dict[tuple[str | int, ...], int] = {(): 1}

    def plain(node: yaml.Node, at: tuple[str | int, ...]) -> Any:
        lines.setdefault(at, node.start_mark.line + 1)
        if len(lines) > _MOST_VALUES or len(at) > _DEEPEST:
            raise InputError(f"{path}:{lines[at]}: is nested too deeply, or repeats itself too often.")
        if isinstance(node, yaml.SequenceNode):
            return [plain(item, (*at, index)) for index, item in enumerate(node.value)]
        if not isinstance(node, yaml.MappingNode):
            return node.value
        table = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise InputError(f"{path}:{key.start_mark.line + 1}: put text that starts with {{ or [ in quotes.")
            if (inside := (*at, fold_key(key.value))) in lines:
                raise InputError(f"{path}:{key.start_mark.line + 1}: the key {key.value!r} is given twice.")
            lines[inside] = key.start_mark.line + 1
            table[key.value] = plain(value, inside)
        return table

    try:
        root = yaml.compose(read_keyed(path), yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        raise InputError(f"{path}:{mark.line + 1 if mark else 1}: is not valid YAML: {error.problem}.") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path}: is not valid YAML: {str(error).splitlines()[0]}.") from None
    except RecursionError:
        raise InputError(f"{path}: is nested too deeply.") from None
    return Yaml(plain(root, ()) if root else {}, lines)


def fold_key(key: str) -> str:
    """`Lifelong Goal`, `lifelong-goal` and `lifelongGoal` are all `lifelong_goal`."""
    return re.sub(r"[\s_-]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", key.strip())).lower()


def fold_keys(table: dict[str, Any]) -> dict[str, Any]:
    folded: dict[str, Any] = {}
    for key, value in table.items():
        if fold_key(key) in folded:
            raise ValueError(f"the key {fold_key(key)!r} is given twice")
        folded[fold_key(key)] = value
    return folded


class Form(BaseModel):
    """A table that people write by hand: keys in any letter case, and no key that would be ignored."""

    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        table = cls.respell(fold_keys(data))
        for key in table.keys() - cls.model_fields.keys():
            raise ValueError(cls.unknown(key, cls.model_fields))
        return table

    @staticmethod
    def unknown(key: str, known: Collection[str]) -> str:
        near = difflib.get_close_matches(key, known, n=1)
        hint = f"did you mean {near[0]!r}?" if near else f"the keys are {', '.join(sorted(known))}"
        return f"unknown key {key!r}; {hint}"

    @classmethod
    def respell(cls, table: dict[str, Any]) -> dict[str, Any]:
        """Override to accept other spellings of the keys."""
        return table


F = TypeVar("F", bound=BaseModel)


def validate(form: type[F], data: Any, name: str | Path) -> F:
    """Given a `Yaml`, the error names the line too."""
    try:
        return form.model_validate(data.data if isinstance(data, Yaml) else data)
    except ValidationError as error:
        fault = error.errors()[0]
        if isinstance(data, Yaml):
            unknown = re.findall(r"unknown key '(\w+)'", fault["msg"])
            name = f"{name}:{data.line_of([*fault['loc'], *unknown])}"
        field = ".".join(str(part + 1 if isinstance(part, int) else part) for part in fault["loc"])
        cause = {"missing": "is missing", "model_type": "must be a table of keys"}.get(fault["type"], fault["msg"])
        message = f"{name}: {field + ': ' if field else ''}{cause.removeprefix('Value error, ')}"
        raise InputError(message if message.endswith("?") else message + ".") from None
