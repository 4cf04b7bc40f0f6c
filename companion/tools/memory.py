"""Searching, correcting and forgetting memory, when asked in chat."""

from collections.abc import Sequence
from typing import Protocol

from companion.agent.tool import QuestionError, Quote, Request, Result, ToolError, Toolset, tool
from companion.journal.markdown import escape, quoted
from companion.memory.dates import spoken
from companion.memory.episodes import Memory
from companion.memory.erase import Preview, Target
from companion.memory.mention import Mention
from companion.memory.stream import MemoryStream
from companion.memory.text import content_words, sentences, stems

_MOST_FOUND, _MOST_SHOWN = 5, 6
_RELEVANT_AT = -6.0
_LOOK_BACK = 6


class Eraser(Protocol):
    """`Forgetting`, which reaches the whole home and so stands above the tools."""

    def preview(self, what: Target) -> Preview: ...

    def forget(self, what: Target) -> object: ...

    def correct(self, memory_id: int, text: str) -> object: ...


class MemoryTools(Toolset):
    name = "memory"

    def __init__(self, memory: MemoryStream, eraser: Eraser) -> None:
        self._memory, self._eraser = memory, eraser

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

    def _ask_to_correct(self, request: Request, wrong: Quote, right: Quote) -> QuestionError:
        if not right:
            return QuestionError("Nothing is corrected yet. What is right?", about="right")
        if not (found := self._search(f"{wrong} {right}".strip(), request)):
            raise ToolError("I found no memory to correct. I will remember what you have just said.")
        old = self._memory.episodes.get(found[0].id)
        sentence = max(sentences(old.text), key=lambda one: len(stems(one) & stems(f"{wrong} {right}")))
        swaps = wrong and wrong in sentence and len(right.split()) <= len(wrong.split()) + 1
        new = sentence.replace(wrong, right) if swaps else right
        question = f"I remember {quoted(sentence)}\n\nShall I replace that with {quoted(new)}?"
        binds = {"memory": old.id, "text": old.text.replace(sentence, new)}
        return QuestionError(question, binds=binds, sources=[old])

    @tool("cannot be undone", asks=_ask_to_correct)
    def correct_memory(self, request: Request, wrong: Quote, right: Quote) -> Result:
        assert request.agreed
        self._eraser.correct(request.agreed["memory"], request.agreed["text"])
        return Result(f"Corrected. I now remember {quoted(request.agreed['text'])}")

    def _ask_to_forget(self, request: Request, about: Quote) -> QuestionError:
        target = self._target(about, request)
        preview = self._eraser.preview(target)
        told = [one.memory for one in preview.erasures if not one.derived and one.memory.id != request.asked_in]
        shown = [memory for memory in told if memory.source != "self"][:_MOST_SHOWN]
        lines = [f"- {quoted(_going(memory.text, target), 200)}" for memory in shown]
        others = len(preview.erasures) - len(shown)
        more = [f"With that go this request and all that came of it: {others:,} more.", *map(escape, preview.remarks())]
        question = "\n\n".join(
            ["This would be erased for good:", "\n".join(lines), " ".join(more), "Shall I erase it?"]
        )
        return QuestionError(question, binds={"target": target}, sources=shown)

    @tool("cannot be undone", asks=_ask_to_forget)
    def forget(self, request: Request, about: Quote) -> Result:
        assert request.agreed
        target = request.agreed["target"]
        count = len(self._eraser.preview(target := target if isinstance(target, str) else tuple(target)).erasures)
        self._eraser.forget(target)
        return Result(f"Forgotten. Memories erased or shortened: {count:,}.")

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
        believed = {belief.memory_id for belief in self._memory.beliefs.about_user() if not belief.superseded_by}
        told = [one for one in self._memory.told(200) if one != request.message]
        return sorted(told, key=lambda one: (one.id not in believed, -one.importance))[:_MOST_SHOWN]


def _going(text: str, target: Target) -> str:
    if not isinstance(target, str):
        return text
    return " ".join(filter(Mention(target).found_in, sentences(text))) or text
