"""`Companion`'s calls for tools and for its voice."""

from collections.abc import Sequence

from companion.agent.tool import Effect
from companion.app import App
from companion.tools.servers.records import ToolServer
from companion.voice.voice import Voice


class ConnectionCalls:
    _app: App

    def tools(self) -> dict[str, Effect]:
        runner = self._app.tools
        return {tool.name: tool.effect for tool in (*runner.tools.values(), *runner.added().values())}

    def tool_servers(self) -> list[ToolServer]:
        return self._app.tool_servers.all()

    def add_tool_server(self, name: str, command: Sequence[str], variables: Sequence[str] = ()) -> ToolServer:
        """An MCP server, by the command that starts it and the names of the environment variables that it needs."""
        return self._app.tool_servers.add(name, command, variables)

    def remove_tool_server(self, name: str) -> None:
        self._app.tool_servers.remove(name)

    def trust_tool_server(self, name: str, trusted: bool = True) -> None:
        """Its tools then run without asking."""
        self._app.tool_servers.trust(name, trusted)

    @property
    def voice(self) -> Voice:
        return self._app.voice

    def may_act_on(self, text: str) -> bool:
        """Whether saying this might change something. Heard words that might are shown before they are sent."""
        return self._app.conversation.may_act_on(text)
