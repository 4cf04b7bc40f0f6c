"""The browser's windows: which one is in use, what came of its latest navigation, and what it was refused."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from playwright.async_api import BrowserContext, Error, Frame, Request, Response
from playwright.async_api import Page as Tab

from companion.browser.policy import Policy, is_live, server_of, site_name
from companion.browser.proxy import TROUBLE_HEADER, Proxy
from companion.errors import BrowserError, CompanionError

SLOWEST_SECONDS = 30
_MOST_BLOCKED = 100


@dataclass
class Visit:
    url: str = ""
    status: int = 0
    trouble: str = ""
    """Why the tab shows an error in place of the page."""
    pending: bool = False
    blocked: list[str] = field(default_factory=list)
    before: "Visit | None" = None
    """What the tab still shows if this one comes to nothing, as a download does."""


class Tabs:
    """Runs on the browser's own thread."""

    def __init__(self, context: BrowserContext, policy: Policy, proxy: Proxy) -> None:
        self._policy, self._proxy = policy, proxy
        self.all: list[Tab] = []
        """In the order of their opening."""
        self._used: list[Tab] = []
        self._visits: dict[Tab, Visit] = {}
        self._asked: WeakKeyDictionary[Request, Visit] = WeakKeyDictionary()
        self._opening: Visit | None = None
        context.on("page", self._adopt)
        context.on("request", self._requested)
        context.on("response", self._answered)
        context.on("requestfailed", self._failed)

    @property
    def current(self) -> Tab:
        """The one that was opened or switched to last."""
        return self._used[-1]

    @property
    def visit(self) -> Visit:
        return self._visits[self.current]

    def status_of(self, tab: Tab) -> int:
        return self._visits.get(tab, self.visit).status

    async def switch_to(self, tab: Tab) -> None:
        self._used.remove(tab)
        self._used.append(tab)
        await tab.bring_to_front()

    async def arrived(self) -> None:
        """Waits for a slow server to answer."""
        for _ in range(50 * SLOWEST_SECONDS):
            if not (self.all and self.visit.pending):
                return
            await asyncio.sleep(0.02)

    def check(self) -> None:
        """Raises if the tab shows the browser's own error page, which must never be read as the site's."""
        if trouble := self.visit.trouble:
            url = self.visit.url
            self._policy.check(url)
            raise BrowserError(self._proxy.troubles.get(server_of(url), f"{url[:200]}: {trouble}."))

    async def leave_dead_end(self) -> str:
        """Closes a pop-up that led nowhere, or else goes back. Returns why, or "" if it is at none."""
        try:
            self.check()
        except BrowserError as error:
            url = self.visit.url
            await self.back()
            self.note_if_refused(url)
            return str(error)
        return ""

    async def back(self) -> None:
        tab = self.current
        if self.visit.trouble:  # the error page comes a moment later, and would cut the next navigation short
            with suppress(Error):
                await tab.wait_for_load_state("load", timeout=1000)
        if len(self.all) > 1 and await tab.evaluate("history.length") <= 1:
            await tab.close()
        else:
            await tab.go_back(wait_until="domcontentloaded")

    def note_if_refused(self, url: str, tab: Tab | None = None) -> None:
        with suppress(CompanionError):
            if is_live(url) and not self._policy.admits(server_of(url)):
                visit = (self._visits.get(tab) if tab else self.visit) or Visit()
                if site_name(url) not in visit.blocked and len(visit.blocked) < _MOST_BLOCKED:
                    visit.blocked.append(site_name(url))

    def _adopt(self, tab: Tab) -> None:
        self.all.append(tab)
        self._used.append(tab)
        self._visits[tab], self._opening = self._opening or Visit(), None

        def drop(_: Tab) -> None:
            self.all.remove(tab)
            self._used.remove(tab)
            del self._visits[tab]

        def navigated(frame: Frame) -> None:
            if frame is tab.main_frame and not frame.url.startswith(("http", "chrome-error:")):
                self._visits[tab] = Visit(frame.url)

        tab.on("close", drop)
        tab.on("framenavigated", navigated)
        tab.on("websocket", lambda socket: self.note_if_refused(socket.url.replace("ws", "http", 1), tab))

    def _requested(self, request: Request) -> None:
        try:
            frame = request.frame
        except Error:  # the first request of a window comes before the window
            if request.is_navigation_request():
                self._asked[request] = self._opening = Visit(request.url, pending=True)
            return
        if request.is_navigation_request() and not frame.parent_frame and (shown := self._visits.get(frame.page)):
            before = shown.before if shown.pending or request.redirected_from else shown
            self._asked[request] = self._visits[frame.page] = Visit(request.url, pending=True, before=before)
            shown.before = None
        self.note_if_refused(request.url, frame.page)

    def _answered(self, response: Response) -> None:
        if (visit := self._asked.get(response.request)) and not 300 <= response.status < 304:
            visit.status, visit.pending = response.status, False
            visit.trouble = "it could not be reached" if TROUBLE_HEADER in response.headers else ""

    def _failed(self, request: Request) -> None:
        if not (visit := self._asked.get(request)):
            return
        visit.pending, failure = False, request.failure or ""
        if "ERR_ABORTED" in failure:
            self._visits |= {tab: visit.before or Visit() for tab, one in self._visits.items() if one is visit}
        elif "ERR_CERT" in failure:
            visit.trouble = f"its certificate is not trusted ({failure.removeprefix('net::')})"
        elif "ERR_HTTP_RESPONSE_CODE" not in failure:  # an error with no body, whose status says it all
            visit.trouble = failure
