"""Adding tool servers, and calling their tools with the user's consent."""

import json
import os
import re
import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from companion.agent.tool import AddedTool, QuestionError, Request, Result, ToolError, Toolset
from companion.errors import InputError
from companion.journal.markdown import escape
from companion.model.models import Models
from companion.sources.document import Document, Section
from companion.sources.excerpts import Passage
from companion.sources.finding import rank_within
from companion.store.database import Store
from companion.tools.servers.notation import notations
from companion.tools.servers.records import Offered, ToolServer, all_servers, erase_servers, save_server

if TYPE_CHECKING:
    from companion.tools.servers.connection import Connection

_LONGEST_SHOWN, _MOST_PASSAGES = 700, 4
_TOOL_NAME = re.compile(r"[\w./-]{1,128}", re.ASCII)


class ToolServers(Toolset):
    name = "servers"

    def __init__(self, store: Store, models: Models) -> None:
        self._store, self._models = store, models
        self._connections: dict[str, Connection] = {}
        self._lock = threading.Lock()

    def all(self) -> list[ToolServer]:
        return all_servers(self._store)

    def add(self, name: str, command: Sequence[str], variables: Sequence[str] = ()) -> ToolServer:
        """It is started once, to list its tools. One of the same name is replaced, and is no longer trusted."""
        self._store.require_writer()
        if not re.fullmatch(r"[\w-]{1,40}", name, re.ASCII):
            raise InputError(f"{name}: a server's name has up to 40 letters, digits, hyphens and underscores.")
        if isinstance(command, str) or not command or not command[0]:
            raise InputError("A server needs the command that starts it, as a list of words.")
        if not all(re.fullmatch(r"\w+", one) for one in variables):
            raise InputError("Give only the name of an environment variable. Its value is read each time, not stored.")
        server = ToolServer(name, tuple(command), str(Path.cwd()), tuple(variables), False, ())
        self._disconnect(name)
        try:
            tools = tuple(
                one for one in self._connect(server, threading.Event()).tools() if _TOOL_NAME.fullmatch(one.name)
            )
        finally:
            self._disconnect(name)
        if not tools:
            raise InputError(f"The tool server {name} has no tools.")
        save_server(self._store, server := replace(server, tools=tools))
        return server

    def remove(self, name: str) -> None:
        erase_servers(self._store, [self._get(name).name])
        self._disconnect(name)

    def trust(self, name: str, trusted: bool = True) -> None:
        save_server(self._store, replace(self._get(name), trusted=trusted))

    def close(self) -> None:
        for name in list(self._connections):
            self._disconnect(name)

    def added(self) -> dict[str, AddedTool]:
        tools = (self._as_tool(server, offered) for server in self.all() for offered in server.tools)
        return {tool.name: tool for tool in tools}

    def _get(self, name: str) -> ToolServer:
        if server := next((one for one in self.all() if one.name == name), None):
            return server
        raise InputError(f"There is no tool server called {name}.")

    def _as_tool(self, server: ToolServer, offered: Offered) -> AddedTool:
        folders = (Path(server.folder, word) for word in server.command[1:] if word)
        return AddedTool(
            name=f"{server.name}.{offered.name}",
            effect="goes outward",
            parameters={},
            run=partial(self._call, server, offered),
            toolset=self,
            question=None if server.trusted else partial(_consent, server, offered),
            looks_back=(),
            description=offered.description,
            schema=offered.schema,
            folders=tuple(str(path) for path in folders if os.path.isdir(path)),  # noqa: PTH112  (`is_dir` can raise)
            notations=notations,
        )

    def _call(self, server: ToolServer, offered: Offered, request: Request, /, **arguments: Any) -> Result:
        if not request.message:
            raise ToolError("A tool server may keep what it is sent, so none is used off the record.")
        if request.agreed is not None and request.agreed.get("command") != list(server.command):
            raise ToolError(f"The server {escape(server.name)} has been changed since you were asked.")
        succeeded, text = self._connect(server, request.stop).call(offered.name, arguments, request.stop)
        used, said = f"**{escape(offered.name)}** of **{escape(server.name)}**", _as_quotation(text)
        if not succeeded:
            raise ToolError(f"{used} failed.{said}")
        material = self._best_of(text, request.text) if offered.only_reads else []
        return Result(f"Used {used}.{_listed(arguments)}{said}", material=material, subject=request.text)

    def _best_of(self, text: str, asked: str) -> list[str]:
        passages = [Passage(one.text, "", "", "", "") for one in Document("", (Section("", text),)).passages()]
        if len(passages) > _MOST_PASSAGES:
            passages = [hit.passage for hit in rank_within(passages, asked, self._models.encoder)[:_MOST_PASSAGES]]
        return [" ".join(one.text.split()) for one in passages]

    def _connect(self, server: ToolServer, stop: threading.Event) -> "Connection":
        from companion.tools.servers.connection import Connection  # the SDK is slow to import

        with self._lock:
            if not ((found := self._connections.get(server.name)) and found.is_open):
                found = self._connections[server.name] = Connection(server, stop)
            return found

    def _disconnect(self, name: str) -> None:
        if (connection := self._connections.pop(name, None)) and connection.is_open:
            connection.close()


def _consent(server: ToolServer, offered: Offered, request: Request, /, **arguments: Any) -> QuestionError:
    question = f"Shall I use **{escape(offered.name)}** of **{escape(server.name)}**?{_listed(arguments)}"
    return QuestionError(question, binds={"command": list(server.command)})


def _listed(arguments: dict[str, Any]) -> str:
    """Each in full, since this is what the user agrees to."""
    lines = [f"- {escape(name)}: {escape(json.dumps(value, ensure_ascii=False))}" for name, value in arguments.items()]
    return "\n\n" + "\n".join(lines) if lines else ""


def _as_quotation(text: str) -> str:
    shown = text[:_LONGEST_SHOWN] + ("…" if len(text) > _LONGEST_SHOWN else "")
    return "\n\nIt said:\n\n> " + escape(shown).replace("\n", "\n> ") if shown else ""
