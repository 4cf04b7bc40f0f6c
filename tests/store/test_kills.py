import subprocess
import sys
from pathlib import Path


def test_nothing_acknowledged_is_lost_to_a_kill():
    kinds = ["chat", "import", "critique", "forgetting", "migration", "restore"]
    ran = subprocess.run(
        [sys.executable, Path(__file__).parents[1] / "trials/kills.py", "2", *kinds], capture_output=True, text=True
    )
    assert (ran.returncode, ran.stdout.count("'kills': 2")) == (0, len(kinds)), ran.stdout + ran.stderr
