"""Commands for other programs: tool servers, serving its memory, the calendar file, and extras."""

import shlex
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from companion import extras
from companion.cli.terminal import AsJson, Status, aside, existing_home, opened, show, show_json
from companion.clock import SystemClock
from companion.config import load_settings
from companion.model.models import backend_for, chosen_model

app, tools = typer.Typer(), typer.Typer()
app.add_typer(tools, name="tools")


@tools.callback(invoke_without_command=True)
def list_tools(context: typer.Context, as_json: AsJson = False) -> None:
    """List the tools that it can use, each with its effect, or add a server of more."""
    if context.invoked_subcommand:
        return
    with opened(context) as companion:
        found, servers = companion.tools(), companion.tool_servers()
    if as_json:
        show_json([{"name": name, "effect": effect} for name, effect in found.items()])
        return
    width = max(map(len, found))
    show("\n".join(f"{name:{width}}  {effect}" for name, effect in found.items()))
    for server in servers:
        show(f"Server {server.name}, {'trusted' if server.trusted else 'asks each time'}: {shlex.join(server.command)}")


@tools.command()
def add(
    context: typer.Context,
    name: str,
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND...")],
    env: Annotated[list[str] | None, typer.Option(help="The name of an environment variable to pass on.")] = None,
) -> None:
    """Add an MCP server, by the command that starts it. It runs with all your rights."""
    with opened(context, create=True) as companion:
        server = companion.add_tool_server(name, command, env or ())
    show(f"Added {name}, with {', '.join(tool.name for tool in server.tools)}.")
    aside(f"It asks before each use. `companion tools trust {name}` ends that.")


@tools.command()
def remove(context: typer.Context, name: str) -> None:
    """Take an MCP server off the list."""
    with opened(context) as companion:
        companion.remove_tool_server(name)


@tools.command()
def trust(
    context: typer.Context, name: str, revoke: Annotated[bool, typer.Option("--revoke", help="Ask again.")] = False
) -> None:
    """Let a server's tools run without asking each time."""
    with opened(context) as companion:
        companion.trust_tool_server(name, not revoke)


@app.command()
def mcp(context: typer.Context) -> None:
    """Serve its memory, read-only, over MCP on standard input and output."""
    from companion.home.serving import memory_server  # the SDK is slow to import

    settings = load_settings(home := existing_home(context))
    aside("Serving its memory. The program that asks may send what it gets to a model elsewhere.")
    with closing(backend_for(chosen_model(settings), settings, Status())) as backend:
        memory_server(home, backend.encoder, SystemClock()).run()


@app.command()
def calendar(context: typer.Context, file: Annotated[Path, typer.Argument(metavar="FILE.ics")]) -> None:
    """Write its reminders as a calendar. The setting calendar.file keeps one up to date."""
    with opened(context) as companion:
        companion.export_reminders(file)
        show(f"Reminders written to {file}: {len(companion.reminders()):,}.")


@app.command()
def install(name: Annotated[str | None, typer.Argument(metavar="EXTRA")] = None, as_json: AsJson = False) -> None:
    """List the extras, or download and install one."""
    if name:
        if extra := extras.EXTRAS.get(name.lower()):
            aside(f"Installing. {extra.about}")
        extras.install(name)
    rows = [{"name": one.name, "about": one.about, "installed": one.is_installed} for one in extras.EXTRAS.values()]
    lines = (f"{row['name']:6} {row['about']}{' Installed.' if row['installed'] else ''}" for row in rows)
    if as_json:
        show_json(rows)
    else:
        show("\n".join(lines))
