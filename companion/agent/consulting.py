"""Answering a question from the user's sources, and saying so when they have nothing on it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from companion.memory.projects.records import Project, Projects
from companion.memory.quoting import quotable
from companion.memory.support import unsupported_names
from companion.memory.text import is_question, sentences, shorten, stems, words
from companion.model.judging import Trace, asked_now, brief
from companion.model.models import Models
from companion.model.prompting import chances, labelled, prompt_file
from companion.model.protocol import Classifier, Prompt
from companion.sources.canon import canon_passages
from companion.sources.excerpts import Passage
from companion.sources.finding import Found, find, rank
from companion.sources.library import Library

NOT_THERE = "Not there"
Remembered = Literal["", "has it", "lacks it"]
"""Whether memory has the answer, if the question was taken to be about the user."""
_ASK_AT, _LIKELY_AT, _SURE_AT, _NO_DOUBT_AT = 0.1, 0.25, 0.5, 0.75
# On the scale of `Encoder.rerank`.
WORTH_READING_AT, _ON_THE_SUBJECT_AT, _WITHIN = -4.0, 1.0, 4.0
_MOST_PASSAGES, _LONGEST_QUESTION, _FOLLOW_UP_WORDS = 3, 400, 9


@dataclass(frozen=True)
class Consulted:
    passages: tuple[Passage, ...] = ()
    """Those that hold the answer, the best first."""
    prompt: Prompt | None = None
    lacks: str = ""
    """If they were expected to answer it and do not, the name of the wording that says so."""
    is_whole: bool = False
    """The passages stand for a whole file, so no one of them is cited."""
    brought_by: tuple[int, ...] = ()
    """The message that their file came with. Forgetting it takes what was quoted and answered from them."""
    is_unsourced: bool = False
    """It asks for a fact that an encyclopaedia might have had, so the model's answer is to be marked as its own."""
    troubles: tuple[str, ...] = ()

    def behind(self, question: str, answer: str) -> Passage:
        """The one that has most of what the answer adds to the question."""
        new = stems(answer) - stems(question)
        return max(self.passages, key=lambda one: len(new & stems(f"{one.heading} {one.text}")))


def consult_prompt(passages: Sequence[Passage], question: str) -> Prompt:
    lines = [f"{one.heading}: {' '.join(one.text.split())}" for one in reversed(passages)]
    return asked_now("consult", lines=lines, question=shorten(question, _LONGEST_QUESTION))


class Consulting:
    def __init__(self, models: Models, library: Library, projects: Projects) -> None:
        self._models, self._library, self._projects = models, library, projects
        self._read: Classifier | None = None

    def consult(self, text: str, memory: Remembered, last_title: str, trace: Trace) -> Consulted:
        """`last_title` is what the last reply cited, which a short question may be about without naming it."""
        asked = " ".join(filter(is_question, sentences(text))) or text
        whole = text if len(text) <= _LONGEST_QUESTION else asked
        named = self._canon_named_in(whole) if is_question(asked) else []
        kinds, canon = self._library.kinds(), named or ([] if memory == "has it" else self._canon_near(asked))
        if not (kinds or canon):
            return Consulted()
        seeks = self._seeks(asked)
        trace(f"seeks: {brief(seeks)}")
        names_them = seeks["Sources"] >= _SURE_AT
        is_factual = bool(kinds) and self._is_factual(asked, 1 - seeks["Other"], bool(memory), trace)
        may_be = memory == "lacks it" or (not memory and 1 - seeks["Other"] >= _LIKELY_AT)
        if not (is_factual or names_them or may_be or canon):
            return Consulted()
        found, asked = self._search(whole if named else asked, whole, last_title, canon)
        best, troubles = _best(found), tuple(found.troubles)
        trace(f"sources: {'; '.join(f'{hit.passage.heading} {hit.fit:.1f}' for hit in found.hits[:3]) or 'nothing'}")
        least = max(best - _WITHIN, WORTH_READING_AT)
        passages = tuple(hit.passage for hit in found.hits[:_MOST_PASSAGES] if hit.fit >= least)
        if passages and holds_the_answer(self._models, prompt := consult_prompt(passages, asked), trace):
            return Consulted(passages, prompt, troubles=troubles)
        lacks = names_them or (is_factual and best >= _ON_THE_SUBJECT_AT)
        if named and not memory and best >= WORTH_READING_AT:  # left to itself, the model would make the story up
            return Consulted(lacks="untold", troubles=troubles)
        return Consulted(
            lacks="lacks" if lacks and kinds else "", is_unsourced=is_factual and "archive" in kinds, troubles=troubles
        )

    def _is_factual(self, question: str, likelihood: float, about_me: bool, trace: Trace) -> bool:
        """The model is asked where the embedder is in doubt, or where it has also been taken as about the user."""
        if likelihood < _ASK_AT or not self._models.profile.trust or (likelihood >= _NO_DOUBT_AT and not about_me):
            return likelihood >= _SURE_AT and not about_me
        prompt = asked_now("seeks", message=quotable(shorten(question, _LONGEST_QUESTION)))
        found = chances(self._models.language, prompt, ["World", "Me", "Other"])
        trace(f"seeks, by the model: {brief(found)}")
        return found["World"] >= _SURE_AT

    def _search(self, asked: str, whole: str, last_title: str, canon: Sequence[Passage]) -> tuple[Found, str]:
        """A question may lean on the sentence before it, or on what was last cited. Returns the wording that served."""
        found = find(self._library, self._models.encoder, asked, canon)
        leans = last_title and len(asked.split()) <= _FOLLOW_UP_WORDS
        for longer in (whole, f"{last_title}: {asked}" if leans else asked):
            if longer != asked and _best(found) < _ON_THE_SUBJECT_AT:
                again = find(self._library, self._models.encoder, longer, canon)
                if _best(again) >= _ON_THE_SUBJECT_AT:
                    return again, longer
        return found, asked

    def _stories(self) -> list[Project]:
        return [one for one in self._projects.all() if one.form == "story"]

    def _canon_named_in(self, text: str) -> list[Passage]:
        def is_named(story: Project) -> bool:
            names = {name[0].lower() for name in unsupported_names(" ".join(story.canon), "")}
            return bool(names & set(words(text))) or story.title.partition(":")[0].lower() in text.lower()

        return canon_passages(filter(is_named, self._stories()))

    def _canon_near(self, question: str) -> list[Passage]:
        """The passages of its stories, if it plainly asks after something that one tells."""
        passages = canon_passages(self._stories()) if is_question(question) else []
        near = [one for one in passages if len(stems(one.text) & stems(question)) > 1]
        return [hit.passage for hit in rank(near, question, self._models.encoder) if hit.fit >= _ON_THE_SUBJECT_AT]

    def _seeks(self, text: str) -> dict[str, float]:
        if not self._read:
            own, talk = labelled(prompt_file("consult")["messages"]), labelled(prompt_file("talk")["requests"])["talk"]
            others = [*own.pop("Other"), *labelled(prompt_file("wants")["messages"])["Advice"]]
            others += [one for one in talk if not is_question(one)]
            self._read = self._models.backend.classifier("seeks", {"Other": others, **own})
        return dict(self._read([text])[0])


def holds_the_answer(models: Models, prompt: Prompt, trace: Trace) -> bool:
    unsaid = math.exp(models.language.score(prompt, ["Not"])[0])
    trace(f"the chance that the passages do not say is {unsaid:.2f}")
    return unsaid <= models.profile.unsaid_at


def _best(found: Found) -> float:
    return found.hits[0].fit if found.hits else -math.inf
