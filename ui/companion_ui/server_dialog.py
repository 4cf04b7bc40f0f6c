"""Choosing a model on a server that the user runs."""

from functools import partial

from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from companion.api import Catalogue
from companion_ui.bridge import Bridge, Failure
from companion_ui.dialogs import Dialog, field
from companion_ui.widgets import Banner, button, row

_TITLES = {"ollama": "Ollama", "llama-server": "llama-server", "lm-studio": "LM Studio", "vllm": "vLLM"}


class ModelServerDialog(Dialog):
    def __init__(self, parent: QWidget, bridge: Bridge) -> None:
        self._bridge, self._address, self._models, self._banner = bridge, QLineEdit(), QComboBox(), Banner()
        self._address.setPlaceholderText("http://127.0.0.1:8080/v1")
        usual = [button(_TITLES[name], partial(self._connect, at)) for name, at in Catalogue.servers().items()]
        parts = [row(*usual), field("Or its address, and then Enter", self._address), field("Its model", self._models)]
        super().__init__(parent, "Your model server", [*parts, self._banner], "Use this one", style="")
        self.chosen = ""
        self._address.returnPressed.connect(lambda: self._connect(self._address.text().strip()))
        self._models.activated.connect(self._try)
        self.go.setEnabled(False)

    def _connect(self, address: str) -> None:
        self._address.setText(address)
        self._models.clear()
        self._wait("Looking for it…")
        self._bridge.attempt(partial(self._bridge.home.server_models, address), self._list, self._failed)

    def _list(self, models: dict[str, str]) -> None:
        self._models.clear()
        for name, address in models.items():
            self._models.addItem(name, address)
        if models:
            self._try()
        else:
            self._banner.show_message("It has no model.", {})

    def _try(self) -> None:
        self._wait("Finding out what it can do…")
        address = self._models.currentData()
        self._bridge.attempt(
            partial(self._bridge.home.try_server, address), partial(self._tried, address), self._failed
        )

    def _tried(self, address: str, lines: list[str]) -> None:
        if address == self._models.currentData():
            self.chosen = address
            self._banner.show_message("\n".join(lines), {}, failed=False)
            self.go.setEnabled(True)

    def _wait(self, text: str) -> None:
        self.go.setEnabled(False)
        self._banner.show_message(text, {}, failed=False)

    def _failed(self, failure: Failure) -> None:
        agree = {f"Send it all to {failure.remote_host}": partial(self._agree, failure.remote_host)}
        self._banner.show_message(failure.text, agree if failure.remote_host else {})

    def _agree(self, host: str) -> None:
        again = self._try if self._models.count() else partial(self._connect, self._address.text())
        self._bridge.attempt(
            partial(self._bridge.home.change_setting, "model.remote", host), lambda _: again(), self._failed
        )
