"""Commands for the sources that the companion reads."""

from typing import Annotated

import typer

from companion.cli.terminal import AsJson, aside, opened, show, show_json
from companion.sources.library import Source

app, sources = typer.Typer(), typer.Typer()
app.add_typer(sources, name="sources")


def _show(source: Source) -> None:
    show(f"{source.id}  {source.title}: {source.size}  {source.location}")
    for trouble in source.troubles:
        aside(f"  {trouble}")


@sources.callback(invoke_without_command=True)
def list_sources(context: typer.Context, as_json: AsJson = False) -> None:
    """List the archives, documents, feeds and calendars that it reads, or change the list."""
    if context.invoked_subcommand:
        return
    with opened(context) as companion:
        found = companion.library()
    if as_json:
        show_json(found)
        return
    for source in found:
        _show(source)
    if not found:
        show("It has nothing to read yet. Try `companion sources add FOLDER`.")


@sources.command()
def add(
    context: typer.Context, location: Annotated[str, typer.Argument(metavar="PATH_OR_URL")], as_json: AsJson = False
) -> None:
    """Add a ZIM archive, a document, a folder, a feed or a calendar. One that is there already is read again."""
    with opened(context, create=True) as companion:
        source = companion.add_source(location)
    if as_json:
        show_json(source)
    else:
        _show(source)


@sources.command()
def remove(context: typer.Context, number: Annotated[int, typer.Argument(metavar="ID")]) -> None:
    """Take a source off the list. Its files are left alone."""
    with opened(context) as companion:
        companion.remove_source(number)
