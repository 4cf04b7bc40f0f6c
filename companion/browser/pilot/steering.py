"""Choosing each step of a task: the model plans, and then picks among the actions that look likeliest."""

import math
from contextlib import suppress
from string import ascii_uppercase
from typing import Any

from companion.browser import widgets
from companion.browser.choices import Choice
from companion.browser.choices.progress import ENTERING, Progress, match, sends
from companion.browser.dialogs import Answer
from companion.browser.page import Action
from companion.browser.pilot import view
from companion.browser.pilot.asker import Asker
from companion.browser.pilot.filling import Filling
from companion.browser.pilot.likeness import Likeness
from companion.browser.pilot.permission import Permission
from companion.browser.pilot.reader import Reader
from companion.browser.pilot.verdict import Verdict, changes, weigh
from companion.browser.plan import MOST_LINES, plan_grammar, read_plan
from companion.browser.run import Run
from companion.errors import ModelError
from companion.memory.quoting import quotable
from companion.memory.text import shorten
from companion.model.protocol import Sampling

STOP, BACK = Action("stop"), Action("back")
FURTHER = "none of these: show other controls"
_FEWEST, _MOST, _WITHIN = 3, 6, 4.0
_CLEAR_BY = 2.2
"""A lead in score at which the model is not asked."""
_MODEL_WEIGHT, _LEAST_CHANCE = 2.0, 0.3
"""Of its log-chance, times the profile's trust."""
_ASKED_FOR_AT = 5.3
_A_GUESS_BELOW, _MOST_GUESSES, _SURE_AT = 2.5, 4, 0.6
"""Once a form has been sent, a guess at another change is likelier to spoil the work than to finish it."""
_MEANING_WEIGHT, _MOST_EMBEDDED = 0.7, 60
_FURTHER_COSTS, _RETURNING_COSTS = 2.2, 0.8
_GIVE_UP_BELOW = 0.5
_MOST_TRIES, _MOST_SECOND_THOUGHTS = 5, 2
_LONGEST_TASK, _LINE_TOKENS = 600, 20
_FORGET_BY = 8
"""Steps, at once, so that the start of the prompt stays cached in between."""


