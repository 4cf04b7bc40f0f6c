"""Commands for keeping a companion safe, and moving it."""

from pathlib import Path
from typing import Annotated

import typer

from companion.cli.terminal import AsJson, home_of, opened, show, show_json
from companion.clock import SystemClock
from companion.home import safekeeping

app = typer.Typer()


@app.command()
def backup(context: typer.Context, file: Path, as_json: AsJson = False) -> None:
    """Write the whole companion to one checked zip file. It may be running meanwhile."""
    with opened(context) as companion:
        companion.backup(file)
    show_json({"path": file, "bytes": file.stat().st_size}) if as_json else show(f"Wrote {file}, and checked it.")


@app.command()
def restore(
    context: typer.Context,
    file: Annotated[
        Path | None, typer.Argument(help="A backup or an export. The latest automatic one if left out.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", hidden=True)] = False,  # it loses nothing, so it never asks
    as_json: AsJson = False,
) -> None:
    """Put a backup in the home, keeping whatever it replaces."""
    source, kept = safekeeping.restore(home_of(context), file, SystemClock().now())
    if as_json:
        show_json({"restored": source, "replaced": kept})
        return
    show(f"Restored {source}." + f" What it replaced is in {kept}." * bool(kept))
    show("It is paused, and holds back overdue reminders and watched pages, until `companion resume`.")


@app.command()
def export(context: typer.Context, folder: Path, as_json: AsJson = False) -> None:
    """Write everything as Markdown and JSON Lines, with a backup beside them."""
    with opened(context) as companion:
        companion.export(folder)
    show_json({"path": folder}) if as_json else show(f"Wrote {folder}.")
