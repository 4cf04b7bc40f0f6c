"""Sound as samples, and the ways in and out: files, the microphone and the loudspeaker."""

import queue
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from companion.documents import read_bytes
from companion.errors import CompanionError, InputError
from companion.paths import write_atomically

Samples = NDArray[np.float32]
RATE, CHUNK = 16_000, 512
"""What the models that hear take: samples a second, and samples at a time."""
MOST_SECONDS, _LARGEST_FILE = 600, 300 << 20
_BLOCKS_A_SECOND, _SECONDS_OF_NOTHING = 20, 3


class Sound(NamedTuple):
    samples: Samples
    rate: int

    def at(self, rate: int) -> Samples:
        if rate == self.rate:
            return self.samples
        from scipy.signal import resample_poly  # slow to import

        return np.asarray(resample_poly(self.samples, rate, self.rate), np.float32)


def read_sound(path: Path) -> Sound:
    import soundfile

    try:
        with soundfile.SoundFile(BytesIO(read_bytes(path, _LARGEST_FILE))) as file:
            samples = file.read(MOST_SECONDS * file.samplerate + 1, "float32", always_2d=True)
    except soundfile.LibsndfileError:
        raise InputError(f"{path}: is not a WAV, FLAC, Ogg or MP3 recording, or is damaged.") from None
    if len(samples) > MOST_SECONDS * file.samplerate:
        raise InputError(f"{path}: is longer than the limit of {MOST_SECONDS // 60} minutes.")
    return Sound(np.nan_to_num(samples.mean(axis=1)), file.samplerate)


def write_sound(path: Path, sounds: list[Sound]) -> None:
    import soundfile

    rate, file = sounds[0].rate if sounds else RATE, BytesIO()
    soundfile.write(file, np.concatenate([[], *(one.at(rate) for one in sounds)]), rate, "PCM_16", format="WAV")
    write_atomically(path, file.getvalue())


@contextmanager
def _devices(kind: str) -> Iterator[Any]:
    try:
        import sounddevice
    except OSError:
        raise CompanionError("Sound needs PortAudio. On Debian and Ubuntu, install libportaudio2.") from None
    try:
        yield sounddevice
    except sounddevice.PortAudioError as error:
        raise CompanionError(f"No {kind} can be used: {error.args[0]}. Check the system's sound settings.") from None


@contextmanager
def microphone() -> Iterator[Iterator[Samples]]:
    """It is open for just as long as the block."""
    arrivals: queue.SimpleQueue[Samples] = queue.SimpleQueue()

    def chunks() -> Iterator[Samples]:
        try:
            while True:
                yield arrivals.get(timeout=_SECONDS_OF_NOTHING)
        except queue.Empty:
            raise CompanionError("The microphone has stopped sending sound.") from None

    def take(data: Samples, *_: object) -> None:
        arrivals.put(data[:, 0].copy())

    with (
        _devices("microphone") as devices,
        devices.InputStream(RATE, CHUNK, channels=1, dtype="float32", callback=take),
    ):
        yield chunks()


def play(sounds: Iterator[Sound], stop: threading.Event) -> None:
    """In small blocks, so that a stop is heard at once."""
    if not (first := next(sounds, None)):
        return
    with _devices("loudspeaker") as devices, devices.OutputStream(first.rate, channels=1, dtype="float32") as stream:
        block = first.rate // _BLOCKS_A_SECOND
        for sound in chain([first], sounds):
            for start in range(0, len(samples := sound.at(first.rate)), block):
                if stop.is_set():
                    stream.abort()
                    return
                stream.write(samples[start : start + block])
