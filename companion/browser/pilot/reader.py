"""Reading a page with the model: an answer with its quotations, a claim's truth, or the words for a field."""

import math
import re
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from companion.browser.choices.progress import beyond
from companion.browser.figures import NUMBER
from companion.browser.page import CLICKABLE, Action, Page
from companion.browser.pilot import view
from companion.browser.pilot.asker import Asker
from companion.browser.plan import Plan
from companion.browser.words import GENERIC, Fit, fit, meaning
from companion.memory.text import sentences, shorten
from companion.model.protocol import Sampling

_ONE_LINE = r"root ::= [^\n]+"
_LONGEST_TASK, _LONGEST_PASSAGE = 600, 300
_CHARACTERS, _CHARACTERS_FOR_A_CLAIM = 800, 1500
_SURE_AT, _WORTH_SAYING_AT = 0.6, 0.12
_MOST_QUOTES, _FEW_PASSAGES, _FEW_WORDS = 2, 12, 5


class Found(NamedTuple):
    text: str
    quotes: tuple[str, ...]
    is_sure: bool


def excerpt(page: Page, query: str, characters: int, without: Collection[str] = ()) -> list[str]:
    """The passages that bear most on a query, in the page's order. A rare word counts for more, and a passage gains
    from the one before it, which may be its label."""
    whole = [passage for passage in view.passages(page) if passage not in without]
    parts = [part for one in whole for part in (sentences(one) if len(one) > _LONGEST_PASSAGE else [one])]
    parts = [shorten(part, _LONGEST_PASSAGE) for part in dict.fromkeys(parts)]
    shared = [meaning(part) & meaning(query) - GENERIC for part in parts]
    counts = Counter(word for words in shared for word in words)
    own = [sum(math.log(1 + len(parts) / counts[word]) for word in words) for words in shared]
    worth = [score + 0.4 * before * (not score) for score, before in zip(own, [0, *own], strict=False)]
    names = {control.name for control in page.controls if control.role in CLICKABLE and not control.plain}
    is_crowded = len(parts) > _FEW_PASSAGES
    kept, spare = [], characters // 2 if any(worth) else 0
    for index in sorted(range(len(parts)), key=lambda index: -worth[index]):
        is_furniture = is_crowded and not worth[index] and (parts[index] in names or _says_little(parts[index]))
        if not is_furniture and len(parts[index]) <= characters - (0 if worth[index] else spare):
            kept.append(index)
            characters -= len(parts[index]) + 4
    return [parts[index] for index in sorted(kept)]


def _says_little(passage: str) -> bool:
    """A few words, which neither count nor label anything."""
    words = passage.split()
    return len(words) < 2 or (len(words) < _FEW_WORDS and not re.search(r"\d|: ", passage))


class Reader:
    def __init__(self, asker: Asker) -> None:
        self._asker = asker

    def answer(self, plan: Plan, page: Page, *, surely: bool) -> Found | None:
        """None if the page does not seem to hold it. A number in it has to stand on the page, and an answer from a
        table in the row of what was asked about."""
        sought = [beyond(want.text, page) for want in plan.wants if want.verb == "find"]
        headed = " ".join([page.title, *page.headings])
        if surely and not all(_has("\n".join([headed, page.text, *page.entered.values()]), text) for text in sought):
            return None
        question = shorten(plan.task.text, _LONGEST_TASK)
        rows = [row for row in view.rows(page) if sought and all(_has(row, text) for text in sought)]
        others = set(view.rows(page)) - set(rows) if rows else set()
        lines = excerpt(page, " ".join([question, *(want.about for want in plan.wants)]), _CHARACTERS, others)
        values = {"question": question, "title": view.heading(page), "lines": lines}
        chance = self._asker.chances("look", ["Yes", "No"], **values)["Yes"]
        if chance < (_SURE_AT if surely else _WORTH_SAYING_AT):
            return None
        text = self._asker.write("look", Sampling(80, grammar=_ONE_LINE, copies=True), opening="Yes:", **values).text
        text = text.strip()
        quotes = sorted(
            lines, key=lambda line: (fit(text, line) < Fit.WORDS_IN_ANY_CASE, -_shared(f"{text} {question}", line))
        )
        is_grounded = set(re.findall(NUMBER, text)) <= set(re.findall(NUMBER, " ".join([question, *lines])))
        is_grounded &= all(_has(" ".join([headed, *quotes[:1]]), one) for one in sought) or not page.tables
        if not text or (surely and not is_grounded):
            return None
        return Found(text, tuple(quotes[:_MOST_QUOTES]), is_grounded and chance >= _SURE_AT)

    def bears_out(self, claim: str, page: Page) -> bool:
        lines = excerpt(page, claim, _CHARACTERS_FOR_A_CLAIM)
        values = {"claim": shorten(claim, _LONGEST_TASK), "title": view.heading(page), "lines": lines}
        return self._asker.chances("bear_out", ["True", "False"], **values)["True"] > 0.5

    def compose(self, plan: Plan, page: Page, action: Action) -> str:
        """The text for an action that has none."""
        if not action.control:
            found = self.answer(plan, page, surely=False)
            return found.text if found else ""
        task, shown = shorten(plan.task.text, _LONGEST_TASK), " ".join(excerpt(page, plan.task.text, _CHARACTERS // 2))
        sampling = Sampling(80, grammar=_ONE_LINE)
        text = self._asker.write("compose", sampling, task=task, page=shown, field=action.control.label).text
        return "" if any(secret in text for secret in plan.secrets) else text.strip().strip('"')


def _has(text: str, sought: str) -> bool:
    return fit(sought, text) >= Fit.WORDS_IN_ANY_CASE or meaning(sought) <= meaning(text)


def _shared(one: str, other: str) -> int:
    return len(meaning(one) & meaning(other))
