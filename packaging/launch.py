#!/usr/bin/env python3
"""Set Companion up in `.venv` if need be, then run it. Uses the standard library only.

    launch.py          the window, or a terminal chat where there is no display
    launch.py test     linter, type checker, import contracts and tests (further arguments go to pytest)
    launch.py install  a menu entry and the `companion` command, on Linux; `uninstall` removes them
    launch.py ARGS     companion ARGS

COMPANION_BACKEND=cpu|cuda|metal|vulkan overrides the detected llama.cpp back end. With `server`, or a server named as
the model, llama.cpp is left out until it is `auto` or one of those.
COMPANION_COMPILE=1 compiles llama.cpp for this processor, rather than take a prebuilt one.
COMPANION_TORCH=gpu installs torch's GPU build (several GB); only the small embedder would use it.

Each step leaves a stamp of its inputs in `.venv`, so an interrupted set-up resumes and a finished one costs nothing.
"""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from linux_packages import QT_LIBRARIES, has_display, install_system_packages, loadable, system_command
from llama_build import LLAMA, install_llama
from preflight import lacking_wheels, obstacle, this_computer
from running import BIN, PIP, PROJECT, PYTHON, ROOT, VENV, SetupError, require, requirement, run, tell

TORCH = requirement("torch")
TORCH_INDEX = "https://download.pytorch.org/whl"


def create_environment() -> None:
    require(run([sys.executable, "-m", "venv", str(VENV)]), "create .venv (on Debian and Ubuntu, install python3-venv)")
    if lacking := lacking_wheels(this_computer()):
        raise SetupError(lacking)


def drop_outdated_environment() -> None:
    """One that another Python made, or whose Python has gone."""
    if (settings := VENV / "pyvenv.cfg").exists():
        made_by = re.findall(r"(?m)^version(?:_info)? = (\d+)\.(\d+)", settings.read_text("utf-8", "replace"))
        if made_by != [tuple(map(str, sys.version_info[:2]))] or not Path(PYTHON).exists():
            tell("Python has changed, so .venv is made afresh.")
            shutil.rmtree(VENV)
    elif not Path(PYTHON).exists():
        shutil.rmtree(VENV / "stamps", ignore_errors=True)


def install_torch(pip: list[str] = PIP) -> None:
    if os.environ.get("COMPANION_TORCH") == "gpu":
        run([*pip, "uninstall", "-y", "torch"])
        index = ["--index-url", f"{TORCH_INDEX}/cu130"] if sys.platform == "win32" else []  # PyPI's has no CUDA
        require(run([*pip, "install", *index, TORCH]), "install torch's GPU build")
    elif sys.platform == "linux":
        # PyPI's Linux build brings gigabytes of CUDA. Only an exact version can name the CPU build on a mirror.
        oldest = re.sub(r">=([\d.]+).*", r"==\1+cpu", TORCH)
        installed = run([*pip, "install", oldest]) or run([*pip, "install", "--index-url", f"{TORCH_INDEX}/cpu", TORCH])
        require(installed, "install torch's CPU build")
    else:
        require(run([*pip, "install", TORCH]), "install torch")


def install_project() -> None:
    """All but llama.cpp, so that Companion can download models while that compiles."""
    import tomllib  # a Python that lacks it must get as far as being told so

    others = [one for one in tomllib.loads(PROJECT)["project"]["dependencies"] if one != LLAMA]
    installed = run([*PIP, "install", *others]) and run([*PIP, "install", "--no-deps", "--editable", str(ROOT)])
    require(installed, "install Companion")


def install_test_tools() -> None:
    require(run([*PIP, "install", "--editable", f"{ROOT}[test]"]), "install the test tools")


def fetch_llama_source() -> None:
    """The tests read its chat templates and vocabularies."""
    source = ["--no-deps", "--no-binary", "llama-cpp-python", "--dest", str(VENV / "sources"), LLAMA]
    require(run([*PIP, "download", *source]), "download llama-cpp-python's source")


def uses_a_server(arguments: Sequence[str]) -> bool:
    """That is remembered, so that the next start does not compile llama.cpp after all."""
    note, backend = VENV / "stamps" / "Model server", os.environ.get("COMPANION_BACKEND", "").lower()
    named = re.search(
        r"(?i)(?:^|-)model[ =](?:https?://|(?:ollama|llama-server|lm-studio|vllm)\b)", " ".join(arguments)
    )
    if backend == "server" or (named and not backend):
        note.touch()
    elif backend:
        note.unlink(missing_ok=True)
    return note.exists()


def set_up(testing: bool, fetch: bool = False, arguments: Sequence[str] = ()) -> None:
    def chosen(*names: str) -> str:
        return "".join(os.environ.get(f"COMPANION_{name}", "") for name in names)

    steps: list[tuple[str, str, Callable[[], None]]] = [
        ("System packages", f"{QT_LIBRARIES} {has_display()}", install_system_packages),
        ("Virtual environment", "", create_environment),
        ("PyTorch", TORCH + chosen("TORCH"), install_torch),
        ("Companion", PROJECT, install_project),
        ("llama.cpp", f"{LLAMA} {chosen('BACKEND', 'COMPILE')}", lambda: install_llama(fetch)),
    ]
    if testing:
        steps += [("Test tools", PROJECT, install_test_tools), ("Test data", LLAMA, fetch_llama_source)]
    drop_outdated_environment()
    (stamps := VENV / "stamps").mkdir(parents=True, exist_ok=True)
    if uses_a_server(arguments) and not testing:
        steps = [step for step in steps if step[0] != "llama.cpp"]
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


def main(arguments: list[str]) -> int:
    if problem := obstacle(this_computer()):
        raise SetupError(problem)
    testing = arguments[:1] == ["test"]
    talks = arguments[:1] in ([], ["chat"], ["say"]) and not any(one.startswith("--") for one in arguments)
    set_up(testing, talks, arguments)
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
    if sys.platform != "win32":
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
