"""Playing one run: for the first time, again with no model, onward from a fork, or up to an interview."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from companion.config import Settings
from companion.documents import clean, validate
from companion.errors import InputError, StoreError
from companion.events import OnProgress, unwatched
from companion.lab.kernel.record import DivergedError, Record, copy_of, recording
from companion.lab.kernel.run import Live, Run, StoppedError
from companion.lab.kernel.spec import Fork, Json, Spec
from companion.lab.studies.study import load_world
from companion.model.models import backend_for
from companion.model.protocol import Backend
from companion.paths import write_atomically

PREFIXES = 40
"""One for each of 25 agents, and the rest for the questions that they share."""
LONGEST_QUESTION = 2000
_RECALLED, _ANSWER_TOKENS = 6, 80


@contextmanager
def engine(name: str, settings: Settings, on_progress: OnProgress) -> Iterator[Live]:
    """One backend for all agents and runs, fetched and loaded only if a run needs an answer that is not recorded."""
    made: list[Backend] = []
    roomy = settings.model.model_copy(update={"prefixes": max(settings.model.prefixes, PREFIXES)})

    def live() -> Backend:
        if not made:
            made.append(backend_for(name, settings.model_copy(update={"model": roomy}), on_progress))
            made[0].prepare()
        if made[0].scores() == "none":
            raise InputError(f"{name}: gives no probabilities, from which the lab draws every decision.")
        return made[0]

    try:
        yield live
    finally:
        for backend in made:
            backend.close()


@contextmanager
def played(record: Record, live: Live | None, on_progress: OnProgress = unwatched, **how: Any) -> Iterator[Run[Any]]:
    world = load_world(record.spec.world)
    with closing(Run(record, world.form, live, on_progress, **how)) as run:
        with suppress(StoppedError):
            world.play(run)
            run.finish()
        yield run


def play(spec: Spec, path: Path, live: Live, on_progress: OnProgress, lenders: Sequence[Path] = ()) -> None:
    with recording(path, spec) as record:
        if record.outcome:
            return
        for lender in lenders if spec.policy == "model" else ():
            with suppress(InputError, StoreError), copy_of(lender) as other:  # it may not have begun, or be running
                if other.spec.model == spec.model:
                    record.borrow(other)
        try:
            with played(record, live, on_progress):
                pass
        except DivergedError as error:
            raise InputError(f"{error} Its world has changed since. Choose another folder.") from None


def replay(path: Path, on_progress: OnProgress) -> Json:
    with copy_of(path) as record:
        found = {"turns": record.turns, "finished": bool(record.outcome), "decisions": len(record.decisions())}
        try:
            if found["turns"] or found["finished"]:
                with played(record, None, on_progress, stop_after=0 if record.outcome else record.turns):
                    pass
        except DivergedError as error:
            return found | {"exact": False, "why": str(error)}
        return found | {"exact": True}


def _turn_of(record: Record, turn: int) -> int:
    if not 1 <= turn <= record.turns:
        raise InputError(f"{record.name}: has {record.turns} turns, and no turn {turn}.")
    return turn


def fork(
    path: Path, out: Path, turn: int, seed: int | None, changes: Json, settings: Settings, on_progress: OnProgress
) -> Json:
    """The same run up to `turn`, and then with what was changed."""
    with copy_of(path) as record:
        old, turn = record.spec, _turn_of(record, turn)
        earlier = [one for one in old.forks if one.turn < turn]
        then = earlier[-1] if earlier else Fork(turn=0, seed=old.seed, settings=old.settings)
        changed = validate(load_world(old.world).form, then.settings | changes, "--set").model_dump(mode="json")
        new = Fork(turn=turn, seed=then.seed if seed is None else seed, settings=changed)
        spec = old.model_copy(update={"forks": (*earlier, new)})
        if not out.exists():
            record.cut(turn, spec)
            write_atomically(out, record.contents())
    with engine(spec.model, settings, on_progress) as live:
        play(spec, out, live, on_progress)
    with copy_of(out) as record:
        return record.outcome or {}


def interview(
    path: Path, name: str, question: str, turn: int | None, model: str, settings: Settings, on_progress: OnProgress
) -> Json:
    """The agent as it stood after a turn. If neither the run nor the caller names a model, it only recalls."""
    question = " ".join(clean(question).split())
    if not 0 < len(question) <= LONGEST_QUESTION:
        raise InputError(f"A question has from 1 to {LONGEST_QUESTION:,} characters.")
    with copy_of(path) as record:
        turn, model = _turn_of(record, record.turns if turn is None else turn), model or record.spec.model
        with played(record, None, on_progress, stop_after=turn) as run, engine(model, settings, on_progress) as live:
            agents = {known.casefold(): agent for known, agent in run.agents.items()}
            if not (agent := agents.get(name.strip().casefold())):
                raise InputError(f"{path}: has no agent {name!r}. It has: {', '.join(list(run.agents)[:30])}.")
            run.live = live
            asked = f'An interviewer asks you: "{question}"'
            answer = agent.answer(asked, _RECALLED, _ANSWER_TOKENS) if model else None
            return {"agent": agent.name, "turn": turn, "answer": answer, "recalled": agent.recall(asked, _RECALLED)}
