"""`Home`: what a front end does to a companion's folder, whether or not the companion is open."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from companion.clock import SystemClock
from companion.config import Settings, change_setting, holds_at_once, load_settings
from companion.documents import read_text
from companion.events import OnProgress, unwatched
from companion.home.birth import has_companion
from companion.home.doctor import examine, report_lines
from companion.home.safekeeping import Restored, move_home, restore
from companion.journal.markdown import CITATION, unescape
from companion.journal.pages import LARGEST_PAGE, latest_day
from companion.model.files import resolve
from companion.model.models import chosen_model
from companion.model.servers.address import Address
from companion.model.servers.probing import models_at, probe
from companion.paths import is_usual_home
from companion.store.backups import FOLDER, automatic
from companion.store.encryption import is_encrypted


@dataclass(frozen=True)
class JournalPage:
    markdown: str
    """Without front matter or footnotes. A citation is a link to `evidence:KEY`."""
    evidence: Mapping[str, str]
    """The plain words of each footnote, by key."""


@dataclass(frozen=True)
class Home:
    """Its properties are instant, and its methods read or write the disk."""

    path: Path

    @property
    def backups_folder(self) -> Path:
        return self.path / FOLDER

    @property
    def journal_folder(self) -> Path:
        return self.path / "journal"

    def has_companion(self) -> bool:
        return has_companion(self.path)

    def settings(self) -> Settings:
        return load_settings(self.path)

    def change_setting(self, key: str, value: Any) -> bool:
        """`key` is `section.name`. Returns whether an open companion takes the change up without being reopened."""
        change_setting(self.path, key, value)
        return holds_at_once(key)

    def model(self) -> str:
        """A catalogue name, a GGUF's path or a server's address. With none chosen, what suits this computer."""
        return chosen_model(self.settings())

    def use_model(self, model: str) -> None:
        """From the next time that the companion is opened."""
        change_setting(self.path, "model.name", resolve(model))

    def server_models(self, address: str) -> dict[str, str]:
        """The whole address of each of a server's models, by name."""
        dialect, models = models_at(where := Address.of(address), self.settings().model)
        dialect.wire.close()
        return {name: str(replace(where, model=name if len(models) > 1 else "")) for name in models}

    def try_server(self, address: str) -> list[str]:
        """What it is, and what is off or weaker on it."""
        server = probe(Address.of(address), self.settings().model)
        server.dialect.wire.close()
        return [f"{server.dialect.title} has {Path(server.dialect.model).name}.", *server.lacks()]

    def backups(self) -> list[datetime]:
        """When each automatic backup was made, oldest first."""
        return [at.astimezone() for at in automatic(self.path).values()]

    def restore(
        self, source: Path | None = None, on_progress: OnProgress = unwatched, *, passphrase: str | None = None
    ) -> Restored:
        """From a backup or an export, or else the latest automatic backup. The companion must be closed."""
        return restore(self.path, source, SystemClock().now(), on_progress, passphrase)

    @staticmethod
    def needs_passphrase(backup: Path) -> bool:
        return is_encrypted(backup)

    def can_move(self) -> bool:
        """False for a home that was named by `--home` or COMPANION_HOME."""
        return is_usual_home(self.path)

    def move(self, folder: Path, on_progress: OnProgress = unwatched) -> None:
        """Make `folder` the usual home. A companion that lives there is used; otherwise this one, closed, moves."""
        move_home(self.path, folder, on_progress)

    def check_up(self, on_progress: OnProgress = unwatched) -> list[str]:
        """The lines that `companion doctor` prints."""
        return report_lines(examine(self.path, on_progress))

    def journal_page(self, path: Path | None = None) -> JournalPage | None:
        """The latest day's if `path` is not given or not there. None while the journal is empty."""
        if not (path and path.exists()):
            path = latest_day(self.journal_folder, SystemClock().now().date())
        if not path:
            return None
        text, footnote = read_text(path, LARGEST_PAGE), rf"(?m)^{CITATION.pattern}: (.*)\n?"
        evidence = {key: unescape(words) for key, words in re.findall(footnote, text)}
        body = re.sub(footnote, "", re.sub(r"(?s)\A---\n.*?\n---\n", "", text))
        return JournalPage(CITATION.sub(r"[°](evidence:\1)", body), evidence)
