"""Running a call: get consent where it is needed, store the intent, act, and store the outcome."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from companion.agent.actions import Action, Actions, Status
from companion.agent.calls import Call
from companion.agent.tool import AddedTool, Json, QuestionError, Request, Result, Tool, ToolError, Toolset
from companion.errors import BrowserError, InputError
from companion.journal.markdown import escape

_OFF_THE_RECORD = "Nothing is stored or changed off the record, so that was not done."


@dataclass(frozen=True)
class Outcome:
    action: Action
    result: Result


class ToolRunner:
    def __init__(
        self, toolsets: Sequence[Toolset], actions: Actions, added: Callable[[], dict[str, AddedTool]] = dict
    ) -> None:
        self.actions, self.added = actions, added
        self.tools = {tool.name: tool for toolset in toolsets for tool in toolset.tools()}

    def find(self, name: str) -> Tool | None:
        return self.tools.get(name) or self.added().get(name)

    def run(self, call: Call, request: Request, turn: int | None, *, borrowed: bool = False) -> Outcome:
        """`turn` is the id of the message being answered. A `borrowed` call has words that the user did not type."""
        asked_in = request.message.id if request.message else None
        action = self.actions.save(Action(call.tool.name, call.arguments, "started", request.at, "", asked_in), turn)
        status: Status
        state: Json
        try:
            self._permit(call, request, borrowed)
            result = call.tool.run(request, **call.arguments)
            status, state = "done", {} if call.tool.effect == "reads" else {"changed": True}
            state |= {"undo": result.undo} if result.undo else {}
        except QuestionError as question:
            status = "needs detail" if question.binds is None else "needs consent"
            result = Result(str(question), sources=question.sources, made_from=question.made_from)
            state = {"about": question.about, "binds": question.binds, "english": request.english}
            state |= {"text": request.text, "quotes": list(request.quotes), "made_from": list(question.made_from)}
        except ToolError as error:
            status, state, result = "failed", {}, Result(str(error), made_from=error.made_from)
        except (InputError, BrowserError) as error:
            status, state, result = "failed", {}, Result(escape(str(error)))
        if action.id and not self.actions.exists(action.id):  # it has just forgotten its own request
            action = replace(action, id=None, arguments={}, asked_in=None)
        action = replace(action, status=status, receipt=result.receipt, state=state)
        return Outcome(self.actions.save(action, turn), result)

    def decline(self, question: Action, turn: int) -> Outcome:
        self.actions.save(replace(question, status="declined", state={}))
        action = Action(question.tool, {}, "declined", question.at, "All right. Nothing was changed.")
        return Outcome(self.actions.save(action, turn), Result(action.receipt))

    def ask_again(self, question: Action, turn: int) -> Outcome:
        self.actions.save(replace(question, status="answered", state={}))
        result = Result(question.receipt, made_from=question.state.get("made_from", ()))
        return Outcome(self.actions.save(replace(question, id=None), turn), result)

    def undo(self, number: int) -> Action:
        if not (action := self.actions.get(number)).can_undo:
            raise InputError(f"Action {number} {'was undone already' if action.status == 'undone' else 'has no undo'}.")
        self.tools[action.tool].toolset.undo(action.state["undo"])
        return self.actions.save(replace(action, status="undone", state={}))

    def _permit(self, call: Call, request: Request, borrowed: bool) -> None:
        tool = call.tool
        if tool.effect in ("changes", "cannot be undone") and not request.message:
            raise ToolError(_OFF_THE_RECORD)
        if request.agreed is not None:
            return
        if tool.question and (question := tool.question(request, **call.arguments)):
            raise question if request.message else ToolError(_OFF_THE_RECORD)
        if borrowed and tool.effect != "reads":
            values = (", ".join(value) if isinstance(value, list) else value for value in call.arguments.values())
            details = "; ".join(filter(None, values))
            raise QuestionError(f"Shall I do this? **{tool.name.replace('_', ' ')}** {escape(details)}", binds={})
