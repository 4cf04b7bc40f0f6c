"""Commands for creating a companion, choosing its model and checking on it."""

import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

import typer

from companion.api import Home
from companion.cli.terminal import AsJson, Status, agrees, aside, home_of, opened, show, show_json, with_offer
from companion.config import change_setting, load_settings
from companion.documents import fold_key
from companion.errors import InputError, ModelError, RemoteError
from companion.home.birth import Birth, has_companion
from companion.home.doctor import examine, report_lines
from companion.identity.card import read_card
from companion.model.catalogue import CHAT_MODELS, default_model
from companion.model.files import gguf_path, resolve
from companion.model.hardware import Hardware
from companion.model.models import chosen_model, fetch_and_check
from companion.model.servers.address import is_server

app = typer.Typer()


def announce_model(home: Path, name: str = "") -> None:
    """Before a download, say what it is."""
    name = name or chosen_model(load_settings(home))
    if (model := CHAT_MODELS.get(name)) and not gguf_path(name).exists():
        aside(f"{model.title} ({model.licence}) is fetched once: {model.size}. `companion model` lists the others.")


def _fetch(home: Path, name: str) -> None:
    announce_model(home, name)
    if is_server(name):
        try:
            lines = Home(home).try_server(name)
        except RemoteError as error:
            if not (sys.stdin.isatty() and agrees(f"{error.warning} Go on?")):
                raise
            change_setting(home, "model.remote", error.host)
            lines = Home(home).try_server(name)
        aside("\n".join(lines))
    with closing(Status()) as status:
        fetch_and_check(name, load_settings(home), status)


@app.command()
def init(
    context: typer.Context,
    creed: Annotated[str | None, typer.Option(help="sprite, heron, tinker, or a creed file.")] = None,
    card: Annotated[Path | None, typer.Option(help="A character card to be its original self.")] = None,
    model: Annotated[str | None, typer.Option(help="A name from `companion model`, a GGUF file or a server.")] = None,
    name: Annotated[str | None, typer.Option(help="What to call it.")] = None,
    user: Annotated[str | None, typer.Option(help="What it calls you.")] = None,
    fetch: Annotated[bool, typer.Option(help="Fetch and check the model now, rather than on first need.")] = True,
    as_json: AsJson = False,
) -> None:
    """Create a companion."""
    home = home_of(context)
    if has_companion(home):
        raise InputError(f"{home}: a companion already lives here. Choose another folder with --home.")
    Birth(home, creed=creed, card=card, name=name).identity()  # before any download
    if fetch:
        try:
            _fetch(home, resolve(model) if model else chosen_model(load_settings(home)))
        except ModelError as error:
            raise ModelError(with_offer(error, "companion init --model")) from None
    with opened(context, create=True, creed=creed, card=card, model=model, name=name, user=user) as companion:
        identity = companion.identity
        if fetch:
            companion.wake()
    for notice in read_card(card).notices if card else ():
        aside(notice)
    if as_json:
        show_json({"home": home, "creed": identity.creed.model_dump(), "self": identity.original.model_dump()})
    else:
        show(f"{identity.current.name} was born in {home}.")


@app.command()
def model(
    context: typer.Context,
    name: Annotated[str | None, typer.Argument(help="A name, a GGUF file or a server to switch to.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the models, or fetch one, check it and switch to it."""
    home = home_of(context)
    if name:
        name = resolve(name)
        _fetch(home, name)
        change_setting(home, "model.name", name)
    in_use, suggested = chosen_model(load_settings(home)), default_model(Hardware.detect())
    rows: list[dict[str, Any]] = [
        {key: getattr(entry, key) for key in ("name", "size", "licence", "about")}
        | {"fetched": gguf_path(entry.name).exists(), "suggested": entry.name == suggested}
        for entry in CHAT_MODELS.values()
    ]
    if as_json:
        show_json({"in_use": in_use, "catalogue": rows})
        return
    for row in [] if name else rows:
        tags = "".join(f", {tag}" for tag in ("fetched", "suggested") if row[tag])
        show(f"{row['name']:13} {row['size']}, {row['licence']}{tags}\n{'':13} {row['about']}")
    show(f"In use: {in_use}")


@app.command()
def config(
    context: typer.Context,
    key: Annotated[str | None, typer.Argument(help="Such as model.threads.")] = None,
    value: Annotated[str | None, typer.Argument(help="Its new value.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show the settings, or change one."""
    home = home_of(context)
    settings = change_setting(home, key, value) if key and value is not None else load_settings(home)
    values = {f"{section}.{name}": v for section, table in settings.model_dump().items() for name, v in table.items()}
    if not (values := {name: v for name, v in values.items() if not key or name == fold_key(key)}):
        raise InputError(f"{key}: there is no such setting. `companion config` lists them.")
    if as_json:
        show_json(values)
    else:
        show("\n".join(f"{name} = {v}" for name, v in values.items()))


@app.command()
def doctor(context: typer.Context, as_json: AsJson = False) -> None:
    """Check the home, the backups, the settings, the models and the browser, and say how to mend them."""
    report = examine(home_of(context))
    if as_json:
        show_json(report)
    else:
        show("\n".join(report_lines(report)))
    raise typer.Exit(int(bool(report["problems"])))
