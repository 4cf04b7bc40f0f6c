"""The tool servers that the user has added. Their tools are kept too, so that none is started until it is needed."""

import json
from collections.abc import Callable, Collection
from dataclasses import asdict, dataclass
from typing import Any

from companion.store.database import Store


@dataclass(frozen=True)
class Offered:
    """A tool as its server describes it. Every word is a stranger's."""

    name: str
    description: str
    schema: dict[str, Any]
    only_reads: bool


@dataclass(frozen=True)
class ToolServer:
    name: str
    command: tuple[str, ...]
    folder: str
    """Where it was added, and so where it is started."""
    variables: tuple[str, ...]
    """Names of the environment variables that it is given. Their values are not stored."""
    trusted: bool
    tools: tuple[Offered, ...]


def all_servers(store: Store) -> list[ToolServer]:
    sql = "SELECT name, command, folder, variables, trusted, tools FROM tool_servers ORDER BY name"
    return [
        ToolServer(
            name,
            tuple(json.loads(command)),
            folder,
            tuple(variables.split()),
            bool(trusted),
            tuple(Offered(**tool) for tool in json.loads(tools)),
        )
        for name, command, folder, variables, trusted, tools in store.tuples(sql)
    ]


def save_server(store: Store, server: ToolServer) -> None:
    command, tools = (json.dumps(one, ensure_ascii=False) for one in (server.command, [*map(asdict, server.tools)]))
    row = [server.name, command, server.folder, " ".join(server.variables), server.trusted, tools]
    store.execute("INSERT OR REPLACE INTO tool_servers VALUES (?, ?, ?, ?, ?, ?)", row)


def servers_mentioning(store: Store, mentions: Callable[[str], bool]) -> list[str]:
    return [one.name for one in all_servers(store) if mentions(" ".join([one.name, one.folder, *one.command]))]


def erase_servers(store: Store, names: Collection[str]) -> None:
    for name in names:
        store.execute("DELETE FROM tool_servers WHERE name = ?", [name])
