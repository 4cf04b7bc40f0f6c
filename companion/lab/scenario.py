"""A scenario: some days of a made-up user. Times are hours from its start."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from random import Random
from typing import Annotated, Any, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field, model_validator

from companion.browser.site.tasks import TASKS, TIERS
from companion.config import checked_setting
from companion.documents import Form, read_table, read_yaml, validate
from companion.errors import InputError
from companion.sources.feeds import is_address

STEP = timedelta(minutes=5)
_SHIPPED = Path(__file__).parent / "scenarios"
Hours = Annotated[float, Field(ge=0)]


def _zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        raise ValueError("must be a time zone, such as Europe/Lisbon") from None


def _task(name: str) -> str:
    if name.lower() not in (*TASKS, *TIERS):
        raise ValueError(f"must be a tier or a task: {', '.join([*TIERS, *TASKS])}")
    return name.lower()


def _settings(given: dict[str, Any]) -> dict[str, Any]:
    """`"a.b" = 1` and `a.b = 1` are the same."""
    tables = ((key, value if isinstance(value, dict) else {"": value}) for key, value in given.items())
    pairs = [(f"{key}.{name}".rstrip("."), value) for key, table in tables for name, value in table.items()]
    try:
        return dict(checked_setting(*pair) for pair in pairs)
    except InputError as error:
        raise ValueError(str(error).rstrip(".")) from None


class Stretch(Form):
    """What the user is doing, and how they feel, until the next stretch."""

    at: Hours
    activity: str = "working"
    emotion: str = "neutral"
    idle: bool = False


class Message(Form):
    at: Hours
    text: str = Field(min_length=1)


class Errand(Form):
    at: Hours
    task: Annotated[str, AfterValidator(_task)]
    times: int = Field(1, ge=1, le=100)


class Scenario(Form):
    seed: int = Field(1, ge=0)
    start: datetime
    zone: Annotated[str, AfterValidator(_zone)] = "UTC"
    hours: float = Field(36, gt=0, le=24 * 366)
    creed: str = "sprite"
    user: str = ""
    stretches: tuple[Stretch, ...] = ()
    messages: tuple[Message, ...] = ()
    errands: tuple[Errand, ...] = ()
    sources: tuple[str, ...] = ()
    settings: Annotated[dict[str, Any], AfterValidator(_settings)] = Field({})

    @model_validator(mode="after")
    def _in_time(self) -> Self:
        if late := [at for at in (*(m.at for m in self.messages), *(e.at for e in self.errands)) if at > self.hours]:
            raise ValueError(f"something is at hour {late[0]:g}, after the {self.hours:g} hours have ended")
        return self

    @property
    def begins(self) -> datetime:
        zone = ZoneInfo(self.zone)
        return self.start.astimezone(zone) if self.start.tzinfo else self.start.replace(tzinfo=zone)


@dataclass(frozen=True)
class Moment:
    number: int
    activity: str
    emotion: str
    idle_minutes: int
    messages: list[str]
    errands: list[tuple[str, int]]
    """Each a task and an episode of it."""

    def feed_line(self, now: datetime) -> str:
        state = {"activity": self.activity, "emotion": self.emotion, "idle_minutes": self.idle_minutes}
        return json.dumps({"timestamp": now.isoformat()} | state) + "\n"


def load_scenario(path: Path) -> Scenario:
    """A file, or the name of a shipped one. Its sources are counted from its folder."""
    path = {one.stem: one for one in _SHIPPED.glob("*.toml")}.get(str(path), path) if not path.is_file() else path
    data = read_yaml(path) if path.suffix.lower() in (".yaml", ".yml") else read_table(path)
    scenario = validate(Scenario, data, path)
    return scenario.model_copy(update={"sources": tuple(located(one, path.parent) for one in scenario.sources)})


def located(source: str, folder: Path) -> str:
    if is_address(source):
        return source
    if not (path := folder / Path(source).expanduser()).exists():
        raise InputError(f"{path}: is no file or folder, so it cannot be a source.")
    return str(path.absolute())


def moments(scenario: Scenario) -> Iterator[Moment]:
    """One every five minutes. The seed picks the errands' instances and the pauses in the user's typing."""
    random, idle = Random(scenario.seed), 0
    stretches = sorted(scenario.stretches, key=lambda stretch: stretch.at)

    def step(hours: float) -> int:
        return round(timedelta(hours=hours) / STEP)

    for number in range(step(scenario.hours) + 1):
        stretch = next((one for one in reversed(stretches) if step(one.at) <= number), Stretch(at=0))
        said = [one.text for one in scenario.messages if step(one.at) == number]
        names = [one.task for one in scenario.errands if step(one.at) == number for _ in range(one.times)]
        errands = [(random.choice(list(TIERS.get(name, [name]))), random.randrange(1000)) for name in names]
        if said or errands:
            idle = 0
        elif stretch.idle:
            idle += 5
        else:
            idle = random.randint(0, 2)
        yield Moment(number, stretch.activity, stretch.emotion, idle, said, errands)
