"""The voice that comes with the system, for when Piper is not installed. The words go by standard input."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from companion import system
from companion.errors import CompanionError
from companion.voice.sound import Sound, read_sound

_SECONDS_A_CLAUSE = 60
_FOR_WINDOWS = (
    "Add-Type -AssemblyName System.Speech; [Console]::InputEncoding = [Text.Encoding]::UTF8; "
    "$voice = New-Object System.Speech.Synthesis.SpeechSynthesizer; $voice.SetOutputToWaveFile('said.wav'); "
    "$voice.Speak([Console]::In.ReadToEnd()); $voice.Dispose()"
)


def system_command(language: str) -> list[str]:
    """Empty if there is none. It writes `said.wav`."""
    voice = [] if language == "auto" else ["-v", language]
    commands = {
        "Windows": [["powershell", "-NoProfile", "-Command", _FOR_WINDOWS]],
        "macOS": [["say", "--data-format=LEI16@22050", "-o", "said.wav"]],
        "Linux": [[name, "--stdin", *voice, "-w", "said.wav"] for name in ("espeak-ng", "espeak")],
    }
    return next((command for command in commands[system.NAME] if shutil.which(command[0])), [])


def system_says(text: str, command: list[str]) -> Sound:
    with tempfile.TemporaryDirectory() as folder:
        try:
            subprocess.run(
                command,
                input=text.encode(),
                cwd=folder,
                capture_output=True,
                check=True,
                timeout=_SECONDS_A_CLAUSE,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except subprocess.SubprocessError as error:
            cause = os.fsdecode(getattr(error, "stderr", None) or b"").strip().rpartition("\n")[2]
            raise CompanionError(f"The system's voice failed. {cause}".strip()) from None
        return read_sound(Path(folder, "said.wav"))
