"""Saved logins: a site's cookies and local storage, in Playwright's format for a storage state."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote, unquote

from pydantic import BaseModel

from companion.browser.policy import is_same_site, server_of, site_name, whole_address
from companion.documents import parse_json, read_text, validate
from companion.errors import BrowserError, InputError
from companion.paths import write_atomically

State = dict[str, list[dict[str, Any]]]
LARGEST_BYTES = 16 << 20


class _Cookie(BaseModel):
    name: str
    value: str
    domain: str
    path: str = "/"
    expires: float = -1
    httpOnly: bool = False
    secure: bool = False
    sameSite: Literal["Lax", "None", "Strict"] = "Lax"


class _Item(BaseModel):
    name: str
    value: str


class _Origin(BaseModel):
    origin: str
    localStorage: list[_Item] = []


class _State(BaseModel):
    cookies: list[_Cookie]
    origins: list[_Origin] = []


def read_logins(paths: Iterable[Path]) -> State:
    """Where two have the same cookie, the later one's stands."""
    states = [validate(_State, parse_json(read_text(path, LARGEST_BYTES), path), path).model_dump() for path in paths]
    return {key: [one for state in states for one in state[key]] for key in ("cookies", "origins")}


def write_login(path: Path, state: State) -> None:
    text = json.dumps(state, ensure_ascii=False).encode(errors="replace")
    if len(text) > LARGEST_BYTES:
        raise BrowserError(f"The site stores over {LARGEST_BYTES >> 20} MB, which is too much to keep as a login.")
    write_atomically(path, text, private=True)


class Logins:
    """The logins that the user keeps. They are keys and not memories, so no backup or export has them."""

    def __init__(self, home: Path) -> None:
        self._folder = home / "logins"

    def files(self) -> dict[str, Path]:
        return {unquote(path.stem): path for path in sorted(self._folder.glob("*.json"))}

    def keep(self, url: str, state: State) -> str:
        """Only what belongs to the site of that address. Returns its name."""
        site, host = site_name(url), server_of(url)[0]
        cookies = [one for one in state["cookies"] if f".{host}".endswith(f".{one['domain'].lstrip('.')}")]
        origins = [one for one in state["origins"] if is_same_site(one["origin"], url)]
        if not cookies and not origins:
            raise BrowserError(f"{site} has stored nothing in the browser, so there is no login to keep.")
        self._folder.mkdir(mode=0o700, exist_ok=True)
        self.drop(url, missing_ok=True)
        write_login(self._folder / f"{quote(site, safe='')}.json", {"cookies": cookies, "origins": origins})
        return site

    def drop(self, site: str, *, missing_ok: bool = False) -> None:
        url = whole_address(site.strip())
        paths = [path for name, path in self.files().items() if is_same_site(whole_address(name), url)]
        if not paths and not missing_ok:
            raise InputError(f"{site}: no login is kept for it.")
        for path in paths:
            path.unlink()

    def mentioning(self, mentions: Callable[[str], bool]) -> list[str]:
        texts = {site: unquote(path.read_text(encoding="utf-8")) for site, path in self.files().items()}
        return [site for site, text in texts.items() if mentions(f"{site} {text}")]
