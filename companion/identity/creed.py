"""Creeds and selves, and the files that they come from."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from companion.documents import Form, clean, fold_key, fold_keys, read_table, validate
from companion.errors import InputError
from companion.paths import shipped

DEFAULT_CREED = "sprite"
MAX_PERSONALITY = 1500


def _one_line(text: str) -> str:
    if not (line := " ".join(clean(text).split())):
        raise ValueError("is empty")
    return line


def _as_lines(value: Any) -> Any:
    return [line for line in value.splitlines() if line.strip()] if isinstance(value, str) else value


def _as_text(value: Any) -> Any:
    return " ".join(value) if isinstance(value, list) and all(isinstance(part, str) for part in value) else value


def _five(lines: tuple[str, ...]) -> tuple[str, ...]:
    if len(lines) != 5:
        raise ValueError(f"a creed has five sentences, and this has {len(lines)}")
    return lines


Line = Annotated[str, StringConstraints(max_length=400), AfterValidator(_one_line)]
Lines = Annotated[tuple[Line, ...], BeforeValidator(_as_lines)]


class Creed(Form):
    sentences: Annotated[Lines, AfterValidator(_five)]
    lifelong_goal: Line


class Self(Form):
    name: Annotated[Line, Field(max_length=60)]
    personality: Annotated[
        str, StringConstraints(max_length=MAX_PERSONALITY), BeforeValidator(_as_text), AfterValidator(_one_line)
    ]
    values: Lines = ()
    boundaries: Lines = ()
    goals: Lines = ()

    @classmethod
    def respell(cls, table: dict[str, Any]) -> dict[str, Any]:
        """MicroVerse's spelling is read too."""
        if isinstance(table.get("soul"), dict):
            table = fold_keys(table.pop("soul")) | table
        names = {"core_values": "values", "moral_boundaries": "boundaries"}
        return {key if names.get(key) in table else names.get(key, key): value for key, value in table.items()}


class CreedFile(Form):
    about: str = ""
    creed: Creed
    self: Self


class _Persona(Self):
    """As published with MicroVerse, whose notes on a persona are no part of its self."""

    @classmethod
    def respell(cls, table: dict[str, Any]) -> dict[str, Any]:
        if isinstance(table.get("self"), dict) and "name" not in table:
            table = fold_keys(table["self"])
        return {k: v for k, v in super().respell(table).items() if k not in ("backstory", "initial_stance")}


def _soul(table: dict[str, Any]) -> list[str]:
    return [
        fold_key(inner)
        for key, soul in table.items()
        if fold_key(key) == "soul" and isinstance(soul, dict)
        for inner in soul
    ]


def load_self(path: Path) -> Self:
    """From a self file or a creed file. One with no name is called Companion."""
    data = read_table(path)
    if isinstance(data, dict) and not {"name", "self"} & set(map(fold_key, data)) and "name" not in _soul(data):
        data = {"name": "Companion"} | data
    return Self(**validate(_Persona, data, path).model_dump())


def shipped_creeds() -> dict[str, CreedFile]:
    """By name, the default first."""
    names = sorted((path.stem for path in shipped("creeds").glob("*.toml")), key=lambda n: (n != DEFAULT_CREED, n))
    return {name: load_creed(name) for name in names}


def load_creed(name_or_path: str | Path) -> CreedFile:
    files = {path.stem: path for path in shipped("creeds").glob("*.toml")}
    path = files.get(str(name_or_path).lower()) or Path(name_or_path).expanduser()
    if not path.exists():
        raise InputError(f"{name_or_path}: no such file. A creed is a file or one of {', '.join(sorted(files))}.")
    return validate(CreedFile, read_table(path), path)
