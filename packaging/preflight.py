"""Whether set-up can work here, found out before anything slow is begun. Old Pythons must be able to read this."""

from __future__ import annotations

import os
import platform
import re
import shutil
import sys
import sysconfig
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from running import PIP, ROOT, output_of

OLDEST_PYTHON, NEWEST_KNOWN_PYTHON = (3, 11), (3, 15)
_OLDEST_MACOS = 14
_OLDEST_GLIBC = {"x86_64": (2, 34), "aarch64": (2, 39)}
_LONGEST_WINDOWS_ROOT = 63
"""Leaves room within 260 characters for the deepest file of torch."""
_GIGABYTES_TO_SET_UP = 4


@dataclass(frozen=True)
class Computer:
    system: str
    """As in `sys.platform`."""
    processor: str
    """That this Python was built for: x86_64, aarch64 or another."""
    release: tuple[int, ...]
    """Of macOS, or on Linux of glibc."""
    python: tuple[int, ...]
    usual_python: bool = True
    """CPython, with its lock. Others have few wheels."""
    translated: bool = False
    """An Intel Python on Apple silicon."""
    long_paths: bool = True


def this_computer() -> Computer:
    built_for = platform.machine() if sys.platform == "darwin" else sysconfig.get_platform().rpartition("-")[2]
    release = platform.mac_ver()[0] if sys.platform == "darwin" else platform.libc_ver()[1]
    return Computer(
        system=sys.platform,
        processor={"amd64": "x86_64", "arm64": "aarch64"}.get(built_for, built_for) if sys.maxsize > 1 << 32 else "32",
        release=tuple(map(int, re.findall(r"\d+", release)[:2])),
        python=sys.version_info[:2],
        usual_python=sys.implementation.name == "cpython" and not sysconfig.get_config_var("Py_GIL_DISABLED"),
        translated=sys.platform == "darwin" and "1" in output_of("sysctl", "-n", "sysctl.proc_translated"),
        long_paths=has_long_paths(),
    )


def has_long_paths() -> bool:
    if sys.platform == "win32":
        import winreg

        place = r"SYSTEM\CurrentControlSet\Control\FileSystem"
        with suppress(OSError), winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, place) as key:
            return bool(winreg.QueryValueEx(key, "LongPathsEnabled")[0])
    return sys.platform != "win32"


def obstacle(computer: Computer, root: Path = ROOT) -> str:
    """One sentence that says what cannot work and what to do, or nothing."""
    return _in_the_system(computer) or _in_the_python(computer) or _in_the_folder(computer, root)


def _in_the_system(computer: Computer) -> str:
    if computer.system == "darwin":
        if computer.translated:
            return (
                "This Python is built for Intel, so install one for Apple silicon from python.org and run this with it."
            )
        if computer.processor != "aarch64":
            return "PyTorch is not made for Intel Macs, so use a Mac with Apple silicon, or Windows or Linux."
        if computer.release < (_OLDEST_MACOS,):
            return f"PyTorch and Qt need macOS {_OLDEST_MACOS} or newer, so update macOS first."
    elif computer.system == "win32":
        if computer.processor != "x86_64":
            return "On Windows PyTorch needs the x64 Python, so install that from python.org and run this with it."
    elif computer.system != "linux" or computer.processor not in _OLDEST_GLIBC:
        return "PyTorch is not made for this system, so use 64-bit Linux on x86 or Arm, Windows or macOS."
    elif computer.release < (oldest := _OLDEST_GLIBC[computer.processor]):
        return f"Qt needs glibc {_dotted(oldest)} or newer, so use a distribution that has it, such as Ubuntu 24.04."
    return ""


def _in_the_python(computer: Computer) -> str:
    if computer.python < OLDEST_PYTHON:
        return f"This Python is too old, so install {_dotted(OLDEST_PYTHON)} or newer and run this with it."
    if not computer.usual_python:
        return "PyTorch and Qt need the usual CPython, not a free-threaded or other one, so run this with that."
    return ""


def _in_the_folder(computer: Computer, root: Path) -> str:
    if not computer.long_paths and len(str(root)) > _LONGEST_WINDOWS_ROOT:
        return f"{root} is too long for Windows to set up in, so move it to a path such as C:\\companion."
    if (separator := ";" if computer.system == "win32" else ":") in str(root):
        return f"Python cannot set up in a path with {separator!r} in it, so rename or move {root}."
    if not os.access(root, os.W_OK):
        return f"{root} is read-only, so copy it to a folder of your own."
    if not (root / ".venv").exists() and shutil.disk_usage(root).free < _GIGABYTES_TO_SET_UP * 1e9:
        return f"Set-up needs {_GIGABYTES_TO_SET_UP} GB of disk beside the models, so free some space."
    return ""


def lacking_wheels(computer: Computer) -> str:
    """For a Python that is newer than this code, the index is asked. It needs `.venv`."""

    def offered(package: str) -> bool:
        return bool(output_of(*PIP, "index", "versions", "--only-binary=:all:", package))

    if computer.python <= NEWEST_KNOWN_PYTHON or not offered("pip"):
        return ""
    if lacking := [package for package in ("torch", "pyside6-essentials", "numpy", "scipy") if not offered(package)]:
        return f"This Python has no {lacking[0]} yet, so run this with Python {_dotted(NEWEST_KNOWN_PYTHON)}."
    return ""


def _dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))
