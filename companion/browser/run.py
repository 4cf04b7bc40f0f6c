"""One go at one instruction, under a budget. The verifier may end it, and is never asked what to do next."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal

from companion.browser.approval import Approver, Request, is_link, request_for
from companion.browser.choices import Choice, choices
from companion.browser.dialogs import Answer
from companion.browser.hands import file_to_upload
from companion.browser.instruction import Instruction
from companion.browser.page import CLICKABLE, Action, Move, Page
from companion.browser.plan import Plan, bare_plan
from companion.browser.sandbox import Sandbox
from companion.browser.skills.replay import LOOK_AGAIN, LostError, Replay
from companion.browser.window import Effect
from companion.browser.words import Fit, fit

Ending = Literal["verified", "finished", "out of budget", "going in circles", "not approved", "stopped"]
_HOPELESS = -8.0
_MOST_VISITS = 4
_MOST_ALIKE = 3
_LOOK_AGAIN_SECONDS = 0.25


class _OverError(Exception):
    pass


@dataclass
class Rules:
    verify: Callable[[], bool] = lambda: False
    budget: int = 40
    """Of actions that are chosen one by one. Those of a skill do not count."""
    approve: Approver | None = None
    stop: threading.Event = field(default_factory=threading.Event)
    compose: Callable[["Run", Action], str] = lambda *_: ""
    before_sending: Callable[[Action], object] = lambda _: None
    """Called with an approved action, so that a crash cannot hide that it may have been done."""
    on_move: Callable[[Move], object] = lambda _: None


class Run:
    def __init__(self, sandbox: Sandbox, instruction: Instruction, rules: Rules) -> None:
        self._sandbox, self.instruction, self._rules = sandbox, instruction, rules
        self.plan = bare_plan(instruction)
        self._pointed_at: Sequence[str] = ()
        self.first = self.page = self._seen(sandbox.read())
        self.moves: list[Move] = []
        self.ending: Ending | None = None
        self.lost = ""
        """Why a skill gave up, if one did."""
        self._chosen = 0

    @property
    def verified(self) -> bool:
        return self.ending == "verified"

    def choices(self) -> list[Choice]:
        return choices(self.plan, self.page, self.moves)

    def adopt(self, plan: Plan) -> None:
        self.plan = plan
        self._point_at([text for want in plan.wants if want.verb != "enter" for text in (want.text, want.onto) if text])

    def wait_for_page(self, seconds: float = _LOOK_AGAIN_SECONDS) -> None:
        """Until something is done, what the page has drawn late counts as part of the first."""
        if not self.moves:
            self.first = self._look_again(seconds).after

    def follow(self, replay: Replay) -> None:
        """Do what a skill says. If that does not end the run, `carry_on` can."""
        self._point_at(replay.pointed_at())
        acting = replay.actions(self.page)
        try:
            action = next(acting)
            while True:
                action = acting.send(self._look_again() if action is LOOK_AGAIN else self._act(action))
        except LostError as error:
            self.lost = str(error)
        except (StopIteration, _OverError):
            pass

    def carry_on(self, choose: Callable[[list[Choice]], Action]) -> None:
        """The loop of every task. `choose` is given what could be done now, the likeliest first."""
        while not self.ending:
            options = [one for one in self.choices() if one.score > _HOPELESS or one.action.verb == "stop"]
            visits = sum(move.before.digest == self.page.digest and move.action.verb != "wait" for move in self.moves)
            if self._rules.stop.is_set():
                self.ending = "stopped"
            elif visits >= _MOST_VISITS:
                self.ending = "going in circles"
            else:
                self.take(choose(options))

    def take(self, action: Action) -> None:
        """Do an action that was chosen."""
        self._chosen += 1
        with suppress(_OverError):
            if action.verb != "stop":
                self._act(action)
            if action.verb in ("stop", "extract"):
                self._end("finished")
            if self._chosen >= self._rules.budget:
                self._end("out of budget")

    def _end(self, ending: Ending) -> None:
        self.ending = ending
        raise _OverError

    def _seen(self, page: Page) -> Page:
        page, names = page.without(self.instruction.text), {c.name for c in page.controls if c.role in CLICKABLE}
        texts = {line for text in self._pointed_at for line in page.lines if fit(text, line) >= Fit.ANY_CASE} - names
        found = (self._sandbox.locate(text, by_text=True, itself=True) for text in sorted(texts))
        return page.including(control for controls in found for control in controls[:_MOST_ALIKE])

    def _point_at(self, texts: Sequence[str]) -> None:
        """Where the page has one of these as plain text, that counts among its controls from now on."""
        if texts:
            self._pointed_at = texts
            self.page = self._seen(self._sandbox.read())

    def _look_again(self, seconds: float = _LOOK_AGAIN_SECONDS) -> Move:
        time.sleep(seconds)
        before, self.page = self.page, self._seen(self._sandbox.read())
        return Move(before, LOOK_AGAIN, self.page)

    def _act(self, action: Action) -> Move:
        rules = self._rules
        if action.composed and not action.text:
            action = replace(action, text=rules.compose(self, action))
        dialogs = self._sandbox.dialogs
        said, asked, answer = dialogs.messages, dialogs.questions, dialogs.answer
        dialogs.answer = Answer(True, action.reply) if action.reply else answer
        try:
            effect = self._perform(action)
        finally:
            dialogs.answer = answer
        action = replace(action, reply=dialogs.replied) if dialogs.questions > asked else action
        remark = effect.trouble or ("" if dialogs.messages is said else f'a dialog said "{dialogs.messages[-1]}"')
        move = Move(self.page, action, self._seen(effect.page), not effect.trouble, remark)
        self.moves.append(move)
        self.page = move.after
        rules.on_move(move)
        if rules.verify():
            self._end("verified")
        return move

    def _perform(self, action: Action) -> Effect:
        if self._rules.stop.is_set():
            self._end("stopped")
        if action.verb == "upload":
            action = replace(action, text=str(file_to_upload(action.text)))
        if not (request := self._request(action, self.page)):
            return self._send(action)
        if action.control and is_link(action):
            if not (effect := self._sandbox.perform(action, guarded=True)).held:
                return effect
            if not self._rules.approve or self.plan.only_asks:
                return self._sandbox.perform(Action("open", text=action.control.href))
        if not self._is_approved(action, request):
            return Effect(self._sandbox.read(), "the page changed while it waited for approval")
        return self._send(action)

    def _send(self, action: Action) -> Effect:
        """For a question, the page is kept from sending anything."""
        effect = self._sandbox.perform(action, guarded=self.plan.only_asks)
        is_in_vain = effect.held and self._seen(effect.page).digest == self.page.digest
        return effect._replace(trouble="it would have sent something") if is_in_vain else effect

    def _request(self, action: Action, page: Page) -> Request | None:
        return request_for(action, page, self.instruction.text, self._sandbox.policy)

    def _is_approved(self, action: Action, request: Request) -> bool:
        """False if the page changed while the user was deciding, so that it is no longer what they approved."""
        if not self._rules.approve or not self._rules.approve(request) or self._rules.stop.is_set():
            self._end("stopped" if self._rules.stop.is_set() else "not approved")
        page = self._seen(self._sandbox.read())
        control = page.now(action.control) if action.control else None
        if (action.control and not control) or self._request(replace(action, control=control), page) != request:
            return False
        self._rules.before_sending(action)
        return True
