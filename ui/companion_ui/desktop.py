"""What it adds to the user's desktop: a menu entry with an icon, the `companion` command, and starting at login."""

import os
import plistlib
import re
import shlex
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import platformdirs

from companion.api import APP, PYTHON, InputError, is_usual_home, shipped, write_atomically

ICON = shipped("packaging") / "desktop" / f"{APP}.svg"
_MARK = "# Written by Companion, and removed by `companion-app --uninstall`."
_RUN_KEY = r"Software\Microsoft\Windows\CurrentVersion\Run"


def install() -> list[Path]:
    """For this user alone. The program stays where it is, so it is run again if that moves."""
    if sys.platform != "linux":
        raise InputError("A menu entry can be installed on Linux only. Here, make a shortcut to companion-app.")
    entry, icon, command = _installed()
    write_atomically(entry, _entry(_window_command()))
    write_atomically(icon, ICON.read_text(encoding="utf-8"))
    if os.path.lexists(command) and not _is_ours(command):  # such as pip's own
        return [entry, icon]
    write_atomically(command, f'#!/bin/sh\n{_MARK}\nexec {shlex.join(PYTHON)} -m companion "$@"\n')
    command.chmod(0o755)
    return [entry, icon, command]


def uninstall() -> list[Path]:
    """No companion and no model is touched."""
    set_start_at_login(None)
    entry, icon, command = _installed()
    ours = [path for path in (entry, icon) if path.exists()]
    if _is_ours(command):
        ours.append(command)
    for path in ours:
        path.unlink()
    return ours


def starts_at_login() -> bool:
    if sys.platform == "win32":
        import winreg

        with suppress(OSError), winreg.OpenKey(winreg.HKEY_CURRENT_USER, _RUN_KEY) as key:
            return bool(winreg.QueryValueEx(key, APP))
        return False
    return _login_file().exists()


def set_start_at_login(home: Path | None) -> None:
    """None turns it off. The usual home is not named, so that it can be moved."""
    command = [*_window_command(), "--hidden", *(["--home", str(home)] if home and not is_usual_home(home) else [])]
    if sys.platform == "win32":
        import winreg

        with winreg.CreateKey(winreg.HKEY_CURRENT_USER, _RUN_KEY) as key:
            winreg.SetValueEx(key, APP, 0, winreg.REG_SZ, subprocess.list2cmdline(command))
            if not home:
                winreg.DeleteValue(key, APP)
    elif not home:
        _login_file().unlink(missing_ok=True)
    elif sys.platform == "darwin":
        agent = {"Label": APP, "ProgramArguments": command, "RunAtLoad": True}
        write_atomically(_login_file(), plistlib.dumps(agent).decode())
    else:
        write_atomically(_login_file(), _entry(command))


def _window_command() -> list[str]:
    windowless = Path(sys.executable).with_name("pythonw.exe")
    return [str(windowless) if windowless.exists() else sys.executable, PYTHON[1], "-m", "companion_ui"]


def _installed() -> tuple[Path, Path, Path]:
    data, commands = platformdirs.user_data_path(), os.environ.get("XDG_BIN_HOME") or Path.home() / ".local/bin"
    return (
        data / f"applications/{APP}.desktop",
        data / f"icons/hicolor/scalable/apps/{APP}.svg",
        Path(commands, "companion"),
    )


def _login_file() -> Path:
    if sys.platform == "darwin":
        return Path.home() / f"Library/LaunchAgents/{APP}.plist"
    return platformdirs.user_config_path() / f"autostart/{APP}.desktop"


def _is_ours(command: Path) -> bool:
    return command.is_file() and _MARK.encode() in command.read_bytes()[:200]


def _entry(command: list[str]) -> str:
    """An argument is escaped twice: within its quotes, and then as a value of the file."""
    quoted = " ".join('"' + re.sub(r'["`$\\]', r"\\\g<0>", argument) + '"' for argument in command)
    value = quoted.replace("\\", "\\\\").replace("\n", "\\n").replace("%", "%%")
    return ICON.with_suffix(".desktop").read_text(encoding="utf-8").replace("Exec=companion-app", f"Exec={value}")
