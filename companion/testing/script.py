"""The browse script's format. docs/testing.md describes it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from companion.browser.policy import servers_named
from companion.documents import Form, read_yaml, validate
from companion.errors import InputError

_PLACED = {"near", "number"}
_CHECKED = {"verify", "until"}
# Each verb, with the keys that it needs beside it and those that it may have.
VERBS: dict[str, tuple[set[str], set[str]]] = {
    **{verb: (set(), set()) for verb in ("open", "press", "scroll", "back", "wait", "evaluate")},
    **{verb: (set(), _PLACED) for verb in ("click", "tick", "untick")},
    **{verb: ({"into"}, _PLACED) for verb in ("type", "type_secret")},
    "select": ({"into"}, _PLACED),
    "do": (set(), {*_CHECKED, "budget", "approve"}),
    "demonstrate": ({"steps"}, _CHECKED),
    "practise": ({"instruction", "verify"}, {"seconds"}),
    "expect": (set(), {"into", *_PLACED}),
    **{verb: (set(), set()) for verb in ("expect_not", "expect_url", "expect_title", "expect_js", "expect_answer")},
}
_ALIASES = {"in": "into", "from": "into", "practice": "practise"}
Texts = Annotated[
    tuple[str, ...], BeforeValidator(lambda value: [value] * bool(value) if isinstance(value, str) else value)
]


class Step(Form):
    model_config = Form.model_config | {"str_strip_whitespace": False}

    verb: Literal[*VERBS]  # type: ignore[valid-type]
    text: str
    into: str = ""
    near: str = ""
    number: int = Field(0, ge=1)
    verify: str = ""
    until: str = ""
    budget: int = Field(40, ge=1, le=1000)
    approve: Texts = ()
    instruction: str = ""
    seconds: float = Field(120, gt=0, le=86400)
    steps: tuple["Step", ...] = ()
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
        if not self.text.strip() and self.verb not in ("back", "scroll", "type") and not self.into:
            raise ValueError(f"{self.verb} needs some text; put it in quotes if it starts with #")
        if self.verb == "wait" and not (self.text.replace(".", "", 1).isdecimal() and float(self.text) <= 3600):
            raise ValueError("wait takes a number of seconds, up to 3600")
        if self.verb == "scroll" and self.text.lower() not in ("", "up", "down"):
            raise ValueError("scroll takes up or down")
        return self

    def __str__(self) -> str:
        """Without what is typed, which may be a password."""
        if self.verb in ("type", "type_secret"):
            return f"type into {self.into}"
        return " ".join(
            filter(None, (self.verb, self.text, self.into and f"in {self.into}", self.near and f"near {self.near}"))
        )


class _File(Form):
    name: str = ""
    site: str = ""
    allow: Texts = ()
    steps: tuple[Step, ...] = Field(min_length=1)


@dataclass(frozen=True)
class Script:
    path: Path
    name: str
    site: Path | None
    allow: tuple[str, ...]
    steps: tuple[Step, ...]


def load_script(path: Path) -> Script:
    document = read_yaml(path)
    file = validate(_File, document, path)
    site = path.parent / Path(file.site.replace("\\", "/")).expanduser() if file.site else None
    if site and not site.is_dir():
        raise InputError(f"{path}:{document.line_of(['site'])}: site: there is no folder {site}.")
    for index, allowed in enumerate(file.allow):
        try:
            servers_named(allowed)
        except InputError as error:
            raise InputError(f"{path}:{document.line_of(['allow', index])}: allow: {error}") from None

    def with_lines(steps: tuple[Step, ...], at: tuple[str | int, ...]) -> tuple[Step, ...]:
        places = [(*at, "steps", index) for index in range(len(steps))]
        return tuple(
            step.model_copy(update={"line": document.line_of(place), "steps": with_lines(step.steps, place)})
            for step, place in zip(steps, places, strict=True)
        )

    return Script(path, file.name or path.stem, site, file.allow, with_lines(file.steps, ()))
