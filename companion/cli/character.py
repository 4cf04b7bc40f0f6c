"""Commands for the companion's self, and for measuring drift."""

import json
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

import tomlkit
import typer

from companion.cli.terminal import AsJson, Status, aside, home_of, opened, show, show_json, show_result
from companion.config import load_settings
from companion.errors import InputError
from companion.identity.creed import Self, load_self
from companion.journal.drift import in_words, moved_most
from companion.lab.drift_report import as_csv, as_json_lines, write_drift_report
from companion.life.character.comparing import compare as compare_selves
from companion.model.files import resolve
from companion.paths import write_atomically

app, own = typer.Typer(), typer.Typer()
app.add_typer(own, name="self")
Report = Annotated[Path | None, typer.Option(help="Write one self-contained HTML file.")]


@own.callback(invoke_without_command=True)
def show_self(
    context: typer.Context,
    original: Annotated[bool, typer.Option("--original", help="The self that it was born with.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print its current self, as a self file."""
    if not context.invoked_subcommand:
        with opened(context) as companion:
            table = (companion.identity.original if original else companion.identity.current).model_dump(mode="json")
        if as_json:
            show_json(table)
        else:
            show(tomlkit.dumps(table), end="")


@own.command()
def edit(context: typer.Context, file: Path) -> None:
    """Make a self file its current self."""
    fields = load_self(file).model_dump()
    with opened(context) as companion:
        companion.character.edit(**fields)


@own.command()
def history(context: typer.Context, as_json: AsJson = False) -> None:
    """List the revisions with their causes, and any suggestion that waits for your word."""
    with opened(context) as companion:
        revisions, waiting = companion.character.revisions(), companion.character.suggestions()
    lines = []
    for one in revisions:
        lines.append(f"#{one.id}  {one.at:%Y-%m-%d %H:%M}  {one.cause}{' (undone)' if one.undone else ''}")
        lines += [
            f"    {sign} {field}: {line}"
            for sign, part in (("-", one.removed), ("+", one.added))
            for field, line in part
        ]
    lines += [f"Suggestion {one.id}: {one.cause}\n    {one.change}" for one in waiting]
    show_result({"revisions": revisions, "suggestions": waiting}, "\n".join(lines) or "It is as it was born.", as_json)


@own.command()
def undo(context: typer.Context, revision: int) -> None:
    """Undo one revision. Later ones, and all memories, stay."""
    with opened(context) as companion:
        companion.character.undo(revision)


@own.command()
def accept(context: typer.Context, suggestion: int) -> None:
    """Accept a change that reflection has suggested."""
    with opened(context) as companion:
        companion.character.decide(suggestion, True)


@own.command()
def decline(context: typer.Context, suggestion: int) -> None:
    """Decline one."""
    with opened(context) as companion:
        companion.character.decide(suggestion, False)


def _show_comparison(found: dict[str, Any], as_json: bool) -> None:
    if as_json:
        show_json(found)
        return
    for one in found.get("changes", ()):
        lines = " -> ".join(json.dumps(one[side], ensure_ascii=False) for side in ("before", "after") if one[side])
        show(f"{one['kind']:9}{one['field']}: {lines}")
    if "behaviour" in found:
        for name, test in found["behaviour"]["tests"].items():
            (low, high), bare = test["interval"], test["toward_bare"]
            show(
                f"{name:9}moved {test['distance']:.2f} ({low:.2f} to {high:.2f}), noise {test['noise']:.2f}, "
                f"{bare:.0%} of the way to the bare model"
            )
        for one in moved_most(found, 3) if "probes" in found else ():
            show(f"{one['ask']}\n    was: {one['original']}\n    now: {one['current']}")
        show(" ".join(in_words(found)))
    elif not found["changes"]:
        show("The texts are the same.")


@app.command()
def drift(
    context: typer.Context,
    report: Report = None,
    latest: Annotated[bool, typer.Option("--latest", help="Show the latest snapshot, and take none.")] = False,
    as_json: AsJson = False,
) -> None:
    """Take a snapshot, and hold the current self against the original."""
    with opened(context) as companion:
        character, identity = companion.character, companion.identity
        if not latest and companion.writable:
            character.snapshot()
        elif not latest:
            aside("It is open in another window or terminal, so this is its latest snapshot.")
        snapshots, revisions = character.snapshots(), character.revisions()
    if not (last := next((one for one in reversed(snapshots) if one.behaviour), None)):
        aside("No snapshot has been taken yet.")
        raise typer.Exit(1)
    if revisions and revisions[-1].id > last.facts["revision"]:
        aside("Its self has changed since that snapshot.")
    if report:
        write_drift_report(
            report,
            (identity.original, Self(**last.body["self"]) if last.body else identity.current),
            last.facts,
            last.body,
            snapshots,
            revisions,
        )
    found = {"snapshot": last.id, "at": last.at, "changes": []} | last.facts | (last.body or {})
    _show_comparison(found, as_json)


@app.command()
def snapshots(
    context: typer.Context,
    csv: Annotated[Path | None, typer.Option(help="Export a row for each.")] = None,
    jsonl: Annotated[Path | None, typer.Option(help="Export each whole, with every reading.")] = None,
    as_json: AsJson = False,
) -> None:
    """List or export the snapshots, and check their chain. Exits with 1 if it is broken."""
    with opened(context) as companion:
        found, broken = companion.character.snapshots(), companion.character.chain_broken_at()
    for path, export in ((csv, as_csv), (jsonl, as_json_lines)):
        if path:
            write_atomically(path, export(found))
    lines = [
        f"#{one.id}  {one.at:%Y-%m-%d %H:%M}  {one.reason:11}{in_words(one.facts)[0] if one.behaviour else 'Missed.'}"
        for one in found
    ]
    show_result(found, "\n".join(lines) or "No snapshot has been taken yet.", as_json)
    if broken:
        aside(f"The chain is broken at snapshot {broken}: a record has been altered or removed.")
        raise typer.Exit(1)


@app.command()
def compare(
    context: typer.Context,
    self_a: Path,
    self_b: Path,
    report: Report = None,
    probes: Annotated[list[Path] | None, typer.Option(help="A probe file to ask as well. May be repeated.")] = None,
    model: Annotated[str, typer.Option(help="A name or a GGUF. That of your own companion if left out.")] = "",
    text_only: Annotated[bool, typer.Option("--text-only", help="Ask no probes.")] = False,
    as_json: AsJson = False,
) -> None:
    """Compare two self files, by their text and by their behaviour. The first stands for the original."""
    if report and text_only:
        raise InputError("--report needs the probes, which --text-only leaves out.")
    selves, settings = (load_self(self_a), load_self(self_b)), load_settings(home_of(context))
    if model:
        settings = settings.model_copy(update={"model": settings.model.model_copy(update={"name": resolve(model)})})
    with closing(Status()) as status:
        found = compare_selves(*selves, settings, None if text_only else probes or (), status)
    if report:
        write_drift_report(report, selves, found, found)
    _show_comparison(found, as_json)
