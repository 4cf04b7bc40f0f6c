"""Looking at a page, and the exact steps of a script. They are the author's own, so they need no approval."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from companion.browser.article import main_lines
from companion.browser.dialogs import Answer
from companion.browser.hands import file_to_upload
from companion.browser.logins import Logins, write_login
from companion.browser.naming import Finder, Wanted
from companion.browser.page import CLICKABLE, POINTING, TICKABLE, Action, Control, Move, Page, Verb
from companion.browser.policy import is_live
from companion.browser.task_log import TaskLog
from companion.browser.traces import copy_masked
from companion.browser.words import Fit, fit
from companion.errors import BrowserError, InputError

AnyPath = str | PathLike[str]
_ANY_ROLE = (*CLICKABLE, *TICKABLE, "field")


class Tab(NamedTuple):
    title: str
    url: str


class Steps:
    def __init__(self, log: TaskLog, logins: Logins, strict: bool) -> None:
        self._log, self._sandbox, self._logins = log, log.sandbox, logins
        self._finder = Finder(log.sandbox, strict)
        self._shown: list[Move] | None = None
        self._found_on: Page | None = None

    # Looking

    @property
    def url(self) -> str:
        return self._sandbox.url

    @property
    def status(self) -> int:
        """What the server answered for this page."""
        return self._sandbox.status

    def read(self) -> Page:
        return self._sandbox.read()

    def evaluate(self, script: str) -> Any:
        """For the script's author. The model is never offered this."""
        return self._sandbox.evaluate(script)

    def holds(self, script: str) -> bool:
        """Whether some JavaScript is true. It is false if it throws, since what it looks at may not exist yet."""
        try:
            return self._sandbox.holds(script)
        except BrowserError as error:
            if "SyntaxError" in str(error) and "JSON" not in str(error):
                raise InputError(f"The check is not valid JavaScript: {error}") from None
            if not self._sandbox.running:
                raise
            return False

    def article(self) -> list[str]:
        """The lines of the page's own prose and tables."""
        page = self.read()
        return main_lines(self._sandbox.prose(), self.evaluate("document.documentElement.outerHTML"), page)

    def screenshot(self) -> bytes:
        """Empty while a password is on show."""
        return self._log.photograph()

    def blocked(self) -> list[str]:
        """The sites that this page asked for and may not reach."""
        return self._sandbox.blocked()

    def dialogs(self) -> list[str]:
        """What the latest alerts, confirmations and prompts said."""
        return list(self._sandbox.dialogs.messages)

    def downloads(self) -> list[Path]:
        return list(self._sandbox.downloads.saved)

    def tabs(self) -> list[Tab]:
        return [Tab(*one) for one in self._sandbox.tabs()]

    def loose_matches(self) -> list[str]:
        """Each name so far that was taken to mean another."""
        return list(map(self.mask, self._finder.loose))

    def mask(self, text: str, *, instruction: bool = False) -> str:
        """The text without any password that this browser has been given or, in an `instruction`, is about to be."""
        if instruction:
            self._log.read(text)
        return self._log.passwords.mask(text)

    @contextmanager
    def trace(self, path: AnyPath, *, keep: Callable[[], bool] = lambda: True) -> Iterator[None]:
        """Write a Playwright trace of the block, with passwords and cookies masked, if at its end `keep` says so."""
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as folder:
            try:
                with self._sandbox.traced(raw := Path(folder, "trace.zip"), keep):
                    yield
            finally:
                if raw.exists():
                    copy_masked(raw, Path(path), self._log.passwords)

    # Sites

    def allow(self, sites: Iterable[str]) -> None:
        """For this browser only. Open the page again to load what it was refused."""
        self._sandbox.policy.add([sites] if isinstance(sites, str) else sites)

    def keep_login(self) -> str:
        """Later browsers of this companion start signed in to this page's site. Returns its name."""
        if not (is_live(self.url) and self.url.startswith("http")):
            raise InputError("Open a live site and sign in first.")
        return self._logins.keep(self.url, self._sandbox.login())

    def save_login(self, path: AnyPath) -> None:
        """Write all its cookies and local storage to a file, for the `login` of another browser."""
        write_login(Path(path), self._sandbox.login())

    # Acting

    def open(self, address: str, *, status: int = 0) -> None:
        """An answer of 400 or over is a fault, unless it is the `status` that is expected."""
        self._sandbox.open(address, status)

    def click(self, target: str, *, near: str = "", number: int = 0) -> None:
        self._step("click", self.find(target, near=near, number=number))

    def double_click(self, target: str, *, near: str = "", number: int = 0) -> None:
        self._step("double_click", self._pointed_at(target, near, number))

    def hover(self, target: str, *, near: str = "", number: int = 0) -> None:
        self._step("hover", self._pointed_at(target, near, number))

    def drag(self, target: str, onto: str, *, near: str = "", number: int = 0) -> None:
        self._step("drag", self._pointed_at(target, near, number), onto=self._pointed_at(onto, "", 0))

    def type(self, target: str, text: str, *, near: str = "", number: int = 0, secret: bool = False) -> None:
        """Text for a password field is `secret` anyway."""
        if secret:
            self._log.passwords.add(text)
        self._step("type", self.find(target, near=near, number=number, roles=("field",)), str(text))

    def select(self, target: str, option: str, *, near: str = "", number: int = 0) -> None:
        control = self.find(target, near=near, number=number, roles=("select",))
        best = max(control.options, key=lambda one: fit(option, one), default="")
        if fit(option, best) < Fit.ANY_CASE:
            raise BrowserError(
                f'"{control.label}" has no option "{option}". It has: {", ".join(control.options[:20])}.'
            )
        self._step("select", control, best)

    def tick(self, target: str, on: bool = True, *, near: str = "", number: int = 0) -> None:
        self._step("tick" if on else "untick", self.find(target, near=near, number=number, roles=TICKABLE))

    def upload(self, target: str, path: AnyPath, *, near: str = "", number: int = 0) -> None:
        file = file_to_upload(path)
        self._step("upload", self.find(target, near=near, number=number, roles=("upload", *CLICKABLE)), str(file))

    def press(self, key: str) -> None:
        self._step("press", None, key)

    def scroll(self, direction: str = "down") -> None:
        self._step("scroll", None, direction)

    def back(self) -> None:
        self._step("back", None)

    def switch_tab(self, which: str | int) -> None:
        """By its number, from 1, or by a part of its title or address."""
        tabs = self.tabs()
        found = [
            n
            for n, tab in enumerate(tabs)
            if (which == n + 1 if isinstance(which, int) else which in f"{tab.title}\n{tab.url}")
        ]
        if len(found) != 1:
            titles = ", ".join(f'"{tab.title or tab.url}"' for tab in tabs)
            raise BrowserError(self.mask(f'{len(found) or "No"} tabs fit "{which}". There are: {titles}.'))
        self._sandbox.switch_tab(found[0])

    def close_tab(self) -> None:
        if len(self.tabs()) == 1:
            raise BrowserError("That is the only tab.")
        self._sandbox.close_tab()

    @contextmanager
    def answering(self, accept: bool = True, text: str = "") -> Iterator[None]:
        """How the block's confirmations and prompts are answered. It is a fault if there is none."""
        dialogs = self._sandbox.dialogs
        before, asked, dialogs.answer = dialogs.answer, dialogs.questions, Answer(accept, text)
        try:
            yield
        finally:
            dialogs.answer = before
        if dialogs.questions == asked:
            raise BrowserError("The page asked nothing, so there was no dialog to answer.")

    def find(self, target: str, *, near: str = "", number: int = 0, roles: tuple[str, ...] = ()) -> Control:
        """By its name, or by `css=SELECTOR`. Waits a few seconds for it to appear."""
        control, self._found_on = self._finder.find(Wanted(target, near, number, roles or _ANY_ROLE))
        return control

    def _pointed_at(self, target: str, near: str, number: int) -> Control:
        control, self._found_on = self._finder.find(Wanted(target, near, number, _ANY_ROLE, pointed_at=True))
        return control

    def _step(self, verb: Verb, control: Control | None, text: str = "", onto: Control | None = None) -> None:
        before = (self._found_on if control else self.read()) if self._shown is not None else None
        action = Action(verb, control, text, onto=onto)
        self._log.spoken(action)
        dialogs, asked = self._sandbox.dialogs, self._sandbox.dialogs.questions
        effect = self._sandbox.perform(action)
        self._log.passwords.visible_on(effect.page)  # sets `were_on_show`, so that a trace drops its pictures
        if effect.trouble:
            if control and control.href:
                self._sandbox.policy.check(control.href)
            raise BrowserError(f"Could not {self._log.spoken(action)}: {self.mask(effect.trouble).rstrip('.')}.")
        if self._shown is not None and before:
            action = replace(action, reply=dialogs.replied if dialogs.questions > asked else "")
            before = before.including([control, onto] if verb in POINTING else [])
            self._shown.append(Move(before, replace(action, onto=onto and before.now(onto)), effect.page))
