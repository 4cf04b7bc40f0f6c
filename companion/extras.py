"""Libraries that are installed only on request, for their size or their licence."""

import importlib
import importlib.util
import subprocess
from dataclasses import dataclass

from companion.errors import CompanionError, InputError, MissingExtraError
from companion.paths import PYTHON


@dataclass(frozen=True)
class Extra:
    name: str
    about: str
    """What it does, its size and its licence."""
    modules: tuple[str, ...]
    requirements: tuple[str, ...]
    """As in the extra of that name in `pyproject.toml`."""

    @property
    def is_installed(self) -> bool:
        return all(map(importlib.util.find_spec, self.modules))

    def require(self, trouble: str) -> None:
        if not self.is_installed:
            raise MissingExtraError(f"{trouble} {self.about}", extra=self.name)


ZIM = Extra("zim", "libzim opens ZIM archives: 30 MB on disk, under the GPL.", ("libzim",), ("libzim>=3.13,<4",))
OCR = Extra(
    "ocr",
    "RapidOCR reads the text in scans and pictures: 300 MB on disk, under Apache-2.0.",
    ("rapidocr", "onnxruntime"),
    ("rapidocr>=3.10,<4", "onnxruntime>=1.20"),
)
PIPER = Extra(
    "piper",
    "Piper gives it a natural voice: 125 MB on disk, under the GPL, and 64 MB for the voice.",
    ("piper",),
    ("piper-tts>=1.8,<2",),
)
CLUSTER = Extra(
    "cluster",
    "Dask spreads the lab's runs over a cluster: 5 MB, under the BSD licence.",
    ("distributed",),
    ("distributed>=2025.1",),
)
EXTRAS = {extra.name: extra for extra in (OCR, PIPER, ZIM, CLUSTER)}


def install(name: str) -> None:
    if not (extra := EXTRAS.get(name.lower())):
        raise InputError(f"{name}: is none of the extras, which are {', '.join(EXTRAS)}.")
    command = [*PYTHON, "-m", "pip", "install", "--disable-pip-version-check", "--prefer-binary", *extra.requirements]
    ran = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if ran.returncode:
        raise CompanionError(f"{name} could not be installed. {''.join(ran.stderr.strip().splitlines()[-1:])}")
    importlib.invalidate_caches()
