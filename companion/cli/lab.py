"""The lab's commands. Its modules are imported only when one of them is run."""

from contextlib import closing
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from companion.cli.terminal import AsJson, Status, aside, home_of, setting_pair, show, show_json, show_result
from companion.config import load_settings
from companion.documents import fold_key
from companion.errors import InputError
from companion.model.files import resolve
from companion.model.models import chosen_model

lab = typer.Typer(no_args_is_help=True, help="Studies with many agents, for researchers.")


class Policy(StrEnum):
    model = "model"
    scripted = "scripted"
    random = "random"


PolicyOption = Annotated[Policy, typer.Option(help="What decides for the agents.", case_sensitive=False)]
RunFile = Annotated[Path, typer.Argument(metavar="RUN.db")]
Changes = Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="A setting of the world.")]


def _changes(given: list[str] | None) -> dict[str, Any]:
    return {
        fold_key(key): value.strip() for key, value in (setting_pair(one, "--set", "turns=20") for one in given or ())
    }


def _duration(seconds: float) -> str:
    if seconds >= 5400:
        return f"{seconds / 3600:.1f} h"
    if seconds >= 90:
        return f"{seconds / 60:.0f} min"
    return f"{seconds:.0f} s"


def _figure(found: dict[str, Any] | None) -> str:
    if not found or found["mean"] is None:
        return "no figure"
    return f"{found['mean']:.4g}" + (" ({:.4g} to {:.4g})".format(*found["interval"]) if found["interval"] else "")


@lab.command("list")
def list_studies(as_json: AsJson = False) -> None:
    """The shipped studies, with their arms and settings."""
    from companion.lab.studies.study import SHIPPED, load_study

    rows: list[dict[str, Any]] = [
        {"name": one.name, "question": one.file.question, "outcome": one.file.outcome, "arms": list(one.file.arms)}
        | {"settings": one.world.form().model_dump() | one.file.settings}
        for one in map(load_study, SHIPPED)
    ]
    if as_json:
        show_json(rows)
        return
    for row in rows:
        settings = " ".join(f"{key}={value}" for key, value in row["settings"].items())
        show(f"{row['name']}: {row['question']}\n  arms: {', '.join(row['arms'])}\n  settings: {settings}")


@lab.command()
def run(
    context: typer.Context,
    study: Annotated[str, typer.Argument(help="A shipped study's name, a study file, or a world's Python file.")],
    out: Annotated[Path | None, typer.Option(help="Gets the runs and the report. Runs there are resumed.")] = None,
    seeds: Annotated[int | None, typer.Option(min=1, max=1000, help="How many. The study's own if left out.")] = None,
    policy: PolicyOption = Policy.model,
    model: Annotated[str, typer.Option(help="A name, a GGUF or a server. Your own if left out.")] = "",
    changes: Changes = None,
    arm: Annotated[list[str] | None, typer.Option(help="Run only this arm. May be given again.")] = None,
    workers: Annotated[int, typer.Option(min=1, max=61, help="Processes, each with its own model.")] = 1,
    scheduler: Annotated[str, typer.Option(metavar="ADDRESS", help="A Dask scheduler to run on.")] = "",
    estimate: Annotated[bool, typer.Option("--estimate", help="Only say what it would cost.")] = False,
    as_json: AsJson = False,
) -> None:
    """Run a study, and write report.html, summary.json, CSV files and a SQLite file for each run."""
    from companion.lab.studies import dispatch
    from companion.lab.studies.report import write_results
    from companion.lab.studies.study import load_study

    loaded, settings = load_study(study), load_settings(home_of(context))
    named = resolve(model) if model else ""
    if not model and policy == "model":
        named = chosen_model(settings)
    specs_of = partial(loaded.specs, seeds or loaded.file.seeds, policy.value, named, _changes(changes))
    specs = specs_of(arm or ())
    with closing(Status()) as status:
        if estimate:
            _show_cost(specs, as_json)
            return
        if not out:
            raise InputError("--out: is needed, to say where the results go.")
        if workers > 1 and scheduler:
            raise InputError("--workers and --scheduler: give only one. A cluster has its own workers.")
        out.mkdir(parents=True, exist_ok=True)
        left = dispatch.unfinished(specs, out)
        if any(spec.model for spec in left):
            _say_cost(left)
        if left and scheduler:
            dispatch.run_on_cluster(left, out, settings, scheduler, status)
        elif len(left) > 1 and workers > 1:
            dispatch.run_on_cores(left, out, settings, workers, status)
        else:
            dispatch.run_here(left, out, settings, status)
        summary = write_results(loaded, dispatch.with_earlier_arms(specs, specs_of(()), out), out)
    if as_json:
        show_json(summary)
    else:
        _show_results(summary["results"], out)


