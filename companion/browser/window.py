"""Opening, reading and acting in a running browser. All of it runs on the browser's own thread."""

import asyncio
import base64
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from playwright.async_api import BrowserContext, CDPSession, Error, Frame
from playwright.async_api import Page as Tab
from pydantic import ValidationError

from companion.browser.chromium import cause_of
from companion.browser.dialogs import Answer, Dialogs
from companion.browser.downloads import Downloads
from companion.browser.hands import call, operate
from companion.browser.page import ON_A_CONTROL, Action, Control, Page, parse_page
from companion.browser.policy import Policy, is_live
from companion.browser.proxy import Proxy
from companion.browser.tabs import SLOWEST_SECONDS, Tabs
from companion.errors import BrowserError, InputError

MOST_FRAMES = 24
_SCRIPTS = ("quiet.js", "guard.js", "read.js", "prose.js", "hands.js")
_SETTLE_MS = 1500
_MOST_MATCHES = 200


class Effect(NamedTuple):
    page: Page
    """Once it has settled."""
    trouble: str = ""
    """Why the action did not take."""
    held: bool = False
    """A guarded click went nowhere, because what the page's script would have sent was held back."""


def _is_mid_navigation(error: Error) -> bool:
    return "context was destroyed" in error.message or "detached" in error.message


