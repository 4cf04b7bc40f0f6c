"""Commands for keeping a companion safe, and moving it."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from companion.cli.terminal import AsJson, home_of, opened, show, show_json, show_result
from companion.clock import SystemClock
from companion.errors import InputError
from companion.home import safekeeping
from companion.store.encryption import is_encrypted

app = typer.Typer()


@app.command()
def backup(
    context: typer.Context,
    file: Path,
    encrypt: Annotated[bool, typer.Option("--encrypt", help="Lock it with a passphrase, as an age file.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write the whole companion to one checked zip file. It may be running meanwhile."""
    with opened(context) as companion:
        companion.backup(file, passphrase=_passphrase(twice=True) if encrypt else None)
    if as_json:
        show_json({"path": file, "bytes": file.stat().st_size})
    else:
        show(f"Wrote {file}, and checked it.")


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
    passphrase = _passphrase(twice=False) if file and is_encrypted(file) else None
    restored = safekeeping.restore(home_of(context), file, SystemClock().now(), passphrase=passphrase)
    if as_json:
        show_json({"restored": restored.source, "replaced": restored.replaced, "left_out": restored.left_out})
        return
    show("\n".join(restored.lines()))
    show("It is paused, and holds back overdue reminders and watched pages, until `companion resume`.")


@app.command()
def export(context: typer.Context, folder: Path, as_json: AsJson = False) -> None:
    """Write everything as Markdown and JSON Lines, with a backup beside them."""
    with opened(context) as companion:
        companion.export(folder)
    show_result({"path": folder}, f"Wrote {folder}.", as_json)


def _passphrase(twice: bool) -> str:
    if (given := os.environ.get("COMPANION_PASSPHRASE")) is not None:
        return given
    if not sys.stdin.isatty():
        raise InputError("There is no terminal to ask for the passphrase in. Set COMPANION_PASSPHRASE.")
    return str(typer.prompt("Passphrase", hide_input=True, confirmation_prompt=twice, err=True))
