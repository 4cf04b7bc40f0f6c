"""A fresh browser behind the proxy, which any thread may call, and which starts again after a crash."""

import threading
from collections.abc import Callable, Coroutine, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar, cast
from urllib.parse import urljoin

from pydantic import ValidationError

from companion.browser.chromium import Chromium, CrashError, Setup
from companion.browser.dialogs import Dialogs
from companion.browser.downloads import Downloads
from companion.browser.logins import State
from companion.browser.page import Action, Control, Page, parse_page
from companion.browser.policy import FOLDER, HOME, Policy, servers_named
from companion.browser.proxy import LocalSite, Proxy
from companion.browser.window import Effect, Window
from companion.errors import CancelledError, InputError

T = TypeVar("T")


class Sandbox:
    """The browser starts on first need."""

    def __init__(self, policy: Policy, sites: Mapping[str, LocalSite], setup: Setup) -> None:
        self.policy, self._setup = policy, setup
        self.dialogs, self.downloads = Dialogs(), Downloads(setup.downloads)
        self._base = FOLDER if FOLDER in sites else HOME
        self._chromium: Chromium | None = None
        self._window: Window | None = None
        self._traced: Window | None = None
        self._traces = 0
        self._witness: Callable[[str, int | None, Page], object] | None = None
        self._witnessing = self._closed = False
        self._starting = threading.Lock()
        self._proxy = Proxy(policy, sites)

    @property
    def running(self) -> bool:
        return bool(self._chromium and self._chromium.alive and self._window and self._window.tabs.all)

    @property
    def url(self) -> str:
        return self._window.tabs.current.url if self._window and self.running else "about:blank"

    @property
    def status(self) -> int:
        return self._window.tabs.visit.status if self._window and self.running else 0

    def blocked(self) -> list[str]:
        sites = self._window.tabs.visit.blocked if self._window and self.running else []
        return [site for site in sites if not any(map(self.policy.admits, servers_named(site)))]

    def start(self) -> None:
        with self._starting:
            if self._closed:
                raise CancelledError("The browser was closed.")
            if not self.running:
                if self._chromium:
                    self._chromium.close()
                self._window, self._witnessing = None, False
                self._chromium = Chromium(self._setup, self._proxy)
                self._window = self._chromium.run(self._prepare(self._chromium))

    def close(self) -> None:
        with self._starting:
            self._closed = True
            if self._chromium:
                self._chromium.close()
            self._proxy.close()

    def allow(self, sites: list[str]) -> None:
        self.policy.allow(sites)
        self._proxy.cut_off()

    @contextmanager
    def sealed(self) -> Iterator[None]:
        """No live site is reached meanwhile."""
        self.policy.sealed = True
        self._proxy.cut_off()
        try:
            yield
        finally:
            self.policy.sealed = False

    def open(self, address: str, status: int = 0) -> None:
        """A whole address, or one relative to the folder that is served, or else to the offline site."""
        try:
            url = urljoin(self._base, address.strip())
        except ValueError as error:
            raise InputError(f"{address[:200]}: is not a web address: {error}.") from None
        self.policy.check(url)
        with suppress(CrashError):  # one that died at rest may be found out only now
            self.start()
            return self._run(lambda window: window.open(url, status))
        self.start()
        return self._run(lambda window: window.open(url, status))

    def read(self) -> Page:
        return self._run(Window.read)

    def prose(self) -> str:
        """What prose.js makes of the top frame, as JSON."""
        return str(self._run(lambda window: window.settled("prose", 0)))

    def perform(self, action: Action, *, guarded: bool = False) -> Effect:
        return self._run(lambda window: window.perform(action, guarded))

    def evaluate(self, script: str) -> Any:
        return self._run(lambda window: window.tabs.current.evaluate(script))

    def holds(self, script: str) -> bool:
        """By JavaScript's idea of truth."""
        value = self.evaluate(script)
        return value not in (None, False, "") and value == value  # NaN is the one thing unequal to itself

    def locate(self, selector: str, *, by_text: bool = False, itself: bool = False) -> list[Control]:
        return self._run(lambda window: window.locate(selector, by_text=by_text, itself=itself))

    def tabs(self) -> list[tuple[str, str]]:
        """The title and address of each, oldest first."""

        async def listed(window: Window) -> list[tuple[str, str]]:
            return [(await tab.title(), tab.url) for tab in window.tabs.all]

        return self._run(listed)

    def switch_tab(self, index: int) -> None:
        self._run(lambda window: window.tabs.switch_to(window.tabs.all[index]))

    def close_tab(self) -> None:
        self._run(lambda window: window.tabs.current.close())

    def login(self) -> State:
        return cast(State, self._run(lambda window: window.tabs.current.context.storage_state()))

    def screenshot(self) -> bytes:
        """A JPEG, or nothing if the page is between two addresses."""
        return self._run(Window.screenshot)

    def witness(self, saw: Callable[[str, int | None, Page], object] | None) -> None:
        """Report each input event in the top frame, with its control and the page as it was."""
        self._witness = saw
        if saw and not self._witnessing:
            self._run(lambda window: window.tabs.current.context.expose_function("companionSaw", self._saw))
            self._witnessing = True

    @contextmanager
    def traced(self, path: Path, keep: Callable[[], bool]) -> Iterator[None]:
        """One inside another takes the recording over, and the outer one then has only what comes after."""
        self.start()
        if self._traces:
            self._run(lambda window: window.tabs.current.context.tracing.stop())
        self._start_trace()
        self._traces += 1
        try:
            yield
        finally:
            self._traces -= 1
            if self.running and self._traced is self._window:
                self._run(lambda window: window.tabs.current.context.tracing.stop(path=path if keep() else None))
                if self._traces:
                    self._start_trace()

    def _start_trace(self) -> None:
        self._run(lambda window: window.tabs.current.context.tracing.start(screenshots=True, snapshots=True))
        self._traced = self._window

    def _run(self, work: Callable[[Window], Coroutine[Any, Any, T]]) -> T:
        if self._closed or not self._chromium:
            self.start()
        if not (self._chromium and self._window and self.running):
            raise CrashError
        return self._chromium.run(work(self._window))

    def _saw(self, event: str, ref: int | None, reading: str) -> None:
        with suppress(ValidationError):
            if self._witness:
                self._witness(event, ref, parse_page([reading]))

    async def _prepare(self, chromium: Chromium) -> Window:
        window = Window(chromium.context, self.policy, self._proxy, self.dialogs, self.downloads)
        await window.prepare()
        return window