def _say_cost(specs: list[Any]) -> None:
    from companion.lab.studies.estimate import estimate

    cost = estimate([spec for spec in specs if spec.model])
    aside(f"{len(specs)} runs to do: about {_duration(cost['seconds'])} on two cores. Stopping loses nothing.")


def _show_cost(specs: list[Any], as_json: bool) -> None:
    from companion.lab.studies.estimate import READS, WRITES, estimate

    cost = estimate(specs)
    if as_json:
        show_json(cost)
        return
    for name, arm in cost["arms"].items():
        tokens = f"{arm['read']:,} tokens read and {arm['written']:,} written"
        show(
            f"{name}: {arm['runs']} runs, each of {arm['decisions']:,} decisions, {tokens}: {_duration(arm['seconds'])}"
        )
    show(
        f"In all, {cost['runs']} runs and about {_duration(cost['seconds'])} of the model's time.\nThat takes SmolLM3's"
        f" {READS} tokens read and {WRITES} written a second on two cores, scaled by the model's size."
    )


def _show_results(found: dict[str, Any], out: Path) -> None:
    for check in found["checks"]:
        if check["holds"] is False:
            show(f"This does not hold, so read nothing into the outcome: {check['says']}.")
    seeds = f"{len(found['seeds'])} seeds" if len(found["seeds"]) > 1 else "one seed"
    show(f"{found['outcome']}, over {seeds}" + (", a pilot" if found["pilot"] else ""))
    for name, arm in found["arms"].items():
        show(f"  {name}: {_figure(arm['measures'].get(found['outcome']))}")
    show(f"Wrote {out / 'report.html'}.")


@lab.command()
def replay(file: RunFile, as_json: AsJson = False) -> None:
    """Play a run again with no model, and check every turn. Exits with 1 if any differs."""
    from companion.lab.studies import playing

    with closing(Status()) as status:
        found = playing.replay(file, status)
    same = f"All {found['turns']} turns{'' if found['finished'] else ' so far'} went as they were recorded."
    show_result(found, found.get("why", same), as_json)
    raise typer.Exit(0 if found["exact"] else 1)


@lab.command()
def fork(
    context: typer.Context,
    file: RunFile,
    turn: Annotated[int, typer.Option(help="The last turn that stays as it was.")],
    out: Annotated[Path, typer.Option(help="The new run's file.")],
    seed: Annotated[int | None, typer.Option(help="Another seed for what follows.")] = None,
    changes: Changes = None,
    as_json: AsJson = False,
) -> None:
    """Carry a run on from one of its turns, with another seed or other settings."""
    from companion.lab.studies import playing

    with closing(Status()) as status:
        found = playing.fork(file, out, turn, seed, _changes(changes), load_settings(home_of(context)), status)
    show_result(found, "\n".join(f"{name}: {value}" for name, value in found["measures"].items()), as_json)


@lab.command()
def ask(
    context: typer.Context,
    file: RunFile,
    agent: str,
    question: str,
    turn: Annotated[int | None, typer.Option(help="As it stood after this turn. The last if left out.")] = None,
    model: Annotated[str, typer.Option(help="The run's own if left out.")] = "",
    as_json: AsJson = False,
) -> None:
    """Interview one of a run's agents. The run's file is not changed."""
    from companion.lab.studies.playing import interview

    with closing(Status()) as status:
        found = interview(
            file, agent, question, turn, model and resolve(model), load_settings(home_of(context)), status
        )
    recalled = "".join(f"\n- {memory}" for memory in found["recalled"]) or " nothing."
    unanswered = f"{found['agent']} ran with no model, and answers only with --model. It recalls:{recalled}"
    show_result(found, found["answer"] or unanswered, as_json)
