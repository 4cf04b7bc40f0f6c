"""Changing how it talks or who it is, when the user asks."""

from typing import Literal

from companion.agent.actions import Actions
from companion.agent.tool import Json, QuestionError, Quote, Request, Result, ToolError, Toolset, tool
from companion.events import Events, MemoryChanged
from companion.journal.markdown import escape, quoted
from companion.life.character.growth import SINGULAR, Edit
from companion.life.character.revising import Reviser
from companion.memory.episodes import Memory
from companion.memory.stream import MemoryStream

Part = Literal["personality", "values", "boundaries", "goals"]
_ALWAYS = "Do as the user asked: “{}”"
"""Not told who wants it, the guardian takes even short answers for a slight to the user."""


class CharacterTools(Toolset):
    name = "character"

    def __init__(self, memory: MemoryStream, reviser: Reviser, events: Events) -> None:
        self._memory, self._reviser, self._events = memory, reviser, events

    @tool("changes")
    def talk_this_way(self, request: Request, how: Quote) -> Result:
        if not how:
            raise QuestionError("How shall I talk?", about="how")
        assert request.message
        if not self._reviser.permits(_ALWAYS.format(how)):
            raise ToolError(f"I have not taken on {quoted(how)} It seems to go against my creed.")
        belief = self._memory.beliefs.instruct(request.message, how)
        self._events.emit(MemoryChanged())
        return Result(f"From now on: {quoted(how)}", {"belief": belief})

    def may_instruct(self, message: Memory, words: str) -> bool:
        """For one that was found in reading. Where a tool dealt with the message, what came of that stands."""
        if Actions(self._memory.store).of_message(message.id):
            return False
        return self._reviser.permits(_ALWAYS.format(words), waited_for=False)

    @tool("changes")
    def add_to_self(self, request: Request, part: Part, line: str) -> Result:
        return self._revise(request, Edit(part, line.strip()))

    @tool("changes")
    def drop_from_self(self, request: Request, part: Part, line: Quote) -> Result:
        return self._revise(request, Edit(part, line, drops=True))

    @tool("changes")
    def rename(self, request: Request, name: Quote) -> Result:
        if not name:
            raise QuestionError("What would you like to call me?", about="name")
        name = name.title() if name.islower() else name
        revision = self._reviser.grant(Edit("name", name), request.text, request.asked_in)
        return Result(f"My name is now **{escape(name)}**.", {"revision": revision} if revision else None)

    def undo(self, state: Json) -> None:
        if "belief" in state:
            self._memory.beliefs.remove(state["belief"])
            self._events.emit(MemoryChanged())
        else:
            self._reviser.undo(state["revision"])

    def _revise(self, request: Request, edit: Edit) -> Result:
        if not edit.line:
            raise QuestionError(f"Which {SINGULAR[edit.field]}?", about="line")
        done = f"{'dropped' if edit.drops else 'taken on'} the {SINGULAR[edit.field]} {quoted(edit.line)}"
        if not self._reviser.allows(edit):
            raise ToolError(f"I have not {done} It seems to go against my creed.")
        revision = self._reviser.grant(edit, request.text, request.asked_in)
        return Result(f"I have {done}", {"revision": revision} if revision else None)
