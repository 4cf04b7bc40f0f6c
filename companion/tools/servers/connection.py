"""One life of an MCP server's process. The SDK is asynchronous, so each has a thread and a loop of its own."""

import asyncio
import json
import os
import tempfile
import threading
import time
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import Any, TypeVar

import anyio
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.stdio import stdio_client

from companion.documents import clean
from companion.errors import InputError, in_words
from companion.memory.text import shorten
from companion.tools.servers.records import Offered, ToolServer

T = TypeVar("T")
SECONDS_TO_START, SECONDS_A_CALL = 60, 60
MOST_TOOLS, LARGEST_SCHEMA, LONGEST_RESULT = 200, 50_000, 200_000
_POLL_SECONDS = 0.05


class Connection:
    def __init__(self, server: ToolServer, stop: threading.Event) -> None:
        self._server, self._unwanted, self._loop = server, asyncio.Event(), asyncio.new_event_loop()
        self._complaints = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115  (`close` closes it)
        started: Future[Client] = Future()
        self._thread = threading.Thread(target=self._run, args=[started], daemon=True)
        self._thread.start()
        self.is_open = True
        self._client = self._wait(started, SECONDS_TO_START, stop)

    def tools(self) -> tuple[Offered, ...]:
        found: list[Offered] = []
        cursor = None
        for _ in range(MOST_TOOLS):
            page = self._ask(self._client.list_tools(cursor=cursor), threading.Event())
            found += [_offered(tool) for tool in page.tools if len(json.dumps(tool.input_schema)) <= LARGEST_SCHEMA]
            if len(found) > MOST_TOOLS or not (cursor := page.next_cursor):
                break
        if len(found) > MOST_TOOLS:
            raise InputError(f"{self._server.name}: has more than the limit of {MOST_TOOLS} tools.")
        return tuple(found)

    def call(self, tool: str, arguments: dict[str, Any], stop: threading.Event) -> tuple[bool, str]:
        """Whether it succeeded, and what it said."""
        result = self._ask(self._client.call_tool(tool, arguments), stop)
        parts = [
            getattr(getattr(part, "resource", part), "text", f"({part.type}, which it cannot read)")
            for part in result.content
        ]
        text = "\n".join(parts) or json.dumps(result.structured_content or "").strip('"')
        return not result.is_error, clean(text[:LONGEST_RESULT])

    def close(self) -> None:
        """Returns once the process has ended."""
        self.is_open = False
        with suppress(RuntimeError):  # the loop has ended
            self._loop.call_soon_threadsafe(self._unwanted.set)
        self._thread.join()
        self._complaints.close()

    def _run(self, started: Future[Client]) -> None:
        async def stay_connected() -> None:
            server = self._server
            given = {name: os.environ[name] for name in server.variables if name in os.environ}
            folder = server.folder if os.path.isdir(server.folder) else None  # noqa: PTH112
            how = StdioServerParameters(command=server.command[0], args=[*server.command[1:]], env=given, cwd=folder)
            async with Client(stdio_client(how, self._complaints)) as client:
                started.set_result(client)
                await anyio.sleep_forever()

        async def serve() -> None:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(stay_connected)
                await self._unwanted.wait()
                tasks.cancel_scope.cancel()

        try:
            with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                runner.run(serve())
        except Exception as error:  # whatever a server sends, only its own calls may fail of it
            if not started.done():
                started.set_exception(error)

    def _ask(self, work: Any, stop: threading.Event) -> Any:
        if not self._thread.is_alive():
            work.close()
            raise self._failure("has ended")
        return self._wait(asyncio.run_coroutine_threadsafe(work, self._loop), SECONDS_A_CALL, stop)

    def _wait(self, answer: Future[T], seconds: float, stop: threading.Event) -> T:
        deadline = time.monotonic() + seconds
        while not wait([answer], _POLL_SECONDS).done:
            if stop.is_set() or time.monotonic() > deadline:
                raise self._failure("was stopped" if stop.is_set() else f"gave no answer in {seconds:g} seconds")
        try:
            return answer.result()
        except Exception as error:
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            cause = error.message if isinstance(error, MCPError) else in_words(error)
            raise self._failure(f"failed: {shorten(clean(cause), 200).rstrip('.')}") from None

    def _failure(self, what: str) -> InputError:
        """The next call starts it afresh."""
        self._complaints.seek(0)
        last = shorten(clean(self._complaints.read(LONGEST_RESULT)).rpartition("\n")[2], 200)
        self.close()
        return InputError(f"The tool server {self._server.name} {what}." + (f" Its last words: {last}" if last else ""))


def _offered(tool: Any) -> Offered:
    only_reads = bool(tool.annotations and tool.annotations.read_only_hint)
    description = shorten(" ".join(clean(tool.description or tool.title or "").split()), 600)
    return Offered(tool.name, description, tool.input_schema, only_reads)
