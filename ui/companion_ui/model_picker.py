"""Choosing a language model, with its size and licence in view."""

from pathlib import Path

from PySide6.QtWidgets import QComboBox, QFileDialog, QWidget

from companion.api import Catalogue, ListedModel
from companion_ui.bridge import Bridge
from companion_ui.server_dialog import ModelServerDialog
from companion_ui.widgets import button, column, label, row_led_by


def terms(model: ListedModel) -> str:
    download = "Already on this computer" if model.fetched else f"One download of {model.size}"
    return f"{download}. Licence: {model.licence}."


class ModelPicker(QWidget):
    def __init__(self, bridge: Bridge, chosen: str) -> None:
        super().__init__()
        self._bridge = bridge
        self._list, self._about = QComboBox(), label("", "faint")
        self._list.setAccessibleName("Language model")
        self._models = Catalogue.models()
        for model in self._models.values():
            self._list.addItem(model.title, model.name)
        self._list.currentIndexChanged.connect(self._describe)
        top = row_led_by(
            self._list, button("My own GGUF…", self._choose_file), button("My server…", self._choose_server)
        )
        self.setLayout(column(top, self._about, spacing=5))
        self.choose(chosen)

    @property
    def chosen(self) -> str:
        return str(self._list.currentData())

    def choose(self, model: str) -> None:
        if self._list.findData(model) < 0:
            self._list.addItem(model if Catalogue.is_server(model) else Path(model).name, model)
        self._list.setCurrentIndex(self._list.findData(model))
        self._describe()

    def _describe(self) -> None:
        if model := self._models.get(self.chosen):
            self._about.setText(f"{model.about} {terms(model)}")
        else:
            self._about.setText(self.chosen)

    def _choose_file(self) -> None:
        if path := QFileDialog.getOpenFileName(self, "Choose a chat model", filter="GGUF models (*.gguf)")[0]:
            self.choose(path)

    def _choose_server(self) -> None:
        if (dialog := ModelServerDialog(self, self._bridge)).ask():
            self.choose(dialog.chosen)
