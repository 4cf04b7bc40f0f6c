"""Projects and goals, when asked for in chat."""

from typing import Literal

from companion.agent.consulting import NOT_THERE, consult_prompt
from companion.agent.tool import Json, QuestionError, Quote, Request, Result, ToolError, Toolset, tool
from companion.journal.markdown import escape, quoted
from companion.journal.projects import paragraphs
from companion.life.life import Life
from companion.life.projects.studio import MOST_PARTS
from companion.memory.goals import numbers_in
from companion.memory.projects.records import Form, Piece, Project
from companion.memory.quoting import quotable
from companion.memory.stream import MemoryStream
from companion.memory.support import unsupported_names
from companion.memory.text import NUMBER_WORDS, figures, shorten, words
from companion.model.judging import asked_now, likeliest
from companion.model.models import Models
from companion.model.prompting import chances, prompt_file
from companion.model.protocol import Sampling
from companion.sources.canon import canon_passages
from companion.sources.finding import rank

_USUAL_PARTS = 6
_READ_WHOLE, _MOST_PASSAGES, _LONGEST_TURN = 4000, 4, 1500
_NAMES: dict[Form, str] = {"story": "A story", "poems": "Poems", "guide": "A guide", "plan": "A plan"}
_HOLD_THE_FLOOR = ("start_project", "continue_project", "add_lines")


class ProjectTools(Toolset):
    name = "projects"

    def __init__(self, life: Life, memory: MemoryStream, models: Models) -> None:
        self._life, self._memory, self._models = life, memory, models
        self._studio, self._projects = life.studio, life.projects

    @tool("changes")
    def start_project(
        self, request: Request, form: Form, about: Quote, pace: Literal["together", "days"], parts: Quote
    ) -> Result:
        counts = [*figures(parts), *(NUMBER_WORDS[word] for word in words(parts) if word in NUMBER_WORDS)]
        count = 0 if pace == "together" else min(max(counts, default=_USUAL_PARTS) or 1, MOST_PARTS)
        brief = f"{_NAMES[form]} about {about}" if about else f"{_NAMES[form]} on a subject of your choice"
        project = self._studio.start(brief, form, count, because=[f"m{request.asked_in}"])
        undo = {"project": project.id}
        if count:
            return Result(
                f"Started {quoted(project.title)}. I will write one part a day, {count} in all, in Projects.", undo
            )
        return self._written(self._studio.write(project.id), undo)

    @tool("changes")
    def continue_project(self, request: Request, which: Quote) -> Result:
        part = self._studio.write(self._meant(request.text if which else "").id)
        return self._written(part, {"parts": [part.id]})

    @tool("changes")
    def add_lines(self, request: Request, text: Quote) -> Result:
        if not text:
            raise QuestionError("What shall I add to it?", about="text")
        project = self._meant("")
        with self._memory.store.transaction():
            theirs = self._studio.add(project.id, text, because=f"m{request.asked_in}")
            self._memory.take_as_fiction(request.asked_in)
        if project.parts:
            return Result(f"Added to {quoted(project.title)}.", {"parts": [theirs.id]})
        own = self._studio.write(project.id)
        return self._written(own, {"parts": [own.id, theirs.id]})

    @tool("reads")
    def recall_project(self, request: Request, which: Quote) -> Result:
        project = self._meant(request.text)
        if not project.canon:
            return Result(f"{quoted(project.title)} has no part yet.", made_from=_reasons(project))
        if self._wants_a_recap(request.text):
            return self._recap(project)
        answer = self._answer(project, request.text) or "It does not say."
        return Result(f"{escape(answer)}\n\nSource: {escape(project.title)} (Projects)", made_from=_reasons(project))

    @tool("changes")
    def pursue_goal(self, request: Request, what: Quote) -> Result:
        if not what:
            raise QuestionError("What shall I work on?", about="what")
        goal = self._life.give(what, [f"m{request.asked_in}"])
        return Result(f"On my plan, for when you are away: {quoted(goal.title)}", {"goal": goal.id})

    def follow_on(self, last_tool: str, text: str) -> tuple[str, Json] | None:
        """While the two are writing in turns, a message may be the next lines with no word to say so."""
        if last_tool not in _HOLD_THE_FLOOR or len(text) > _LONGEST_TURN or not self._models.profile.trust:
            return None
        project = max(self._projects.all(), key=_latest, default=None)
        if not project or project.parts or not project.canon:
            return None
        prompt = asked_now("joins", last=quotable(project.canon[-1][-240:]), message=quotable(text))
        calls: dict[str, tuple[str, Json]] = {
            "Lines": ("add_lines", {"text": text}),
            "More": ("continue_project", {"which": ""}),
        }
        return calls.get(likeliest(chances(self._models.language, prompt, ["Lines", "More", "Other"])))

    def undo(self, state: Json) -> None:
        if "project" in state:
            self._studio.discard(state["project"])
        if "goal" in state:
            self._life.drop(state["goal"])
        for number in state.get("parts", ()):
            self._studio.drop(number)

    def _written(self, part: Piece, undo: Json) -> Result:
        project = self._projects.get(part.project_id)
        heading = f"**{escape(project.title)}**, part {project.number_of(part)}"
        return Result(f"{heading}\n\n{paragraphs(part.text)}", undo, made_from=_reasons(project))

    def _meant(self, text: str) -> Project:
        """The one that fits the text best or, with none, the one that was last worked on."""
        if not (projects := sorted(self._projects.all(), key=_latest, reverse=True)):
            raise ToolError("We have no project yet. Ask me to start one, such as a story that we write together.")
        if not (text and projects[1:]):
            return projects[0]
        named = [f"{one.form}: {one.title}. {shorten(' '.join([one.brief, *one.canon]), 900)}" for one in projects]
        cosines = self._models.encoder.embed(named) @ self._models.encoder.embed([text], query=True)[0]
        return projects[int(cosines.argmax())]

    def _wants_a_recap(self, text: str) -> bool:
        found = chances(self._models.language, asked_now("recap", message=quotable(text)), ["Recap", "Detail"])
        return likeliest(found) == "Recap"

    def _recap(self, project: Project) -> Result:
        people = self._answer(project, prompt_file("recap")["wording"]["story" if project.form == "story" else "other"])
        lead = f"**{escape(project.title)}** has reached part {len(project.canon)}. {escape(people)}".strip()
        return Result(f"{lead}\n\nIt stopped here:\n\n{paragraphs(project.canon[-1])}", made_from=_reasons(project))

    def _answer(self, project: Project, question: str) -> str:
        """From the canon alone, or "". One that is short is read whole."""
        passages, model = canon_passages([project]), self._models.language
        if sum(map(len, project.canon)) > min(_READ_WHOLE, model.window()):
            nearest = {hit.passage for hit in rank(passages, question, self._models.encoder)[:_MOST_PASSAGES]}
            passages = [one for one in passages if one in nearest or one is passages[0]]
        answer = model.write(consult_prompt(passages[::-1], question), Sampling(80)).text.strip()
        grounds = " ".join([question, *(f"{one.heading} {one.text}" for one in passages)])
        return "" if answer.startswith(NOT_THERE) or unsupported_names(answer, grounds) else answer


def _latest(project: Project) -> int:
    return project.pieces[-1].id


def _reasons(project: Project) -> list[int]:
    return numbers_in(project.because, "m")
