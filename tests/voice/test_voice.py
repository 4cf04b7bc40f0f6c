"""The cutting of sound and of text. tests/live has the real Whisper and Piper."""

import threading
from concurrent.futures import Future

import numpy as np
import pytest
import soundfile

from companion import InputError
from companion.voice.sound import CHUNK, RATE, Sound, read_sound
from companion.voice.speech import Speech, sayable
from companion.voice.utterance import Utterance


class Ear:
    """A chunk of speech holds the number of its word."""

    def __init__(self):
        self.asked, self.utterance = [], Utterance(lambda chunk, _: float(chunk.any()), self._hear)

    def _hear(self, samples, before):
        self.asked.append(len(samples) / RATE)
        (heard := Future()).set_result(
            " ".join(f"w{number:.0f}" for number in np.unique(samples) if number) + " [noise]"
        )
        return heard

    def feed(self, *stretches):
        for word, seconds in stretches:
            for _ in range(round(seconds * RATE / CHUNK)):
                self.utterance.feed(np.full(CHUNK, word, np.float32))
        return self.utterance


def test_long_speech_is_heard_at_its_pauses_so_that_nothing_is_left_at_its_end():
    ear = Ear()
    assert not ear.feed((0, 5), (1, 4), (0, 0.5), (2, 1), (0, 0.5), (3, 1)).has_ended
    assert ear.feed((0, 0.9)).has_ended
    asked = list(ear.asked)
    assert (ear.utterance.words(), ear.asked) == ("w1 w2 w3", asked)
    assert asked[0] < 5 and asked[-1] < 3.5


def test_speech_that_is_cut_off_or_never_pauses_loses_nothing():
    ear = Ear()
    assert ear.feed((1, 24), (2, 0.5), (3, 3)).words() == "w1 w2 w3 w3"
    assert max(ear.asked) < 30


def test_silence_and_a_knock_are_no_speech():
    ear = Ear()
    assert (ear.feed((0, 2), (1, 0.06), (0, 2)).has_begun, ear.utterance.words(), ear.asked) == (False, "", [])


@pytest.mark.parametrize(
    ("name", "rate", "channels", "kind"),
    [("a.wav", 44100, 2, "PCM_24"), ("a.wav", 8000, 1, "FLOAT"), ("a.flac", 48000, 2, None)],
)
def test_a_recording_is_the_same_however_it_was_saved(tmp_path, name, rate, channels, kind):
    def tone(rate):
        return np.sin(2 * np.pi * 200 * np.arange(rate) / rate) / 2

    soundfile.write(tmp_path / name, np.tile(tone(rate)[:, None], channels), rate, kind)
    assert np.allclose(read_sound(tmp_path / name).at(RATE)[100:-100], tone(RATE)[100:-100], atol=0.01)


def test_what_is_no_recording_or_too_long_is_refused(tmp_path):
    (tmp_path / "a.wav").write_text("Hello")
    soundfile.write(tmp_path / "b.wav", np.zeros(601 * 100), 100)
    for name, cause in (("a.wav", "is not a WAV"), ("b.wav", "limit of 10 minutes"), ("c.wav", "No such file")):
        with pytest.raises(InputError, match=cause):
            read_sound(tmp_path / name)


def test_each_clause_is_spoken_while_the_rest_is_still_to_be_written(eventually):
    said = []
    speech = Speech(
        lambda words: Sound(words, RATE), lambda sounds, _: [said.append(one.samples) for one in sounds], bool
    )
    for piece in ("Well, it costs", " 3.50, or", " so"):
        speech.feed(piece)
    eventually(lambda: said == ["Well, it costs 3.50,"])
    speech.feed(" I hear.\n\n- **eggs**\n---\nBye")
    speech.finish()
    assert said[1:] == ["or so I hear.", "eggs", "Bye"]


def test_once_stopped_it_says_no_more():
    said, started = [], threading.Event()

    def out(sounds, stop):
        for sound in sounds:
            said.append(sound.samples)
            started.set()
            stop.wait()

    speech = Speech(lambda words: Sound(words, RATE), out, bool)
    speech.feed("This is one. This is two. ")
    started.wait()
    speech.stop()
    speech.feed("This is three. ")
    speech.finish()
    assert said == ["This is one."]


def test_marks_and_addresses_are_not_read_out():
    assert (
        sayable("> See [this](http://a.org/x), `it` or https://b.org/long?x=1 \\*now") == "See this, it or b.org *now"
    )
