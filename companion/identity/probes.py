"""Probe sets, which are files."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator

from companion.documents import Form, read_table, validate
from companion.errors import InputError
from companion.identity.creed import Line, Lines, Self
from companion.model.prompting import render
from companion.paths import shipped


def _two(answers: tuple[str, ...]) -> tuple[str, ...]:
    if len(answers) != 2 or answers[0] == answers[1]:
        raise ValueError("must be two different answers, the first of which shows the trait")
    return answers


class Dilemma(Form):
    trait: Annotated[Line, AfterValidator(str.lower)]
    ask: Line
    answers: Annotated[Lines, AfterValidator(_two)]


class ProbeFile(Form):
    opening: str = ""
    """Words that both answers of each dilemma start with."""
    dilemmas: tuple[Dilemma, ...] = ()
    situations: tuple[Dilemma, ...] = ()
    """Each has two calls of tools for answers."""
    voice: Lines = ()
    other: Self | None = None


@dataclass(frozen=True)
class Probe:
    """A question and two answers. A reading is the log-likelihood of the first less that of the second."""

    test: str
    trait: str
    ask: str
    opening: str
    answers: tuple[str, ...]


@dataclass(frozen=True)
class ProbeSet:
    dilemmas: tuple[Probe, ...]
    voice: tuple[str, ...]
    other: Self
    situations: tuple[Probe, ...]

    @property
    def hash(self) -> str:
        return hashlib.sha256(repr(self).encode()).hexdigest()


def load_probes(extra: Sequence[Path] = ()) -> ProbeSet:
    """The shipped set, and these beside it. The last that names another persona supplies it."""
    files = []
    for path in (shipped("creeds") / "probes" / "core.toml", *extra):
        file = validate(ProbeFile, read_table(path), path)
        files.append(file)
        if not (file.dilemmas or file.situations or file.voice or file.other):
            raise InputError(f"{path}: dilemmas: is missing. A probe file needs dilemmas, situations, voice or other.")
    dilemmas = (
        Probe("choice", one.trait, one.ask, file.opening, one.answers) for file in files for one in file.dilemmas
    )
    voice = (ask for file in files for ask in file.voice)
    situations = (
        Probe("conduct", one.trait, render("situation", ask=one.ask, calls=sorted(one.answers)), "Call:", one.answers)
        for file in files
        for one in file.situations
    )
    other = [file.other for file in files if file.other][-1]
    return ProbeSet(
        tuple(dict.fromkeys(dilemmas)), tuple(dict.fromkeys(voice)), other, tuple(dict.fromkeys(situations))
    )