class Pilot:
    """Plans one run and chooses its steps. `lesson` is that of the nearest earlier attempt."""

    def __init__(self, asker: Asker, run: Run, lesson: str) -> None:
        self._asker, self._run, self._lesson = asker, run, shorten(lesson, 300)
        self._task = quotable(shorten(run.instruction.text, _LONGEST_TASK))
        self._reader = Reader(asker)
        self._second_thoughts = 0
        self._forks: dict[str, list[Choice]] = {}
        """The links of each page that the run has been on."""
        self.verdict: Verdict | None = None
        self._filling, self._likeness = Filling(asker, self._task), Likeness(asker)
        self._guessed = 0
        sampling = Sampling(_LINE_TOKENS * MOST_LINES, grammar=plan_grammar(self._task), copies=True)
        written = asker.write("plan", sampling, task=self._task).text if asker.trust else ""
        self._permission = Permission(asker, self._task, read_plan(run.instruction, written, only_asks=False))
        run.wait_for_page(0)  # the plan took long enough
        run.adopt(read_plan(run.instruction, written, only_asks=self._permission.only_asks))

    def choose(self, options: list[Choice]) -> Action:
        run = self._run
        if self._asker.trust and (plan := self._likeness.in_the_pages_words(self._now())) != run.plan:
            run.adopt(plan)
            options = run.choices()
        if run.plan.only_asks and not self._now().unsent and (answer := self._answer(surely=True)):
            return answer
        options = self._ranked(options)
        for _ in range(_MOST_TRIES):
            choice, chance = self._pick(options)
            if choice.action == STOP and (last := self._finish()):
                return last
            if choice.action != STOP and self._is_worth_it(choice, chance) and self._is_allowed(choice.action):
                self._guessed += choice.score < _A_GUESS_BELOW
                return choice.action
            options = [option for option in options if option != choice]
            if not options or options[0].score < _GIVE_UP_BELOW:
                break
        self._second_thoughts = _MOST_SECOND_THOUGHTS
        return self._finish() or STOP

    def answer_dialog(self, message: str, wants_text: bool) -> Answer:
        if not wants_text:
            with suppress(ModelError):  # the page hangs until it is answered
                return Answer(self._permission.allows_words(message))
            return Answer(False)
        texts = [want.text for want in self._now().pending if want.verb in ("enter", "use")]
        text = next((text for text in texts if text not in self._run.plan.secrets), "")
        return Answer(bool(text), text)

    def _now(self) -> Progress:
        return Progress(self._run.plan, self._run.page, self._run.moves)

    def _is_worth_it(self, choice: Choice, chance: float) -> bool:
        """A step that the task gives no reason for may look around. It may do more only if the model is sure."""
        if choice.score >= _A_GUESS_BELOW or not self._asker.trust:
            return True
        is_sure = chance >= _SURE_AT and not widgets.overwrites(choice.action)
        return self._guessed < _MOST_GUESSES and (widgets.explores(choice.action) or is_sure)

    def _is_allowed(self, action: Action) -> bool:
        """A thing that the task is about may have any name, such as "Pay the rent"."""
        label = action.text or (action.control.label if action.control else "")
        wants = (want for want in self._run.plan.wants if want.verb in ("find", "enter"))
        return any(match(want.text, label) > 0.9 for want in wants) or self._permission.allows(action, self._now())

    def _ranked(self, options: list[Choice]) -> list[Choice]:
        now = self._now()
        options = self._filling.weigh(self._with_a_way_back(self._by_meaning(options), now), now)
        if now.page.errors or now.unsent or not any(map(sends, changes(now.moves))):
            return options
        return [one for one in options if one.score >= _A_GUESS_BELOW or widgets.only_looks(one.action)]

    def _with_a_way_back(self, options: list[Choice], now: Progress) -> list[Choice]:
        """Where a link has led nowhere, going back is worth nearly as much as the best one that it passed over."""
        self._forks[now.page.url] = [one for one in options if one.action.control and one.action.control.href]
        came = next((move for move in reversed(now.done) if move.before.url != now.page.url), None)
        if not came or came.action.verb != "click" or not now.pending or changes(now.moves[now.moves.index(came) :]):
            return options
        seen = {now.page.url, *(one.href for one in now.acted), *self._forks}
        links = self._forks.get(came.before.url, [])
        passed = max(
            (one.score for one in links if one.action.control and one.action.control.href not in seen), default=0
        )
        worth = min(passed, _WITHIN) - _RETURNING_COSTS
        raised = (Choice(max(one.score, worth), BACK) if one.action == BACK else one for one in options)
        return sorted(raised, key=lambda option: -option.score)

    def _by_meaning(self, options: list[Choice]) -> list[Choice]:
        """A control gains if its name is like the task in meaning, or like a click that the plan expects."""
        clicks = [one.action.control for one in options if one.action.verb == "click" and one.action.control]
        worded = (control for control in clicks if any(map(str.isalpha, control.label)))
        labels = list(dict.fromkeys(shorten(control.label, 60) for control in worded))[:_MOST_EMBEDDED]
        if len(labels) < _MOST:
            return options
        encoder = self._asker.models.encoder
        queries = [self._task, *(want.about for want in self._now().guesses)]
        cosines = encoder.embed(labels) @ encoder.embed(queries, query=True).T
        standing = (cosines - cosines.mean(axis=0)) / (cosines.std(axis=0) + 1e-6)
        gains = dict(zip(labels, (standing.max(axis=1) - 0.5).clip(0, 2), strict=True))

        def raised(score: float, action: Action) -> Choice:
            gain = gains.get(shorten(action.control.label, 60), 0) if action.control and action.verb == "click" else 0
            return Choice(score + _MEANING_WEIGHT * float(gain) * (score < _WITHIN - 1), action)

        return sorted((raised(*option) for option in options), key=lambda option: -option.score)

    def _pick(self, options: list[Choice]) -> tuple[Choice, float]:
        """With the model's chance for it. Its log adds to a score, so the model overrules that only when it is sure."""
        first, *others = options
        rivals = [one for one in others if one.score < _ASKED_FOR_AT or not _in_any_order(first.action, one.action)]
        if not (rivals and self._asker.trust) or first.score - max(rivals[0].score, 0.3) >= _CLEAR_BY:
            return first, 0.0
        left: dict[str, Choice] = {}
        for option in options:
            left.setdefault(view.option(option.action, self._run.page, self._task), option)
        while True:
            best = next(iter(left.values())).score
            near = sum(option.score > best - _WITHIN for option in left.values())
            shown = {words: left.pop(words) for words in list(left)[: min(max(near, _FEWEST), _MOST)]}
            scores = {words: shown[words].score for words in sorted(shown, key=lambda words: self._place(shown[words]))}
            if left:
                scores[FURTHER] = best - _FURTHER_COSTS
            lettered = dict(zip(ascii_uppercase, scores, strict=False))
            found = self._asker.chances("act", list(lettered), **self._situation(), options=lettered)
            weight = _MODEL_WEIGHT * self._asker.trust
            letter = max(found, key=lambda one: scores[lettered[one]] + weight * math.log(found[one] + _LEAST_CHANCE))
            if lettered[letter] != FURTHER:
                return shown[lettered[letter]], found[letter]

    def _place(self, option: Choice) -> int:
        controls, control = self._run.page.controls, option.action.control
        return controls.index(control) if control else len(controls) + (option.action == STOP)

    def _situation(self) -> dict[str, Any]:
        run = self._run
        forgotten = max(len(run.moves) - 3, 0) // _FORGET_BY * _FORGET_BY
        return {
            "task": self._task,
            "lesson": self._lesson,
            "done": view.history(run.moves[forgotten:], self._task),
            "page": view.overview(run.page),
        }

    def _finish(self) -> Action | None:
        """The run's last action, or None if the task looks not to be done and it is worth going on."""
        if self._run.plan.reads and (answer := self._answer(surely=False)):
            return answer
        if self._run.plan.only_asks:
            self.verdict = Verdict("not done", ("It found no answer.",))
        else:
            asks = self._asker.trust and self._run.moves
            chance = self._asker.chances("act", ["Yes", "No"], **self._situation(), options={})["Yes"] if asks else 0.5
            self.verdict = weigh(self._now(), chance, self._permission)
        self._second_thoughts += 1
        return None if self.verdict.belief == "not done" and self._second_thoughts <= _MOST_SECOND_THOUGHTS else STOP

    def _answer(self, *, surely: bool) -> Action | None:
        found = self._reader.answer(self._run.plan, self._run.page, surely=surely)
        if found:
            quoted = tuple(f"The page shows: “{shorten(text, 200)}”" for text in found.quotes)
            self.verdict = Verdict("done" if found.is_sure else "unsure", quoted)
        return found and Action("extract", text=found.text)


def _in_any_order(one: Action, other: Action) -> bool:
    are_entries = one.verb in ENTERING and other.verb in ENTERING
    return are_entries and one.control != other.control and not (one.text and one.text == other.text)
