"""Which thing on the page the user means, where they have put its name in their own words."""

from dataclasses import replace

from companion.browser.choices.progress import Progress
from companion.browser.pilot.asker import Asker
from companion.browser.plan import Plan, Want
from companion.browser.words import GENERIC, meaning, overlap
from companion.model.judging import likeliest

_NONE = "None"
_MOST_CANDIDATES, _LONGEST_NAME = 5, 80
_SURE_AT = 0.6


class Likeness:
    def __init__(self, asker: Asker, task: str) -> None:
        self._asker, self._task = asker, task
        self._passed_over: set[tuple[Want, str]] = set()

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
        like = [text for text in like if (want, text) not in self._passed_over]
        like = sorted(like, key=lambda text: -overlap(words, meaning(text)))[:_MOST_CANDIDATES]
        if not like:
            return ""
        self._passed_over |= {(want, text) for text in like}
        found = self._asker.chances("likeness", [*like, _NONE], task=self._task, names=like, value=want.text)
        return chosen if (chosen := likeliest(found)) != _NONE and found[chosen] >= _SURE_AT else ""


def _is_loose(want: Want, now: Progress) -> bool:
    is_plain = want.text[1:].islower() and not any(map(str.isdigit, want.text))
    is_unquoted = want.value is not None and want.value.shape == "words"
    return (
        want.verb in ("find", "tick", "untick") and is_plain and is_unquoted and not want.means and want in now.missing
    )
