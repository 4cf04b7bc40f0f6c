"""The browse script's format. docs/testing.md describes it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from companion.browser.chromium import VIEWPORT, checked_viewport
from companion.browser.policy import servers_named
from companion.documents import Form, Yaml, fold_key, read_yaml, validate
from companion.errors import InputError
from companion.testing.variables import filled

MOST_STEPS, DEEPEST_INCLUDE = 10_000, 10
_PLACED = {"near", "number"}
_ASKED = {"answer", "reply"}
_CHECKED = {"verify", "until"}
_EXPECTATIONS = ("not", "url", "title", "js", "answer", "status", "dialog", "download", "that")
# Each verb, with the keys that it needs beside it and those that it may have.
VERBS: dict[str, tuple[set[str], set[str]]] = {
    **{verb: (set(), set()) for verb in ("scroll", "back", "wait", "switch_tab", "close_tab", "save_login")},
    **{verb: (set(), _ASKED) for verb in ("press", "evaluate")},
    **{verb: (set(), _PLACED | _ASKED) for verb in ("click", "double_click", "tick", "untick")},
    **{verb: ({"into"}, _PLACED) for verb in ("type", "type_secret", "upload")},
    "open": (set(), {"status"}),
    "hover": (set(), _PLACED),
    "drag": ({"onto"}, _PLACED | _ASKED),
    "select": ({"into"}, _PLACED | _ASKED),
    "include": (set(), {"vars"}),
    "do": (set(), {*_CHECKED, "budget", "approve"}),
    "demonstrate": ({"steps"}, _CHECKED),
    "practise": ({"instruction", "verify"}, {"seconds"}),
    "expect": (set(), {"into", *_PLACED}),
    **{f"expect_{what}": (set(), set()) for what in _EXPECTATIONS},
}
_ALIASES = {"in": "into", "from": "into", "practice": "practise"}


def _listed(value: Any) -> Any:
    """One text may stand for a list of one, and an empty text for an empty list."""
    if isinstance(value, str):
        return [value] if value else []
    return value


Texts = Annotated[tuple[str, ...], BeforeValidator(_listed)]
Variables = dict[Annotated[str, Field(pattern=r"^\w+$")], Annotated[str, StringConstraints(strip_whitespace=False)]]


class Step(Form):
    model_config = Form.model_config | {"str_strip_whitespace": False}

    verb: Literal[*VERBS]  # type: ignore[valid-type]
    text: str
    into: str = ""
    onto: str = ""
    near: str = ""
    number: int = Field(0, ge=1)
    status: int = Field(0, ge=100, le=599)
    answer: bool | None = None
    reply: str | None = None
    vars: Variables = Field({})
    verify: str = ""
    until: str = ""
    budget: int = Field(40, ge=1, le=1000)
    approve: Texts = ()
    instruction: str = ""
    seconds: float = Field(120, gt=0, le=86400)
    steps: tuple["Step", ...] = ()
    file: Path = Path()
    line: int = 0

    @model_validator(mode="before")
    @classmethod
    def _bare_verb(cls, data: Any) -> Any:
        return {data: ""} if isinstance(data, str) else data

    @classmethod
    def respell(cls, table: dict[str, Any]) -> dict[str, Any]:
        table = {_ALIASES.get(key, key): value for key, value in table.items()}
        verbs = [key for key in table if key in VERBS]
        if len(verbs) > 1:
            raise ValueError(f"{verbs[0]} and {verbs[1]} are two steps; start each with a dash")
        if not verbs:
            raise ValueError(cls.unknown(next(iter(table), ""), VERBS))
        verb, text = verbs[0], table.pop(verbs[0])
        needed, allowed = VERBS[verb]
        if not isinstance(text, str):
            raise ValueError(f"{verb} takes text on the same line; put it in quotes if it has a colon or a bracket")
        if stray := table.keys() - needed - allowed:
            raise ValueError(
                cls.unknown(min(stray), needed | allowed)
                if needed | allowed
                else f"unknown key {min(stray)!r}; {verb} takes none"
            )
        if missing := needed - table.keys():
            raise ValueError(f"{verb} needs `{min(missing)}`")
        return {"verb": verb, "text": text, **table}

    @model_validator(mode="after")
    def _has_text(self) -> Self:
        if not self.text.strip() and self.verb not in ("back", "close_tab", "scroll", "type") and not self.into:
            raise ValueError(f"{self.verb} needs some text; put it in quotes if it starts with #")
        if self.verb == "wait" and not (self.text.replace(".", "", 1).isdecimal() and float(self.text) <= 3600):
            raise ValueError("wait takes a number of seconds, up to 3600")
        if self.verb == "scroll" and self.text.lower() not in ("", "up", "down"):
            raise ValueError("scroll takes up or down")
        if self.verb == "expect_status" and not re.fullmatch(r"\d{3}", self.text.strip()):
            raise ValueError("expect_status takes a number, such as 404")
        return self

    def beside(self, name: str) -> Path:
        return _beside(self.file, name)

    def __str__(self) -> str:
        """Without what is typed, which may be a password."""
        if self.verb in ("type", "type_secret"):
            return f"type into {self.into}"
        details = {"in": self.into, "onto": self.onto, "near": self.near}
        return " ".join(filter(None, (self.verb, self.text, *(f"{key} {one}" for key, one in details.items() if one))))


def _size(value: Any) -> Any:
    if not (size := re.fullmatch(r"\W*(\d{1,9})[\sxX×,']+(\d{1,9})\W*", str(value))):
        raise ValueError("must be a width and a height, such as 390x844")
    try:
        return checked_viewport((int(size[1]), int(size[2])))
    except InputError as error:
        raise ValueError(str(error).removesuffix(".")) from None


class _Included(Form):
    name: str = ""
    vars: Variables = Field({})
    steps: tuple[Step, ...] = Field(min_length=1)


class _File(_Included):
    site: str = ""
    allow: Texts = ()
    trust: Texts = ()
    strict: bool = False
    viewport: Annotated[tuple[int, int], BeforeValidator(_size)] = VIEWPORT
    login: str = ""


class _Declared(Form):
    vars: Variables = Field({})


@dataclass(frozen=True)
class Script:
    path: Path
    name: str
    site: Path | None
    allow: tuple[str, ...]
    trust: tuple[str, ...]
    strict: bool
    viewport: tuple[int, int]
    login: Path | None
    steps: tuple[Step, ...]
    """With those of the files that it includes in their places."""


def load_script(path: Path, given: Mapping[str, str] | None = None) -> Script:
    """`given` are values for variables that it declares."""
    document = read_yaml(path)
    declared = _declared(document, path)
    if stray := next((name for name in given or {} if name not in declared), None):
        raise InputError(f"{path}: declares no variable {stray!r}. Give it a value under `vars`.")
    values = {**declared, **(given or {})}
    file = validate(_File, filled(document, values, path), path)
    site, login = (_beside(path, name) if name else None for name in (file.site, file.login))
    if site and not site.is_dir():
        raise InputError(f"{path}:{document.line_of(['site'])}: site: there is no folder {site}.")
    if login and not login.is_file():
        raise InputError(f"{path}:{document.line_of(['login'])}: login: there is no file {login}.")
    for key, sites in (("allow", file.allow), ("trust", file.trust)):
        for index, allowed in enumerate(sites):
            try:
                servers_named(allowed)
            except InputError as error:
                raise InputError(f"{path}:{document.line_of([key, index])}: {key}: {error}") from None
    steps = tuple(_Source(document, values, (path,), count(1)).placed(file.steps, ()))
    return Script(path, file.name or path.stem, site, file.allow, file.trust, file.strict, file.viewport, login, steps)


def _beside(script: Path, name: str) -> Path:
    return script.parent / Path(name.strip().replace("\\", "/")).expanduser()


def _declared(document: Yaml, path: Path) -> dict[str, str]:
    table = document.data if isinstance(document.data, dict) else {}
    only = {key: value for key, value in table.items() if fold_key(key) == "vars"}
    return validate(_Declared, Yaml(only, document.lines), path).vars


@dataclass(frozen=True)
class _Source:
    document: Yaml
    values: Mapping[str, str]
    paths: tuple[Path, ...]
    """Its own, after those of the files that include it."""
    counter: Iterator[int]

    def placed(self, steps: tuple[Step, ...], at: tuple[str | int, ...]) -> Iterator[Step]:
        for index, step in enumerate(steps):
            place = (*at, "steps", index)
            step = step.model_copy(update={"file": self.paths[-1], "line": self.document.line_of(place)})
            if next(self.counter) > MOST_STEPS:
                raise InputError(f"{step.file}:{step.line}: a script can have at most {MOST_STEPS:,} steps.")
            if step.verb == "include":
                yield from self._included(step)
            else:
                yield step.model_copy(update={"steps": tuple(self.placed(step.steps, place))})

    def _included(self, step: Step) -> Iterator[Step]:
        path, place = step.beside(step.text), f"{step.file}:{step.line}: include"
        if not path.is_file():
            raise InputError(f"{place}: there is no file {path}.")
        if any(map(path.samefile, self.paths)):
            raise InputError(f"{place}: {path} includes itself.")
        if len(self.paths) > DEEPEST_INCLUDE:
            raise InputError(f"{place}: files can include each other at most {DEEPEST_INCLUDE} deep.")
        document = read_yaml(path)
        values = {**_declared(document, path), **self.values, **step.vars}
        steps = validate(_Included, filled(document, values, path), path).steps
        return _Source(document, values, (*self.paths, path), self.counter).placed(steps, ())
