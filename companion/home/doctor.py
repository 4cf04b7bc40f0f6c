"""A look at all that a companion needs, changing none of it. Each problem says how to mend it."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from companion import system
from companion.browser.chromium import find_browser
from companion.browser.policy import Policy
from companion.config import FILE as SETTINGS
from companion.config import Settings, load_settings
from companion.errors import CancelledError, CompanionError, in_words
from companion.events import OnProgress, Progress, unwatched
from companion.identity.probes import load_probes
from companion.identity.record import is_born, load_identity
from companion.identity.snapshots import Snapshots
from companion.journal.check import audit
from companion.journal.pages import Journal
from companion.life.presence import FEED
from companion.memory.episodes import Episodes
from companion.memory.feed import read_feed
from companion.model.catalogue import CHAT_MODELS
from companion.model.encoder import encoder_sources
from companion.model.files import fingerprint, gguf_path, has_encoder, resolve
from companion.model.hardware import Hardware
from companion.model.models import chosen_model
from companion.model.self_check import has_passed
from companion.model.servers.address import Address, is_server
from companion.model.servers.probing import probe
from companion.paths import PYTHON, in_home
from companion.store.archive import check_database, verify
from companion.store.backups import automatic, offer
from companion.store.database import OutdatedError, Store, exists

Report = dict[str, Any]
_ROOM = 500e6
_LOADS = {
    "llama.cpp": "import llama_cpp; llama_cpp.llama_backend_init()",
    "Qt, which draws the window,": "import PySide6.QtWidgets",
}


def examine(home: Path, tell: OnProgress = unwatched) -> Report:
    """`problems` need mending, and `notes` are only worth knowing."""
    doctor = _Doctor(home, tell)
    settings = doctor.settings()
    return {
        "home": doctor.folder() | doctor.database(),
        "backups": doctor.backups(),
        "model": doctor.model(settings),
        "encoders": doctor.encoders(settings),
        "browser": doctor.browser(settings),
        "hardware": doctor.computer(settings),
        "problems": doctor.problems,
        "notes": doctor.notes,
    }


def report_lines(report: Report) -> list[str]:
    home, backups, model, hardware = (report[key] for key in ("home", "backups", "model", "hardware"))
    who = f"{home['companion']} (memories: {home['memories']:,}), in " if home.get("companion") else ""
    latest = f", the latest {backups['latest']}" if backups["count"] else ""
    return [
        f"Home: {who}{home['path']}",
        f"Backups: {backups['count']}{latest}",
        f"Model: {model['path']}",
        f"Browser: {report['browser']['path'] or 'none'}",
        f"Cores: {hardware['cores']}. Memory: {hardware['gigabytes']:.0f} GB, {hardware['free_gigabytes']:.0f} free.",
        f"GPU: {hardware['gpu_gigabytes']:.1f} GB free." if hardware["gpu"] else "GPU: none that llama.cpp can use.",
        "",
        *(f"Note: {note}" for note in report["notes"]),
        *([f"Problem: {problem}" for problem in report["problems"]] or ["No problems found."]),
    ]


class _Doctor:
    def __init__(self, home: Path, tell: OnProgress) -> None:
        self._home, self._tell = home, tell
        self.problems: list[str] = []
        self.notes: list[str] = []

    @contextmanager
    def _check(self, remedy: str = "") -> Iterator[None]:
        self._tell(Progress("Checking"))
        try:
            yield
        except CancelledError:
            raise
        except (CompanionError, OSError) as error:
            self.problems.append(f"{in_words(error)} {remedy}".strip())

    def settings(self) -> Settings:
        home, settings = self._home, Settings()
        with self._check(f"Mend that, or delete {SETTINGS} to go back to the defaults."):
            settings = load_settings(home)
        with self._check("Mend that, or take the file out of the setting self.probes."):
            load_probes([in_home(home, path) for path in settings.self.probes])
        if settings.life.feed or (home / FEED).exists():
            faults = read_feed(in_home(home, settings.life.feed or FEED))[1]
            self.problems += [f"{fault} Mend the program that writes it, or life.feed." for fault in faults[-1:]]
        if (documents := settings.browser.documents) and not Path(documents).expanduser().is_dir():
            self.problems.append(f"{documents}: is no folder. Change the setting browser.documents.")
        if settings.life.paused:
            self.notes.append("It is paused. `companion resume` ends that.")
        return settings

    def folder(self) -> Report:
        home = self._home
        nearest = next(folder for folder in (home, *home.parents) if os.path.exists(folder))  # noqa: PTH110
        if not os.access(nearest, os.W_OK):
            self.problems.append(f"{nearest}: is read-only. Make it writable, or restore a backup somewhere else.")
        if nearest == home and system.others_may_enter(home):
            self.problems.append(f"{home}: others may look into it. Run `chmod 700 {shlex.quote(str(home))}`.")
        if (free := shutil.disk_usage(nearest).free) < _ROOM:
            self.problems.append(f"{home}: its disk has only {free / 1e6:.0f} MB left. Free some space.")
        return {"path": str(home), "free_bytes": free}

    def database(self) -> Report:
        with self._check():
            try:
                if exists(self._home):
                    with closing(Store(self._home, only_read=True)) as store:
                        if is_born(store):
                            return self._records(store)
                self.notes.append("No companion lives here yet. Open the window, or run `companion init`.")
            except OutdatedError:
                self.notes.append("The database is from an earlier release. The next start backs it up and updates it.")
        return {}

    def _records(self, store: Store) -> Report:
        known = len(self.problems)
        with self._check(offer(self._home)):
            check_database(store.path, shown_as=store.path)
        if len(self.problems) > known:
            return {}
        if (broken := Snapshots(store).broken_at()) is not None:
            self.problems.append(f"Snapshot {broken} has been altered or removed. {offer(self._home)}")
        episodes = Episodes(store)
        if faults := audit(Journal(self._home / "journal", episodes), episodes).faults:
            self.problems.append(f"The journal has {len(faults):,} faults. `companion journal --check` lists them.")
        memories = store.value("SELECT count(*) FROM episodes WHERE status = 'current'")
        return {"companion": load_identity(store).current.name, "memories": memories}

    def backups(self) -> Report:
        backups = list(automatic(self._home).items())
        for path, _ in backups[-1:]:
            with self._check("Make a new one with `companion backup FILE`."):
                verify(path)
        return {"count": len(backups), "latest": f"{backups[-1][1].astimezone():%Y-%m-%d %H:%M}" if backups else None}

    def model(self, settings: Settings) -> Report:
        name = chosen_model(settings)
        if is_server(name):
            return self._server(name, settings)
        path = gguf_path(name)
        if name in CHAT_MODELS and not path.exists():
            self.problems.append(f"The model is not fetched yet. Run `companion model {name}`.")
        else:
            with self._check("Choose another with `companion model`."):
                resolve(str(path))
        return {
            "name": name,
            "path": str(path),
            "fetched": path.exists(),
            "checked": path.exists() and has_passed(fingerprint(path)),
        }

    def _server(self, name: str, settings: Settings) -> Report:
        with self._check():
            server = probe(Address.of(name), settings.model)
            with closing(server.dialect.wire):
                self.notes += [f"{server.dialect.title}: {lack}" for lack in server.lacks()]
                return {"name": name, "path": name, "fetched": True, "checked": True, "scores": server.scores}
        return {"name": name, "path": name, "fetched": False, "checked": False}

    def encoders(self, settings: Settings) -> Report:
        fetched = {source.repo: has_encoder(source) for source in encoder_sources(settings.memory)}
        self.notes += [f"{repo} will be downloaded on first need." for repo, here in fetched.items() if not here]
        return fetched

    def browser(self, settings: Settings) -> Report:
        path = None
        with self._check("Mend the setting browser.allowed_sites."):
            Policy(settings.browser.allowed_sites)
        with self._check():
            path = find_browser(settings.browser.path)
        return {"path": path, "allowed_sites": settings.browser.allowed_sites}

    def computer(self, settings: Settings) -> Report:
        for what, code in _LOADS.items():  # in a child, since a library built for another CPU ends the process
            if what == "llama.cpp" and is_server(settings.model.name):
                continue
            if (child := subprocess.run([*PYTHON, "-c", code], capture_output=True)).returncode:
                cause = child.stderr.decode(errors="replace").strip().rpartition("\n")[2] or "it crashed"
                self.problems.append(f"{what} does not load: {cause}. Install what that names, or set up again.")
        if system.NAME == "Linux" and not shutil.which("notify-send"):
            self.notes.append("With no tray, notifications need notify-send (on Debian, the package libnotify-bin).")
        if (hardware := Hardware.detect()).gigabytes < 4:
            self.notes.append("There is under 4 GB of memory. `companion model smollm2-360m` needs less.")
        return asdict(hardware) | {"gpu": hardware.gpu_gigabytes > 0}
