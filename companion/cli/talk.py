"""Commands for talking."""

import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from companion.api import Companion
from companion.cli.replies import as_data, receipt_lines, stream
from companion.cli.setup import announce_model
from companion.cli.terminal import AsJson, aside, brief, home_of, opened, show, show_json, with_offer
from companion.errors import CompanionError, InputError
from companion.journal.markdown import unescape

app = typer.Typer()
_HELP = (
    "/file PATH hands it a file; /retry answers again; /undo takes back what it just did; /new starts a new "
    "conversation; /good and /bad [comment] rate the reply; /off and /on switch the record; /quit leaves."
)


@app.command()
def say(
    context: typer.Context,
    text: Annotated[str, typer.Argument()] = "",
    new: Annotated[bool, typer.Option("--new", help="Start a new conversation first.")] = False,
    files: Annotated[list[Path] | None, typer.Option("--file", help="A document or picture to ask about.")] = None,
    audio: Annotated[Path | None, typer.Option(help="A recording to hear, in place of TEXT.")] = None,
    speak: Annotated[Path | None, typer.Option(help="A WAV file to speak the reply into.")] = None,
    as_json: AsJson = False,
) -> None:
    """Say one thing, and print the reply."""
    if audio and text:
        raise InputError("Give either TEXT or --audio, and not both.")
    if not (text or files or audio):
        raise InputError("The message is empty. Give TEXT, --file or --audio.")
    if speak and not speak.absolute().parent.is_dir():
        raise InputError(f"{speak.parent}: is no folder.")
    with opened(context, create=True) as companion:
        if speak:
            companion.voice.prepare_to_speak()
        if audio:
            if not (text := companion.voice.hear(audio)):
                raise InputError(f"{audio}: has no speech that could be made out.")
            aside(f"Heard: {text}")
        _introduce_model(context, companion)
        if new:
            companion.new_conversation()
        saying = partial(companion.say, text, files=files or ())
        reply = saying() if as_json else stream(saying)
        if as_json:
            show_json(as_data(reply) | ({"heard": text} if audio else {}))
        if speak:
            companion.voice.speak(reply.text, speak)


@app.command()
def chat(
    context: typer.Context,
    off_the_record: Annotated[bool, typer.Option("--off-the-record", help="Store nothing that is said.")] = False,
) -> None:
    """Talk in the terminal. Ctrl+C stops a reply, and Ctrl+D leaves."""
    with suppress(ImportError):
        import readline  # noqa: F401  (gives `input` line editing)
    with opened(context, create=True) as companion:
        _introduce_model(context, companion)
        companion.wake()
        companion.start()
        name = companion.identity.current.name
        aside(f"{name} is ready. {_HELP}")
        if not companion.history(1):
            stream(lambda on_text, stop, on_action: companion.greet(on_text, stop), name)
        companion.off_the_record = off_the_record
        with suppress(EOFError, KeyboardInterrupt):
            while (line := _ask("off the record> " if companion.off_the_record else "you> ")) not in ("/quit", "/exit"):
                try:
                    _obey(companion, line, name)
                except CompanionError as error:
                    aside(with_offer(error))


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
def lists(context: typer.Context, as_json: AsJson = False) -> None:
    """Show the lists, such as shopping and to-do. To change one, say so."""
    with opened(context) as companion:
        found = companion.lists()
    lines = ["\n".join([name, *(f"  - {item}" for item in items)]) for name, items in found.items()]
    if as_json:
        show_json(found)
    else:
        show("\n".join(lines) or "There are no lists.")


@app.command()
def undo(
    context: typer.Context,
    action: Annotated[int | None, typer.Argument(help="An action's id. Otherwise, all of the last reply's.")] = None,
) -> None:
    """Take back something that it did."""
    with opened(context) as companion:
        _undo(companion, action)


@app.command()
def inbox(context: typer.Context, as_json: AsJson = False) -> None:
    """List the messages that it began, such as reminders and news of a watched page."""
    with opened(context) as companion:
        messages = companion.inbox()
    lines = [f"{message.at:%Y-%m-%d %H:%M}  {unescape(message.text)}" for message in messages]
    if as_json:
        show_json([brief(message) for message in messages])
    else:
        show("\n\n".join(lines) or "The inbox is empty.")


def _ask(prompt: str) -> str:
    return input(prompt if sys.stdin.isatty() else "").strip()


def _obey(companion: Companion, line: str, name: str) -> None:
    command, _, comment = line.partition(" ")
    if line == "/retry":
        stream(companion.retry, name)
    elif command == "/file":
        stream(partial(companion.say, "", files=[comment.strip().strip("'\"")]), name)
    elif line == "/undo":
        _undo(companion, None)
    elif line == "/new":
        companion.new_conversation()
        aside("A new conversation. The history and its memory stay.")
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
        stream(partial(companion.say, line), name)


def _introduce_model(context: typer.Context, companion: Companion) -> None:
    announce_model(home_of(context))
    if better := companion.better_model():
        aside(
            f"This computer can run {better}, which understands much more. To switch, run `companion model {better}`."
        )


def _undo(companion: Companion, number: int | None) -> None:
    replies = [companion.reply(message.id) for message in companion.history(2) if message.voice == "self"]
    last = [action.id for reply in replies[-1:] for action in reply.actions if action.id and action.can_undo]
    if not (numbers := last if number is None else [number]):
        raise InputError("The last reply did nothing that can be undone.")
    for one in reversed(numbers):
        show(receipt_lines(companion.undo(one)))