class Window:
    def __init__(
        self, context: BrowserContext, policy: Policy, proxy: Proxy, dialogs: Dialogs, files: Downloads
    ) -> None:
        self._context, self._policy, self._dialogs, self._downloads = context, policy, dialogs, files
        self.tabs = Tabs(context, policy, proxy)
        self._frames: list[Frame] = []
        self._cameras: WeakKeyDictionary[Tab, CDPSession] = WeakKeyDictionary()

    async def prepare(self) -> None:
        context = self._context
        context.set_default_timeout(1000 * SLOWEST_SECONDS)
        source = "\n".join((Path(__file__).parent / name).read_text(encoding="utf-8") for name in _SCRIPTS)
        await context.add_init_script(f"(() => {{\n{source}\n}})()")
        context.on("dialog", self._dialogs.respond)
        context.on("page", lambda tab: tab.on("download", self._downloads.offered))
        await (await context.new_page()).goto("about:blank")

    async def open(self, url: str, status: int = 0) -> None:
        """In the first tab, closing the others. With a `status`, that is what the server has to answer."""
        for extra in self.tabs.all[1:]:
            await extra.close()
        await self._open(url, status)

    async def read(self, top: str | None = None) -> Page:
        top = top or await self.settled("read", 0)
        while self.tabs.visit.trouble and len(self.tabs.all) > 1 and await self.tabs.leave_dead_end():
            top = await self.settled("read", 0)
        self.tabs.check()
        readings, frames, cut = [top], [self.tabs.current.main_frame], ""
        for frame in self.tabs.current.frames[1:]:
            with suppress(Error, TimeoutError):
                if self._is_readable(frame) and await (await frame.frame_element()).is_visible():
                    if len(frames) == MOST_FRAMES:
                        cut = f"frames past the first {MOST_FRAMES}"
                        break
                    readings.append(await asyncio.wait_for(call(frame, "read"), 2))
                    frames.append(frame)
        self._frames = frames
        try:
            page = parse_page(readings)
        except ValidationError:
            raise BrowserError(f"{self.tabs.current.url}: the page interferes with being read.") from None
        return replace(page, cut=page.cut or cut)

    async def locate(self, selector: str, *, by_text: bool, itself: bool) -> list[Control]:
        """What a CSS selector, or else a whole text, picks out in any frame. Unless it is wanted for `itself`, an
        element inside a control stands for that."""
        await self.read()
        found: list[Control] = []
        for number, frame in enumerate(self._frames):
            elements = frame.get_by_text(selector, exact=True) if by_text else frame.locator(f"css={selector}")
            script = "(all, how) => window[Symbol.for('hands')].describe(all.slice(0, how.most), how.itself)"
            try:
                reading = await elements.evaluate_all(script, {"most": _MOST_MATCHES, "itself": itself})
            except Error as error:
                if "selector" in error.message:
                    raise InputError(f"{selector[:200]}: is not a CSS selector.") from None
                raise
            found += [replace(control, frame=number) for control in parse_page([reading]).controls]
        return found

    async def screenshot(self) -> bytes:
        tab = self.tabs.current
        try:
            camera = self._cameras[tab] = self._cameras.get(tab) or await tab.context.new_cdp_session(tab)
            options = {"format": "jpeg", "quality": 60, "optimizeForSpeed": True}
            return base64.b64decode((await asyncio.wait_for(camera.send("Page.captureScreenshot", options), 3))["data"])
        except (Error, TimeoutError):
            return b""

    async def perform(self, action: Action, guarded: bool) -> Effect:
        """While a `guarded` click plays out, the page can send nothing and its questions are answered no."""
        async with self._downloads.expected():
            if not (guarded and action.control):
                return await self._perform(action)
            frame, dialogs = self._frames[action.control.frame], self._dialogs
            url, answer, questions, held = frame.url, dialogs.answer, dialogs.questions, False
            dialogs.answer = Answer(accept=False)
            await call(frame, "raiseGuard")
            try:
                effect = await self._perform(action)
            finally:
                dialogs.answer = answer
                with suppress(Error):
                    held = await call(frame, "lowerGuard") or dialogs.questions > questions
            if self.tabs.visit.status >= 400 and self.tabs.current.url != url:
                await self.tabs.back()
                return Effect(await self.read(), "it leads nowhere")
            return effect._replace(held=held and frame.url == url and frame.page is self.tabs.current)

    async def settled(self, name: str, limit: int) -> Any:
        """Calls the page's script, outlasting the navigations that cut it short."""
        for _ in range(10):
            await self.tabs.arrived()
            tab = self.tabs.current
            try:
                await tab.wait_for_load_state("domcontentloaded")
                answer = await call(tab.main_frame, name, limit)
                if tab.is_closed() or self.tabs.visit.pending:
                    continue
                return answer
            except Error as error:
                if not _is_mid_navigation(error) and not (tab.is_closed() and self.tabs.all):
                    raise
        raise BrowserError("The page keeps loading another.")

    def _is_readable(self, frame: Frame) -> bool:
        """A frame from a site that was refused holds only the refusal."""
        try:
            self._policy.check(frame.url if frame.url.startswith("http") else "about:blank")
        except (BrowserError, InputError):
            return False
        return bool(frame.url) and not frame.url.startswith("chrome-error:")

    async def _open(self, url: str, status: int = 0) -> None:
        tab = self.tabs.current
        try:
            await tab.goto(url, wait_until="domcontentloaded")
        except Error as error:
            if "Download" in error.message:
                raise BrowserError(f"{url}: is a file and not a page. Click a link to it to download it.") from None
            if "net::" in error.message:
                with suppress(Error):  # the error page comes a moment later, and would cut the next navigation short
                    await tab.wait_for_url("chrome-error://**", timeout=1000)
            elif "Timeout" in error.message:
                self.tabs.visit.pending = False
            elif "interrupted by another navigation" not in error.message:
                raise
            self.tabs.check()
            if not self.tabs.visit.status or "ERR_ABORTED" in error.message or "Timeout" in error.message:
                raise BrowserError(f"{url}: {cause_of(error).partition(' at ')[0].rstrip('.')}.") from None
        with suppress(Error):  # one slow picture is no reason to give up on a page
            await tab.wait_for_load_state("load", timeout=2000)
        await self.settled("settled", 300)
        await self.read()
        answered = self.tabs.status_of(tab)  # and not of a pop-up that it opened
        if answered != status and (status or answered >= 400):
            wanted = f", not {status}" if status else ""
            is_refused = answered in (403, 429) and is_live(url)
            hint = " Some sites refuse a browser that has no window." if is_refused else ""
            raise BrowserError(f"{url}: the server answered {answered}{wanted}.{hint}")

    async def _perform(self, action: Action) -> Effect:
        tabs, control = len(self.tabs.all), action.control
        frame = self._frames[control.frame] if control else self.tabs.current.main_frame
        try:
            if control and action.verb in ON_A_CONTROL:
                trouble = await self._act_on(control, action)
            else:
                trouble = await self._act(frame, action)
            if control and control.frame:
                await call(frame, "settled", _SETTLE_MS)
        except Error as error:
            if "Unknown key" in error.message:
                raise InputError(f"There is no key called {action.text!r}.") from None
            if not _is_mid_navigation(error) and not (frame.page.is_closed() and self.tabs.all):
                raise
            trouble = ""
        top = await self.settled("settleAndRead", _SETTLE_MS)
        if top is None:  # a window or a download is on its way
            for _ in range(100):
                if len(self.tabs.all) == tabs and not self._downloads.under_way:
                    await asyncio.sleep(0.02)
            await self.settled("settled", 300)
        if dead_end := await self.tabs.leave_dead_end():
            trouble, top = dead_end, None
        return Effect(await self.read(top), trouble)

    async def _act_on(self, control: Control, action: Action) -> str:
        is_link = action.verb == "click" and control.href
        if is_link and (refusal := self._refusal(control.href)):
            return refusal
        trouble = await operate(self._frames, control, action)
        if trouble and is_link and (is_live(control.url) or is_live(control.href)):
            return await self._follow(control.href)  # under a notice, say
        return trouble

    async def _act(self, frame: Frame, action: Action) -> str:
        await call(frame, "begin")
        match action.verb:
            case "open":
                return await self._follow(action.text)
            case "back":
                await self.tabs.back()
            case "press":
                await frame.page.keyboard.press(action.text)
            case "scroll":
                await call(frame, "scroll", action.text)
                await asyncio.sleep(0.1)
            case "wait":
                await asyncio.sleep(1)
        return ""

    def _refusal(self, url: str) -> str:
        try:
            self._policy.check(url)
        except (BrowserError, InputError) as error:
            self.tabs.note_if_refused(url)
            return str(error)
        return ""

    async def _follow(self, url: str) -> str:
        """An address that is refused or dead leaves the tab where it was."""
        tab = self.tabs.current
        here = tab.url
        if refusal := self._refusal(url):
            return refusal
        try:
            await self._open(url)
        except BrowserError as error:
            if tab.url != here:
                with suppress(Error):
                    await self.tabs.back()
            return str(error)
        return ""
