"""Study files, the worlds that they name, and the runs that they come to."""

import re
import runpy
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from pydantic import Field

from companion.documents import Form, fold_keys, read_table, validate
from companion.errors import InputError
from companion.lab.kernel.run import Run
from companion.lab.kernel.spec import Json, Policy, Spec

SHIPPED = ("desert", "town", "herding", "spread", "polarisation", "meeting", "twin", "studio")
WORLDS = Path(__file__).parents[1] / "worlds"
MOST_SEEDS = 1000
FEWEST_SEEDS = 6
"""The fewest at which a two-sided sign test can pass 0.05. Anything smaller is a pilot."""


@dataclass(frozen=True)
class World:
    form: type[Form]
    play: Callable[[Run[Any]], None]
    measures: Mapping[str, str]
    mechanisms: Sequence[str]
    load: Callable[[Any, Path], Any]


def load_world(name: str) -> World:
    if name in SHIPPED:
        names = vars(import_module(f"companion.lab.worlds.{name}"))
    elif not (name.endswith(".py") and Path(name).is_file()):
        raise InputError(f"{name}: there is no such world. A world is a Python file or one of {', '.join(SHIPPED)}.")
    else:
        try:
            names = runpy.run_path(name)
        except Exception as error:
            cause = "".join(traceback.format_exception_only(error)).strip()
            raise InputError(f"{name}: cannot be loaded: {cause}") from error
    for needed in ("play", "MEASURES"):
        if not names.get(needed):
            raise InputError(f"{name}: has no {needed}, which every world needs.")
    load = names.get("load", lambda *_: None)
    return World(names.get("Settings", Form), names["play"], names["MEASURES"], names.get("MECHANISMS", ()), load)


class Published(Form):
    measure: str
    figure: str
    source: str
    arm: str = ""
    """Whose figure stands beside it. The first, if empty."""
    of: str = ""


class Check(Form):
    """Something that must hold before the outcome means anything."""

    says: str
    measure: str
    above: float | str
    """A number, or another arm."""
    arm: str = ""


class StudyFile(Form):
    world: str
    outcome: str
    arms: dict[str, Json] = Field(min_length=1, max_length=100)
    question: str = ""
    note: str = ""
    seeds: int = Field(FEWEST_SEEDS, ge=1, le=MOST_SEEDS)
    settings: Json = Field({})
    published: tuple[Published, ...] = ()
    checks: tuple[Check, ...] = ()


class _Arm(Form):
    policy: Policy


@dataclass(frozen=True)
class Study:
    name: str
    file: StudyFile
    world: World
    folder: Path
    """Where its relative paths start."""

    def specs(self, seeds: int, policy: Policy, model: str, changes: Json, arms: Sequence[str] = ()) -> list[Spec]:
        """Seed by seed, so that a study that is cut short still has whole pairs. An arm keeps what sets it apart."""
        for arm in arms:
            if arm not in self.file.arms:
                raise InputError(f"{self.name} has no arm {arm!r}. It has: {', '.join(self.file.arms)}.")
        validate(self.world.form, self._own(self.file.settings) | changes, "--set" if changes else self.name)
        first = []
        for arm in (arm for arm in self.file.arms if arm in arms or not arms):
            own, where = self._own(self.file.arms[arm]), f"{self.name}: arms.{arm}"
            chosen = validate(_Arm, {"policy": own.pop("policy", policy)}, where).policy
            chosen = policy if chosen == "model" else chosen
            settings = validate(self.world.form, self._own(self.file.settings) | changes | own, where)
            facts: Json = {"world": self.file.world, "arm": arm, "policy": chosen}
            facts |= {"model": model if chosen == "model" else "", "settings": settings.model_dump(mode="json")}
            first.append(Spec(seed=1, inputs=self.world.load(settings, self.folder), **facts))
        return [spec.model_copy(update={"seed": seed}) for seed in range(1, seeds + 1) for spec in first]

    def _own(self, table: Json) -> Json:
        try:
            return fold_keys(table)
        except ValueError as error:
            raise InputError(f"{self.name}: {error}.") from None


def file_name(spec: Spec) -> str:
    return f"{_slug(spec.arm)}-seed-{spec.seed}.db"


def _slug(arm: str) -> str:
    return re.sub(r"\W+", "-", arm.lower()).strip("-")[:60] or "arm"


def load_study(name: str) -> Study:
    """A world's own file is a study of one arm and the two baselines, whose outcome is its first measure."""
    path = WORLDS / f"{name.lower()}.toml" if name.lower() in SHIPPED else Path(name).expanduser()
    if not path.is_file():
        raise InputError(f"{name}: there is no such study. A study is a file or one of {', '.join(SHIPPED)}.")
    if path.suffix == ".py":
        world = load_world(str(path.resolve()))
        arms: dict[str, Json] = {"agents": {}, "scripted": {"policy": "scripted"}, "random": {"policy": "random"}}
        file = StudyFile(world=str(path.resolve()), outcome=next(iter(world.measures)), arms=arms)
    else:
        file = validate(StudyFile, read_table(path), path)
        if file.world not in SHIPPED:
            file = file.model_copy(update={"world": str((path.parent / file.world).resolve())})
        world = load_world(file.world)
        _check(file, world, path)
    return Study(path.stem, file, world, Path() if path.parent == WORLDS else path.parent)


def _check(file: StudyFile, world: World, path: Path) -> None:
    beside: list[Published | Check] = [*file.published, *file.checks]
    for measure in (file.outcome, *(one.measure for one in beside)):
        if measure not in world.measures:
            raise InputError(f"{path}: its world does not measure {measure!r}. It has: {', '.join(world.measures)}.")
    for arm in (*(one.arm for one in beside), *(one.above for one in file.checks if isinstance(one.above, str))):
        if arm and arm not in file.arms:
            raise InputError(f"{path}: there is no arm {arm!r}.")
    if len(set(map(_slug, file.arms))) < len(file.arms):
        raise InputError(f"{path}: arms: two have names that are too alike to name their files.")
