"""Commands for talking."""

import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Annotated

import typer

from companion.agent.conversation import Reply
from companion.api import Companion
from companion.cli.setup import announce_model
from companion.cli.terminal import AsJson, aside, brief, home_of, one_line, opened, show, show_json
from companion.errors import CompanionError
from companion.journal.markdown import unescape

app = typer.Typer()
_HELP = "/retry answers again; /good and /bad [comment] rate the reply; /off and /on switch the record; /quit leaves."


@app.command()
def say(context: typer.Context, text: str, as_json: AsJson = False) -> None:
    """Say one thing, and print the reply."""
    with opened(context, create=True) as companion:
        announce_model(home_of(context))
        if as_json:
            reply = companion.say(text)
            show_json(vars(reply) | {"recalled": [brief(memory) for memory in reply.recalled]})
        else:
            _stream(partial(companion.say, text))


@app.command()
def chat(
    context: typer.Context,
    off_the_record: Annotated[bool, typer.Option("--off-the-record", help="Store nothing that is said.")] = False,
) -> None:
    """Talk in the terminal. Ctrl+C stops a reply, and Ctrl+D leaves."""
    with suppress(ImportError):
        import readline  # noqa: F401  (gives `input` line editing)
    with opened(context, create=True) as companion:
        announce_model(home_of(context))
        companion.wake()
        companion.start()
        name = companion.identity.current.name
        aside(f"{name} is ready. {_HELP}")
        if not companion.history(1):
            _stream(companion.greet, name)
        companion.off_the_record = off_the_record
        with suppress(EOFError, KeyboardInterrupt):
            while (line := _ask("off the record> " if companion.off_the_record else "you> ")) not in ("/quit", "/exit"):
                try:
                    _obey(companion, line, name)
                except CompanionError as error:
                    aside(str(error))


@app.command()
def interview(context: typer.Context) -> None:
    """Answer a few questions, so that it starts out knowing you. Enter skips one."""

    def ask(question: str) -> str | None:
        show(question)
        with suppress(EOFError):
            return _ask("you> ")
        return None

    with opened(context, create=True) as companion:
        companion.interview(ask)


@app.command()
def reminders(
    context: typer.Context,
    cancel: Annotated[int | None, typer.Option(help="Cancel the reminder with this number.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the reminders that are pending. To set one, say so."""
    with opened(context) as companion:
        if cancel is not None:
            companion.cancel_reminder(cancel)
        pending = companion.reminders()
    if as_json:
        show_json([{key: getattr(one, key) for key in ("id", "text", "due", "repeats")} for one in pending])
    else:
        show("\n".join(f"#{one.id}  {one.when}  {one.text}" for one in pending) or "No reminders are pending.")


@app.command()
def inbox(context: typer.Context, as_json: AsJson = False) -> None:
    """List the messages that it began, such as reminders and news of a watched page."""
    with opened(context) as companion:
        messages = companion.inbox()
    lines = [f"{message.at:%Y-%m-%d %H:%M}  {unescape(message.text)}" for message in messages]
    show_json([brief(message) for message in messages]) if as_json else show(
        "\n\n".join(lines) or "The inbox is empty."
    )


def _ask(prompt: str) -> str:
    return input(prompt if sys.stdin.isatty() else "").strip()


def _obey(companion: Companion, line: str, name: str) -> None:
    command, _, comment = line.partition(" ")
    if line == "/retry":
        _stream(companion.retry, name)
    elif line in ("/off", "/on"):
        companion.off_the_record = line == "/off"
    elif line == "/help":
        aside(_HELP)
    elif command in ("/good", "/bad") and companion.off_the_record:
        aside("Nothing is stored off the record, ratings included.")
    elif command in ("/good", "/bad"):
        companion.rate(max((message.id for message in companion.history(1)), default=0), command == "/good", comment)
        aside("Noted.")
    elif line:
        _stream(partial(companion.say, line), name)


def _stream(speak: Callable[..., Reply], name: str = "") -> None:
    stop, lead = threading.Event(), [f"{name}> "] if name else []

    def on_text(piece: str) -> None:
        show((lead.pop() if lead else "") + piece, end="")

    def interrupt(*_: object) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()

    before = signal.signal(signal.SIGINT, interrupt)
    try:
        reply = speak(on_text=on_text, stop=stop)
    finally:
        signal.signal(signal.SIGINT, before)
        show()
    for line in (*(f"  recalled {one_line(memory)}" for memory in reply.recalled), *reply.notices):
        aside(line)
