"""Commands for the companion's own life: running and pausing it, and its goals, capabilities and journal."""

import signal
import threading
from contextlib import suppress
from dataclasses import asdict
from datetime import datetime
from typing import Annotated

import typer

from companion.cli.terminal import AsJson, aside, home_of, opened, show, show_json, show_result
from companion.clock import SystemClock
from companion.config import change_setting
from companion.documents import read_text
from companion.journal.pages import LARGEST_PAGE, latest_day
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


def _described(goal: Goal, start: datetime | None) -> str:
    lines = [f"#{goal.id}  {goal.status:9}{goal.title} ({goal.drive}, creed line {goal.creed_line})", goal.why]
    lines += [f"From {start:%a %H:%M}"] if start else []
    lines += [f"{step.tool}: {step.argument} [{step.status}]" for step in goal.steps]
    lines += [goal.result or f"Check: {goal.test}", goal.reward_words, goal.lesson]
    return "\n      ".join(filter(None, lines))


@app.command()
def goals(
    context: typer.Context,
    number: Annotated[int | None, typer.Argument(help="Show this goal, with the plans that it weighed.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Not only today's.")] = False,
    add: Annotated[str | None, typer.Option(metavar="TEXT", help="Give it a goal.")] = None,
    drop: Annotated[int | None, typer.Option(metavar="N", help="Take a goal off the plan.")] = None,
    as_json: AsJson = False,
) -> None:
    """List today's plan: its own goals, why it set them and how they went."""
    with opened(context, create=add is not None) as companion:
        if drop is not None:
            companion.drop_goal(drop)
        if add is not None:
            companion.add_goal(add)
        times = companion.today().times
        thoughts = [] if number is None else companion.thoughts(number)
        found = companion.goals(1 << 30)[::-1] if everything or number is not None else companion.today().goals
    found = [goal for goal in found if number in (None, goal.id)]
    if as_json:
        weighed = {} if number is None else {"thoughts": thoughts}
        show_json([asdict(goal) | {"drive": goal.drive, "starts": times.get(goal.id)} | weighed for goal in found])
        return
    show("\n".join(_described(goal, times.get(goal.id)) for goal in found) or "It has no goal today, and is resting.")
    for one in thoughts:
        harm = "" if one.harm is None else f", harm {one.harm:.2f}"
        under = "" if one.parent is None else f" under {one.parent}"
        show(f"  {one.number}{under}: {one.text} [{one.verdict}, value {one.value:.2f}{harm}] {one.note}".rstrip())


@app.command()
def capabilities(context: typer.Context, as_json: AsJson = False) -> None:
    """List what it can do in the browser, with success rates and evidence."""
    with opened(context) as companion:
        known = companion.capabilities()
    found = [
        {"name": one.name, "rate": one.rate, "passes": one.passes, "attempts": [each.id for each in one.evidence]}
        for one in known
    ]
    lines = [f"{one.passes:2} of {len(one.evidence):2}  {one.name}" for one in known]
    show_result(found, "\n".join(lines) or "Nothing in the browser has passed its check yet.", as_json)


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
        show_result(audit, "\n".join([*lines, total]), as_json)
        raise typer.Exit(int(bool(audit.faults)))
    pages = {path.relative_to(folder).with_suffix("").as_posix(): path for path in folder.rglob("*.md")}
    latest = latest_day(folder, SystemClock().now().date())
    name = page or (latest.stem if latest else "")
    if name not in pages:
        aside(f"There is no journal page for {page or 'any day'}.")
        raise typer.Exit(1)
    text = read_text(pages[name], LARGEST_PAGE)
    if as_json:
        show_json({"day": name, "path": pages[name], "text": text})
    else:
        show(text, end="")
