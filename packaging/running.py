"""Where the launcher's things are, and how it runs a step."""

from __future__ import annotations

import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if sys.platform == "win32" else "bin")
PYTHON = str(BIN / ("python.exe" if sys.platform == "win32" else "python"))
PIP = [PYTHON, "-m", "pip", "--disable-pip-version-check"]
LOG = VENV / "setup.log"
PROJECT = (ROOT / "pyproject.toml").read_text(encoding="utf-8")


class SetupError(Exception):
    pass


def tell(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def run(command: list[str], **environment: str) -> bool:
    """Run a command into the log, showing the time taken and what it is up to."""
    started = reported = time.monotonic()
    doing = ""
    with LOG.open("ab") as log, LOG.open(encoding="utf-8", errors="replace") as follow:
        follow.seek(0, os.SEEK_END)
        child = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=os.environ | environment
        )
        while child.poll() is None:
            with suppress(subprocess.TimeoutExpired):
                child.wait(0.5)
            news = re.findall(
                r"(?m)^\s*(\[\d+/\d+\]|(?:Collecting|Downloading|Installing|Unpacking) \S+)", follow.read()
            )
            doing = news[-1] if news else doing
            line = f"    {time.monotonic() - started:4.0f} s  {doing[:60]:60}"
            if sys.stderr.isatty():
                print(line, end="\r", file=sys.stderr, flush=True)
            elif time.monotonic() - reported > 30:
                reported = time.monotonic()
                tell(line.rstrip())
    if sys.stderr.isatty():
        print(" " * 74, end="\r", file=sys.stderr)
    return child.returncode == 0


def require(succeeded: bool, what: str) -> None:
    if not succeeded:
        tail = "\n".join(line[:200] for line in LOG.read_text(encoding="utf-8", errors="replace").splitlines()[-12:])
        raise SetupError(f"{tail}\n\nCould not {what}. The whole log is {LOG}. Run this again to resume.")


def requirement(package: str) -> str:
    match = re.search(rf'"({package}[=>]=[^"]+)"', PROJECT)
    assert match, f"pyproject.toml must bound {package}"
    return match[1]


def output_of(*command: str) -> str:
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=20, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return ""
