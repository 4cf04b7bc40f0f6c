"""The tools that the companion may use unattended, each with the check that decides whether its step passed."""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from companion.agent.consulting import WORTH_READING_AT, consult_prompt
from companion.journal.markdown import escape, quoted
from companion.life.drive import Done, World
from companion.life.novelty import novelty
from companion.life.sharing import news_of, recalled, send
from companion.memory.findings import findings
from companion.memory.goals import Goal, Kind, Step, StepTool, numbers_in
from companion.memory.support import unsupported_names
from companion.memory.text import sentences, shorten, stems
from companion.model.protocol import Sampling
from companion.sources.excerpts import Passage
from companion.sources.finding import Hit, find

MAIN_TOOLS: dict[Kind, StepTool] = {"read": "read", "make": "write", "ask": "ask"}
CHECKS: dict[Kind, str] = {
    "read": "A passage that I had not noted answers the question, and my answer adds nothing to it.",
    "make": "Each part is whole, repeats no other, and was written from the project as it then stood.",
    "ask": "The question presumes nothing, you have not answered it meanwhile, and it reaches the inbox once.",
}
_MOST_HEADINGS, _MOST_PASSAGES, _MOST_COMPARED = 4, 2, 30
_FEWEST_WORDS, _MOST_SENTENCES = 5, 5
_NEAR_AT, _TOUCHES_AT, _ANSWERS_AT = -6.0, -1.0, 1.0  # on the scale of `Encoder.rerank`
_ENTAILED_AT, _LONGEST_QUOTED = 0.5, 400
_COMPARED_WITHIN = timedelta(days=30)


def unread_on(world: World, question: str, least: float = WORTH_READING_AT) -> list[Hit]:
    """The passages that bear on the question, and of which there is no note yet."""
    hits = find(world.library, world.models.encoder, question).hits if world.library.kinds() else []
    noted = "thread = 'web' AND origin = ? AND text = ? AND status = 'current'"
    episodes = world.memory.episodes
    return [
        one for one in hits if one.fit >= least and not episodes.where(noted, one.passage.location, one.passage.text)
    ]


def headings_on(world: World, text: str) -> list[str]:
    return list(dict.fromkeys(hit.passage.heading for hit in unread_on(world, text, _NEAR_AT)))[:_MOST_HEADINGS]


def touching_the_reading(world: World, said: str) -> str:
    """The sentence on which the sources have most, if they have much. In a whole chatty message it would be lost."""
    longer = [one for one in sentences(said) if len(one.split()) >= _FEWEST_WORDS][:_MOST_SENTENCES]
    fits = {one: hits[0].fit for one in longer if (hits := unread_on(world, one, _TOUCHES_AT))}
    return max(fits, key=fits.__getitem__, default="")


def asks_after_a_message(goal: Goal) -> bool:
    """Then it quotes the user. In words of its own, a small model mistakes who is ill, or presumes what came of it."""
    return (goal.proposer, goal.kind) == ("model", "ask") and bool(numbers_in(goal.because[:1], "m"))


