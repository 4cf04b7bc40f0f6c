"""Commands for the companion's projects, and for exporting training data."""

from pathlib import Path
from typing import Annotated

import typer

from companion.cli.terminal import AsJson, opened, show, show_json, show_result
from companion.errors import InputError
from companion.journal.projects import as_markdown
from companion.memory.projects.records import Project

app = typer.Typer()


def _line(project: Project) -> str:
    parts = f"{len(project.canon)} of {project.parts}" if project.parts else str(len(project.canon))
    by = "you" if project.started_by == "user" else "it"
    return f"{project.id}  {project.status:9}{project.title} ({project.form}; parts: {parts}; begun by {by})"


@app.command()
def projects(
    context: typer.Context,
    number: Annotated[int | None, typer.Argument(help="Print this one's canon, as Markdown.")] = None,
    start: Annotated[str | None, typer.Option(metavar="BRIEF", help="Begin one about this.")] = None,
    form: Annotated[str, typer.Option(help="Of a new one: story, poems, guide or plan.")] = "story",
    parts: Annotated[int, typer.Option(help="Of a new one, at one a day. With 0 it writes only when asked.")] = 6,
    write: Annotated[bool, typer.Option("--write", help="Have it write the next part now.")] = False,
    export: Annotated[Path | None, typer.Option(metavar="FILE.md", help="Write the canon to a file.")] = None,
    as_json: AsJson = False,
) -> None:
    """List its projects, or show, begin or carry on with one."""
    if (number is not None and start is not None) or (number is None and start is None and (write or export)):
        raise InputError("Name one project: by its number, or with --start.")
    with opened(context, create=start is not None) as companion:
        if start is not None:
            number = companion.studio.start(start, form.lower(), parts).id  # type: ignore[arg-type]
        if not (found := [one for one in companion.projects() if number in (None, one.id)]) and number is not None:
            raise InputError(f"There is no project {number}.")
        if write:
            companion.studio.write(found[0].id)
            found = [one for one in companion.projects() if one.id == number]
        if export:
            companion.studio.export(found[0].id, export)
    if as_json:
        show_json(found if number is None else found[0])
    elif number is None or export or (start is not None and not write):
        show(
            "\n".join(map(_line, found)) or 'It has no project yet. Try `companion projects --start "a story about…"`.'
        )
    else:
        show(as_markdown(found[0]), end="")


@app.command()
def training(context: typer.Context, folder: Path, as_json: AsJson = False) -> None:
    """Write verified traces and rated replies as JSON Lines to train a model on."""
    with opened(context) as companion:
        counts = companion.export_training(folder)
    show_result(counts, "\n".join(f"{folder / name}: {count:,}" for name, count in counts.items()), as_json)
