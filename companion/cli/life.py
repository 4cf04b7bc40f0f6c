"""Commands for its own life: running it, seeing it, and simulating it."""

import signal
import threading
from contextlib import closing, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from companion.cli.terminal import AsJson, Status, aside, home_of, opened, show, show_json
from companion.clock import SystemClock
from companion.config import LifeSettings, change_setting, load_settings
from companion.documents import read_text, validate
from companion.errors import InputError
from companion.journal.pages import LARGEST_PAGE, latest_day
from companion.lab.scenario import DEFAULT, load_scenario
from companion.lab.simulation import Setup, Simulation
from companion.lab.sweep import sweep
from companion.memory.goals import Goal

app = typer.Typer()


@app.command()
def tick(context: typer.Context) -> None:
    """Run whatever is due, then return."""
    with opened(context) as companion:
        companion.tick()


@app.command()
def run(context: typer.Context) -> None:
    """Live with no window, printing reminders and messages, until Ctrl+C."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with opened(context) as companion, suppress(KeyboardInterrupt):
        companion.start()
        aside(f"{companion.identity.current.name} is running. Ctrl+C stops it.")
        while not threading.Event().wait(1):  # an endless wait cannot be interrupted on Windows
            pass


@app.command()
def pause(context: typer.Context) -> None:
    """Have it start nothing of its own. Reminders still arrive."""
    change_setting(home_of(context), "life.paused", True)
    show("Paused. `companion resume` ends that.")


@app.command()
def resume(context: typer.Context) -> None:
    """End a pause."""
    change_setting(home_of(context), "life.paused", False)
    show("Resumed.")


def _described(goal: Goal) -> str:
    lines = [f"#{goal.id}  {goal.status:9}{goal.title} ({goal.drive}, creed line {goal.creed_line})", goal.why]
    lines += [goal.result or f"Check: {goal.test}", goal.reward_words, goal.lesson]
    return "\n      ".join(filter(None, lines))


@app.command()
def goals(
    context: typer.Context,
    number: Annotated[int | None, typer.Argument(help="Show this goal, with the plans that it weighed.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Not only today's.")] = False,
    as_json: AsJson = False,
) -> None:
    """List today's plan: its own goals, why it set them and how they went."""
    with opened(context) as companion:
        thoughts = [] if number is None else companion.thoughts(number)
        found = companion.goals(1 << 30)[::-1] if everything or number is not None else companion.today().goals
    found = [goal for goal in found if number in (None, goal.id)]
    if as_json:
        weighed = {} if number is None else {"thoughts": thoughts}
        show_json([asdict(goal) | {"drive": goal.drive} | weighed for goal in found])
        return
    show("\n".join(map(_described, found)) or "It has no goal today, and is resting.")
    for one in thoughts:
        harm = "" if one.harm is None else f", harm {one.harm:.2f}"
        under = "" if one.parent is None else f" under {one.parent}"
        show(f"  {one.number}{under}: {one.text} [{one.verdict}, value {one.value:.2f}{harm}] {one.note}".rstrip())


@app.command()
def capabilities(context: typer.Context, as_json: AsJson = False) -> None:
    """List what it can do in the browser, with success rates and evidence."""
    with opened(context) as companion:
        found = [
            {"name": one.name, "rate": one.rate, "passes": one.passes, "attempts": [each.id for each in one.evidence]}
            for one in companion.capabilities()
        ]
        lines = [f"{one.passes:2} of {len(one.evidence):2}  {one.name}" for one in companion.capabilities()]
    show_json(found) if as_json else show("\n".join(lines) or "Nothing in the browser has passed its check yet.")


@app.command()
def journal(
    context: typer.Context,
    page: Annotated[str | None, typer.Argument(help="Such as 2027-01-04 or index. The latest day if left out.")] = None,
    check: Annotated[bool, typer.Option("--check", help="Check every claim against its evidence instead.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print a page of the journal, or check them all. Exits with 1 if a claim has no evidence."""
    with opened(context) as companion:
        folder, audit = companion.home / "journal", companion.check_journal() if check else None
    if audit:
        lines = [f"{folder / fault.page}:{fault.line}: {fault.problem}." for fault in audit.faults]
        total = f"Pages: {audit.pages:,}. Claims: {audit.claims:,}. Faults: {len(audit.faults):,}."
        show_json(audit) if as_json else show("\n".join([*lines, total]))
        raise typer.Exit(int(bool(audit.faults)))
    pages = {path.relative_to(folder).with_suffix("").as_posix(): path for path in folder.rglob("*.md")}
    latest = latest_day(folder, SystemClock().now().date())
    name = page or (latest.stem if latest else "")
    if name not in pages:
        aside(f"There is no journal page for {page or 'any day'}.")
        raise typer.Exit(1)
    text = read_text(pages[name], LARGEST_PAGE)
    show_json({"day": name, "path": pages[name], "text": text}) if as_json else show(text, end="")


def _numbers(text: str, option: str, least: int) -> list[int]:
    parts = text.replace(",", " ").split()
    if not all(part.isdecimal() and int(part) >= least for part in parts):
        raise InputError(f"{option}: must be whole numbers from {least} up, such as 40,80,150.")
    return list(dict.fromkeys(map(int, parts)))


@app.command()
def simulate(
    context: typer.Context,
    out: Annotated[Path, typer.Option(help="Gets journal/, report.html and summary.json. A run there is resumed.")],
    scenario: Annotated[Path | None, typer.Argument(help="A scenario file. The shipped 36 hours if left out.")] = None,
    model: Annotated[str, typer.Option(help="A name or a GGUF. That of your own companion if left out.")] = "",
    off: Annotated[list[str] | None, typer.Option(help="memory, skills, drives, guardian or reflection.")] = None,
    minutes: Annotated[float, typer.Option(min=0, help="Real time after which it does no more work of its own.")] = 40,
    exam: Annotated[bool, typer.Option(help="Afterwards, score 20 hard tasks that it never practised.")] = True,
    seeds: Annotated[str, typer.Option(help="Seeds to sweep, such as 1,2,3.")] = "",
    thresholds: Annotated[str, typer.Option(help="Reflection thresholds to sweep, such as 40,80,150.")] = "",
    as_json: AsJson = False,
) -> None:
    """Live a scenario in a scratch home, with the real model and browser. Your own companion is not touched."""
    switches = validate(LifeSettings, {"off": ",".join(off or ())}, "--off").off
    setup = Setup(load_scenario(scenario or DEFAULT), model or load_settings(home_of(context)).model.name, switches)
    grid = _numbers(seeds, "--seeds", 0), _numbers(thresholds, "--thresholds", 1)
    with closing(Status()) as status:
        if any(grid):
            summary = sweep(setup, out, *grid, lambda one, folder: Simulation(one, folder, status).run(minutes, exam))
        else:
            summary = Simulation(setup, out, status).run(minutes, exam)
    show_json(summary) if as_json else show(f"Wrote {out / 'report.html'}.")
