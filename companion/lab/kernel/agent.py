"""An agent: a self and a memory, which decides by the likelihoods of its options and speaks in its own words."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from string import ascii_uppercase
from typing import TYPE_CHECKING, Any

from companion.errors import InputError, ModelError
from companion.identity.creed import Self
from companion.identity.history import lines_of
from companion.lab.kernel.mind import Mind
from companion.memory.text import shorten, without_last_sentence
from companion.model.prompting import by_example, chances, render
from companion.model.protocol import Message, Prompt, Sampling

if TYPE_CHECKING:
    from companion.lab.kernel.run import Run

Scripted = str | Mapping[str, float]
"""What the scripted policy takes: an option's key, or a weight for each key."""
_RATINGS, _BLANK = "123456789", "A person."
_UNRATED, _LONGEST_MEMORY, _TEMPERATURE = 3, 300, 0.8
_LINE = r'root ::= {} [^\n"“”*()\[]+ "\""'


class Agent:
    def __init__(self, run: "Run[Any]", name: str, own: Self | None, rules: str) -> None:
        self._run, self._rules = run, rules
        self.name, self.original, self.current = name, own, own
        self.brief = ""
        """What it keeps in view, such as its plan. That is cached, so it should change seldom."""
        self.sees_original = False
        self._mind: Mind | None = None
        self._unfiled: list[tuple[str, datetime, int]] = []

    def rate(self, memory: str) -> int:
        """How much a memory matters, from 1 to 9. With no model, all are alike."""
        if not self._run.has_model:
            return _UNRATED
        found = chances(self._run.model, by_example("lab_importance", memory=memory), list(_RATINGS))
        return round(sum(int(rating) * chance for rating, chance in found.items()))

    def observe(self, text: str, importance: int = 0) -> int:
        """Remember something, in the first person. Returns its importance, which is rated unless it is given."""
        importance = importance or self.rate(text)
        self._unfiled.append((text, self._run.clock.now(), importance))
        return importance

    def recall(self, query: str, most: int) -> list[str]:
        """Its `most` best memories, by recency, importance and relevance to the query."""
        if not (most and (self._mind or self._unfiled)):
            return []
        return [shorten(text, _LONGEST_MEMORY) for text in self._filed().recall(query, most)]

    def decide(
        self,
        situation: str,
        options: Mapping[str, str],
        scripted: Scripted,
        *,
        recall: int = 0,
    ) -> str:
        """The key of an option, drawn by its chance. They are listed in a shuffled order, after `recall` memories."""
        luck, keys = self._run.random(f"{self.name} decides"), list(options)
        draw = luck.random()
        found = self._chances(situation, options, scripted, [luck.sample(keys, len(keys))], recall, "")
        for choice in (key for key in keys if found[key]):
            draw -= found[choice]
            if draw < 0:
                break
        self._run.note_decision(self.name, situation, options, found, choice)
        return choice

    def weigh(
        self,
        question: str,
        options: Mapping[str, str],
        scripted: Scripted,
        *,
        recall: int = 0,
        last: str = "",
        both_ways: bool = True,
    ) -> dict[str, float]:
        """The chance of each option, with none drawn. Asking both ways round cancels a liking for the first.

        `last` comes after the options, which then stay cached while it varies.
        """
        keys = list(options)
        orders = [keys, keys[::-1]] if both_ways else [keys]
        found = self._chances(question, options, scripted, orders, recall, last)
        self._run.note_decision(self.name, f"{question} {last}".strip(), options, found, None)
        return found

    def say(self, request: str, scripted: str, *, recall: int = 0, tokens: int = 40, start: str = "") -> str:
        """One line in its own words, after any given `start`. Both baselines say the `scripted` one."""
        return self.answer(request, recall, tokens, start) if self._run.has_model else scripted

    def answer(self, request: str, recall: int, tokens: int, start: str = "") -> str:
        prompt = self._prompt(request, self.recall(request, recall), (), "", f'"{start}')
        written = self._run.model.write(
            prompt, Sampling(tokens, _TEMPERATURE, _LINE.format('" "' if start else "[A-Z]"))
        )
        text = " ".join([*start.split(), *written.text.strip('" ').split()])
        if not text:
            raise ModelError(f"The model wrote nothing for {self.name}.")
        return text if written.ending == "complete" else without_last_sentence(text)

    def reflect(self, threshold: int, *, insights: int = 1, revise: bool = True) -> list[str]:
        """Once its new memories' importance sums to `threshold`: insights, which may change its self."""
        if not self._run.has_model or (found := self._filed().reflect(threshold, insights)) is None:
            return []
        self._run.event("reflection", agent=self.name)
        for insight in found:
            self._run.event("insight", f"{self.name} reflects: {insight}", self.name)
        for revision in self._filed().revise(self.sees_original) if revise else ():
            self.current = self._filed().current
            sides = ("drops", revision.removed), ("takes on", revision.added)
            words = " and ".join(f"{verb} “{line}”" for verb, lines in sides for _, line in lines)
            self._run.event(
                "revision", f"{self.name} {words}", self.name, added=revision.added, removed=revision.removed
            )
        return found

    def _filed(self) -> Mind:
        """The mind, with all that was observed. It is made on first need, so a crowd that never recalls is cheap."""
        run = self._run
        self._mind = self._mind or Mind(run.store(), run.models, run.clock, self.original or nobody(self.name))
        for memory in self._unfiled:
            self._mind.keep(*memory)
        self._unfiled.clear()
        return self._mind

    def _chances(
        self,
        situation: str,
        options: Mapping[str, str],
        scripted: Scripted,
        orders: Sequence[Sequence[str]],
        recall: int,
        last: str,
    ) -> dict[str, float]:
        if not 0 < len(options) <= len(ascii_uppercase):
            raise InputError(f"A decision has from 1 to {len(ascii_uppercase)} options, and not {len(options)}.")
        weights = {scripted: 1.0} if isinstance(scripted, str) else scripted
        if not (total := sum(weights.get(key, 0) for key in options)):
            raise InputError(f"The scripted choice {scripted!r} is none of the options {list(options)}.")
        if self._run.policy == "random" or len(options) == 1:
            return dict.fromkeys(options, 1 / len(options))
        if self._run.has_model:
            memories = self.recall(situation, recall)
            readings = [self._read(situation, options, order, memories, last) for order in orders]
            if not self._run.rehearsal:
                return {key: sum(reading[key] for reading in readings) / len(readings) for key in options}
        return {key: weights.get(key, 0) / total for key in options}

    def _read(
        self, situation: str, options: Mapping[str, str], order: Sequence[str], memories: Sequence[str], last: str
    ) -> dict[str, float]:
        """The options differ in one token, a letter, so that one pass over the prompt gives all their chances."""
        letters = ascii_uppercase[: len(order)]
        listed = [f"{letter}. {' '.join(options[key].split())}" for letter, key in zip(letters, order, strict=True)]
        prompt = self._prompt(situation, memories, listed, last, "Answer:")
        found = list(chances(self._run.model, prompt, [f" {letter}" for letter in letters]).values())
        if len(set(found)) == 1:
            raise ModelError(f"The model gave all of {self.name}'s options the same score, which is no answer.")
        return dict(zip(order, found, strict=True))

    def _prompt(
        self, situation: str, memories: Sequence[str], listed: Sequence[str], last: str, opening: str
    ) -> Prompt:
        own, lost = self.current, []
        if self.sees_original and own and self.original:
            now = lines_of(own)
            lost = [
                line for field, lines in lines_of(self.original).items() for line in lines if line not in now[field]
            ]
        selves = {"own": own, "has_persona": bool(self.original), "blank": _BLANK, "lost": lost}
        system = render("lab_agent", rules=self._rules, brief=self.brief, **selves)
        asked = [*(f"You recall: {memory}" for memory in memories), situation, *listed, last]
        messages = [Message("system", system), Message("user", "\n".join(filter(None, asked)))]
        return Prompt(f"agent {self.name}", messages, opening)


def nobody(name: str) -> Self:
    """What an agent with no self revises, if it does."""
    return Self(name=name, personality=_BLANK)
