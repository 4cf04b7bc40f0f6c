#!/usr/bin/env python3
"""Set Companion up in `.venv` if need be, then run it. Uses the standard library only.

    launch.py          the window, or a terminal chat where there is no display
    launch.py test     linter, type checker, import contracts and tests (further arguments go to pytest)
    launch.py install  a menu entry and the `companion` command, on Linux; `uninstall` removes them
    launch.py ARGS     companion ARGS

COMPANION_BACKEND=cpu|cuda|metal|vulkan overrides the detected llama.cpp back end.
COMPANION_TORCH=gpu installs torch's GPU build (several GB); only the small embedder would use it.

Each step leaves a stamp of its inputs in `.venv`, so an interrupted set-up resumes and a finished one costs nothing.
"""

from __future__ import annotations

import ctypes
import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = str(BIN / ("python.exe" if os.name == "nt" else "python"))
PIP = [PYTHON, "-m", "pip", "--disable-pip-version-check"]
LOG = VENV / "setup.log"
PROJECT = (ROOT / "pyproject.toml").read_text(encoding="utf-8")

TORCH_CPU_INDEX = "https://download.pytorch.org/whl/cpu"
LLAMA_WHEEL_INDEX = "https://abetlen.github.io/llama-cpp-python/whl"
BACKEND_FLAGS = {"cpu": "", "cuda": "-DGGML_CUDA=on", "metal": "-DGGML_METAL=on", "vulkan": "-DGGML_VULKAN=on"}

# What Qt loads, and the Debian package of each.
QT_LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libwayland-cursor.so.0": "libwayland-cursor0",
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}
BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge")
# For other distributions: the command, then its packages for Qt's libraries, a compiler and the browser.
OTHER_MANAGERS = {
    "dnf": ("dnf install -y", "qt6-qtbase-gui xcb-util-cursor", "gcc-c++", "chromium"),
    "pacman": ("pacman -S --needed --noconfirm", "qt6-base xcb-util-cursor", "base-devel", "chromium"),
    "zypper": ("zypper install -y", "libQt6Gui6 libxcb-cursor0", "gcc-c++", "chromium"),
}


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


def pinned(package: str) -> str:
    match = re.search(rf'"({package}==[\d.]+)"', PROJECT)
    assert match, f"pyproject.toml must pin {package}"
    return match[1]


