"""One life of the browser process, driven from a thread of its own so that any thread may call it."""

import asyncio
import os
import shutil
import threading
from collections.abc import Coroutine
from concurrent.futures import CancelledError as FutureCancelledError
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, cast

from playwright.async_api import Browser, BrowserContext, Error, Playwright, async_playwright

from companion import system
from companion.browser.logins import State
from companion.browser.proxy import Proxy
from companion.errors import BrowserError, CancelledError, InputError

T = TypeVar("T")
PATIENCE_SECONDS = 45
VIEWPORT = (1000, 620)
_COMMANDS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge", "msedge")
_MAC_APPS = ("Chromium", "Google Chrome", "Microsoft Edge")
_WINDOWS_APPS = ("Google/Chrome/Application/chrome.exe", "Microsoft/Edge/Application/msedge.exe")
_FLAGS = (
    # Whatever could go round the proxy: name look-ups, and UDP.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-smooth-scrolling",
)


@dataclass(frozen=True)
class Setup:
    path: str = ""
    headed: bool = False
    viewport: tuple[int, int] = VIEWPORT
    login: State | None = None
    downloads: Path | None = None


def checked_viewport(size: tuple[int, int]) -> tuple[int, int]:
    if len(size) != 2 or not all(isinstance(side, int) and 200 <= side <= 8000 for side in size):
        raise InputError("A viewport is a width and a height, each from 200 to 8000 pixels.")
    return size


def find_browser(chosen: str = "") -> str:
    """Looked for afresh each time, since one may have been installed meanwhile."""
    if chosen:
        if path := shutil.which(Path(chosen).expanduser()):
            return path
        raise BrowserError(f"{chosen}: there is no such browser. Change the setting browser.path.")
    roots = filter(None, map(os.environ.get, ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")))
    places = [f"/Applications/{app}.app/Contents/MacOS/{app}" for app in _MAC_APPS if system.NAME == "macOS"]
    places += [str(Path(root, app)) for root in roots for app in _WINDOWS_APPS]
    if path := next(filter(None, map(shutil.which, (*_COMMANDS, *places))), None):
        return path
    raise BrowserError(
        "No Chromium, Chrome or Edge was found. Install one, or give its path in the setting browser.path."
    )


def cause_of(error: Error) -> str:
    """Playwright's message, without the name of its call or its log."""
    line = error.message.split("\n")[0]
    return line.partition(": ")[2] or line


class CrashError(BrowserError):
    def __init__(self) -> None:
        super().__init__("The browser crashed or was closed. Open a page to start it again.")


class Chromium:
    def __init__(self, setup: Setup, proxy: Proxy) -> None:
        path = find_browser(setup.path)
        self._loop = asyncio.new_event_loop()
        # A crash fails calls that nobody waits for. `run` tells of it.
        self._loop.set_exception_handler(lambda *_: None)
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._playwright: Playwright | None = None
        self._browser: Browser | None = None
        self._closed = False
        try:
            self.context = self.run(self._launch(path, proxy, setup))
        except BaseException:
            self.close()
            raise

    @property
    def alive(self) -> bool:
        return bool(self._browser and self._browser.is_connected() and not self._closed)

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        if self._closed:
            work.close()
            raise CancelledError("The browser was closed.")
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result(PATIENCE_SECONDS)
        except FutureCancelledError:
            raise CancelledError("The browser was closed.") from None
        except TimeoutError:
            self.close()  # a script that never ends cannot be interrupted any other way
            raise BrowserError(f"The page did not respond for {PATIENCE_SECONDS} seconds, so it was closed.") from None
        except Error as error:
            if self._closed:
                raise CancelledError("The browser was closed.") from None
            if not self.alive or "crashed" in error.message or "has been closed" in error.message:
                self.close()
                raise CrashError from None
            raise BrowserError(cause_of(error)) from None
        except Exception as error:
            if "Connection closed" not in str(error):  # Playwright has no type for the death of its driver
                raise
            self.close()
            raise CrashError from None
        finally:
            future.cancel()

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            with suppress(TimeoutError):
                asyncio.run_coroutine_threadsafe(self._quit(), self._loop).result(20)
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    async def _launch(self, path: str, proxy: Proxy, setup: Setup) -> BrowserContext:
        self._playwright = await async_playwright().start()
        try:
            self._browser = await self._playwright.chromium.launch(
                executable_path=path,
                headless=not setup.headed,
                chromium_sandbox=not (hasattr(os, "geteuid") and os.geteuid() == 0),  # it cannot start as root
                proxy={
                    "server": f"http://127.0.0.1:{proxy.server_port}",
                    "bypass": "<-loopback>",
                    "username": proxy.username,
                    "password": proxy.password,
                },
                args=_FLAGS,
                handle_sigint=False,
            )
        except Error as error:
            hint = " A visible browser needs a display." if setup.headed and "XServer" in error.message else ""
            if "sandbox" in error.message.lower().replace("--no-sandbox", "") and "sandboxing failed" in error.message:
                hint = " Its own sandbox could not start: on Debian, install the package chromium-sandbox."
            raise BrowserError(f"{path}: would not start: {cause_of(error).rstrip('.')}.{hint}") from None
        return await self._browser.new_context(
            viewport={"width": setup.viewport[0], "height": setup.viewport[1]},
            accept_downloads=bool(setup.downloads),
            service_workers="block",
            storage_state=cast(Any, setup.login),
        )

    async def _quit(self) -> None:
        if self._browser:
            with suppress(Exception):  # it may be dead already; its driver kills it if it is not
                await asyncio.wait_for(self._browser.close(), 5)
        if self._playwright:
            with suppress(Exception):
                await asyncio.wait_for(self._playwright.stop(), 10)
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)
