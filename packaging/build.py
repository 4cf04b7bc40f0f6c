#!/usr/bin/env python3
"""Make `dist/desk-companion-VERSION-linux-x86_64.tar.gz`, which runs with neither Python nor a compiler.

It is conda-forge's Python, which works wherever it is unpacked, with Companion installed in it. Nothing is frozen, so
the model processes start as they do in a checkout. Building needs what the launcher does, and micromamba.
"""

import os
import platform
import re
import shutil
import sys
import tarfile
import tomllib
from pathlib import Path

import launch
from llama_build import compile_llama
from running import PROJECT, ROOT, SetupError, output_of, require, run, tell

FOLDER = ROOT / "dist" / "desk-companion"
PREFIX = FOLDER / "python"
PACKAGES = PREFIX / "lib/python3.11/site-packages"
PIP = [str(PREFIX / "bin/python"), "-I", "-m", "pip", "--disable-pip-version-check"]
COMMON_CPU = "-DGGML_NATIVE=off " + " ".join(f"-DGGML_{kind}=on" for kind in ("AVX", "AVX2", "FMA", "F16C", "BMI2"))
# Qt needs these on X11, and many desktops do not have them.
X11_HELPERS = r"libxcb-(?:cursor|icccm|image|keysyms|render-util|util)\.so\.\d+|libxkbcommon-x11\.so\.0"
UNUSED = ("torch/include", "torch/test", "PySide6/Qt/qml", "PySide6/Qt/lib/libQt6Quick*", "include", "lib", "lib64")
START = """#!/bin/sh
grep -qw avx2 /proc/cpuinfo || {{ echo "This build needs a processor with AVX2. Install from source." >&2; exit 2; }}
exec "$(dirname "$(readlink -f "$0")")/python/bin/python" -I -m {module} "$@"
"""
CERTIFICATES = """# OpenSSL would look in the folder where this was built. The system's certificates come first.
import os
import sys

_own = os.path.join(sys.prefix, "ssl")
_places = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", os.path.join(_own, "cacert.pem"))
os.environ.setdefault("SSL_CERT_FILE", next(filter(os.path.exists, _places)))
os.environ.setdefault("SSL_CERT_DIR", os.path.join(_own, "certs"))
os.environ.setdefault("OPENSSL_CONF", os.path.join(_own, "openssl.cnf"))
"""


def install() -> None:
    conda = ["python=3.11", "pip", "libgomp"]
    create = ["micromamba", "create", "-y", "--always-copy", "--override-channels", "-c", "conda-forge"]
    require(run([*create, "-p", str(PREFIX), *conda]), "install conda-forge's Python")
    launch.install_torch(PIP)
    wheel = compile_llama("cpu", COMMON_CPU)
    require(wheel is not None and run([*PIP, "install", str(wheel), str(ROOT)]), "install Companion")


def finish() -> None:
    qt = PACKAGES / "PySide6/Qt/lib"
    needed = output_of("ldd", str(qt / "libQt6XcbQpa.so.6"))
    for name, path in re.findall(rf"({X11_HELPERS}) => (/\S+)", needed):
        shutil.copy(path, qt / name)
    shutil.copy(PREFIX / "lib/libgomp.so.1", PACKAGES / "llama_cpp/lib")  # it looks only beside itself
    (PACKAGES / "sitecustomize.py").write_text(CERTIFICATES, encoding="utf-8")
    unused = [PREFIX / "include", PREFIX / "conda-meta", *PACKAGES.glob("*.dist-info/direct_url.json")]
    for path in unused + [path for pattern in UNUSED for path in PACKAGES.glob(pattern)]:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
    for command, module in {"companion": "companion", "companion-app": "companion_ui"}.items():
        (FOLDER / command).write_text(START.format(module=module), encoding="utf-8")
        (FOLDER / command).chmod(0o755)
    for name in ("docs", "examples", "creeds", "journal"):
        shutil.copytree(ROOT / name, FOLDER / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("README.md", "LICENSE"):
        shutil.copy(ROOT / name, FOLDER)


def pack() -> Path:
    version = tomllib.loads(PROJECT)["project"]["version"]
    target = FOLDER.with_name(f"{FOLDER.name}-{version}-linux-x86_64.tar.gz")
    with tarfile.open(target, "w:gz", compresslevel=4) as archive:
        archive.add(FOLDER, FOLDER.name)
    return target


def main() -> None:
    if (sys.platform, platform.machine()) != ("linux", "x86_64") or not shutil.which("micromamba"):
        raise SetupError("This needs Linux on x86-64, and micromamba (https://mamba.readthedocs.io).")
    os.environ.pop("COMPANION_TORCH", None)
    launch.set_up(testing=False)
    shutil.rmtree(FOLDER, ignore_errors=True)
    tell("Installing")
    install()
    finish()
    tell("Packing")
    tell(f"Wrote {pack()}")


if __name__ == "__main__":
    try:
        main()
    except (SetupError, OSError) as error:
        tell(str(error))
        sys.exit(2)