def loadable(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def system_command() -> str:
    """The one line that installs what this Linux system lacks; empty if it lacks nothing."""
    libraries = [package for library, package in QT_LIBRARIES.items() if not loadable(library)]
    lacking = (bool(libraries), not shutil.which("c++"), not any(map(shutil.which, BROWSERS)))
    if not any(lacking):
        return ""
    browser = "chromium-browser" if "Ubuntu" in platform.version() else "chromium"
    debian = ("apt-get install -y --no-install-recommends", " ".join(libraries), "build-essential", browser)
    command, *packages = next((row for tool, row in OTHER_MANAGERS.items() if shutil.which(tool)), debian)
    return " ".join([command, *(names for names, lacks in zip(packages, lacking, strict=True) if lacks)])


def install_system_packages() -> None:
    if sys.platform != "linux" or not (line := system_command()):
        return
    command = line.split()
    as_root = [] if os.geteuid() == 0 else ["sudo", "-n"]
    if shutil.which(command[0]) and (not as_root or shutil.which("sudo")):
        if command[0] == "apt-get":
            run([*as_root, "apt-get", "update"])
        if run([*as_root, *command], DEBIAN_FRONTEND="noninteractive"):
            return
    tell(f"    Some system packages are missing. To install them, run:\n\n    sudo {line}\n")


def create_environment() -> None:
    require(run([sys.executable, "-m", "venv", str(VENV)]), "create .venv (on Debian and Ubuntu, install python3-venv)")


def install_torch(pip: list[str] = PIP) -> None:
    torch = pinned("torch")
    if os.environ.get("COMPANION_TORCH") == "gpu":
        run([*pip, "uninstall", "-y", "torch"])
    elif sys.platform == "linux":
        # PyPI's Linux build brings gigabytes of CUDA. Naming the CPU build means that it cannot come by accident.
        exact = [*pip, "install", f"{torch}+cpu"]
        require(run(exact) or run([*exact, "--index-url", TORCH_CPU_INDEX]), "install torch's CPU build")
        return
    require(run([*pip, "install", torch]), "install torch")


def output_of(*command: str) -> str:
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=20, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return ""


def detect_backend() -> str:
    if sys.platform == "darwin":
        return "metal" if platform.machine() == "arm64" else "cpu"
    if "GPU" in output_of("nvidia-smi", "-L"):
        return "cuda"
    return "vulkan" if "DISCRETE_GPU" in output_of("vulkaninfo", "--summary") else "cpu"


def prebuilt_index(backend: str) -> str:
    cuda = re.search(r"release (\d+)\.(\d+)", output_of("nvcc", "--version")) if backend == "cuda" else None
    return f"{LLAMA_WHEEL_INDEX}/{f'cu{cuda[1]}{cuda[2]}' if cuda else 'cu124' if backend == 'cuda' else backend}"


def wheel_folder(backend: str, flags: str = "") -> Path:
    """Compiled wheels outlive the checkout. They suit one kind of CPU, and pip's own cache ignores build flags."""
    caches = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA")
    caches = caches or str(Path.home() / ("Library/Caches" if sys.platform == "darwin" else ".cache"))
    cpu = platform.machine() + platform.processor()
    with suppress(OSError):
        cpu += "".join(re.findall(r"(?m)^(?:flags|Features).*", Path("/proc/cpuinfo").read_text())[:1])
    key = hashlib.sha256(f"{cpu}{pinned('llama-cpp-python')}{flags}".encode()).hexdigest()
    return Path(caches, "desk-companion", "wheels", f"{backend}-{key[:12]}")


def compile_llama(backend: str, flags: str) -> Path | None:
    if not any((wheels := wheel_folder(backend, flags)).glob("*.whl")):
        tell(f"    Compiling llama.cpp for {backend}: about 10 minutes on two cores, once.")
        llama = pinned("llama-cpp-python")
        run(
            [*PIP, "wheel", "-v", "--no-deps", "--no-cache-dir", "--wheel-dir", str(wheels), llama],
            CMAKE_ARGS=f"-DLLAVA_BUILD=off {BACKEND_FLAGS[backend]} {flags}",
            CMAKE_BUILD_PARALLEL_LEVEL=str(os.cpu_count() or 1),
        )
    return next(wheels.glob("*.whl"), None)


def install_llama_for(backend: str) -> bool:
    llama, flags = pinned("llama-cpp-python"), os.environ.get("CMAKE_ARGS", "")
    install = [*PIP, "install", "--no-deps", "--force-reinstall"]
    works = [PYTHON, "-c", "import llama_cpp; llama_cpp.llama_backend_init()"]
    if not any(wheel_folder(backend, flags).glob("*.whl")):
        quickly = ["--only-binary=:all:", "--retries=0", "--timeout=15"]
        if run([*install, *quickly, "--index-url", prebuilt_index(backend), llama]) and run(works):
            return True
        tell("    No prebuilt one is within reach.")
    wheel = compile_llama(backend, flags)
    return wheel is not None and run([*install, str(wheel)]) and run(works)


def install_llama() -> None:
    chosen = os.environ.get("COMPANION_BACKEND", "").lower()
    if chosen and chosen not in BACKEND_FLAGS:
        raise SetupError(f"COMPANION_BACKEND is {chosen!r}; it must be one of {', '.join(BACKEND_FLAGS)}.")
    require(run([*PIP, "install", "numpy", "diskcache", "jinja2", "typing-extensions"]), "install NumPy")
    backend = chosen or detect_backend()
    installed = install_llama_for(backend)
    if not installed and not chosen and backend != "cpu":
        tell(f"    The {backend} back end did not install (see {LOG}). Using the CPU.")
        installed = install_llama_for("cpu")
    require(installed, "install llama-cpp-python (compiling it needs a C++ compiler)")


def install_project(extras: str = "") -> None:
    require(run([*PIP, "install", "--editable", f"{ROOT}{extras}"]), "install Companion")


def set_up(testing: bool) -> None:
    steps: list[tuple[str, str, Callable[[], None]]] = [
        ("System packages", str(QT_LIBRARIES), install_system_packages),
        ("Virtual environment", "", create_environment),
        ("PyTorch", pinned("torch") + os.environ.get("COMPANION_TORCH", ""), install_torch),
        ("llama.cpp", pinned("llama-cpp-python") + os.environ.get("COMPANION_BACKEND", ""), install_llama),
        ("Companion", PROJECT, install_project),
    ]
    if testing:
        steps.append(("Test tools", PROJECT, lambda: install_project("[test]")))
    stamps = VENV / "stamps"
    if not Path(PYTHON).exists():
        shutil.rmtree(stamps, ignore_errors=True)
    stamps.mkdir(parents=True, exist_ok=True)
    for number, (title, inputs, step) in enumerate(steps, 1):
        stamp, digest = stamps / title, hashlib.sha256(f"{ROOT}{inputs}".encode()).hexdigest()
        if not stamp.exists() or stamp.read_text() != digest:
            tell(f"[{number}/{len(steps)}] {title}")
            step()
            stamp.write_text(digest)


def check(pytest_arguments: list[str]) -> int:
    # The real model takes every core, and crawls if it has to share one, so its tests run alone.
    everything = [["--numprocesses=2", "--dist=loadfile", "--ignore=tests/live"], ["tests/live"]]
    checks = [
        [PYTHON, "-m", "ruff", "check", "."],
        [PYTHON, "-m", "ruff", "format", "--check", "."],
        [PYTHON, "-m", "mypy"],
        [str(BIN / "lint-imports")],
        *([PYTHON, "-m", "pytest", *some] for some in ([pytest_arguments] if pytest_arguments else everything)),
    ]
    return max(bool(subprocess.run(command, cwd=ROOT).returncode) for command in checks)


def has_display() -> bool:
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")))


def main(arguments: list[str]) -> int:
    if tuple(map(int, platform.python_version_tuple()[:2])) < (3, 11):
        raise SetupError(f"Companion needs Python 3.11 or newer, and this is {platform.python_version()}.")
    testing = arguments[:1] == ["test"]
    set_up(testing)
    if testing:
        return check(arguments[1:])
    if arguments in (["install"], ["uninstall"]):
        command = [PYTHON, "-P", "-m", "companion_ui", f"--{arguments[0]}"]
    elif not arguments and has_display():
        if sys.platform == "linux" and not all(map(loadable, QT_LIBRARIES)):
            tell(f"The window may not open without these:\n\n    sudo {system_command()}\n")
        command = [PYTHON, "-P", "-m", "companion_ui"]
    else:
        command = [PYTHON, "-P", "-m", "companion", *(arguments or ["chat"])]
    if os.name != "nt":
        os.execv(PYTHON, command)
    return subprocess.run(command).returncode


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except (SetupError, OSError) as error:
        tell(str(error))
        sys.exit(2)
    except KeyboardInterrupt:
        tell("\nStopped. Run this again to resume.")
        sys.exit(130)
