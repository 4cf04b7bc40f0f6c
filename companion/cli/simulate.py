"""The command that simulates a life."""

from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

import typer

from companion.cli.terminal import AsJson, Status, home_of, setting_pair, show_result
from companion.config import LifeSettings, checked_setting, load_settings
from companion.documents import validate
from companion.errors import InputError
from companion.lab.scenario import load_scenario, located
from companion.lab.simulation import THRESHOLD, Setup, Simulation
from companion.lab.sweep import sweep

app = typer.Typer()
_LEAST_MINUTES, _MINUTES_A_WEEK = 40, 60


def _numbers(text: str, option: str, least: int) -> list[int]:
    parts = text.replace(",", " ").split()
    if not all(part.isdecimal() and int(part) >= least for part in parts):
        raise InputError(f"{option}: must be whole numbers from {least} up, such as 40,80,150.")
    return list(dict.fromkeys(map(int, parts)))


@app.command()
def simulate(
    context: typer.Context,
    out: Annotated[Path, typer.Option(help="Gets journal/, report.html and summary.json. A run there is resumed.")],
    scenario: Annotated[Path, typer.Argument(help="A file, or a shipped one: short or fortnight.")] = Path("short"),
    model: Annotated[str, typer.Option(help="A name or a GGUF. That of your own companion if left out.")] = "",
    off: Annotated[list[str] | None, typer.Option(help="A faculty to do without, as in life.off.")] = None,
    minutes: Annotated[
        float | None,
        typer.Option(min=0, help="Real time after which it does no more work of its own. 40, or 60 a week."),
    ] = None,
    exam: Annotated[bool, typer.Option(help="Afterwards, score 20 hard tasks that it never practised.")] = True,
    seeds: Annotated[str, typer.Option(help="Seeds to sweep, such as 1,2,3.")] = "",
    thresholds: Annotated[str, typer.Option(help="Reflection thresholds to sweep, such as 40,80,150.")] = "",
    vary: Annotated[list[str] | None, typer.Option(metavar="KEY=A,B", help="Any setting to sweep.")] = None,
    changes: Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Any setting.")] = None,
    source: Annotated[list[str] | None, typer.Option(help="Something more for it to read.")] = None,
    as_json: AsJson = False,
) -> None:
    """Live a scenario in a scratch home, with the real model and browser. Your own companion is not touched."""
    switches = validate(LifeSettings, {"off": ",".join(off or ())}, "--off").off
    lived = load_scenario(scenario)
    lived = lived.model_copy(update={"sources": (*lived.sources, *(located(one, Path()) for one in source or ()))})
    given = dict(checked_setting(*setting_pair(one, "--set")) for one in changes or ())
    setup = Setup(lived, model or load_settings(home_of(context)).model.name, switches, given)
    varied: dict[str, list[Any]] = {THRESHOLD: levels} if (levels := _numbers(thresholds, "--thresholds", 1)) else {}
    varied |= {
        key: list(dict.fromkeys(values.split(",")))
        for key, values in (setting_pair(one, "--vary") for one in vary or ())
    }
    budget = max(_LEAST_MINUTES, _MINUTES_A_WEEK * lived.hours / 168) if minutes is None else minutes
    with closing(Status()) as status:
        if (numbers := _numbers(seeds, "--seeds", 0)) or varied:
            summary = sweep(
                setup, out, numbers, varied, lambda one, folder: Simulation(one, folder, status, out).run(budget, exam)
            )
        else:
            summary = Simulation(setup, out, status).run(budget, exam)
    show_result(summary, f"Wrote {out / 'report.html'}.", as_json)
