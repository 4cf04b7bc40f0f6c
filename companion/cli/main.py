"""Exit 0 is success, 1 means that it ran and the answer is no, and 2 is bad input or a fault, with one message."""

import sys
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer

from companion.cli import (
    browse,
    character,
    connect,
    keep,
    lab_own,
    life,
    projects,
    remember,
    setup,
    simulate,
    sources,
    talk,
)
from companion.cli.terminal import aside, with_offer
from companion.errors import CompanionError
from companion.system import set_up_streams

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for group in (talk, remember, sources, connect, browse, life, projects, simulate, character, keep, setup):
    app.add_typer(group.app)
app.add_typer(lab_own.lab, name="lab")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"Companion {version('desk-companion')}")
        raise typer.Exit


@app.callback()
def companion(
    context: typer.Context,
    home: Annotated[Path | None, typer.Option(help="The companion's folder. Also COMPANION_HOME.")] = None,
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """A companion that lives on your own computer."""
    context.obj = home


def _home_first(arguments: list[str]) -> list[str]:
    """`--home` may stand before or after the command."""
    for index, argument in enumerate(arguments):
        if argument == "--":
            break
        if argument == "--home" or argument.startswith("--home="):
            end = index + (2 if argument == "--home" else 1)
            return (
                [*arguments[index:end], *arguments[:index], *arguments[end:]] if end <= len(arguments) else ["--home"]
            )
    return arguments


def main() -> None:
    set_up_streams()
    try:
        app(_home_first(sys.argv[1:]), prog_name="companion")
    except (CompanionError, OSError) as error:
        aside(with_offer(error))
        sys.exit(2)
