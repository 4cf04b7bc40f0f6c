"""Whether memory answers a question about the user. Offered a way out in words, a small model takes it, so each step
reads its chance of doing so instead. A step is taken only if the one before it finds nothing."""

import math
from collections.abc import Callable, Sequence

from companion.agent.context import ChatContext, Turn
from companion.agent.notes import LONGEST_QUERY, Notes
from companion.model.judging import Trace, asked_now
from companion.model.models import Models
from companion.model.prompting import prompt_file
from companion.model.protocol import Prompt, Sampling

_SEEK_TOKENS = 20


def second_look_prompt(quotes: Sequence[str], question: str) -> Prompt:
    return asked_now("infer", lines=quotes, question=_on_one_line(question))


def brief_prompt(notes: Sequence[str], question: str) -> Prompt:
    """In chat, a small model repeats the question in a whole sentence, however it is asked not to."""
    return asked_now("brief", lines=notes, question=_on_one_line(question))


def seek_prompt(question: str) -> Prompt:
    return asked_now("seek", question=_on_one_line(question))


def _on_one_line(question: str) -> str:
    return " ".join(question[-LONGEST_QUERY:].split())


class Answering:
    def __init__(self, models: Models, context: ChatContext) -> None:
        self._models, self._context = models, context

    def look(self, notes: Notes, opening: str, question: str, search: Callable[[str], Notes], trace: Trace) -> Notes:
        """`opening` stands before the question in its turn. `search` finds leads that `notes` has not."""
        if notes.may_be_in_view and self._context.portrait and self._is_in_view(opening, question, trace):
            return Notes(known=True, reckoning=notes.reckoning)
        if notes.known:
            return notes
        if found := self._among(notes, question, trace):
            return found
        if notes.leads and notes.has_more and self._models.profile.searches_again:
            sampling = Sampling(_SEEK_TOKENS, grammar=r"root ::= [^\n]+")
            words = self._models.language.write(seek_prompt(question), sampling).text
            trace(f"searching again for: {words}")
            if found := self._among(search(words), question, trace):
                return found
        trace("memory has no answer")
        return notes

    def _is_in_view(self, opening: str, question: str, trace: Trace) -> bool:
        turn = Turn("user", "\n".join(filter(None, [opening, question, prompt_file("turn")["known"]])))
        if not self._context.fits(turn, room=2):
            return False
        unknown = self._chance_of(Prompt("known", self._context.messages(turn)), "Unknown")
        trace(f"the chance that the portrait and the conversation do not say is {unknown:.2f}")
        return unknown <= self._models.profile.in_view_at

    def _among(self, notes: Notes, question: str, trace: Trace) -> Notes | None:
        """ "What do I drive?" is answered by "Picked up the Yaris!", and no score of likeness tells that from a near
        miss."""
        if not notes.leads:
            return None
        prompt = second_look_prompt([lead.quote for lead in reversed(notes.leads)], question)
        untold = self._chance_of(prompt, "Not")
        trace(f"second look: the chance that it was never told is {untold:.2f}")
        return notes.taken(prompt) if untold <= self._models.profile.untold_at else None

    def _chance_of(self, prompt: Prompt, first_word: str) -> float:
        return math.exp(self._models.language.score(prompt, [first_word])[0])
