"""The live page, with the task that is being done on it and whatever needs the user's word."""

import queue
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLineEdit, QListWidget, QMenu, QPlainTextEdit, QWidget

from companion.api import (
    Browser,
    CancelledError,
    CompanionError,
    InputError,
    Outcome,
    RefusedError,
    Request,
    Sites,
    StepRecord,
)
from companion_ui.bridge import Bridge
from companion_ui.dialogs import Dialog
from companion_ui.picture import Picture
from companion_ui.widgets import Banner, button, column, label, row

T = TypeVar("T")
_FRAME_MS = 400
_MOST_SITES_OFFERED = 8
_HOW_TO = (
    "Type an address above to open a page, then say below what to do on it. It asks before it opens a new site, and "
    "before it sends anything. To try it out, leave the address empty for the offline site."
)


class PagePane(QWidget):
    working = Signal(bool)

    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._bridge = bridge
        self._browser: Browser | None = None
        self._stopping = threading.Event()
        self.busy = self._photographing = False
        self.address = QLineEdit(placeholderText="An address, or nothing for the offline site")
        self.address.setAccessibleName("Address")
        self.task = QLineEdit(placeholderText="What should it do on this page?")
        self.task.setAccessibleName("Task")
        self.picture, self.banner, self.steps = Picture(), Banner(), QListWidget()
        self.steps.setAccessibleName("Steps")
        self.steps.setFixedHeight(92)
        practise, menu = button("Practise", None), QMenu(self)
        for name, tier in Sites.practice_tasks().items():
            menu.addAction(f"{name} ({tier})", partial(self.practise, name))
        practise.setMenu(menu)
        practise.setToolTip("Practise one of the offline site's tasks")
        show = button("Show it", self.demonstrate)
        show.setToolTip("Do the task yourself in a browser window, and it learns from that")
        self._go, self._stop = button("Do it", self.do, "primary"), button("Stop", self.stop, "danger")
        opener = button("Open", self._open_typed)
        sign_in = button("Sign in", self.sign_in)
        sign_in.setToolTip("Sign in to this site yourself in a browser window, and it keeps the login")
        self.how_to = label(_HOW_TO, "faint")
        self._idle_only = (self.address, self.task, practise, show, opener, sign_in)
        layout = column(
            row(self.address, opener, sign_in, practise),
            self.how_to,
            self.picture,
            self.steps,
            self.banner,
            row(self.task, show, self._go, self._stop),
        )
        layout.setContentsMargins(24, 4, 24, 18)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        self.steps.hide()
        self._stop.hide()
        self.address.returnPressed.connect(self._open_typed)
        self.task.returnPressed.connect(self.do)
        self._frames = QTimer(self, interval=_FRAME_MS)
        self._frames.timeout.connect(self._photograph)

    def showEvent(self, _: QShowEvent) -> None:
        self._frames.start()
        if not self.busy and (not self._browser or self._browser.closed):
            self.open(Sites.OFFLINE)

    def open(self, url: str) -> None:
        def work(browser: Browser) -> tuple[str, list[str]]:
            try:
                browser.open(url)
            except RefusedError as error:
                if error.site:
                    why = f"The browser is offline but for the sites that you allow, and {error.site} is not one."
                    return why, [error.site]
                raise
            blocked = browser.blocked()[:_MOST_SITES_OFFERED]
            return f"Parts of this page are missing. It also asked for {', '.join(blocked)}.", blocked

        def opened(refusal: tuple[str, list[str]]) -> None:
            why, sites = refusal
            if sites:
                actions: dict[str, Callable[[], object]] = {
                    f"Allow {'them all' if sites[1:] else sites[0]}": partial(self._allow, sites, url),
                    "Not now": self.banner.hide,
                }
                self.banner.show_message(why, actions, failed=False)

        self.steps.hide()
        self._work(work, opened)

    def do(self) -> None:
        if not self.busy and (task := self.task.text().strip()):
            self.steps.clear()
            self._work(
                lambda browser: browser.do(task, on_step=partial(self._bridge.later, self._add_step)), self._ended
            )

    def practise(self, name: str) -> None:
        self._work(lambda browser: browser.practise_task(name), self._tell)
        self.banner.show_message(f"Practising {name}, for two minutes at most.", {}, failed=False)

    def demonstrate(self) -> None:
        task = self.task.text().strip()

        def work(browser: Browser) -> str:
            with self._bridge.companion.browser(headed=True) as visible:
                visible.open(browser.url if browser.url.startswith("http") else Sites.OFFLINE)
                with visible.demonstration(task):
                    if not self._ask("Do the task in the browser window that has opened.", "I have done it", "Cancel"):
                        raise CancelledError
            return "It has learned that. The skill is on trial until it has worked with other values."

        if task:
            self._work(work, self._tell)
        else:
            self._tell("First type the task, with the values that you will use in it.")

    def sign_in(self) -> None:
        def work(browser: Browser) -> str:
            if not (url := browser.url).startswith("http") or url.startswith(Sites.OFFLINE):
                raise InputError("First open the site that you want it to be signed in to.")
            with self._bridge.companion.browser(headed=True) as visible:
                visible.open(url)
                if not self._ask("Sign in, in the browser window that has opened.", "Keep the login", "Cancel"):
                    raise CancelledError
                visible.keep_login()
                url = visible.url
            browser.close()  # the next one starts signed in
            return url

        self._work(work, self.open)

    def stop(self) -> None:
        self._stopping.set()
        if self._browser:
            self._browser.stop()

    def _open_typed(self) -> None:
        self.open(Sites.address(self.address.text().strip()))

    def _allow(self, sites: list[str], url: str) -> None:
        allow_site = self._bridge.companion.allow_site
        self._bridge.run(lambda: list(map(allow_site, sites)), lambda _: self.open(url), self._fail)

    def _work(self, work: Callable[[Browser], T], done: Callable[[T], object]) -> None:
        def on_browser() -> T:
            if not self._browser or self._browser.closed:
                self._browser = self._bridge.companion.browser(approve=self._approve)
            return work(self._browser)

        def finish(result: T) -> None:
            self._show_busy(False)
            done(result)

        self._stopping = threading.Event()
        self._show_busy(True)
        self._bridge.run(on_browser, finish, self._fail)

    def _show_busy(self, busy: bool) -> None:
        self.busy = busy
        self.working.emit(busy)
        self.banner.hide()
        self._go.setVisible(not busy)
        self._stop.setVisible(busy)
        for part in self._idle_only:
            part.setEnabled(not busy)
        if not busy:
            self.address.setModified(False)
            self._photograph()

    def _fail(self, cause: str) -> None:
        self._show_busy(False)
        self.banner.tell(cause)

    def _tell(self, news: object) -> None:
        self.banner.tell(str(news), failed=False)

    def _add_step(self, step_record: StepRecord) -> None:
        self.steps.addItem(
            f"{self.steps.count() + 1}. {step_record.action}{'' if step_record.took else ' (did not work)'}"
        )
        self.steps.show()
        self.steps.scrollToBottom()

    def _ended(self, outcome: Outcome) -> None:
        def confirm(right: bool) -> None:
            learned = "It will do that by itself from now on." if right else "It will try something else next time."
            self._work(lambda browser: browser.confirm(outcome, right), lambda _: self._tell(learned))

        if outcome.result != "unconfirmed":
            self._tell(outcome.reason)
        else:
            found = f"It found: “{outcome.answer}”" if outcome.answer else "It takes the task to be done."
            doubt = ["It is not sure."] if outcome.belief == "unsure" else []
            found = "\n".join([found, *doubt, *outcome.evidence[:2]])
            actions = {"Yes": partial(confirm, True), "No": partial(confirm, False)}
            self.banner.show_message(f"{found}\nIs that right?", actions, failed=False)

    def _approve(self, request: Request) -> bool:
        return self._ask("\n".join(request.lines()), "Allow once", "Refuse")

    def _ask(self, question: str, yes: str, no: str) -> bool:
        """Blocks the working thread until the user answers or stops it."""
        answers: queue.SimpleQueue[bool] = queue.SimpleQueue()

        def answer(given: bool) -> None:
            self.banner.hide()
            answers.put(given)

        actions: dict[str, Callable[[], object]] = {yes: partial(answer, True), no: partial(answer, False)}
        self._bridge.later(lambda text: self._show_question(text, actions), question)
        while not self._stopping.is_set() and self._browser and not self._browser.closed:
            with suppress(queue.Empty):
                return answers.get(timeout=0.1)
        return False

    def _show_question(self, question: str, actions: dict[str, Callable[[], object]]) -> None:
        """One too long for the banner is answered where all of it can be read."""
        if len(question) < 600 and question.count("\n") < 7:
            self.banner.show_message(question, actions, failed=False)
            return
        (yes, agree), (no, refuse) = actions.items()
        dialog = Dialog(self, "Is this all right?", [QPlainTextEdit(question, readOnly=True)], yes, "")
        dialog.cancel.setText(no)
        if dialog.ask():
            agree()
        else:
            refuse()

    def _photograph(self) -> None:
        def work() -> tuple[str, bytes]:
            with suppress(CompanionError):  # whatever is at work reports a crash
                if browser and browser.url != "about:blank":
                    return browser.url, browser.screenshot()
            return "", b""

        def show(frame: tuple[str, bytes]) -> None:
            self._photographing = False
            if frame[1]:
                self.picture.show_jpeg(frame[1])
                self.how_to.setVisible(frame[0] == Sites.OFFLINE)
                if not self.address.isModified():
                    self.address.setText(frame[0])

        if not self.isVisible():
            self._frames.stop()
        elif not self._photographing and (browser := self._browser):
            self._photographing = True
            self._frames.setInterval(_FRAME_MS if self.busy else 10 * _FRAME_MS)
            self._bridge.run(work, show)
