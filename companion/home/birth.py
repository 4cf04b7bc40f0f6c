"""Opening a home, and creating its companion if it has none."""

import os
from dataclasses import dataclass
from pathlib import Path

from companion.clock import Clock
from companion.config import Settings, change_setting, load_settings
from companion.documents import validate
from companion.identity.card import read_card
from companion.identity.creed import DEFAULT_CREED, Creed, Self, load_creed
from companion.identity.record import give_birth, is_born
from companion.model.files import resolve
from companion.model.models import chosen_model
from companion.store.backups import STAGED
from companion.store.database import Store, exists

Given = str | os.PathLike[str] | None


def has_companion(home: Path) -> bool:
    if not exists(home):
        return False
    store = Store(home)
    try:
        return is_born(store)
    finally:
        store.close()


@dataclass(frozen=True)
class Birth:
    home: Path
    model: Given = None
    creed: Given = None
    card: Given = None
    name: str | None = None
    user: str | None = None

    def open(self, clock: Clock) -> tuple[Store, Settings]:
        """Every input is checked before anything is written."""
        if (self.home / STAGED).exists():
            Store(self.home).close()  # which finishes a restore, settings and all
        settings = load_settings(self.home)
        if self.model:
            model = settings.model.model_copy(update={"name": resolve(os.fspath(self.model))})
            settings = settings.model_copy(update={"model": model})
        identity = None if exists(self.home) else self.identity()
        store = Store(self.home)
        try:
            if not is_born(store):
                creed, original, card = identity or self.identity()
                if self.user:
                    change_setting(self.home, "chat.user_name", self.user)
                settings = change_setting(self.home, "model.name", chosen_model(settings))
                give_birth(store, creed, original, clock.now(), card)
        except BaseException:
            store.close()
            raise
        return store, settings

    def identity(self) -> tuple[Creed, Self, str]:
        file = load_creed(os.fspath(self.creed or DEFAULT_CREED))
        card = read_card(Path(self.card), self.name) if self.card else None
        original = card.as_self(file.self) if card else file.self
        if self.name:
            original = validate(Self, original.model_dump() | {"name": self.name}, "The companion")
        return file.creed, original, card.source if card else ""
