import subprocess
import sys
from datetime import datetime

from companion.api import RestoreBackup, StoreError


def test_starting_the_window_does_not_load_the_core():
    code = "import sys, companion_ui.app, companion_ui.instance; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    ours = {name for name in loaded if name.startswith("companion.")}
    assert ours == {"companion.api", "companion.clock", "companion.errors", "companion.paths", "companion.system"}


def test_a_store_error_names_its_command_and_keeps_the_problem_apart():
    error = StoreError("It is damaged.", remedy=RestoreBackup(datetime.fromisoformat("2027-01-04T09:00+00:00")))
    assert error.problem == "It is damaged."
    assert str(error) == (
        "It is damaged. `companion restore` goes back to the backup of 2027-01-04 09:00, and keeps what it replaces."
    )
