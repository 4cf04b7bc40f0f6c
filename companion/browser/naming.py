"""Finding the control that a script names, or saying why there is none."""

import difflib
from collections.abc import Collection

from companion.browser.page import Control, Page
from companion.browser.words import Fit, best_fit, fit
from companion.errors import BrowserError


class Named:
    def __init__(self, page: Page, name: str, near: str, roles: Collection[str]) -> None:
        self._name, self._near = name, near
        self._possible = [control for control in page.controls if control.role in roles]
        rated = [((fit(name, c.label), best_fit(near, c.context), c.role != "field"), c) for c in self._possible]
        enough = Fit.WORDS_IN_ANY_CASE
        rated = [
            (rating, control) for rating, control in rated if rating[0] >= enough and (not near or rating[1] >= enough)
        ]
        best = max((rating for rating, _ in rated), default=None)
        self.found = [control for rating, control in rated if rating == best]

    def one(self, number: int) -> Control:
        wanted = f'"{self._name}"' + f' near "{self._near}"' * bool(self._near)
        if not self.found:
            labels = list(dict.fromkeys(control.label for control in self._possible if control.label))
            nearest = difflib.get_close_matches(self._name, labels, n=6, cutoff=0)
            has = "; the nearest are " + ", ".join(f'"{label[:40]}"' for label in nearest) if nearest else ""
            raise BrowserError(f"The page has no {wanted}{has}.")
        if not number and len({control.href or control.address for control in self.found}) > 1:
            if others := [*dict.fromkeys(f'"{one.label[:40]}"' for one in self.found if one.label != self._name)]:
                wanted += f", taking in {', '.join(others[:4])}"
            raise BrowserError(f"The page has {len(self.found)} of {wanted}. Say which, with `near` or `number`.")
        if not 0 <= number <= len(self.found):
            raise BrowserError(f"The page has {len(self.found)} of {wanted}, and no number {number}.")
        return self.found[max(number - 1, 0)]
