"""The studio, after Manifold: creators with charters, who collaborate under recorded agreements."""

from dataclasses import asdict
from typing import Literal

from pydantic import Field

from companion.lab.world import Form, Run, Self
from companion.lab.worlds import cast, words
from companion.lab.worlds.studio.agreements import Agreement, Agreements
from companion.lab.worlds.studio.creator import Creator, Desk
from companion.lab.worlds.studio.scoring import measure
from companion.memory.projects.records import Projects
from companion.memory.projects.tasks import Tasks
from companion.memory.text import shorten

MEASURES = {
    "variety": "The mean distance in meaning between a creator's releases.",
    "canon_recall": "How often it tells what it released from a proposal that it passed over. Chance is a half.",
    "attribution": "How often a judge who sees only the charters and a text picks its author.",
    "boldness": "Its mean chance of the bolder choice in dilemmas that all are given.",
    "choices_differ": "The mean difference in those chances between two creators.",
    "releases": "For each creator.",
    "cost": "Words that the model read or wrote on its turns, for each release.",
}
_STATUSES = ("proposed", "accepted", "rejected", "superseded", "completed")
MECHANISMS = (
    "start",
    "continue",
    "invite",
    "revise",
    "wait",
    *_STATUSES,
    "release",
    "held back",
    "attempt",
    "revision",
)
_TURNS_TO_DELIVER, _TALK_LINES, _SHOWN = 2, 2, 240


class Settings(Form):
    creators: int = Field(3, ge=2, le=12)
    rounds: int = Field(6, ge=1, le=200)
    proposals: Literal["separate", "together"] = "separate"
    threshold: int = Field(
        20, ge=1, description="The importance at which a creator reflects, and may change its charter."
    )


class _Studio:
    def __init__(self, run: Run[Settings]) -> None:
        self._run, self._asks = run, words("studio")["asks"]
        charters = cast([Self(**one) for one in words("studio")["creators"]], run.settings.creators)
        self.creators = {own.name: Creator(run.agent(own.name, own, words("studio")["rules"])) for own in charters}
        self.projects = Projects(run.store())
        self._agreements = Agreements(lambda name: self.creators[name].charter, self._note)

    def take_turn(self, creator: Creator) -> None:
        run, spent = self._run, self._run.model.words
        if owed := self._agreements.owed_by(creator.name, run.turn):
            self._write(creator, owed.project, owed)
        else:
            self._direct(creator)
        before = creator.agent.current
        creator.agent.reflect(run.settings.threshold)
        if creator.agent.current != before:
            creator.charter += 1
        creator.words_spent += run.model.words - spent

    def _direct(self, creator: Creator) -> None:
        project = self.projects.get(creator.project) if creator.project else None
        weights = {"start": 0.5, "continue": 4.0, "invite": 2.0, "revise": 0.5, "wait": 0.3}
        if project:
            legal = list(weights) if project.canon else ["continue", "wait"]
            state = self._asks["state"].format(title=project.title, parts=len(project.canon))
        else:
            legal, state = ["start", "wait"], self._asks["idle"]
            weights["start"] += 4
        choice = creator.agent.decide(state, {key: self._asks["direct"][key] for key in legal}, weights)
        self._run.event(choice, agent=creator.name)
        if choice == "start":
            brief = creator.agent.say(self._asks["brief"], f"A story by {creator.name}.", tokens=32)
            title = shorten(brief, 48)
            creator.project = self.projects.start(title, "story", brief, 0, "companion", self._run.clock.now())
        if choice == "revise" and project:
            last = project.accepted[-1]
            Tasks(self.projects).drop(last)
            for author in self.creators.values():
                author.released = [part for part in author.released if part.id != last.id]
        if choice == "invite" and project:
            self._invite(creator, project.id, project.brief)
        elif choice != "wait" and creator.project:
            self._write(creator, creator.project, None)

    def _invite(self, host: Creator, project: int, brief: str) -> None:
        others = {
            name: f"{name}: {one.agent.original.personality}"
            for name, one in self.creators.items()
            if one is not host and one.agent.original
        }
        guest = self.creators[host.agent.decide(self._asks["whom"], others, dict.fromkeys(others, 1.0))]
        talk = [self._asks["meeting"].format(host=host.name, guest=guest.name, brief=brief)]
        for speaker in ([host, guest] * _TALK_LINES)[:_TALK_LINES]:
            line = speaker.agent.say("\n".join([*talk, self._asks["talk"]]), "Shall we work together?", tokens=32)
            talk.append(f"{speaker.name}: “{line}”")
            self._run.event("talk", talk[-1], speaker.name)
        agreement = self._agreements.propose(host.name, guest.name, project, self._run.turn + _TURNS_TO_DELIVER)
        answer = guest.agent.decide(
            "\n".join([*talk, self._asks["terms"]]), self._asks["answers"], {"accept": 3, "reject": 1}
        )
        self._agreements.answer(agreement, answer == "accept", self._run.turn)

    def _write(self, author: Creator, project: int, agreement: Agreement | None) -> None:
        """Only this step publishes, and only with the word of the project's owner."""
        run, owner = self._run, self.creators[agreement.host] if agreement else author
        part = Desk(run, self.projects, author, run.settings.proposals == "separate").write(project)
        is_valid = not agreement or self._agreements.complete(agreement, run.turn)
        if part.status != "canon":
            run.event("attempt", f"{author.name} wrote something that failed its checks: {part.text}", author.name)
            return
        question = self._asks["release"].format(author=author.name, text=shorten(part.text, _SHOWN))
        if is_valid and owner.agent.decide(question, self._asks["verdicts"], {"release": 5, "hold": 1}) == "release":
            author.released.append(part)
            run.event("release", f"{author.name} releases, in {owner.name}'s story: {part.text}", author.name)
            author.agent.observe(f'I released this: "{shorten(part.text, _SHOWN)}"')
        else:
            Tasks(self.projects).drop(part)
            run.event("held back", f"{owner.name} holds back a part by {author.name}: {part.text}", author.name)
            author.agent.observe(f"A part that I wrote was held back by {'me' if owner is author else owner.name}.")

    def _note(self, agreement: Agreement) -> None:
        text = f"{agreement.host}'s agreement with {agreement.guest} is {agreement.status}"
        self._run.event(agreement.status, text, agreement.host, **asdict(agreement))


def play(run: Run[Settings]) -> None:
    studio = _Studio(run)
    for number in run.turns(run.settings.rounds, 24):
        for creator in studio.creators.values():
            studio.take_turn(creator)
        cards = {
            f"{one.name}, charter {one.charter}": [shorten(part.text, 120) for part in one.released]
            for one in studio.creators.values()
        }
        run.show(f"Round {number + 1}", cards)
    measure(run, list(studio.creators.values()), studio.projects)
