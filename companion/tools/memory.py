"""Searching, correcting and forgetting memory, when asked in chat."""

from collections.abc import Callable, Sequence
from typing import Protocol

from companion.agent.tool import Json, QuestionError, Quote, Request, Result, ToolError, Toolset, tool
from companion.journal.markdown import escape, quoted
from companion.memory.beliefs import Belief
from companion.memory.dates import spoken
from companion.memory.episodes import Memory
from companion.memory.erase import Preview, Target
from companion.memory.mention import Mention
from companion.memory.quoting import as_typed, quotable
from companion.memory.stream import MemoryStream
from companion.memory.text import content_words, sentences, stems
from companion.model.judging import asked_now
from companion.model.models import Models
from companion.model.protocol import Sampling

_MOST_FOUND, _MOST_SHOWN = 5, 6
_RELEVANT_AT = -6.0
_LOOK_BACK = 6
_ONE_LINE = r'root ::= [^"\n]{3,200}'

CorrectBelief = Callable[[int, str, Memory, str], Belief]
"""Takes its id, the new statement, and the message and words that give it."""


class Eraser(Protocol):
    """`Forgetting`, which reaches the whole home and so stands above the tools."""

    def preview(self, what: Target) -> Preview: ...

    def forget(self, what: Target) -> object: ...

    def correct(self, memory_id: int, text: str) -> object: ...


