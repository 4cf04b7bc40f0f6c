"""A fresh browser behind the proxy: open, read, act."""

import asyncio
import base64
import json
import threading
from collections.abc import Callable, Coroutine, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urljoin

from playwright.async_api import CDPSession, Dialog, Error, Frame
from playwright.async_api import Page as Tab
from pydantic import ValidationError

from companion.browser.chromium import Chromium, CrashError, cause_of, find_browser
from companion.browser.hands import call, operate
from companion.browser.page import Action, Control, Page, parse_page
from companion.browser.policy import FOLDER, HOME, Policy, is_live, server_of
from companion.browser.proxy import TROUBLE_HEADER, LocalSite, Proxy
from companion.errors import BrowserError, CancelledError, CompanionError, InputError

T = TypeVar("T")
_SCRIPTS = ("quiet.js", "read.js", "hands.js")
_SETTLE_MS = 1500
_MOST_FRAMES = 8
_ON_A_CONTROL = ("click", "type", "select", "tick", "untick", "press")


def _is_mid_navigation(error: Error) -> bool:
    return "context was destroyed" in error.message or "detached" in error.message


class Sandbox:
    """The browser starts on first need, and again at the next `open` after a crash."""

    def __init__(self, policy: Policy, sites: Mapping[str, LocalSite], path: str = "", headed: bool = False) -> None:
        self.policy, self.headed, self._path = policy, headed, path
        self._base = FOLDER if FOLDER in sites else HOME
        self._chromium: Chromium | None = None
        self._tabs: list[Tab] = []
        self._frames: list[Frame] = []
        self._cameras: dict[Tab, CDPSession] = {}
        self._witness: Callable[[str, int | None, Page], object] | None = None
        self._witnessing = self._closed = False
        self._starting = threading.Lock()
        self._proxy = Proxy(policy, sites)

    @property
    def running(self) -> bool:
        return bool(self._chromium and self._chromium.alive and self._tabs)

    @property
    def url(self) -> str:
        return self._tabs[-1].url if self.running else "about:blank"

    def start(self) -> None:
        with self._starting:
            if self._closed:
                raise CancelledError("The browser was closed.")
            if not self.running:
                if self._chromium:
                    self._chromium.close()
                self._tabs, self._cameras, self._witnessing = [], {}, False
                self._chromium = Chromium(find_browser(self._path), self._proxy, self.headed)
                self._chromium.run(self._prepare())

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

    def open(self, address: str) -> None:
        """A whole address, or one relative to the folder that is served, or else to the offline site."""
        try:
            url = urljoin(self._base, address.strip())
        except ValueError as error:
            raise InputError(f"{address[:200]}: is not a web address: {error}.") from None
        self.policy.check(url)
        with suppress(CrashError):  # one that died at rest may be found out only now
            self.start()
            return self._run(self._open_afresh(url))
        self.start()
        return self._run(self._open_afresh(url))

    def read(self) -> Page:
        return self._run(self._read())

    def perform(self, action: Action) -> tuple[bool, Page]:
        """Whether it took, and the page once it has settled."""
        return self._run(self._perform(action))

    def evaluate(self, script: str) -> Any:
        return self._run(self._evaluate(script))

    def holds(self, script: str) -> bool:
        """By JavaScript's idea of truth."""
        value = self.evaluate(script)
        return value not in (None, False, "") and value == value  # NaN is the one thing unequal to itself

    def control_at(self, selector: str) -> Control | None:
        ref = self._run(self._evaluate(f"window[Symbol.for('hands')].refOf({json.dumps(selector)})"))
        return next((control for control in self.read().controls if (control.frame, control.ref) == (0, ref)), None)

    def screenshot(self) -> bytes:
        """A JPEG, or nothing if the page is between two addresses."""
        return self._run(self._screenshot())

    def witness(self, saw: Callable[[str, int | None, Page], object] | None) -> None:
        """Report each input event in the top frame, with its control and the page as it was."""
        self._witness = saw
        if saw and not self._witnessing:
            self._run(self._running().context.expose_function("companionSaw", self._saw))
            self._witnessing = True

    def start_trace(self) -> None:
        self.start()
        self._run(self._running().context.tracing.start(screenshots=True, snapshots=True))

    def save_trace(self, path: Path) -> None:
        self._run(self._running().context.tracing.stop(path=path))

    def _running(self) -> Chromium:
        if not self._chromium:
            self.start()
        assert self._chromium
        return self._chromium

    def _run(self, work: Coroutine[Any, Any, T]) -> T:
        try:
            if self._closed:
                raise CancelledError("The browser was closed.")
            if self._chromium and not self.running:
                raise CrashError
            chromium = self._running()
        except CompanionError:
            work.close()
            raise
        return chromium.run(work)

    def _saw(self, event: str, ref: int | None, reading: str) -> None:
        with suppress(ValidationError):
            if self._witness:
                self._witness(event, ref, parse_page([reading]))

    async def _prepare(self) -> None:
        context = self._running().context
        context.set_default_timeout(30_000)
        source = "\n".join((Path(__file__).parent / name).read_text(encoding="utf-8") for name in _SCRIPTS)
        await context.add_init_script(f"(() => {{\n{source}\n}})()")
        context.on("page", self._adopt)
        context.on("dialog", self._answer)
        await (await context.new_page()).goto("about:blank")

    def _adopt(self, tab: Tab) -> None:
        """The newest window is the one in use, until it closes."""
        tabs = self._tabs
        tabs.append(tab)

        def drop(_: Tab) -> None:
            tabs.remove(tab)
            self._cameras.pop(tab, None)

        tab.on("close", drop)

    async def _answer(self, dialog: Dialog) -> None:
        """An "Are you sure?" belongs to the click that raised it, which on a live site has been approved."""
        with suppress(Error):
            await (dialog.dismiss() if dialog.type == "prompt" else dialog.accept())

    async def _open_afresh(self, url: str) -> None:
        for extra in self._tabs[1:]:
            await extra.close()
        await self._open(url, self._tabs[0])

    async def _open(self, url: str, tab: Tab) -> None:
        asked = [url]

        def follow(request: Any) -> None:
            if request.redirected_from and request.is_navigation_request() and request.frame is tab.main_frame:
                asked.append(request.url)

        tab.on("request", follow)
        try:
            response = await tab.goto(url)
            trouble = "" if not response or TROUBLE_HEADER not in response.headers else "it could not be reached"
        except Error as error:
            if "net::" not in error.message and "Timeout" not in error.message and "Download" not in error.message:
                raise
            response, trouble = None, cause_of(error).partition(" at ")[0]
            with suppress(Error):  # the error page comes a moment later, and would cut the next navigation short
                await tab.wait_for_url("chrome-error://**", timeout=1000)
        finally:
            tab.remove_listener("request", follow)
        if trouble:
            self.policy.check(asked[-1])
            raise BrowserError(self._proxy.troubles.get(server_of(asked[-1]), f"{url}: {trouble.rstrip('.')}."))
        if response and response.status >= 400:
            raise BrowserError(f"{url}: the server answered {response.status}.")
        await self._settled("settled", 300)

    async def _settled(self, name: str, limit: int) -> Any:
        """Outlasts the navigations that cut it short."""
        for _ in range(10):
            tab = self._tabs[-1]
            try:
                await tab.wait_for_load_state("domcontentloaded")
                return await call(tab.main_frame, name, limit)
            except Error as error:
                if not _is_mid_navigation(error) and not (tab.is_closed() and self._tabs):
                    raise
        raise BrowserError("The page keeps loading another.")

    async def _read(self, top: str | None = None) -> Page:
        readings = [top or await self._settled("read", 0)]
        frames = [self._tabs[-1].main_frame]
        for frame in self._tabs[-1].frames[1:_MOST_FRAMES]:
            with suppress(Error, TimeoutError):
                if frame.url and await (await frame.frame_element()).is_visible():
                    readings.append(await asyncio.wait_for(call(frame, "read"), 2))
                    frames.append(frame)
        self._frames = frames
        try:
            return parse_page(readings)
        except ValidationError:
            raise BrowserError(f"{self.url}: the page interferes with being read.") from None

    async def _evaluate(self, script: str) -> Any:
        return await self._tabs[-1].evaluate(script)

    async def _screenshot(self) -> bytes:
        tab = self._tabs[-1]
        try:
            camera = self._cameras[tab] = self._cameras.get(tab) or await tab.context.new_cdp_session(tab)
            options = {"format": "jpeg", "quality": 60, "optimizeForSpeed": True}
            return base64.b64decode((await asyncio.wait_for(camera.send("Page.captureScreenshot", options), 3))["data"])
        except (Error, TimeoutError):
            return b""

    async def _perform(self, action: Action) -> tuple[bool, Page]:
        tabs, control = len(self._tabs), action.control
        frame = self._frames[control.frame] if control else self._tabs[-1].main_frame
        try:
            took = await (
                self._act_on(frame, control, action)
                if control and action.verb in _ON_A_CONTROL
                else self._act(frame, action)
            )
            if control and control.frame:
                await call(frame, "settled", _SETTLE_MS)
        except Error as error:
            if "Unknown key" in error.message:
                raise InputError(f"There is no key called {action.text!r}.") from None
            if not _is_mid_navigation(error) and not (frame.page.is_closed() and self._tabs):
                raise
            took = True
        top = await self._settled("settleAndRead", _SETTLE_MS)
        if top is None:  # a window is opening
            for _ in range(100):
                if len(self._tabs) == tabs:
                    await asyncio.sleep(0.02)
            await self._settled("settled", 300)
        return took, await self._read(top)

    async def _act_on(self, frame: Frame, control: Control, action: Action) -> bool:
        if action.verb == "click" and control.href and (is_live(control.url) or is_live(control.href)):
            return await self._follow(control.href)  # without running whatever script the link carries
        return await operate(frame, control, action)

    async def _act(self, frame: Frame, action: Action) -> bool:
        tab = frame.page
        await call(frame, "begin")
        match action.verb:
            case "open":
                return await self._follow(action.text)
            case "back" if len(self._tabs) > 1 and await frame.evaluate("history.length") == 1:
                await tab.close()
            case "back":
                await tab.go_back()
            case "press":
                await tab.keyboard.press(action.text)
            case "scroll":
                await call(frame, "scroll", action.text)
                await asyncio.sleep(0.1)
            case "wait":
                await asyncio.sleep(1)
        return True

    async def _follow(self, url: str) -> bool:
        """A link that is refused or dead leaves it where it was."""
        tab = self._tabs[-1]
        here = tab.url
        try:
            self.policy.check(url)
            await self._open(url, tab)
        except (BrowserError, InputError):
            if tab.url != here:
                with suppress(Error):
                    await tab.go_back()
            return False
        return True
