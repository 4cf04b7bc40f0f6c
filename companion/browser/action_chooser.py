"""The model's part in a browser task: choosing among the legal actions, and finding words that nothing supplies."""

import re
from itertools import takewhile
from operator import eq

from companion.browser.choices import Choice
from companion.browser.page import Action, Page
from companion.browser.run import Run
from companion.browser.words import meaning
from companion.memory.text import shorten
from companion.model.prompting import by_example
from companion.model.protocol import LanguageModel, Sampling

_WITHIN = 3.0
_FEWEST, _MOST = 2, 4
_MODEL_WEIGHT = 0.4
_FORGET_BY = 6  # steps, at once, so that the start of the prompt stays cached in between
_ONE_LINE = r"root ::= [^\n]+"


class ActionChooser:
    """For one task. `lesson` is that of the nearest earlier attempt."""

    def __init__(self, model: LanguageModel, lesson: str = "") -> None:
        self._model, self._lesson = model, lesson
        self.calls = 0

    def choose(self, run: Run, choices: list[Choice]) -> Action:
        """The model weighs the most plausible few. Its log-likelihood adds to their scores, so that a model that is
        sure overrules them and one that is guessing does not."""
        options: dict[str, Choice] = {}
        for choice in choices:
            if len(options) < _FEWEST or (len(options) < _MOST and choice.score > choices[0].score - _WITHIN):
                options.setdefault(_worded(choice.action, run.page), choice)
        if len(options) == 1:
            return choices[0].action
        done = [str(move.action) for move in run.moves if move.took]
        prompt = by_example(
            "act",
            task=shorten(run.instruction.text, 600),
            lesson=shorten(self._lesson, 300),
            done=done[max(len(done) - 2, 0) // _FORGET_BY * _FORGET_BY :],
            page=_gist(run, 60),
            options=sorted(options),
        )
        self.calls += 1
        marks = self._model.score(prompt, _beginnings(list(options)))
        return max(zip(marks, options.values(), strict=True), key=lambda pair: _MODEL_WEIGHT * pair[0] + pair[1].score)[
            1
        ].action

    def compose(self, run: Run, action: Action) -> str:
        field = action.control.label if action.control else "Answer"
        prompt = by_example("compose", task=shorten(run.instruction.text, 600), page=_gist(run, 300), field=field)
        self.calls += 1
        return self._model.write(prompt, Sampling(80, grammar=_ONE_LINE)).text.strip().strip('"')


def _beginnings(options: list[str]) -> list[str]:
    """Each up to the word that sets it apart. Scoring the rest would only cost time, and favour short names."""
    starts = []
    for option in options:
        shared = max(sum(takewhile(bool, map(eq, option, other))) for other in options if other != option)
        word = re.compile(r"\W*\w*").match(option, shared)
        starts.append(option[: word.end() if word else None])
    return starts


def _worded(action: Action, page: Page) -> str:
    control = action.control
    if action.composed and control:
        return f'write in "{shorten(control.label, 40)}"'
    if control and len(twins := page.twins(control)) > 1:
        row = next((text for text in control.context if text != control.name), "")
        return f'{action} by "{shorten(row, 24)}"' if row else f"{action} number {twins.index(control) + 1}"
    return str(action)


def _gist(run: Run, characters: int) -> str:
    """The page's words other than its controls', those that bear on the task first."""
    names, asked = {control.name for control in run.page.controls}, meaning(run.instruction.text)
    lines = [line for line in run.page.lines[:200] if line not in names]
    return shorten(" ".join(sorted(lines, key=lambda line: -len(meaning(line) & asked))[:6]), characters)
