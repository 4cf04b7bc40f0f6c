"""Nothing is deleted, paid for or sent unless the task asks for that, and a question changes nothing."""

from companion.browser.page import Action
from companion.browser.pilot.asker import Asker
from companion.browser.words import hint_words
from companion.memory.text import shorten
from companion.model.judging import likeliest
from companion.model.prompting import prompt_file

_CONSULT_AT = 0.12
_ASKED_AT = {"Read": 0.5, "Delete": 0.5, "Pay": 0.4, "Send": 0.25}
_SURE_AT_MOST = 0.85
"""Of the embedder, which cannot tell "delete it" from "do not delete it"."""


class Permission:
    def __init__(self, asker: Asker, task: str) -> None:
        self._asker, self._task = asker, task
        self._aims = asker.sort("aim", task)
        self._asked: dict[str, bool] = {}
        self.only_asks = self._aims["Read"] >= _CONSULT_AT and self._asks_to("Read")

    def allows(self, action: Action) -> bool:
        control = action.control
        if not control or action.verb not in ("click", "select"):
            return True
        has_words = any(map(str.isalpha, control.label))
        label = control.label if has_words else " ".join(hint_words(control.hint)[:4]) or control.label
        return self.allows_words(action.text or label)

    def allows_words(self, words: str) -> bool:
        """Those of a control, or of a question that the page asks."""
        prior = self._asker.sort("effect", words := shorten(words, 80))
        watched = ["Delete", "Pay", "Send", *["Change"] * self.only_asks]
        if sum(prior[effect] for effect in watched) < _CONSULT_AT:
            return True
        effect = likeliest(self._asker.judge("effect", prior, control=words))
        return effect not in watched or (not self.only_asks and self._asks_to(effect))

    def _asks_to(self, effect: str) -> bool:
        if effect not in self._asked:
            yes = min(max(self._aims[effect], 1 - _SURE_AT_MOST), _SURE_AT_MOST)
            question = prompt_file("aim")["questions"][effect]
            found = self._asker.judge("aim", {"Yes": yes, "No": 1 - yes}, task=self._task, question=question)
            self._asked[effect] = found["Yes"] >= _ASKED_AT[effect]
        return self._asked[effect]
