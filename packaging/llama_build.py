"""Installing llama-cpp-python, for the best back end that works on this computer."""

from __future__ import annotations

import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from preflight import has_long_paths
from running import LOG, PIP, PYTHON, SetupError, output_of, require, requirement, run, tell

LLAMA = requirement("llama-cpp-python")
_WHEEL_INDEX = "https://abetlen.github.io/llama-cpp-python/whl"
_FLAGS = {"cpu": "", "cuda": "-DGGML_CUDA=on", "metal": "-DGGML_METAL=on", "vulkan": "-DGGML_VULKAN=on"}
_COMPILERS = {"cuda": "nvcc", "vulkan": "glslc"}
_CUDA_WHEELS = (118, 121, 122, 123, 124, 125, 130, 132)
_NOT_FOR_WINDOWS = (121, 122, 123)


def backends() -> list[str]:
    """Best first. The CUDA wheel needs the toolkit's libraries, and the Vulkan one only the driver."""
    if (chosen := os.environ.get("COMPANION_BACKEND", "").lower()) not in ("", "auto", "server"):
        if chosen not in _FLAGS:
            raise SetupError(f"COMPANION_BACKEND is {chosen!r}; it must be one of {', '.join(_FLAGS)}, server, auto.")
        return [chosen]
    if sys.platform == "darwin":
        return ["metal", "cpu"]
    usable = {
        "cuda": "GPU" in output_of("nvidia-smi", "-L") and bool(_cuda_version()),
        "vulkan": run([sys.executable, str(Path(__file__).with_name("vulkan_probe.py"))]),
        "cpu": True,
    }
    return [backend for backend, found in usable.items() if found]


def _cuda_version() -> int:
    found = re.search(r"release (\d+)\.(\d)", output_of("nvcc", "--version"))
    return int(found[1] + found[2]) if found else 0


def prebuilt_index(backend: str) -> str | None:
    """A CUDA wheel runs on any toolkit of its major version."""
    if backend != "cuda":
        return f"{_WHEEL_INDEX}/{backend}"
    have = _cuda_version() or 124
    built = [one for one in _CUDA_WHEELS if sys.platform != "win32" or one not in _NOT_FOR_WINDOWS]
    fitting = sorted((one for one in built if one // 10 == have // 10), key=lambda one: (one > have, abs(one - have)))
    return f"{_WHEEL_INDEX}/cu{fitting[0]}" if fitting else None


def wheel_folder(backend: str, flags: str = "") -> Path:
    """Compiled wheels outlive the checkout. They suit one kind of CPU, and pip's own cache ignores build flags."""
    if sys.platform == "win32":  # where `desk-companion` is a companion's home
        ours = Path(os.environ["LOCALAPPDATA"], "desk-companion-shared")
    else:
        caches = Path.home() / ("Library/Caches" if sys.platform == "darwin" else ".cache")
        ours = Path(os.environ.get("XDG_CACHE_HOME") or caches, "desk-companion")
    cpu = platform.machine() + platform.processor()
    with suppress(OSError):
        cpu += "".join(re.findall(r"(?m)^(?:flags|Features).*", Path("/proc/cpuinfo").read_text())[:1])
    return ours / "wheels" / f"{backend}-{hashlib.sha256(f'{cpu}{LLAMA}{flags}'.encode()).hexdigest()[:12]}"


def compile_llama(backend: str, flags: str, fetch: bool = False) -> Path | None:
    """With `fetch`, the models download meanwhile."""
    if not any((wheels := wheel_folder(backend, flags)).glob("*.whl")):
        tell(f"    Compiling llama.cpp for {backend}: about 10 minutes on two cores, once.")
        with _fetching(backend, fetch):
            run(
                [*PIP, "wheel", "-v", "--no-deps", "--no-cache-dir", "--wheel-dir", str(wheels), LLAMA],
                CMAKE_ARGS=f"-DLLAVA_BUILD=off {_FLAGS[backend]} {flags}",
                CMAKE_BUILD_PARALLEL_LEVEL=str(os.cpu_count() or 1),
            )
    return next(wheels.glob("*.whl"), None)


@contextmanager
def _fetching(backend: str, wanted: bool) -> Iterator[None]:
    """What is not finished in time is resumed at the first start. With a GPU, it is too early to choose the model."""
    if not wanted:
        yield
        return
    tell("    Models download meanwhile.")
    command = [PYTHON, "-P", "-m", "companion.model.fetch_ahead", *(["chat"] if backend == "cpu" else [])]
    with LOG.open("ab") as log, subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log) as child:
        try:
            yield
        finally:
            child.terminate()


def _install_for(backend: str, fetch: bool) -> bool:
    flags, install = os.environ.get("CMAKE_ARGS", ""), [*PIP, "install", "--no-deps", "--force-reinstall"]
    sees_a_gpu = "" if backend == "cpu" else "; assert llama_cpp.llama_supports_gpu_offload()"
    works = [PYTHON, "-c", f"import llama_cpp; llama_cpp.llama_backend_init(){sees_a_gpu}"]
    if not any(wheel_folder(backend, flags).glob("*.whl")):
        if not os.environ.get("COMPANION_COMPILE") and (index := prebuilt_index(backend)):
            quickly = ["--only-binary=:all:", "--retries=0", "--timeout=15"]
            if run([*install, *quickly, "--index-url", index, LLAMA]) and run(works):
                return True
            tell(f"    No prebuilt one for {backend} is within reach and works.")
        if not has_long_paths() or (backend in _COMPILERS and not shutil.which(_COMPILERS[backend])):
            return False
    wheel = compile_llama(backend, flags, fetch)
    return wheel is not None and run([*install, str(wheel)]) and run(works)


def install_llama(fetch: bool = False) -> None:
    require(run([*PIP, "install", "diskcache", "typing-extensions"]), "install what llama-cpp-python needs")
    for backend in (wanted := backends()):
        if _install_for(backend, fetch):
            tell(f"    llama.cpp uses {backend}.")
            return
    needs = " and ".join(["a C++ compiler", *filter(None, [_COMPILERS.get(wanted[-1])])])
    require(False, f"install llama-cpp-python (compiling it needs {needs if has_long_paths() else 'long paths on'})")
