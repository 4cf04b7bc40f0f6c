"""What the commands share: the home, progress bars, questions and output."""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, is_dataclass
from datetime import date
from pathlib import Path
from typing import Annotated, Any

import typer
from rich import progress as bars
from rich.console import Console

from companion.api import Companion
from companion.errors import InputError, ModelError, in_words
from companion.events import Announced, Event, Notice, Progress
from companion.home.birth import has_companion
from companion.journal.markdown import unescape
from companion.memory.episodes import Memory
from companion.memory.text import shorten
from companion.paths import home_folder

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]


def home_of(context: typer.Context) -> Path:
    return home_folder(context.obj)


def existing_home(context: typer.Context) -> Path:
    if not has_companion(home := home_of(context)):
        raise InputError(f"{home}: no companion lives here yet. Start one with `companion init`.")
    return home


def plain(text: str) -> str:
    """Nothing that a model or a file says may reach the terminal as an escape sequence."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)


def show(text: str = "", end: str = "\n") -> None:
    print(plain(text), end=end, flush=True)


def aside(text: str) -> None:
    print(plain(text), file=sys.stderr, flush=True)


def with_offer(error: Exception, command: str = "companion model") -> str:
    offer = error.offer if isinstance(error, ModelError) else None
    return in_words(error) + (f" Run `{command} {offer}`." if offer else "")


def show_json(value: Any) -> None:
    def encode(item: Any) -> Any:
        if is_dataclass(item) and not isinstance(item, type):
            return asdict(item)
        return item.isoformat() if isinstance(item, date) else str(item)

    print(json.dumps(value, default=encode, indent=2))


def show_result(value: Any, text: str, as_json: bool) -> None:
    if as_json:
        show_json(value)
    else:
        show(text)


def brief(memory: Memory) -> dict[str, Any]:
    return {name: getattr(memory, name) for name in ("id", "text", "speaker", "at", "source")}


def one_line(memory: Memory) -> str:
    return f"#{memory.id}  {memory.at:%Y-%m-%d %H:%M}  {memory.speaker}: {shorten(memory.text, 200)}"


def setting_pair(text: str, option: str, example: str = "life.messages_per_day=2") -> tuple[str, str]:
    key, sign, value = text.partition("=")
    if not sign:
        raise InputError(f"{option}: needs a setting and its value, such as {example}.")
    return key.strip(), value


def agrees(question: str) -> bool:
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def confirm(question: str, yes: bool) -> None:
    """Exits with 1 unless the answer is yes."""
    if not yes and not agrees(question):
        aside("Nothing was changed. Pass --yes to go ahead without being asked.")
        raise typer.Exit(1)


class Status:
    """Progress on standard error: a bar on a terminal, and otherwise a line per step."""

    def __init__(self) -> None:
        self._label = ""
        columns = bars.TextColumn("{task.description}", markup=False), bars.BarColumn(), bars.TaskProgressColumn()
        self._bar = bars.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)

    def __call__(self, event: Event) -> None:
        if not isinstance(event, Progress):
            self.close()
            if isinstance(event, Notice | Announced):
                aside(unescape(event.text) if isinstance(event, Announced) else event.text)
        elif sys.stderr.isatty():
            if event.label != self._label:
                self.close()
                self._bar.add_task(plain(event.label), total=None)
                self._bar.start()
            self._bar.update(self._bar.task_ids[0], completed=event.done, total=event.total or None)
        elif event.label != self._label:
            aside(f"{event.label}…")
        self._label = event.label if isinstance(event, Progress) else ""

    def close(self) -> None:
        for task in self._bar.task_ids:
            self._bar.stop()
            self._bar.remove_task(task)


@contextmanager
def opened(context: typer.Context, *, create: bool = False, **birth: Any) -> Iterator[Companion]:
    home = home_of(context) if create else existing_home(context)
    with Companion.open(home, **birth) as companion, closing(Status()) as status:
        companion.subscribe(status)
        yield companion
