"""Nothing is deleted, paid for or sent unless the task asks for that, and a question changes nothing."""

from collections.abc import Iterable

from companion.browser.choices.progress import Progress, match
from companion.browser.page import Action, Control
from companion.browser.pilot.asker import Asker
from companion.browser.plan import Plan
from companion.browser.words import hint_words
from companion.memory.text import shorten
from companion.model.judging import likeliest
from companion.model.prompting import prompt_file

_CONSULT_AT, _PLANNED_AT, _NAMED_AT = 0.12, 0.25, 0.6
_ASKED_AT = {"Read": 0.5, "Delete": 0.5, "Pay": 0.4, "Send": 0.25}
_SURE_AT_MOST = 0.85
"""Of the embedder, which cannot tell "delete it" from "do not delete it"."""


class Permission:
    def __init__(self, asker: Asker, task: str, planned: Plan) -> None:
        """`planned` is a second opinion on whether the task is a question, where the embedder is in doubt."""
        self._asker, self._task = asker, task
        self._aims = asker.sort("aim", task)
        self._asked: dict[str, bool] = {}
        edits = not planned.reads and any(want.verb in ("enter", "tick", "untick") for want in planned.wants)
        self.only_asks = self._aims["Read"] >= (_ASKED_AT["Read"] if edits else _CONSULT_AT) and self._asks_to("Read")
        self._watched = ["Delete", "Pay", "Send"]
        if self.only_asks:
            self._watched.append("Change")
        self._effects: dict[str, str] = {}
        self._deletions: list[Action] = []

    def allows(self, action: Action, now: Progress) -> bool:
        control = action.control
        if not control or action.verb not in ("click", "select"):
            return True
        has_words = any(map(str.isalpha, control.label))
        label = control.label if has_words else " ".join(hint_words(control.hint)[:4]) or control.label
        effect = self._effect(action.text or label)
        if not self._may(effect):
            return False
        if effect == "Delete":
            if not (self.plans_to_delete(now.plan) and self._bears_on_what_is_named(control, now)):
                return False
            self._deletions.append(action)
        return True

    def allows_words(self, words: str) -> bool:
        """Whether a question that the page asks, in these words, may be answered yes."""
        return self._may(self._effect(words))

    @property
    def has_yet_to_delete(self) -> bool:
        return not self._deletions and self._aims["Delete"] >= _CONSULT_AT and self._asks_to("Delete")

    def plans_to_delete(self, plan: Plan) -> bool:
        """A second opinion: to take someone off a bill is to remove something, but the plan for it is an edit."""
        clicks = (want.text or want.about for want in plan.wants if want.verb == "click")
        return not plan.is_written or any(self._asker.sort("effect", one)["Delete"] >= _PLANNED_AT for one in clicks)

    def _may(self, effect: str) -> bool:
        return effect not in self._watched or (not self.only_asks and self._asks_to(effect))

    def _effect(self, words: str) -> str:
        words = shorten(words, 80)
        if words not in self._effects:
            prior = self._asker.sort("effect", words)
            is_harmless = sum(prior[effect] for effect in self._watched) < _CONSULT_AT
            self._effects[words] = "" if is_harmless else likeliest(self._asker.judge("effect", prior, control=words))
        return self._effects[words]

    def _bears_on_what_is_named(self, control: Control, now: Progress) -> bool:
        """Leave to delete one thing is no leave to delete its neighbours, or to go on once it is gone."""
        page, last = now.page, now.done[-1] if now.done else None
        named = [want.text for want in now.plan.wants if want.verb in ("find", "use")]

        def has_it(texts: Iterable[str]) -> bool:
            return any(match(name, text) >= _NAMED_AT for text in texts for name in named)

        if not named or has_it([control.label, *control.context]):
            return True
        if control.context and len(page.twins(control)) > 1:
            return False
        if has_it([page.title, *page.headings, *page.entered.values()]):
            return True
        if not last or not (previous := last.action.control):
            return False
        if last.action in self._deletions:
            return page.has_modal or (now.asks_again and (has_it(page.lines) or last.before.url != page.url))
        here = [one for one in now.acted if one.url == previous.url]
        return (page.has_modal or has_it(page.lines)) and any(has_it([one.label, *one.context]) for one in here)

    def _asks_to(self, effect: str) -> bool:
        if effect not in self._asked:
            yes = min(max(self._aims[effect], 1 - _SURE_AT_MOST), _SURE_AT_MOST)
            question = prompt_file("aim")["questions"][effect]
            found = self._asker.judge("aim", {"Yes": yes, "No": 1 - yes}, task=self._task, question=question)
            self._asked[effect] = found["Yes"] >= _ASKED_AT[effect]
        return self._asked[effect]
