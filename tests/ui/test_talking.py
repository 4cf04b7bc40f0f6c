"""Talking aloud in the window, with stand-ins for the microphone, the loudspeaker and the models."""

import queue
import threading
from concurrent.futures import Future
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest
from companion_ui import talking
from PySide6.QtCore import Qt

from companion import CompanionError
from companion.voice import voice
from companion.voice.sound import CHUNK, Sound
from companion.voice.utterance import Utterance

ON = "The microphone is on"


@pytest.fixture
def room(monkeypatch, launch, companion):
    """`says` speaks into the microphone. The loudspeaker takes until `room.may_finish` is set."""
    room = SimpleNamespace(is_open=False, unannounced=False, played=[], words="", may_finish=threading.Event())
    coming = queue.SimpleQueue()

    @contextmanager
    def microphone():
        def chunks():
            while True:
                room.unannounced |= not room.app.window.chat.talking._is_on
                try:
                    yield coming.get(timeout=0.002)
                except queue.Empty:
                    yield np.zeros(CHUNK, np.float32)

        room.is_open = True
        yield chunks()
        room.is_open = False

    def play(sounds, stop):
        for sound in sounds:
            room.played.append(sound.samples)
            while not (room.may_finish.wait(0.01) or stop.is_set()):
                pass

    def hear(*_):
        (heard := Future()).set_result(room.words)
        return heard

    def says(words):
        room.app.until(lambda: room.is_open)
        room.words = words
        for _ in range(20):
            coming.put(np.ones(CHUNK, np.float32))
        room.app.until(coming.empty)

    monkeypatch.setattr(voice, "microphone", microphone)
    monkeypatch.setattr(voice, "play", play)
    stand_ins = {
        "to_fetch": lambda _: "",
        "prepare_to_hear": id,
        "_synthesiser": lambda _: lambda words: Sound(words, 1),
    }
    stand_ins["utterance"] = lambda _: Utterance(lambda chunk, _: float(chunk.any()), hear)
    for name, stand_in in stand_ins.items():
        monkeypatch.setattr(voice.Voice, name, lambda self, stand_in=stand_in: stand_in(self))
    companion.say("Hello.")
    companion.close()
    room.says, room.app = says, launch()
    room.app.see("I see.")
    yield room
    assert not room.unannounced


def test_holding_the_key_listens_and_the_reply_is_spoken_until_it_is_interrupted(room, model, qtbot):
    app, model.script["chat"] = room.app, "That is one thing. That is another."
    entry = app.window.chat.composer.entry
    assert ON not in app.text()
    qtbot.keyPress(entry, Qt.Key.Key_F2)
    room.says("It is raining")
    assert (ON in app.text(), app.window.side.avatar.doing) == (True, "listening")
    qtbot.keyRelease(entry, Qt.Key.Key_F2)
    app.see("That is another.")
    app.until(lambda: room.played and app.window.side.avatar.doing == "speaking")
    assert (room.is_open, ON in app.text(), "It is raining" in app.text()) == (False, False, True)
    qtbot.keyClicks(entry, "x")
    app.idle()
    assert room.played == ["That is one thing."]


def test_hands_free_it_waits_for_its_own_voice_and_then_listens_again(room):
    room.app.click("Hands-free")
    room.says("It is raining")
    room.app.until(lambda: room.played)
    assert not room.is_open
    room.may_finish.set()
    room.says("And now it is not")
    room.app.see("And now it is not")
    room.app.until(lambda: room.is_open)
    room.app.window.hide()
    room.app.until(lambda: not room.is_open)


@pytest.mark.parametrize("corrected", [False, True])
def test_words_that_would_act_are_shown_first_and_can_be_corrected(room, model, monkeypatch, qtbot, corrected):
    monkeypatch.setattr(talking, "CHECK_MS", 10**6)
    app, entry, words = room.app, room.app.window.chat.composer.entry, model.reminder("at 5pm", "ring Jo")
    app.click("Talk")
    room.says(words)
    app.click("Talk")
    app.see("This is what it heard")
    assert (entry.toPlainText(), app.window.bridge.companion.reminders()) == (words, [])
    timer = app.window.chat.talking._checking
    if corrected:
        qtbot.keyClicks(entry, "e")
        assert not timer.isActive()
    else:
        timer.start(0)
        app.until(lambda: room.played)
        assert [one.text for one in app.window.bridge.companion.reminders()] == ["ring Jo"]


def test_hands_free_the_key_interrupts_and_its_release_sends(room, qtbot):
    entry = room.app.window.chat.composer.entry
    room.app.click("Hands-free")
    room.says("It is raining")
    room.app.until(lambda: room.played)
    qtbot.keyPress(entry, Qt.Key.Key_F2)
    room.says("No, it is snowing")
    qtbot.keyRelease(entry, Qt.Key.Key_F2)
    room.app.see("No, it is snowing")


def test_leaving_the_chat_drops_what_was_being_said(room):
    room.app.click("Talk")
    room.says("It is raining")
    room.app.click("Today")
    room.app.until(lambda: not room.app.window.chat.talking._listening)
    assert (room.is_open, len(room.app.window.bridge.companion.history())) == (False, 2)


def test_with_no_microphone_it_says_so(room, monkeypatch):
    def none():
        raise CompanionError("No microphone can be used.")

    monkeypatch.setattr(voice, "microphone", none)
    room.app.click("Hands-free")
    room.app.see("No microphone")
    assert (ON in room.app.text(), room.app.window.chat.composer.hands_free.isChecked()) == (False, False)
