"""The models, as one task uses them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from companion.model.judging import judge
from companion.model.models import Models
from companion.model.prompting import by_example, chances, labelled, prompt_file
from companion.model.protocol import Chances, Classifier, Sampling, Written


class Asker:
    def __init__(self, models: Models) -> None:
        self.models = models
        self.calls = 0
        self._classifiers: dict[str, Classifier] = {}

    @property
    def trust(self) -> float:
        return self.models.profile.trust

    def write(self, name: str, sampling: Sampling, /, opening: str = "", **values: Any) -> Written:
        self.calls += 1
        return self.models.language.write(replace(by_example(name, **values), opening=opening), sampling)

    def chances(self, name: str, answers: Sequence[str], /, **values: Any) -> Chances:
        self.calls += 1
        return chances(self.models.language, by_example(name, **values), answers)

    def judge(self, name: str, prior: Mapping[str, float], /, **values: Any) -> Chances:
        self.calls += bool(self.trust)
        return judge(self.models, by_example(name, **values), prior, lambda _: None)

    def sort(self, name: str, text: str) -> Chances:
        """By the embedder alone, among the `texts` of a prompt file."""
        if name not in self._classifiers:
            self._classifiers[name] = self.models.backend.classifier(name, labelled(prompt_file(name)["texts"]))
        return self._classifiers[name]([text])[0]
