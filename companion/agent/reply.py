"""What a turn gives back."""

from collections.abc import Sequence
from dataclasses import dataclass

from companion.agent.actions import Action, Actions
from companion.errors import InputError
from companion.memory.episodes import Episodes, Memory
from companion.model.protocol import Ending


@dataclass(frozen=True)
class Reply:
    words: str
    """What it said itself, apart from the receipts."""
    receipts: tuple[Action, ...]
    """What code has to show for the turn, its questions included."""
    recalled: tuple[Memory, ...]
    """The memories that this reply drew on."""
    ending: Ending
    notices: tuple[str, ...] = ()
    """What code has to tell the user about this turn, such as that a message was cut."""
    trace: tuple[str, ...] = ()
    id: int | None = None
    """Its id as a memory. None if it was off the record, or stopped before its first word."""

    @property
    def text(self) -> str:
        return _joined(self.receipts, self.words)

    @property
    def actions(self) -> tuple[Action, ...]:
        """What was really done, or tried."""
        return tuple(action for action in self.receipts if action.was_run)


def stored_reply(number: int, episodes: Episodes, actions: Actions) -> Reply:
    if (memory := episodes.get(number)).voice != "self":
        raise InputError(f"Memory {number} is not a reply.")
    receipts = tuple(actions.of_reply(number))
    if not memory.text.startswith(lead := _joined(receipts, "")):
        receipts, lead = (), ""
    recalled = tuple(episodes.sources(number, "recalled"))
    return Reply(memory.text[len(lead) :].strip(), receipts, recalled, memory.ending, (), actions.trace(number), number)


def _joined(receipts: Sequence[Action], words: str) -> str:
    return "\n\n".join(filter(None, [*(action.receipt for action in receipts), words]))
