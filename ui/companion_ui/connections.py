"""In Settings: the tool servers that the user has added, and the extras."""

import os
import shlex
from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from companion.api import Catalogue, Companion, InputError, Progress, ToolServer
from companion_ui.bridge import Bridge
from companion_ui.dialogs import FormDialog, field
from companion_ui.widgets import Banner, button, clear, column, frame, label, row, row_led_by

_WARNING = "An MCP server is a program that runs with all your rights, so add only one that you trust."


class ToolServerDialog(FormDialog):
    def __init__(self, parent: QWidget, bridge: Bridge) -> None:
        self._name, self._variables = QLineEdit(placeholderText="time"), QLineEdit(placeholderText="Optional")
        self._command = QLineEdit(placeholderText="uvx mcp-server-time")
        parts = [field("Name", self._name), field("The command that starts it", self._command)]
        parts.append(field("Names of environment variables that it needs", self._variables))
        super().__init__(parent, bridge, "Add a tool server", [label(_WARNING, "faint"), *parts])

    def saver(self) -> Callable[[Companion], object]:
        name, command, variables = self._name.text().strip(), self._command.text(), self._variables.text()
        return lambda companion: companion.add_tool_server(name, _words(command), variables.replace(",", " ").split())


def _words(command: str) -> list[str]:
    """On Windows a backslash is part of a path."""
    try:
        return shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
    except ValueError:
        raise InputError("The command has a quotation mark that is not closed.") from None


class ToolServersPane(QWidget):
    def __init__(self, bridge: Bridge, banner: Banner) -> None:
        super().__init__()
        self._bridge, self._banner, self._rows = bridge, banner, column()
        about = label(
            "An MCP server gives it more tools. It asks before each use, unless you trust that server.", "faint"
        )
        self.setLayout(column(about, self._rows, row(button("Add a tool server…", self._add), None)))

    def showEvent(self, _: QShowEvent) -> None:
        self._change(lambda _: None)

    def _change(self, work: Callable[[Companion], object]) -> None:
        def then_list() -> list[ToolServer]:
            work(self._bridge.companion)
            return self._bridge.companion.tool_servers()

        self._bridge.run(then_list, self._show, self._banner.tell)

    def _show(self, servers: list[ToolServer]) -> None:
        clear(self._rows)
        for server in servers:
            trust = QCheckBox("Trust")
            trust.setAccessibleName(f"Trust {server.name}")
            trust.setChecked(server.trusted)
            trust.clicked.connect(partial(self._trust, server.name, trust))
            remove = button("Remove", partial(self._change, partial(Companion.remove_tool_server, name=server.name)))
            about = f"{shlex.join(server.command)}\n{', '.join(tool.name for tool in server.tools)}"
            line = row_led_by(column(label(server.name), label(about, "faint"), spacing=0), trust, remove, spacing=12)
            self._rows.addWidget(frame("", line))

    def _trust(self, name: str, box: QCheckBox) -> None:
        self._change(partial(Companion.trust_tool_server, name=name, trusted=box.isChecked()))

    def _add(self) -> None:
        if ToolServerDialog(self, self._bridge).ask():
            self._change(lambda _: None)


class ExtrasPane(QWidget):
    def __init__(self, bridge: Bridge, banner: Banner) -> None:
        super().__init__()
        self._bridge, self._banner, self._rows = bridge, banner, column()
        self.setLayout(self._rows)

    def showEvent(self, _: QShowEvent) -> None:
        self._bridge.run(_installed, self._show)

    def _show(self, installed: dict[str, bool]) -> None:
        self._banner.end_progress()
        clear(self._rows)
        for name, extra in Catalogue.extras().items():
            action = button("Installed" if installed[name] else "Install", partial(self._install, name))
            action.setAccessibleName(f"Install {name}")
            action.setEnabled(not installed[name])
            line = row_led_by(label(extra.about), action, spacing=16)
            self._rows.addWidget(frame("", line))

    def _install(self, name: str) -> None:
        def work() -> dict[str, bool]:
            Catalogue.install(name)
            return _installed()

        self._banner.show_progress(Progress(f"Installing {name}"))
        self._bridge.run(work, self._show, self._banner.tell)


def _installed() -> dict[str, bool]:
    return {name: extra.is_installed for name, extra in Catalogue.extras().items()}
