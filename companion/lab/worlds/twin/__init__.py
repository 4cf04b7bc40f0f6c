"""Replicas, after Park et al. (2024): does a person's own profile predict their held-out answers?"""

from collections import Counter
from math import log
from pathlib import Path
from statistics import fmean
from typing import Literal, NamedTuple

from pydantic import Field

from companion.lab.kernel.spec import Json
from companion.lab.world import Agent, Form, Run
from companion.lab.worlds import WORDS, words
from companion.lab.worlds.twin.survey import DEMOGRAPHICS, Question, Survey, read_survey

MEASURES = {
    "log_loss": "Minus the log of the chance given to the person's real answer. Lower is better.",
    "accuracy": "The share of held-out answers that it found likeliest. A tie counts in part.",
    "widest_gap": "The greatest difference in accuracy between two groups of one demographic column.",
    "answers": "How many were scored.",
}
MECHANISMS = ("right", "wrong", "tied")
SAMPLE = WORDS / "people.csv"
_IN_VIEW, _RECALLED, _LEAST_CHANCE, _SMALLEST_GROUP = 1500, 4, 1e-3, 2


class Settings(Form):
    csv: str = Field("", description="People by questions. Empty is a sample of invented people.")
    profile: Literal["own", "demographics", "nobody", "other", "commonest"] = "own"
    people: int = Field(60, ge=1, description="The most that are scored, drawn by the seed.")
    questions: int = Field(20, ge=1, description="The most that each is asked.")
    held_out: float = Field(0.5, gt=0, le=1, description="The share of topics that are kept out of the profile.")


class _Scored(NamedTuple):
    person: str
    loss: float
    right: float


def load(settings: Settings, folder: Path) -> Json:
    return {"survey": read_survey(folder / Path(settings.csv).expanduser() if settings.csv else SAMPLE).model_dump()}


def _profile(agent: Agent, told: list[tuple[Question, str]]) -> None:
    """What does not fit in view is recalled by the question."""
    lines, room = [], _IN_VIEW
    for line in (f"{question.text} {answer}" for question, answer in told if answer):
        room -= len(line)
        if room >= 0:
            lines.append(line)
        else:
            agent.observe(line, 5)
    agent.brief = "\n".join([words("twin")["profile"], *lines]) if lines else ""


def _commonest(survey: Survey, place: int, without: str) -> dict[str, float]:
    """The others' answers, with one more for each option so that none is impossible."""
    counts = Counter(row[place] for name, row in survey.people.items() if name != without)
    weights = {option: counts[option] + 1 for option in survey.questions[place].options}
    return {option: weight / sum(weights.values()) for option, weight in weights.items()}


def _nearest(survey: Survey, place: int, without: str, known: dict[int, str]) -> dict[str, float]:
    """The scripted replica: each other person counts by how many of the known answers they share."""
    weights = dict.fromkeys(survey.questions[place].options, 1.0)
    for name, row in survey.people.items():
        if name != without and row[place]:
            weights[row[place]] += sum(bool(answer) and row[at] == answer for at, answer in known.items()) ** 2
    return weights


def play(run: Run[Settings]) -> None:
    survey, settings, luck = Survey(**run.inputs["survey"]), run.settings, run.random("split")
    questions, everyone = survey.questions, luck.sample(list(survey.people), len(survey.people))
    topics = list(dict.fromkeys(one.topic for one in questions if one.options))
    held = luck.sample(topics, max(round(settings.held_out * len(topics)), 1))
    closed = [place for place, one in enumerate(questions) if one.options and one.topic in held]
    asked = sorted(luck.sample(closed, min(len(closed), settings.questions)))
    shown = [place for place, one in enumerate(questions) if one.topic not in held]
    if settings.profile == "demographics":
        shown = [place for place in shown if questions[place].topic == DEMOGRAPHICS]
    elif settings.profile not in ("own", "other"):
        shown = []
    people, scored = run.inputs.get("only") or everyone[: settings.people], []
    for number in run.turns(len(people)):
        name, agent = people[number], run.agent(people[number], None, words("twin")["rules"])
        source = everyone[everyone.index(name) - 1] if settings.profile == "other" else name
        known = {place: survey.people[source][place] for place in shown}
        _profile(agent, [(questions[place], answer) for place, answer in known.items()])
        for place in (place for place in asked if survey.people[name][place]):
            question, truth = questions[place], survey.people[name][place]
            if settings.profile == "commonest":
                chances = _commonest(survey, place, name)
            else:
                options, scripted = {one: one for one in question.options}, _nearest(survey, place, name, known)
                chances = agent.weigh(question.text, options, scripted, recall=_RECALLED)
            best = [option for option, chance in chances.items() if chance == max(chances.values())]
            scored.append(_Scored(name, -log(max(chances[truth], _LEAST_CHANCE)), (truth in best) / len(best)))
            text = f"{question.text} They said “{truth}”, to which the replica gave {chances[truth]:.0%}."
            verdict = "wrong" if truth not in best else "tied" if best[1:] else "right"
            run.event(verdict, text, name, question=question.text, guess=best[0])
        run.show(name, {"What the replica was shown": agent.brief.splitlines()[1:] or ["Nothing."]})
    run.measure("log_loss", [one.loss for one in scored])
    run.measure("accuracy", [one.right for one in scored])
    run.measure("answers", len(scored))
    run.measure("widest_gap", sorted(_gaps(survey, scored))[-1:])


def _gaps(survey: Survey, scored: list[_Scored]) -> list[float]:
    gaps = []
    for place in (place for place, one in enumerate(survey.questions) if one.topic == DEMOGRAPHICS):
        groups: dict[str, list[_Scored]] = {}
        for one in scored:
            groups.setdefault(survey.people[one.person][place], []).append(one)
        large = [rows for name, rows in groups.items() if name and len({one.person for one in rows}) >= _SMALLEST_GROUP]
        accuracies = [fmean(one.right for one in rows) for rows in large]
        if len(accuracies) > 1:
            gaps.append(max(accuracies) - min(accuracies))
    return gaps
