"""What this computer has for a model to run on."""

import subprocess
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import psutil

from companion.paths import PYTHON
from companion.system import usable_cores


@dataclass(frozen=True)
class Hardware:
    cores: int
    gigabytes: float
    free_gigabytes: float
    gpu_gigabytes: float = 0
    """Free, on the GPUs that the installed llama.cpp can use."""

    @classmethod
    def detect(cls) -> "Hardware":
        memory = psutil.virtual_memory()
        return cls(usable_cores(), memory.total / 1e9, memory.available / 1e9, _gpu_gigabytes())


@cache
def _gpu_gigabytes() -> float:
    """A child asks, since a bad driver ends the process."""
    child = subprocess.run([*PYTHON, "-m", "companion.model.engine.devices"], capture_output=True)
    with suppress(IndexError, ValueError):
        return int(child.stdout.split()[-1]) / 1e9
    return 0