class Steps:
    def __init__(self, world: World) -> None:
        self._world, self._memory, self._goals = world, world.memory, world.goals

    def take(self, goal: Goal, step: Step, now: datetime) -> None:
        """A step's effect and its outcome are one write, so that after a crash it can safely be taken again."""
        {"read": self._read, "write": self._write, "ask": self._ask, "tell": self._tell}[step.tool](goal, step, now)

    def _end(self, goal: Goal, step: Step, done: Done) -> None:
        self._goals.get(goal.id)  # or it has been forgotten
        status, gain = ("passed", done.gain) if done.passed else ("failed", 0.0)
        self._goals.change_step(step, status=status, result=done.result, made=done.made, gain=gain)

    def _read(self, goal: Goal, step: Step, now: datetime) -> None:
        models, question = self._world.models, step.argument
        passages = [hit.passage for hit in unread_on(self._world, question)[:_MOST_PASSAGES]]
        nearest = f" The nearest was: {passages[0].heading}." if passages else ""
        unanswered = Done(False, f"My reading does not answer “{question}”{nearest}")
        prompt = replace(consult_prompt(passages, question), background=True)
        if not passages or math.exp(models.for_work().score(prompt, ["Not"])[0]) > models.profile.unsaid_at:
            return self._end(goal, step, unanswered)
        written = models.for_work().write(prompt, Sampling(72, not_first=["Not"]))
        answer = " ".join(written.text.split())
        passage = max(passages, key=lambda one: len(stems(answer) & stems(f"{one.heading} {one.text}")))
        if written.ending != "complete" or not self._follows(answer, f"{passage.heading}: {passage.text}", question):
            passage, answer = self._quotation(passages, question)
        if not answer:
            return self._end(goal, step, Done(False, f"My answer to “{question}” went beyond what I had read."))
        earlier = [one.answer for one in findings(self._memory.episodes, (now - _COMPARED_WITHIN).date())]
        gain = novelty(models.encoder, answer, earlier[-_MOST_COMPARED:])
        with self._memory.store.transaction():
            note = self._memory.quote_page(
                passage.text, passage.location, passage.heading, numbers_in(goal.because, "m")
            )
            return self._end(goal, step, Done(True, answer, (f"m{note.id}",), gain))

    def _quotation(self, passages: Sequence[Passage], question: str) -> tuple[Passage, str]:
        """The sentence that answers it, if there is one, for when its own words have added something."""
        found = [(one, shorten(sentence, _LONGEST_QUOTED)) for one in passages for sentence in sentences(one.text)]
        fits = self._world.models.encoder.rerank(question, [sentence for _, sentence in found])
        passage, sentence = found[fits.index(max(fits))]
        return passage, sentence if max(fits) >= _ANSWERS_AT else ""

    def _follows(self, answer: str, passage: str, question: str) -> bool:
        if not stems(answer) - stems(question) or unsupported_names(answer, f"{passage} {question}"):
            return False
        return any(entailed >= _ENTAILED_AT for entailed, *_ in self._world.models.entails([(passage, answer)]))

    def _write(self, goal: Goal, step: Step, now: datetime) -> None:
        """One part a day. The step waits until the project has them all."""
        projects, (number,) = self._world.projects, numbers_in(step.made, "w")
        if projects.get(number).status == "active":
            wrote = self._world.writer.write_next(number)
            if wrote.flaw and step.result == wrote.flaw:
                return self._end(goal, step, Done(False, f"Twice over: {wrote.flaw}", step.made))
            gain = (step.gain + wrote.gain) / 2 if step.gain else wrote.gain
            self._goals.change_step(step, result=wrote.flaw, gain=step.gain if wrote.flaw else gain)
            step = replace(step, gain=gain)
            if not wrote.flaw:
                tomorrow = (now + timedelta(days=1)).replace(hour=0, minute=0, second=0, microsecond=0)
                self._goals.change(goal.id, not_before=tomorrow.timestamp())
        if (project := projects.get(number)).status == "finished":
            self._goals.change(goal.id, not_before=0)
            parts = "its one part" if project.parts == 1 else f"its {len(project.canon)} parts"
            made = (*step.made, *(f"p{one.id}" for one in project.accepted))
            self._end(goal, step, Done(True, f"“{project.title}” has {parts}.", made, step.gain))
        return None

    def _ask(self, goal: Goal, step: Step, now: datetime) -> None:
        text, said = escape(step.argument), numbers_in(goal.because, "m")
        if asks_after_a_message(goal):
            text = f"{recalled(self._memory.episodes.get(said[0]), goal.subject, now.date())} {text}"
        self._send(goal, step, text, said)

    def _tell(self, goal: Goal, step: Step, now: datetime) -> None:
        blocks, notes = news_of(self._world, goal)
        troubles = [goal.result, *(one.result for one in goal.steps if one.status != "passed")]
        blocks += map(escape, filter(None, troubles))
        text = "\n\n".join([f"You gave me the goal {quoted(goal.title)}.", *blocks])
        self._send(goal, step, text, [*numbers_in(goal.because, "m"), *(one.id for one in notes)])

    def _send(self, goal: Goal, step: Step, text: str, reasons: Sequence[int]) -> None:
        def end(done: Done) -> None:
            self._end(goal, step, replace(done, result=f"I asked: “{step.argument}”" if step.argument else ""))

        send(self._world, text, self._memory.episodes.among(reasons), step.tool, end)
