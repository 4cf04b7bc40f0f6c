"""Finding the control that a script names, or saying why there is none."""

import difflib
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from companion.browser.page import Control, Page
from companion.browser.sandbox import Sandbox
from companion.browser.words import Fit, best_fit, fit
from companion.errors import BrowserError

WAIT_SECONDS = 5.0
_SELECTOR = "css="
_PLAINNESS = {"field": 0, "item": 1}
"""Of controls with one name, a real button or link is meant before a dialog's heading, and that before a field."""


@dataclass(frozen=True)
class Wanted:
    name: str
    """What a person would call it, or `css=SELECTOR`."""
    near: str
    number: int
    roles: Collection[str]
    pointed_at: bool = False
    """Plain text will do too, and comes first: a label is double-clicked, and not the box that it names."""

    def __str__(self) -> str:
        return f'"{self.name}" near "{self.near}"' if self.near else f'"{self.name}"'


class Finder:
    def __init__(self, sandbox: Sandbox, strict: bool) -> None:
        self._sandbox, self._strict = sandbox, strict
        self.loose: list[str] = []
        """Each match that strict matching would have refused, in words."""

    def find(self, wanted: Wanted) -> tuple[Control, Page]:
        """Waits a few seconds for the control to appear."""
        deadline = time.monotonic() + WAIT_SECONDS
        while True:
            located = self._located(wanted)
            page = self._sandbox.read()
            found = [page.now(one) or one for one in located] or self._named(wanted, page)
            if len(found) >= max(wanted.number, 1) or time.monotonic() > deadline:
                break
            time.sleep(0.05)
        if not found:
            raise BrowserError(self._missing(wanted, page))
        control = self._one(wanted, found)
        if not located and fit(wanted.name, control.label) < Fit.ANY_CASE:
            self.loose.append(f'"{wanted.name}" was taken to mean "{control.label[:80]}".')
        return control, page

    def _located(self, wanted: Wanted) -> list[Control]:
        by_selector = wanted.name.startswith(_SELECTOR)
        if not (by_selector or wanted.pointed_at):
            return []
        selector = wanted.name.removeprefix(_SELECTOR)
        found = self._sandbox.locate(selector, by_text=not by_selector, itself=wanted.pointed_at)
        return [one for one in found if not wanted.near or best_fit(wanted.near, one.context) >= Fit.WORDS_IN_ANY_CASE]

    def _named(self, wanted: Wanted, page: Page) -> list[Control]:
        if wanted.name.startswith(_SELECTOR):
            return []
        rated = [
            ((fit(wanted.name, one.label), best_fit(wanted.near, one.context), _PLAINNESS.get(one.role, 2)), one)
            for one in page.controls
            if one.role in wanted.roles
        ]
        least = Fit.ANY_CASE if self._strict else Fit.WORDS_IN_ANY_CASE
        least_near = Fit.WORDS_IN_ANY_CASE if wanted.near else Fit.NONE
        rated = [(rating, one) for rating, one in rated if rating[0] >= least and rating[1] >= least_near]
        best = max((rating for rating, _ in rated), default=None)
        return [one for rating, one in rated if rating == best]

    def _one(self, wanted: Wanted, found: Sequence[Control]) -> Control:
        first_will_do = wanted.name.startswith(_SELECTOR) and not self._strict
        if not wanted.number and len({one.href or one.address for one in found}) > 1:
            if not first_will_do:
                others = [*dict.fromkeys(f'"{one.label[:40]}"' for one in found if one.label != wanted.name)]
                taking_in = f", taking in {', '.join(others[:4])}" if others else ""
                raise BrowserError(
                    f"The page has {len(found)} of {wanted}{taking_in}. Say which, with `near` or `number`."
                )
            self.loose.append(f"{wanted} was taken to mean the first of {len(found)}.")
        if not 0 <= wanted.number <= len(found):
            raise BrowserError(f"The page has {len(found)} of {wanted}, and no number {wanted.number}.")
        return found[max(wanted.number - 1, 0)]

    def _missing(self, wanted: Wanted, page: Page) -> str:
        labels = list(dict.fromkeys(one.label for one in page.controls if one.role in wanted.roles and one.label))
        nearest = difflib.get_close_matches(wanted.name, labels, n=6, cutoff=0)
        has = "; the nearest are " + ", ".join(f'"{label[:40]}"' for label in nearest) if nearest else ""
        return f"The page has no {wanted}{has}.{what_is_missing(page, self._sandbox.blocked())}"


def what_is_missing(page: Page, blocked: Sequence[str]) -> str:
    """Sentences to add to a fault, where part of the page was not read or not loaded."""
    cut = f" It is too large to read whole: {page.cut} were left out." if page.cut else ""
    refused = f" It also asked for {', '.join(blocked[:8])}, which it may not reach." if blocked else ""
    return cut + refused
