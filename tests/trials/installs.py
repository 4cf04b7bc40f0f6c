"""python tests/trials/installs.py LLAMA_WHEEL

Installs a wheel that it builds, and then a git+file URL of the last commit, each in a new environment outside the
checkout, and holds a conversation with the real model there. The launcher keeps a llama-cpp-python wheel in its cache.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2].absolute()
TURNS = ("My sister Dana just moved to Porto.", "Remind me Friday at 3 to call her", "Where does my sister live?")

with tempfile.TemporaryDirectory() as scratch:
    clean = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def run(*command):
        return subprocess.run(command, cwd=scratch, env=clean, check=True, stdout=subprocess.PIPE, text=True).stdout

    run(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "--wheel-dir", scratch, ROOT)
    for number, source in enumerate((next(Path(scratch).glob("*.whl")), f"git+{ROOT.as_uri()}")):
        run(sys.executable, "-m", "venv", folder := Path(scratch, str(number)))
        run(folder / "bin/pip", "install", "-q", "--no-compile", "torch==2.13.0+cpu", sys.argv[1], source)
        companion = (folder / "bin/companion", "--home", folder / "home")
        run(*companion, "init", "--model", os.environ.get("MODEL", "smollm3-3b"))
        replies = [json.loads(run(*companion, "say", text, "--json"))["text"] for text in TURNS]
        print(source, *replies, sep="\n    ", flush=True)
        assert "15:00" in run(*companion, "reminders") and "Porto" in replies[-1]
