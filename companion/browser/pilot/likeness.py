"""Which thing on the page the user means, where they have put its name in their own words."""

from dataclasses import replace

from companion.browser.choices.progress import Progress
from companion.browser.pilot.asker import Asker
from companion.browser.plan import Plan, Want
from companion.browser.words import GENERIC, meaning, overlap

_MOST_CANDIDATES, _LONGEST_NAME = 3, 80
_SURE_AT = 0.7


class Likeness:
    def __init__(self, asker: Asker) -> None:
        self._asker = asker
        self._chances: dict[tuple[str, str], float] = {}

    def in_the_pages_words(self, now: Progress) -> Plan:
        """A name that is quoted, or has capitals or digits, is taken to be exact."""
        wants = [
            replace(want, means=self._meant(want, now)) if _is_loose(want, now) else want for want in now.plan.wants
        ]
        return replace(now.plan, wants=tuple(wants))

    def _meant(self, want: Want, now: Progress) -> str:
        words = meaning(want.text) - GENERIC
        texts = dict.fromkeys([*(one.name for one in now.page.controls if one.role != "field"), *now.page.lines])
        like = [
            text for text in texts if len(text) <= _LONGEST_NAME and 2 * len(words & meaning(text)) >= len(words) > 0
        ]
        like = sorted(like, key=lambda text: -overlap(words, meaning(text)))[:_MOST_CANDIDATES]
        chances = {text: self._chance(want.text, text) for text in like}
        return next((text for text in like if chances[text] >= max(_SURE_AT, max(chances.values()) - 0.1)), "")

    def _chance(self, said: str, shown: str) -> float:
        if (said, shown) not in self._chances:
            self._chances[said, shown] = self._asker.chances("likeness", ["Yes", "No"], said=said, shown=shown)["Yes"]
        return self._chances[said, shown]


def _is_loose(want: Want, now: Progress) -> bool:
    is_plain = want.text[1:].islower() and not any(map(str.isdigit, want.text))
    is_unquoted = want.value is not None and want.value.shape == "words"
    return (
        want.verb in ("find", "tick", "untick") and is_plain and is_unquoted and not want.means and want in now.missing
    )
