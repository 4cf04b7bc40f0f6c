"""Opening browsers under the user's settings, and closing them all."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

from companion.browser.approval import Approver
from companion.browser.chromium import VIEWPORT, Setup, checked_viewport, find_browser
from companion.browser.folder import Folder
from companion.browser.logins import Logins, read_logins
from companion.browser.policy import FOLDER, HOME, Policy, is_live, server_of, servers_named, site_name, whole_address
from companion.browser.proxy import LocalSite
from companion.browser.sandbox import Sandbox
from companion.browser.session import Browser
from companion.browser.site.pages import OfflineSite
from companion.browser.skills.library import Library
from companion.browser.task_log import TaskLog
from companion.clock import Clock
from companion.config import change_setting, load_settings
from companion.errors import CompanionError, InputError
from companion.model.models import Models
from companion.paths import in_home
from companion.store.database import Store


def allow_site(home: Path, site: str, allowed: bool = True) -> list[str]:
    """Add a site to the user's list or take it off, and return the list."""
    servers, sites = servers_named(site), load_settings(home).browser.allowed_sites
    others = [other for other in sites if not servers_named(other) & servers]
    if not allowed and others == sites:
        raise InputError(f"{site}: is not among the allowed sites.")
    if not allowed:
        Logins(home).drop(site, missing_ok=True)
    name = site_name(whole_address(site.strip()))
    name = f"https://{name}" if site.strip().lower().startswith("https://") else name  # and then not over plain http
    return change_setting(home, "browser.allowed_sites", [*others, name] if allowed else others).browser.allowed_sites


@dataclass(frozen=True)
class Options:
    """What a caller may choose. `Companion.browser` describes them."""

    site: Path | None = None
    allow: Sequence[str] = ()
    trust: Sequence[str] = ()
    approve: Approver | None = None
    headed: bool = False
    strict: bool = False
    viewport: tuple[int, int] = VIEWPORT
    login: Path | None = None
    downloads: Path | None = None


class Browsers:
    def __init__(self, store: Store, models: Models, clock: Clock, on_close: Callable[[], object]) -> None:
        self._store, self._models, self._clock, self._on_close = store, models, clock, on_close
        self._home = store.path.parent
        self.library = Library(store, "skills" not in models.off)
        self.logins = Logins(self._home)
        self._open: list[tuple[Browser, Sandbox]] = []
        self._own: Browser | None = None

    def open(self, options: Options | None = None, goal_id: int | None = None) -> Browser:
        """A browser that serves one of the companion's own goals is signed in nowhere, downloads nothing, and is never
        what the user means by "this page"."""
        settings, options = load_settings(self._home).browser, options or Options()
        sites: dict[str, LocalSite] = {HOME: self.offline_site()}
        if options.site:
            sites[FOLDER] = Folder(options.site)
        policy = Policy(settings.allowed_sites, trusted=options.trust)
        policy.add(options.allow)
        setup = Setup(settings.path, options.headed, checked_viewport(options.viewport))
        if not goal_id:
            login = read_logins(filter(None, (*self.logins.files().values(), options.login)))
            setup = replace(setup, login=login, downloads=options.downloads or in_home(self._home, settings.downloads))
        sandbox = Sandbox(policy, sites, setup)
        log = TaskLog(sandbox, self._store, self._models, self._clock, self.library, goal_id)
        browser = Browser(log, self.logins, options.approve, options.strict, self._on_close)
        self._open = [*self._still_open(), (browser, sandbox)]
        if goal_id:
            self._own = browser
        return browser

    def missing(self) -> str:
        """Why no browser could be started, or ""."""
        try:
            find_browser(load_settings(self._home).browser.path)
        except CompanionError as error:
            return str(error)
        return ""

    def offline_site(self) -> OfflineSite:
        documents = load_settings(self._home).browser.documents
        return OfflineSite(Path(documents).expanduser() if documents else None)

    def stop_own(self) -> None:
        if self._own:
            self._own.stop()

    def allowed(self) -> list[str]:
        return load_settings(self._home).browser.allowed_sites

    def search_for(self, words: str) -> str:
        """The address of the results on the user's search site, or "" if they have chosen none."""
        return load_settings(self._home).browser.search.replace("{}", quote(words, safe=""))

    def to_allow(self, url: str) -> str:
        """The site that the user would have to allow before this can be opened, if any."""
        if not is_live(url) or any(browser.url == url for browser in self._theirs()):
            return ""
        return "" if Policy(self.allowed()).admits(server_of(url)) else site_name(url)

    def allow(self, site: str, allowed: bool) -> None:
        """Holds at once, for browsers that are open too."""
        sites = allow_site(self._home, site, allowed)
        for _, sandbox in self._still_open():
            sandbox.allow(sites)

    @contextmanager
    def at(self, url: str) -> Iterator[Browser]:
        """A browser that shows this page. One that already does is used as it is, since the user may have signed in."""
        if showing := next((browser for browser in self._theirs() if browser.url == url), None):
            yield showing
        else:
            with closing(self.open()) as browser:
                browser.open(url)
                yield browser

    def current_url(self) -> str:
        """What "this page" means: the one in the browser that was opened last."""
        return next((b.url for b in reversed(self._theirs()) if b.url.startswith("http")), "")

    def mask(self, text: str) -> str:
        for browser, _ in self._still_open():
            text = browser.mask(text)
        return text

    def close(self) -> None:
        for browser, _ in self._still_open():
            browser.close()

    def _theirs(self) -> list[Browser]:
        return [browser for browser, _ in self._still_open() if browser is not self._own]

    def _still_open(self) -> list[tuple[Browser, Sandbox]]:
        return [entry for entry in self._open if not entry[0].closed]
