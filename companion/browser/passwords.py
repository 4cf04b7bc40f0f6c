"""Keeping passwords out of everything that is stored or reported."""

import json
import re

from companion.browser.page import Page

MASK = "••••"
_DISTINCTIVE = 6  # a shorter one is masked only as a word of its own


def _however_spelled(password: str) -> str:
    """Each character as itself, or as an address or JSON escapes it."""
    pattern = ""
    for character in password:
        escaped = (json.dumps(character, ensure_ascii=plain)[1:-1] for plain in (True, False))
        coded = "".join(f"%{byte:02X}" for byte in character.encode(errors="replace"))
        in_a_query = ["+"] if character == " " else []
        forms = dict.fromkeys((*escaped, character, coded, coded.lower(), *in_a_query))
        pattern += f"(?:{'|'.join(map(re.escape, forms))})"
    return pattern if len(password) >= _DISTINCTIVE else rf"(?<![^\W_]){pattern}(?![^\W_])"


class Passwords:
    """The passwords that a browser has been given or has typed. They are held in memory only."""

    def __init__(self) -> None:
        self._known: set[str] = set()
        self._pattern: re.Pattern[str] | None = None
        self.were_on_show = False

    @property
    def in_use(self) -> bool:
        return bool(self._known)

    def add(self, password: str) -> None:
        if password and password not in self._known:
            self._known.add(password)
            self._pattern = re.compile("|".join(map(_however_spelled, sorted(self._known, key=len, reverse=True))))

    def mask(self, text: str) -> str:
        return self._pattern.sub(MASK, text) if self._pattern else text

    def visible_on(self, page: Page) -> bool:
        """Whether a screenshot would give one away."""
        shown = [page.text, *page.echoes, *(control.value for control in page.controls if not control.secret)]
        visible = bool(self._pattern and self._pattern.search("\n".join(shown)))
        self.were_on_show |= visible
        return visible
