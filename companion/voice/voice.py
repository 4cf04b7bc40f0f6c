"""Hearing and speaking. Nothing is fetched, imported or started until one of them is first used."""

import shutil
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from companion.config import load_settings
from companion.errors import CancelledError
from companion.events import Events, Progress
from companion.extras import PIPER
from companion.model.catalogue import Source
from companion.model.files import fetch_encoder
from companion.model.process import Child
from companion.paths import models_folder, write_atomically
from companion.system import usable_cores
from companion.voice.process import packed, unpacked
from companion.voice.sound import CHUNK, RATE, Samples, Sound, microphone, play, read_sound, write_sound
from companion.voice.speech import Speech
from companion.voice.system_voice import system_command, system_says
from companion.voice.utterance import Utterance

HEARING = "Whisper base hears what you say, on this computer: one download of 290 MB, under the MIT licence."
_WHISPER = Source(
    "openai/whisper-base",
    "e37978b90ca9030d5170a5c07aadb050351a65bb",
    ("config.json", "preprocessor_config.json", "vocab.json", "model.safetensors"),
)
_PIPER_VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
_PIPER = Source(
    "rhasspy/piper-voices", "787e2bde51f316fdd6727dbe37b765f37c766413", (_PIPER_VOICE, f"{_PIPER_VOICE}.json")
)
_WORDS_BEFORE = 200


class Voice:
    def __init__(self, home: Path, events: Events) -> None:
        self._home, self._events = home, events
        self._children: dict[str, Child] = {}
        self._starting = {job: threading.Lock() for job in ("finding", "hearing", "speaking")}
        self._closed = False

    def to_fetch(self) -> str:
        """What hearing has yet to download, in words."""
        return "" if _whisper_path().exists() else HEARING

    def prepare_to_hear(self) -> None:
        self._child("hearing", self._whisper)
        self._child("finding", Path)

    def prepare_to_speak(self) -> None:
        self._synthesiser()

    def hear(self, path: str | PathLike[str]) -> str:
        """The words in a recording. Empty if it has none."""
        samples, utterance = read_sound(Path(path)).at(RATE), self.utterance()
        for chunk in np.pad(samples, (0, -len(samples) % CHUNK)).reshape(-1, CHUNK):
            utterance.feed(chunk)
        return utterance.words()

    def listen(self, stop: threading.Event, on_state: Callable[[str], object], *, hands_free: bool = False) -> str:
        """The words said until `stop` is set or, `hands_free`, until speech ends.

        `on_state` gets "on" before the microphone opens, "speech" once there is some, and "off" after it has closed.
        """
        utterance = self.utterance()
        on_state("on")
        try:
            with microphone() as chunks:
                for chunk in chunks:
                    had_begun = utterance.has_begun
                    utterance.feed(chunk)
                    if utterance.has_begun and not had_begun:
                        on_state("speech")
                    if stop.is_set() or utterance.is_full or (hands_free and utterance.has_ended):
                        break
        finally:
            on_state("off")
        return utterance.words()

    def utterance(self) -> Utterance:
        language = load_settings(self._home).voice.language
        hearer, finder = self._child("hearing", self._whisper), self._child("finding", Path)

        def hear(samples: Samples, before: str) -> Future[str]:
            return hearer.ask({"sound": packed(samples), "language": language, "before": before[-_WORDS_BEFORE:]})[1]

        return Utterance(lambda chunk, first: finder.call({"sound": packed(chunk), "first": first}), hear)

    def speech(self, on_sound: Callable[[], object] = bool) -> Speech:
        """Feed it a reply as that is written. `on_sound` is called as each clause starts."""
        return Speech(lambda words: self._synthesiser()(words), play, on_sound)

    def speak(self, text: str, path: str | PathLike[str] | None = None) -> None:
        """Aloud, or into a WAV file."""
        out = (lambda sounds, _: write_sound(Path(path), list(sounds))) if path else play
        (speech := Speech(self._synthesiser(), out, bool)).feed(text)
        speech.finish()

    def close(self) -> None:
        self._closed = True
        for child in list(self._children.values()):
            child.close()

    def _synthesiser(self) -> Callable[[str], Sound]:
        """Piper's voice speaks only English."""
        language = load_settings(self._home).voice.language
        command = system_command(language)
        if command and not (PIPER.is_installed and language in ("en", "auto")):
            return partial(system_says, command=command)
        PIPER.require("This system has no voice of its own, such as espeak-ng, so speaking needs an extra.")
        child = self._child("speaking", lambda: fetch_encoder(_PIPER, self._tell) / _PIPER_VOICE)

        def says(text: str) -> Sound:
            sound, rate = child.call({"text": text})
            return Sound(unpacked(sound), rate)

        return says

    def _whisper(self) -> Path:
        if not (path := _whisper_path()).exists():
            from companion.voice.whisper_file import converted  # slow to import

            self._tell(Progress(HEARING.rstrip(".")))
            write_atomically(path, converted(folder := fetch_encoder(_WHISPER, self._tell)))
            shutil.rmtree(folder)
        return path

    def _child(self, job: str, locate: Callable[[], Path]) -> Child:
        with self._starting[job]:
            if not ((child := self._children.get(job)) and child.alive):
                how: dict[str, Any] = {"job": job, "path": str(locate()), "threads": usable_cores()}
                self._require_open()
                child = self._children[job] = Child("companion.voice.process", job)
                child.call(how)
            return child

    def _tell(self, progress: Progress) -> None:
        self._require_open()
        self._events.emit(progress)

    def _require_open(self) -> None:
        if self._closed:
            raise CancelledError("The companion was closed.")


def _whisper_path() -> Path:
    return models_folder() / "whisper-base.bin"
