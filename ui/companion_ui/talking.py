"""Talking aloud. The microphone opens only after the window has said so, and the window says so until it has closed."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from companion.api import CancelledError, CompanionError, Progress, Settings, Speech
from companion_ui.bridge import Bridge, Failure
from companion_ui.composer import Composer
from companion_ui.dialogs import Dialog
from companion_ui.extras import offer_or_tell
from companion_ui.widgets import Banner, label

CHECK_MS = 3000
_SECONDS_TO_SHOW = 5
_TO_CHECK = "This is what it heard, and it is sent in a moment. Type to correct it, or press Esc to hold it."


@dataclass
class _Listening:
    hands_free: bool
    stop: threading.Event = field(default_factory=threading.Event)
    is_wanted: bool = True


class Talking(QObject):
    doing = Signal(str)
    """ "listening", "speaking" or nothing."""
    heard = Signal(str)
    interrupted = Signal()

    def __init__(self, bridge: Bridge, composer: Composer, banner: Banner) -> None:
        super().__init__(composer)
        self._bridge, self._composer, self._banner = bridge, composer, banner
        self._listening: _Listening | None = None
        self._speech: Speech | None = None
        self._is_ready = self._is_on = self._sounds = self._may_talk_over = self._always_speaks = False
        self._checking = QTimer(self, singleShot=True)
        self._checking.timeout.connect(self._send_checked)
        composer.talk.toggled.connect(self._follow_the_buttons)
        composer.hands_free.toggled.connect(self._follow_the_buttons)
        composer.entry.textChanged.connect(self._typed)

    def read_settings(self) -> None:
        def take(settings: Settings) -> None:
            self._always_speaks, self._may_talk_over = settings.voice.speak, settings.voice.headphones

        self._bridge.run(self._bridge.home.settings, take, lambda _: None)

    def reply_begins(self, aloud: bool) -> Speech | None:
        """What to feed the reply to, from any thread."""
        self.hush()
        if aloud or self._always_speaks:
            with suppress(CancelledError):  # the model is being changed
                self._speech = self._bridge.companion.voice.speech(partial(self._bridge.later, self._sounded, None))
        self.carry_on()
        return self._speech

    def reply_ends(self, speech: Speech | None) -> None:
        def done(_: object = None) -> None:
            if self._speech is speech:
                self.hush()
            self.carry_on()

        def failed(failure: Failure) -> None:
            offer_or_tell(self._banner, self._bridge, failure)
            done()

        if speech:
            self._bridge.attempt(speech.finish, done, failed)
        else:
            self.carry_on()

    def hush(self) -> None:
        if self._speech:
            self._speech.stop()
        self._speech, self._sounds = None, False
        self._show()

    def hold(self) -> None:
        """Leave heard words in the entry, unsent."""
        if self._checking.isActive():
            self._checking.stop()
            self._banner.hide()
            self.carry_on()

    def switch_off(self) -> None:
        """What was being said is dropped."""
        if self._listening:
            self._listening.is_wanted = False
        self._composer.hands_free.setChecked(False)
        self._composer.talk.setChecked(False)
        self.hold()
        self.hush()

    def carry_on(self) -> None:
        """Open or close the microphone, as the buttons and the turn now have it."""
        composer = self._composer
        its_turn = (composer.busy or self._speech or self._checking.isActive()) and not self._may_talk_over
        is_held, is_free = composer.talk.isChecked(), composer.hands_free.isChecked() and not its_turn
        if not (listening := self._listening):
            if self._is_ready and (is_held or is_free):
                self._listen(_Listening(hands_free=not is_held))
        elif listening.hands_free and not (is_held or is_free):
            listening.is_wanted = False
            listening.stop.set()
        elif not (listening.hands_free or is_held):
            listening.stop.set()

    def _follow_the_buttons(self, on: bool) -> None:
        if on:
            self._interrupt()
        if on and not self._is_ready:
            self._bridge.run(lambda: self._bridge.companion.voice.to_fetch(), self._prepare, self._failed)
        else:
            self.carry_on()

    def _interrupt(self) -> None:
        self.hush()
        self.interrupted.emit()

    def _prepare(self, download: str) -> None:
        def work() -> None:
            (voice := self._bridge.companion.voice).prepare_to_hear()
            with suppress(CompanionError):  # the first reply says why not
                voice.prepare_to_speak()

        def ready(_: object) -> None:
            self._is_ready = True
            self._banner.end_progress()
            self.carry_on()

        if download and not Dialog(self._composer, "Let it hear you?", [label(download)], "Download it").ask():
            self.switch_off()
        else:
            self._banner.show_progress(Progress("Getting ready to listen"))
            self._bridge.run(work, ready, self._failed)

    def _listen(self, listening: _Listening) -> None:
        self._listening = listening

        def on_state(state: str) -> None:
            shown = threading.Event()
            self._bridge.later(partial(self._show_state, shown.set), state)
            if state == "on" and not shown.wait(_SECONDS_TO_SHOW):
                raise CancelledError

        def work() -> tuple[str, bool]:
            companion = self._bridge.companion
            words = companion.voice.listen(listening.stop, on_state, hands_free=listening.hands_free)
            return words, bool(words and listening.is_wanted) and companion.may_act_on(words)

        self._bridge.run(work, lambda found: self._take(listening, *found), self._failed)

    def _show_state(self, then: Callable[[], object], state: str) -> None:
        self._is_on = state != "off"
        if state == "speech":
            self._interrupt()
        self._show()
        then()

    def _take(self, listening: _Listening, words: str, may_act: bool) -> None:
        entry = self._composer.entry
        if listening.is_wanted and words:
            typed, was_to_be_sent = entry.toPlainText().strip(), self._checking.isActive()
            if typed or may_act or self._composer.busy:
                entry.setPlainText(f"{typed} {words}".strip())
                if was_to_be_sent or not typed:  # what they typed or held is theirs to send
                    self._banner.tell(_TO_CHECK, failed=False)
                    self._checking.start(CHECK_MS)
            else:
                self.heard.emit(words)
        elif listening.is_wanted and not listening.hands_free:
            self._banner.tell("It heard no words.", failed=False)
        self._listening = None
        if not listening.stop.is_set() and not listening.hands_free:  # it has had as much as it can take
            self._composer.talk.setChecked(False)
        self.carry_on()

    def _send_checked(self) -> None:
        if self._composer.busy:
            self._checking.start(CHECK_MS // 10)
            return
        words = self._composer.entry.toPlainText()
        self._composer.entry.clear()
        self.heard.emit(words)

    def _typed(self) -> None:
        self.hold()
        if self._composer.entry.toPlainText():
            self.hush()

    def _sounded(self, _: None) -> None:
        self._sounds = bool(self._speech)
        self._show()

    def _show(self) -> None:
        self._composer.show_microphone(self._is_on)
        self.doing.emit("speaking" if self._sounds else "listening" if self._is_on else "")

    def _failed(self, cause: str) -> None:
        self._listening, self._is_ready = None, False
        self.switch_off()
        self._banner.end_progress()
        self._banner.tell(cause)
