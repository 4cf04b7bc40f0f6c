"""`Catalogue`: the models, extras, creeds and character cards that a companion can be made from."""

from dataclasses import dataclass
from pathlib import Path

from companion.extras import EXTRAS, Extra, install
from companion.identity.card import Card, read_card
from companion.identity.creed import CreedFile, load_creed, shipped_creeds
from companion.model.catalogue import CHAT_MODELS
from companion.model.files import gguf_path
from companion.model.servers.address import USUAL, is_server


@dataclass(frozen=True)
class ListedModel:
    name: str
    title: str
    about: str
    size: str
    """Of the download, in words."""
    licence: str
    fetched: bool


class Catalogue:
    @staticmethod
    def models() -> dict[str, ListedModel]:
        """By name, the strongest first."""
        return {
            name: ListedModel(name, model.title, model.about, model.size, model.licence, gguf_path(name).exists())
            for name, model in CHAT_MODELS.items()
        }

    @staticmethod
    def servers() -> dict[str, str]:
        """The usual address of each kind of model server."""
        return dict(USUAL)

    @staticmethod
    def is_server(model: str) -> bool:
        return is_server(model)

    @staticmethod
    def extras() -> dict[str, Extra]:
        return dict(EXTRAS)

    @staticmethod
    def install(extra: str) -> None:
        install(extra)

    @staticmethod
    def creeds() -> dict[str, CreedFile]:
        """Those that are shipped, by name, the default first."""
        return shipped_creeds()

    @staticmethod
    def read_creed(path: str | Path) -> CreedFile:
        return load_creed(path)

    @staticmethod
    def read_card(path: str | Path) -> Card:
        return read_card(Path(path))
