"""Keeping passwords out of everything that is stored or reported."""

import json
import re
import zipfile
from pathlib import Path
from urllib.parse import quote, quote_plus

from companion.browser.page import Page

MASK = "••••"
_DISTINCTIVE = 6  # a shorter one is masked only as a word of its own


class Passwords:
    """Those that a browser has been given or has typed. They are held in memory only."""

    def __init__(self) -> None:
        self._spellings: set[str] = set()
        self._pattern: re.Pattern[str] | None = None

    def add(self, password: str) -> None:
        if password and password not in self._spellings:
            escaped = (json.dumps(password, ensure_ascii=plain)[1:-1] for plain in (True, False))
            self._spellings |= {password, quote(password, safe=""), quote_plus(password), *escaped}
            spellings = sorted(self._spellings, key=len, reverse=True)
            edged = (
                re.escape(s) if len(s) >= _DISTINCTIVE else rf"(?<![^\W_]){re.escape(s)}(?![^\W_])" for s in spellings
            )
            self._pattern = re.compile("|".join(edged))

    def mask(self, text: str) -> str:
        return self._pattern.sub(MASK, text) if self._pattern else text

    def visible_on(self, page: Page) -> bool:
        """Whether a screenshot would give one away."""
        shown = [page.text, *page.echoes, *(control.value for control in page.controls if not control.secret)]
        return bool(self._pattern and any(map(self._pattern.search, shown)))

    def mask_archive(self, source: Path, destination: Path) -> None:
        """Copy a zip of text and pictures, such as a Playwright trace."""
        with zipfile.ZipFile(source) as old, zipfile.ZipFile(destination, "w", zipfile.ZIP_DEFLATED) as new:
            for name in old.namelist():
                data = old.read(name)
                try:
                    new.writestr(name, self.mask(data.decode()))
                except UnicodeDecodeError:
                    new.writestr(name, data)
