"""Stands in for Windows and macOS: their folders, and a disk that ignores letter case, but not their calls."""

import builtins
import io
import os
from pathlib import Path

from platformdirs import macos, unix, windows

from companion import system

FOLDERS = {"Linux": unix.Unix, "Windows": windows.Windows, "macOS": macos.MacOS}
_TAKE_A_PATH = ("stat", "lstat", "open", "mkdir", "rmdir", "unlink", "scandir", "listdir", "chmod", "access")


def simulate(name, user_folder, monkeypatch):
    user_folder.mkdir()
    for variable in [*(one for one in os.environ if one.startswith("XDG_")), "COMPANION_HOME", "COMPANION_MODELS"]:
        monkeypatch.delenv(variable, raising=False)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(user_folder))
    monkeypatch.setattr(windows, "get_win_folder", lambda _: str(user_folder / "AppData/Local"))
    monkeypatch.setattr(system, "NAME", name)
    monkeypatch.setattr(system, "Folders", FOLDERS[name])
    if name != "Linux":
        _ignore_case_in(user_folder, monkeypatch)


def _ignore_case_in(root, monkeypatch):
    listdir = os.listdir

    def as_on_disk(path):
        if not isinstance(path, str | Path) or not Path(path).is_relative_to(root):
            return path
        found = root
        for part in Path(path).relative_to(root).parts:
            try:
                found /= next((name for name in listdir(found) if name.lower() == part.lower()), part)
            except OSError:
                found /= part
        return type(path)(found)

    def folding(call, paths=1):
        return lambda *given, **more: call(*map(as_on_disk, given[:paths]), *given[paths:], **more)

    for name in _TAKE_A_PATH:
        monkeypatch.setattr(os, name, folding(getattr(os, name)))
    for name in ("rename", "replace"):
        monkeypatch.setattr(os, name, folding(getattr(os, name), paths=2))
    for module in (io, builtins):
        monkeypatch.setattr(module, "open", folding(module.open))
