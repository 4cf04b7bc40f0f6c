"""The two studies that a user can take part in. Their runs are held in memory, so the home keeps all that is theirs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from statistics import fmean

from companion.api import Companion
from companion.config import Settings, load_settings
from companion.documents import clean
from companion.errors import InputError
from companion.events import OnProgress
from companion.lab.kernel.record import recording
from companion.lab.kernel.run import Owner
from companion.lab.kernel.spec import Json, Policy, Spec
from companion.lab.studies.playing import engine, played
from companion.lab.worlds.meeting import WEIGHTS
from companion.lab.worlds.twin import SAMPLE
from companion.lab.worlds.twin.survey import Question, read_survey
from companion.model.models import chosen_model
from companion.paths import write_atomically

AGAIN_AFTER = timedelta(days=14)
_THREAD, _YOU = "replica", "you"
_REMINDER = "Answer the replica's questions again: run `companion lab interview`"
_PROFILES = ("own", "demographics", "nobody", "other")
Ask = Callable[[Question], str | None]
"""Returns the answer, "" to skip the question, or None to stop."""


def _model(settings: Settings, policy: Policy) -> str:
    return chosen_model(settings) if policy == "model" else ""


def meet(
    companion: Companion,
    facts: Sequence[str],
    favourites: Sequence[int],
    by_importance: Sequence[int],
    owner: Owner,
    on_progress: OnProgress,
    *,
    policy: Policy,
    mediator: bool,
    out: Path | None,
) -> Json:
    """The companion has only these `facts` and its original self, since the current one may tell of the user."""
    settings = load_settings(companion.home)
    weights = [WEIGHTS[by_importance.index(issue)] for issue in range(len(WEIGHTS))]
    sent = {
        "self": companion.identity.original.model_dump(),
        "facts": facts,
        "weights": weights,
        "favourites": favourites,
    }
    spec = Spec(
        world="meeting",
        arm="Meeting",
        seed=int(companion._app.clock.now().timestamp()),
        policy=policy,
        model=_model(settings, policy),
        settings={"third": "mediator" if mediator else "nobody"},
        inputs=sent,
    )
    with recording(None, spec) as record, engine(spec.model, settings, on_progress) as live:
        with played(record, live, owner=owner):
            talk = [event.text for event in record.events(1) if event.kind not in ("thought", "leak")]
        if out:
            write_atomically(out, record.contents(), private=True)
        return {"talk": talk, "result": record.frames(1)[0]["title"]}


@dataclass(frozen=True)
class _Answer:
    text: str
    at: datetime


class Interview:
    """Each answer is a memory like any other, so forgetting, backup and export reach it."""

    def __init__(self, companion: Companion) -> None:
        self._companion, self._memory, self._clock = companion, companion._app.memory, companion._app.clock
        self._survey = read_survey(SAMPLE)

    def hold(self, ask: Ask) -> None:
        """Asks what has not been answered, and the closed questions once more when two weeks have passed."""
        self._memory.store.require_writer()
        now, is_new = self._clock.now(), False
        for question in self._survey.questions:
            earlier = self._answers(question)
            if not earlier or (question.options and len(earlier) == 1 and now - earlier[0].at >= AGAIN_AFTER):
                if (answer := ask(question)) is None:
                    break
                if clean(answer):
                    self._keep(question, answer)
                    is_new |= not earlier
        if is_new and not any(one.text == _REMINDER for one in self._companion.reminders()):
            self._companion.add_reminder(_REMINDER, self._clock.now() + AGAIN_AFTER)

    def scores(self, policy: Policy, on_progress: OnProgress) -> Json:
        """Every closed question is held out, so the replica has only the user's own words and demographics."""
        answers = [self._answers(question) for question in self._survey.questions]
        closed = [found for question, found in zip(self._survey.questions, answers, strict=True) if question.options]
        if not any(closed):
            raise InputError("No closed question has been answered yet, so there is nothing to score.")
        people = self._survey.people | {_YOU: [found[0].text if found else "" for found in answers]}
        inputs = {"survey": self._survey.model_dump() | {"people": people}, "only": [_YOU]}
        settings, arms = load_settings(self._companion.home), {}
        model = _model(settings, policy)
        with engine(model, settings, on_progress) as live:
            for profile in _PROFILES:
                chosen = {"profile": profile, "held_out": 1}
                spec = Spec(
                    world="twin", arm=profile, seed=1, policy=policy, model=model, settings=chosen, inputs=inputs
                )
                with recording(None, spec) as record, played(record, live, on_progress):
                    measures = (record.outcome or {})["measures"]
                arms[profile] = {name: measures[name] for name in ("accuracy", "log_loss")}
        twice = [found[0].text == found[1].text for found in closed if len(found) > 1]
        consistency = round(fmean(twice), 4) if twice else None
        relative = round(arms["own"]["accuracy"] / consistency, 4) if consistency else None
        return {"answers": sum(map(bool, closed)), "arms": arms, "consistency": consistency, "of_consistency": relative}

    def _answers(self, question: Question) -> list[_Answer]:
        stored = self._memory.episodes.where("thread = ? AND status = 'current' ORDER BY id", _THREAD)
        found = [
            _Answer(one.text.removeprefix(f"{question.text} "), one.at)
            for one in stored
            if one.text.startswith(f"{question.text} ")
        ]
        return [one for one in found if not question.options or one.text in question.options]

    def _keep(self, question: Question, answer: str) -> None:
        self._memory.episodes.add(
            f"{question.text} {answer}",
            self._clock.now(),
            kind="note",
            source="user",
            voice="user",
            speaker=self._memory.user_name,
            thread=_THREAD,
        )
