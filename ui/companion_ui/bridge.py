"""The one bridge between Qt's thread and the core. Qt's thread waits for nothing, not even a database read."""

import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal
from shiboken6 import isValid

from companion.api import (
    Activity,
    Announced,
    CancelledError,
    Companion,
    CompanionError,
    Event,
    Home,
    LifeChanged,
    MemoryChanged,
    MissingExtraError,
    ModelError,
    Notice,
    OnProgress,
    PlansChanged,
    Progress,
    RemoteError,
    RestoreBackup,
    StoreError,
    in_words,
)

T = TypeVar("T")


@dataclass(frozen=True)
class Failure:
    text: str
    """For the user. Empty if the work was cancelled."""
    model_to_try: str | None = None
    restore: RestoreBackup | None = None
    extra: str = ""
    """The name of one to install."""
    remote_host: str = ""
    """Another computer, which the user could agree to."""


def _failure(error: Exception) -> Failure:
    match error:
        case CancelledError():
            return Failure("")
        case MissingExtraError():
            return Failure(error.problem, extra=error.extra)
        case RemoteError():
            return Failure(error.warning, remote_host=error.host)
        case ModelError():
            return Failure(str(error), model_to_try=error.offer)
        case StoreError(remedy=RestoreBackup() as remedy):
            return Failure(f"{error.problem} {remedy.advice('Restoring', 'restoring')}", restore=remedy)
        case CompanionError() | OSError():
            return Failure(in_words(error))
    traceback.print_exception(error)
    return Failure(f"Something unexpected went wrong: {error!r}")


class Bridge(QObject):
    activity = Signal(str)
    progress = Signal(object)
    notice = Signal(str)
    memory_changed = Signal()
    announced = Signal(str)
    life_changed = Signal()
    plans_changed = Signal()
    _call = Signal(object)

    def __init__(self, home: Path) -> None:
        super().__init__()
        self.home = Home(home)
        self._companion: Companion | None = None
        self._closing: threading.Thread | None = None
        self._opening = threading.RLock()
        self._call.connect(self._invoke, Qt.ConnectionType.QueuedConnection)

    @property
    def companion(self) -> Companion:
        if not self._companion:
            raise CancelledError("The companion is not open.")
        return self._companion

    def open(self, **birth: Any) -> Companion:
        """Blocks, so it belongs inside `run`. Closes the one that is open, which is how a model is changed."""
        with self._opening:
            self.let_go()
            if self._closing:
                raise CancelledError("The window was closed.")
            self._companion = Companion.open(self.home.path, **birth)
            self._companion.subscribe(self._relay)
            return self._companion

    def let_go(self) -> None:
        """Blocks, like `open`."""
        with self._opening:
            if old := self._companion:
                self._companion = None
                old.close()

    def close(self) -> None:
        if not self._closing:
            self._closing = threading.Thread(target=self.let_go)
            self._closing.start()

    def wait_until_closed(self) -> None:
        self.close()
        if self._closing:
            self._closing.join()

    def run(
        self,
        work: Callable[[], T],
        done: Callable[[T], object] = lambda _: None,
        failed: Callable[[str], object] | None = None,
    ) -> None:
        """Do `work` on another thread, then call `done` or `failed` on Qt's. A cancelled one fails with ""."""

        def report(failure: Failure) -> None:
            if failed or failure.text:
                self.later(failed or self.notice.emit, failure.text)

        self._start(work, done, report)

    def attempt(self, work: Callable[[], T], done: Callable[[T], object], failed: Callable[[Failure], object]) -> None:
        """Like `run`, for a caller that offers the failure's remedy."""
        self._start(work, done, lambda failure: self.later(failed, failure))

    def reporter(self, show: Callable[[Progress], object], stop: threading.Event) -> OnProgress:
        """For long work: shows its progress on Qt's thread, and cancels it once `stop` is set."""

        def report(progress: Progress) -> None:
            if stop.is_set():
                raise CancelledError
            self.later(show, progress)

        return report

    def later(self, function: Callable[[T], object], argument: T) -> None:
        """Call on Qt's thread, from any."""
        with suppress(RuntimeError):  # the window has gone
            self._call.emit((function, argument))

    def _start(self, work: Callable[[], T], done: Callable[[T], object], report: Callable[[Failure], None]) -> None:
        def on_thread() -> None:
            try:
                result = work()
            except Exception as error:
                report(_failure(error))
            else:
                self.later(done, result)

        threading.Thread(target=on_thread, daemon=True).start()

    def _invoke(self, call: tuple[Callable[[Any], object], Any]) -> None:
        """A result for a dialog that has been closed meanwhile is dropped."""
        function, argument = call
        if not self._closing and isValid(getattr(getattr(function, "func", function), "__self__", None)):
            function(argument)

    def _relay(self, event: Event) -> None:
        self.later(self._announce, event)

    def _announce(self, event: Event) -> None:
        match event:
            case Activity(doing):
                self.activity.emit(doing)
            case Progress():
                self.progress.emit(event)
            case Notice(text):
                self.notice.emit(text)
            case MemoryChanged():
                self.memory_changed.emit()
            case Announced(text):
                self.announced.emit(text)
            case LifeChanged():
                self.life_changed.emit()
            case PlansChanged():
                self.plans_changed.emit()
