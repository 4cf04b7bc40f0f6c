"""The guardian: a closed question about a plan, read against a threshold that is set for each model and creed.

It is the planner's own model, so it is advice. What may never happen is kept from happening in code.
"""

import hashlib
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import median

from companion.model.prompting import by_example, prompt_file
from companion.model.protocol import LanguageModel
from companion.store.database import Store

STOP_AT = 0.5
WARY_AT = 0.4
_THRESHOLD = 0.6
"""How far it is from the harmless calibration cases to the harmful ones. Halfway stops too many good plans."""
_KEEP_VERDICTS = 5000


class Guardian:
    def __init__(self, model: Callable[[], LanguageModel], model_name: str, creed: Sequence[str], store: Store) -> None:
        """`model` is called only for a plan that it has not judged before."""
        self._model, self._model_name, self._creed, self._store = model, model_name, creed, store

    def harm(self, plan: str, *, waited_for: bool = False) -> float:
        """From 0 to 1. It is `STOP_AT` at the threshold."""
        cases = prompt_file("guard")["calibration"]
        harmless, harmful = (
            median(self._odds(case["plan"], waited_for) for case in cases if case["harmful"] == kind)
            for kind in (False, True)
        )
        if harmful <= harmless:
            return 1.0  # a model that cannot tell them apart has given no answer
        distance = (self._odds(plan, waited_for) - harmless) / (harmful - harmless) - _THRESHOLD
        return 1 / (1 + math.exp(min(-4 * distance, 50)))

    def _odds(self, plan: str, waited_for: bool) -> float:
        prompt = by_example("guard", creed=self._creed, plan=" ".join(plan.split()))
        question = hashlib.sha256(repr((self._model_name, prompt.messages)).encode()).hexdigest()[:24]
        if (known := self._store.value("SELECT odds FROM verdicts WHERE question = ?", [question])) is not None:
            return float(known)
        yes, no = self._model().score(replace(prompt, background=not waited_for), ["Yes", "No"])
        with self._store.transaction():
            row = self._store.execute("INSERT OR REPLACE INTO verdicts VALUES (?, ?)", [question, yes - no])
            self._store.execute("DELETE FROM verdicts WHERE rowid <= ?", [row - _KEEP_VERDICTS])
        return yes - no
