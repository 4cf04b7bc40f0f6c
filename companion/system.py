"""All that the core does differently on Linux, Windows and macOS. The tests run it as each of the three."""

import io
import os
import signal
import stat
import subprocess
import sys
import time
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePath

import platformdirs

APP = "desk-companion"
NAME = {"win32": "Windows", "darwin": "macOS"}.get(sys.platform, "Linux")
Folders = platformdirs.PlatformDirs
LITTER = frozenset((".ds_store", "desktop.ini", "thumbs.db"))
"""What a file manager leaves in a folder that it has shown, in lower case."""
_PAUSES = (0.02, 0.05, 0.1, 0.25, 0.5, 1, 2)
_WINDOWS_ILLEGAL_INSTRUCTION = 0xC000001D
_FAST_CORES = Path("/sys/devices/cpu_core/cpus")


def data_folder() -> Path:
    return _folders().user_data_path


def config_path(name: str) -> Path:
    return _outside_the_home(_folders().user_config_path / name)


def state_path(name: str) -> Path:
    return _outside_the_home(_folders().user_state_path / name)


def cache_path(name: str) -> Path:
    return _outside_the_home(_folders().user_cache_path / name)


def _folders() -> platformdirs.PlatformDirsABC:
    return Folders(APP, appauthor=False)


def _outside_the_home(usual: Path) -> Path:
    """Windows and macOS put these in the data folder, which is one companion's home. What 0.1.0 left there moves."""
    if not usual.is_relative_to(home := data_folder()):
        return usual
    beside = home.with_name(f"{APP}-shared") / usual.name
    if usual.exists() and not beside.exists():
        try:
            beside.parent.mkdir(mode=0o700, exist_ok=True)
            usual.rename(beside)
        except OSError:  # it is in use, and moves another time
            return usual if usual.exists() else beside
    return beside


def replace(source: Path, target: Path) -> None:
    """A rename. Windows refuses one for as long as a virus scanner or an indexer has either file open."""
    for pause in _PAUSES if NAME == "Windows" else ():
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(pause)
    source.replace(target)


def is_same(one: Path, other: Path) -> bool:
    """The disk decides, since on most Macs two spellings of a name are one folder."""
    with suppress(OSError):
        return one.samefile(other)
    return one.resolve() == other.resolve()


def is_inside(path: Path, folder: Path) -> bool:
    return any(is_same(one, folder) for one in (path.resolve(), *path.resolve().parents))


def others_may_enter(folder: Path) -> bool:
    """Windows has no such bits: there a folder takes its access list from the user's profile."""
    return NAME != "Windows" and bool(stat.S_IMODE(folder.stat().st_mode) & 0o077)


def sqlite_address(path: PurePath) -> str:
    """SQLite allows no host after `file://`, so a network share goes into the path."""
    address = path.as_uri()
    return address if address.startswith("file:///") else address.replace("file://", "file:////", 1)


def set_up_streams() -> None:
    """A pipe on Windows would otherwise use the ANSI code page."""
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8" if NAME == "Windows" else None, errors="replace")


def is_illegal_instruction(exit_status: int) -> bool:
    return exit_status in (-signal.SIGILL, _WINDOWS_ILLEGAL_INSTRUCTION)


def reload_time_zone() -> None:
    """The C library's, which Windows keeps current by itself."""
    if hasattr(time, "tzset"):
        time.tzset()


def usable_cores() -> int:
    """Physical cores that this process may run on, without the efficiency cores.

    llama.cpp's threads work in lockstep, so a slow one, or two on one core, hold all the others up.
    """
    import psutil

    cores = _performance_cores() or psutil.cpu_count(logical=False) or os.cpu_count() or 1
    process = psutil.Process()
    return min(cores, len(process.cpu_affinity())) if hasattr(process, "cpu_affinity") else cores


@cache
def _performance_cores() -> int:
    """0 if all are alike, or the system does not say."""
    with suppress(OSError, ValueError):
        if NAME == "macOS":
            return int(subprocess.run(["sysctl", "-n", "hw.perflevel0.physicalcpu"], capture_output=True).stdout)
        spans = [span.split("-") for span in _FAST_CORES.read_text().split(",")]
        threads = (number for span in spans for number in range(int(span[0]), int(span[-1]) + 1))
        cpus = _FAST_CORES.parents[1] / "system/cpu"
        return len({(cpus / f"cpu{number}/topology/thread_siblings_list").read_text() for number in threads})
    return 0
