import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif(sys.platform == "win32", reason="it forks")
def test_nothing_acknowledged_is_lost_to_a_kill():
    kinds = ["chat", "import", "critique", "forgetting", "migration", "restore"]
    ran = subprocess.run(
        [sys.executable, Path(__file__).parents[1] / "trials/kills.py", "2", *kinds], capture_output=True, text=True
    )
    assert (ran.returncode, ran.stdout.count("'kills': 2")) == (0, len(kinds)), ran.stdout + ran.stderr


def test_random_steps_leave_what_a_plain_model_expects():
    command = [sys.executable, Path(__file__).parents[1] / "trials/states.py", "100"]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert ran.stdout.startswith("No difference in 100 steps"), ran.stderr