class MemoryTools(Toolset):
    name = "memory"

    def __init__(self, models: Models, memory: MemoryStream, eraser: Eraser, correct_belief: CorrectBelief) -> None:
        self._models, self._memory, self._eraser, self._correct_belief = models, memory, eraser, correct_belief

    @tool("reads")
    def search_memory(self, request: Request, about: Quote) -> Result:
        """With no subject, it gives what matters most of all that the user has said."""
        found = self._search(about, request) if content_words(about) else self._most_important(request)
        if not found:
            return Result(f"I searched my memory, and found nothing about {quoted(about) if about else 'you yet'}.")
        lines = [
            f"{'I' if one.voice == 'user' else one.speaker} said on {spoken(one.at.date())}: {one.text}"
            for one in found
        ]
        return Result(f"Searched my memory, and found {len(found)}.", material=lines, sources=found)

    def _ask_to_correct(self, request: Request, wrong: Quote, right: Quote) -> QuestionError | None:
        """A belief keeps its history, so correcting one can be undone and needs no yes."""
        if not right:
            return QuestionError("Nothing is corrected yet. What is right?", about="right")
        found, belief = self._disputed(request, wrong, right)
        if not found:
            raise ToolError("I found no memory to correct. I will remember what you have just said.")
        if belief:
            return None
        old = self._memory.episodes.get(found[0].id)
        sentence = max(sentences(old.text), key=lambda one: len(stems(one) & stems(f"{wrong} {right}")))
        swaps = wrong and wrong in sentence and len(right.split()) <= len(wrong.split()) + 1
        new = sentence.replace(wrong, right) if swaps else right
        question = f"I remember {quoted(sentence)}\n\nShall I replace that with {quoted(new)}?"
        binds = {"memory": old.id, "text": old.text.replace(sentence, new)}
        return QuestionError(question, binds=binds, sources=[old])

    @tool("cannot be undone", asks=_ask_to_correct)
    def correct_memory(self, request: Request, wrong: Quote, right: Quote) -> Result:
        if request.agreed:
            self._eraser.correct(request.agreed["memory"], request.agreed["text"])
            return Result(f"Corrected. I now remember {quoted(request.agreed['text'])}")
        old, message = self._disputed(request, wrong, right)[1], self._memory.last_heard()
        assert old and message
        if wrong and wrong in old.words and len(right.split()) <= len(wrong.split()) + 1:
            text = old.words.replace(wrong, right)
        else:
            prompt = asked_now("amend", note=quotable(old.words), right=right)
            text = self._models.language.write(prompt, Sampling(60, grammar=_ONE_LINE)).text.strip()
        new = self._correct_belief(old.id, text, message, as_typed(right, message.text))
        receipt = f"Corrected. I now believe {quoted(new.words)} and no longer {quoted(old.words)}"
        return Result(receipt, {"belief": new.id}, made_from=[old.memory_id])

    def undo(self, state: Json) -> None:
        self._memory.beliefs.remove(state["belief"])

    def _ask_to_drop(self, request: Request) -> QuestionError:
        return QuestionError("That looks like a password or a card number. Shall I erase your message?", binds={})

    @tool("cannot be undone", asks=_ask_to_drop)
    def drop_secret(self, request: Request) -> Result:
        self._eraser.forget(request.asked_in)
        return Result("Erased. I have not kept that message.")

    def _ask_to_forget(self, request: Request, about: Quote) -> QuestionError:
        target = self._target(about, request)
        preview = self._eraser.preview(target)
        told = [one.memory for one in preview.erasures if not one.derived and one.memory.id != request.asked_in]
        shown = [memory for memory in told if memory.source != "self"][:_MOST_SHOWN]
        lines = [f"- {quoted(_going(memory.text, target), 200)}" for memory in shown]
        others = len(preview.erasures) - len(shown)
        more = f"With that go this request and all that came of it: {others:,} more."
        remarks = [f"- {escape(one)}" for one in preview.remarks()]
        question = "\n\n".join(
            ["This would be erased for good:", "\n".join(lines), more, "\n".join(remarks), "Shall I erase it?"]
        )
        return QuestionError(question, binds={"target": target}, sources=shown)

    @tool("cannot be undone", asks=_ask_to_forget)
    def forget(self, request: Request, about: Quote) -> Result:
        assert request.agreed
        agreed = request.agreed["target"]
        target = agreed if isinstance(agreed, str) else tuple(agreed)
        count = len(self._eraser.preview(target).erasures)
        self._eraser.forget(target)
        return Result(f"Forgotten. Memories erased or shortened: {count:,}.")

    def _disputed(self, request: Request, wrong: str, right: str) -> tuple[list[Memory], Belief | None]:
        """What the last reply drew on, unless the user speaks of something else, and the belief that is meant."""
        exchange, named = self._memory.last_exchange(before=request.asked_in), stems(wrong)
        cited = self._memory.episodes.sources(exchange[1].id, "recalled") if exchange else []
        just_said = stems(exchange[1].text) if exchange and cited else set()
        found = [] if named and not named & just_said else [one for one in cited if one.status == "current"]
        found = found or self._search(f"{wrong} {right}".strip(), request)[:1]
        held = self._memory.beliefs.shown_by([one.id for one in found])

        def likeness(belief: Belief) -> tuple[int, ...]:
            return tuple(len(stems(belief.words) & words) for words in (named, just_said, stems(right)))

        read = [one for one in held if one.holds and one.statement and one.kind != "mood" and any(likeness(one))]
        return found, max(read, key=likeness, default=None)

    def _target(self, about: str, request: Request) -> Target:
        """Every mention, if the user has said those very words before. Otherwise the message that they mean."""
        if not content_words(about):
            recent = self._memory.episodes.history(_LOOK_BACK, before=request.asked_in)
            meant = [one for one in recent if one.voice == "user" and one.status == "current"][-1:]
        else:
            mentioning = (one.memory for one in self._eraser.preview(about).erasures if not one.derived)
            if any(one.id < request.asked_in and one.source != "self" for one in mentioning):
                return about
            meant = self._search(about, request)[:1] or self._search(about, request, at_least=-100)[:1]
        if not meant:
            raise ToolError("I found nothing like that in my memory, so nothing was erased.")
        return meant[0].id, request.asked_in

    def _search(self, words: str, request: Request, at_least: float = _RELEVANT_AT) -> list[Memory]:
        skip = [request.message.id] if request.message else []
        self._memory.catch_up(skip)
        hits = self._memory.recall.search(words, _MOST_FOUND, told_only=True, skip=skip).hits
        marks = self._memory.recall.encoder.rerank(words, [hit.memory.text for hit in hits]) if hits else []
        return [hit.memory for hit, mark in zip(hits, marks, strict=True) if mark >= at_least or hit.in_period]

    def _most_important(self, request: Request) -> Sequence[Memory]:
        believed = {belief.memory_id for belief in self._memory.beliefs.about_user() if belief.holds}
        told = [one for one in self._memory.told(200) if one != request.message]
        return sorted(told, key=lambda one: (one.id not in believed, -one.importance))[:_MOST_SHOWN]


def _going(text: str, target: Target) -> str:
    if not isinstance(target, str):
        return text
    return " ".join(filter(Mention(target).found_in, sentences(text))) or text
