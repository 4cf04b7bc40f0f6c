"""Commands for memory."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from companion.cli.terminal import (
    AsJson,
    Yes,
    agrees,
    aside,
    brief,
    confirm,
    home_of,
    one_line,
    opened,
    show,
    show_result,
)
from companion.errors import InputError
from companion.home.birth import has_companion
from companion.memory.importers.run import check_importable
from companion.memory.importers.speakers import listing
from companion.memory.portrait import dated
from companion.memory.recall import Scoring
from companion.memory.text import shorten

app = typer.Typer()
_MOST_SHOWN = 40


@app.command()
def recall(
    context: typer.Context,
    query: str,
    k: Annotated[int, typer.Option("-k", min=1, help="How many.")] = 10,
    scoring: Annotated[Scoring, typer.Option(help="How to rank.")] = "hybrid",
    as_json: AsJson = False,
) -> None:
    """Search its memory."""
    with opened(context) as companion:
        memories = companion.recall(query, k, scoring=scoring)
    text = "\n".join(map(one_line, memories)) or "Nothing is remembered yet."
    show_result([brief(memory) for memory in memories], text, as_json)


@app.command()
def beliefs(context: typer.Context, as_json: AsJson = False) -> None:
    """List what it believes about you, with the words that show it. New messages are read first."""
    with opened(context) as companion:
        held = companion.beliefs()
    lines = [
        f"#{belief.memory_id}  {belief.at:%Y-%m-%d}  {belief.kind:11} {dated(belief)}"
        + (f"  “{shorten(belief.quote, 120)}”" if belief.quote != belief.words else "")
        + (" (no longer current)" if belief.superseded_by else "")
        for belief in held
    ]
    show_result(held, "\n".join(lines) or "It believes nothing about you yet.", as_json)


@app.command()
def correct(context: typer.Context, memory_id: int, text: str) -> None:
    """Replace a memory with what is true."""
    with opened(context) as companion:
        show(one_line(companion.memory(companion.correct(memory_id, text))))


@app.command()
def forget(
    context: typer.Context,
    text: Annotated[str | None, typer.Argument(help="A word or phrase.")] = None,
    memory_id: Annotated[int | None, typer.Option("--id", help="Forget this one memory instead.")] = None,
    keep: Annotated[list[int] | None, typer.Option(help="Spare this memory. May be repeated.")] = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Erase every mention of something, and all that was derived from it. Shows what will go first."""
    what = text if text is not None else memory_id
    if what is None or (text is not None and memory_id is not None):
        raise InputError("Give either a text or --id.")
    tell = aside if as_json else show
    with opened(context) as companion:
        preview = companion.preview_forget(what, keep=keep or ())
        for erasure in preview.erasures[:_MOST_SHOWN]:
            tell(f"{erasure.extent:8} {one_line(erasure.memory)}")
        if len(preview.erasures) > _MOST_SHOWN:
            tell(f"… and {len(preview.erasures) - _MOST_SHOWN:,} more.")
        for line in preview.remarks():
            tell(line)
        if not preview.empty:
            confirm("Forget this for good?", yes)
        receipt = companion.forget(what, keep=keep or ())
    show_result(receipt, "\n".join(receipt.lines()), as_json)
    raise typer.Exit(int(preview.empty))


@app.command("import")
def import_(
    context: typer.Context,
    path: Path,
    me: Annotated[str | None, typer.Option(help="Your name in a WhatsApp or Telegram chat.")] = None,
    read: Annotated[bool, typer.Option("--read", help="Have it read your own words, to get to know you.")] = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Import chats (ChatGPT, Claude, WhatsApp, Telegram, SillyTavern), an agent's folder or notes, after a preview."""
    tell = aside if as_json else show
    if not has_companion(home_of(context)):
        check_importable(path, me)  # a card or a wrong path must not leave the default companion behind
    with opened(context, create=True) as companion:
        preview = companion.preview_import(path, me=me)
        if preview.speakers and me is None and not preview.me and not yes and sys.stdin.isatty():
            aside(f"The speakers are {listing(preview.speakers)}. Which is you? Enter says none.")
            me = sys.stdin.readline().strip()
            preview = companion.preview_import(path, me=me)
        tell("\n".join(preview.lines()))
        if preview.changes:
            confirm("Import this?", yes)
        if not (read or yes) and (offer := companion.backlog().offer(preview.own)) and sys.stdin.isatty():
            read = agrees(offer)
        report = companion.import_from(path, me=me, read=read)
        if read and (waiting := companion.backlog()).messages:
            aside(f"{waiting.in_words()} That is done while it runs, or at once by `companion tick`.")
    fields = {name: value for name, value in vars(report).items() if not name.endswith("_keys")}
    show_result(fields, f"Imported {report.new:,}.", as_json)
