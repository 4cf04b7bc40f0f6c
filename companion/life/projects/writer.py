"""Writing the next part of a project: proposals in separate contexts, a choice, a draft, and its checks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from companion.clock import Clock
from companion.documents import clean
from companion.life.novelty import REPEATS_BELOW, novelty
from companion.memory.projects.records import Piece, Project, Projects
from companion.memory.projects.tasks import Task, Tasks
from companion.memory.text import shorten, without_last_sentence, words
from companion.model.models import Models
from companion.model.prompting import by_example, prompt_file
from companion.model.protocol import Prompt, Sampling, Written
from companion.sources.excerpts import Passage
from companion.sources.finding import find
from companion.sources.library import Library

_PROPOSALS, _TEMPERATURE, _PART_TOKENS = 2, 0.8, 170
_SHOWN_CHARACTERS, _LONGEST_SHOWN = 3600, 1200
_FEWEST_WORDS, _MOST_FACTS, _MOST_VERDICTS = 15, 2, 2
_FACTUAL = ("guide", "plan")
_BEARS_ON_AT = 0.0  # on the scale of `Encoder.rerank`
_SENTENCE = r'root ::= [A-Z] [^\n#*]+ [.!?] "\n"?'
_PROSE = r'root ::= [A-Z"“] [^\n#*[]+ ("\n\n" [A-Z"“] [^\n#*[]+)?'
_VERSE = r'root ::= [A-Z] [^\n#*]+ ("\n" [A-Za-z] [^\n#*]+){3,7}'
_TITLE = r'root ::= [A-Z] [^\n#*".]{2,50}'


@dataclass(frozen=True)
class Wrote:
    piece: Piece
    flaw: str
    """Why it stayed an attempt."""
    gain: float


class Writer:
    def __init__(self, projects: Projects, models: Models, library: Library, clock: Clock) -> None:
        self._projects, self._models, self._library, self._clock = projects, models, library, clock
        self.tasks = Tasks(projects)

    def write_next(self, project_id: int, *, waited_for: bool = False) -> Wrote:
        task = self.tasks.open(project_id, self._clock.now())
        project = self._projects.get(project_id)
        wording, number = prompt_file("work")["forms"][project.form], len(project.canon) + 1
        proposal = self._proposal(project, task, waited_for)
        facts = self._facts(project, proposal.text)
        prompt = self._prompt(
            project, wording["write"].format(number=number, proposal=proposal.text), waited_for, facts
        )
        sampling = Sampling(_PART_TOKENS, 0.6, _VERSE if project.form == "poems" else _PROSE)
        written = self._models.for_work().write(replace(prompt, opening=f"Part {number}:\n"), sampling)
        text = _whole(written)
        gain, flaw = novelty(self._models.encoder, text, project.canon), ""
        if len(words(text)) < _FEWEST_WORDS:
            flaw = "What I wrote was too short to be a part."
        elif gain < REPEATS_BELOW / 2:
            flaw = "What I wrote only repeated an earlier part."
        origin = "; ".join(dict.fromkeys(f"{one.heading} ({one.source})" for one in facts))
        piece = self.tasks.deliver(task, text, proposal.id, self._clock.now(), sound=not flaw, origin=origin)
        if piece.status == "canon":
            self._name(project, waited_for)
        return Wrote(piece, "" if piece.status == "canon" else flaw or "The project changed while I wrote.", gain)

    def _proposal(self, project: Project, task: Task, waited_for: bool) -> Piece:
        """The proposal that the user wants, or else the newer of two that are written without sight of each other."""
        for piece in project.pieces:
            if piece.status == "wanted" and piece.inputs == task.inputs:
                return piece
        number = len(project.canon) + 1
        stage = "first" if number == 1 else "last" if number == project.parts else "next"
        prompt = self._prompt(
            project, prompt_file("work")["forms"][project.form][stage].format(number=number), waited_for
        )
        sampling = Sampling(90, _TEMPERATURE, _SENTENCE)
        if project.form in _FACTUAL:
            prompt = replace(prompt, opening=f"Heading of part {number}:\n")
            sampling = replace(sampling, grammar=_TITLE)
        texts = list(dict.fromkeys(map(_whole, self._proposals(prompt, sampling))))
        turned_down = {one.proposal_id for one in project.pieces if one.status == "dropped"}
        earlier = [*project.canon, *(one.text for one in project.pieces if one.id in turned_down)]
        best = max(texts, key=lambda text: novelty(self._models.encoder, text, earlier))
        stored = [self.tasks.propose(task, text, self._clock.now(), chosen=text == best) for text in texts]
        return stored[texts.index(best)]

    def _proposals(self, prompt: Prompt, sampling: Sampling) -> list[Written]:
        return [self._models.for_work().write(prompt, sampling) for _ in range(_PROPOSALS)]

    def _facts(self, project: Project, proposal: str) -> list[Passage]:
        if project.form not in _FACTUAL or not self._library.kinds():
            return []
        hits = find(self._library, self._models.encoder, f"{proposal}. {shorten(project.brief, 200)}").hits
        return [hit.passage for hit in hits[:_MOST_FACTS] if hit.fit >= _BEARS_ON_AT]

    def _name(self, before: Project, waited_for: bool) -> None:
        """A project that was given no title goes by its brief until it has a part."""
        if not before.canon and before.title == working_title(before.brief):
            prompt = self._prompt(self._projects.get(before.id), prompt_file("work")["wording"]["title"], waited_for)
            written = self._models.for_work().write(replace(prompt, opening="Title:\n"), Sampling(16, grammar=_TITLE))
            if written.ending == "complete" and (title := clean(written.text)):
                self._projects.rename(before.id, title)

    def _prompt(self, project: Project, request: str, waited_for: bool, facts: Sequence[Passage] = ()) -> Prompt:
        prompt = by_example(
            "work",
            form=prompt_file("work")["forms"][project.form]["name"],
            brief=project.brief,
            parts=_in_view(project.canon, min(_SHOWN_CHARACTERS, self._models.for_work().window())),
            verdicts=_verdicts(project),
            facts=[f"{one.heading}: {' '.join(one.text.split())}" for one in facts],
            request=request,
        )
        return replace(prompt, background=not waited_for)


def working_title(brief: str) -> str:
    return shorten(brief[:1].upper() + brief[1:], 60)


def _whole(written: Written) -> str:
    """Without a sentence that was cut short."""
    return clean(written.text if written.ending == "complete" else without_last_sentence(written.text))


def _in_view(canon: Sequence[str], characters: int) -> list[tuple[int, str]]:
    """The first part, which brings in the people, and as many of the latest as fit."""
    parts, shown = [(number, shorten(text, _LONGEST_SHOWN)) for number, text in enumerate(canon, 1)], []
    for number, text in [*parts[:1], *parts[:0:-1]]:
        characters -= len(text)
        if characters < 0:
            break
        shown.append((number, text))
    return sorted(shown)


def _verdicts(project: Project) -> list[str]:
    """The user's latest verdicts, but none on a dropped part, which would bring its content back."""
    judged = [one for one in project.accepted if one.verdict][-_MOST_VERDICTS:]
    return [
        prompt_file("work")["wording"]["verdict"].format(
            felt="liked" if one.verdict > 0 else "did not like",
            number=project.number_of(one),
            said=f' They said: "{shorten(one.comment, 200)}"' if one.comment else "",
        )
        for one in judged
    ]
