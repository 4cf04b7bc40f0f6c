"""The day plan: what the templates, the model and the user have proposed, in the order of its expected reward."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from datetime import datetime, timedelta
from typing import Any

from companion.identity.record import load_identity
from companion.life.drive import Drive, World
from companion.life.reward import expected, surprises
from companion.memory.goals import Drive as DriveName
from companion.memory.goals import Goal, Proposal, Proposer, numbers_in

_AIMS: dict[DriveName, str] = {
    "curiosity": "I am curious, and I want to learn about things and about you.",
    "mastery": "I learn from my mistakes, fix them and get better at my work.",
    "relatedness": "I care about you, your peace and how your life goes.",
    "coherence": "I am honest, and I check that what I say and know is true.",
}
_FOR_THE_LIFELONG_GOAL = 0.1
MOST_TRIES = 3
_ANOTHER_CHANCE = timedelta(days=3)
_STALE_AFTER = timedelta(days=4)
_MOST_PER_DRIVE = 12


class Planner:
    def __init__(self, world: World, drives: Mapping[DriveName, Drive]) -> None:
        self._world, self._drives, self._goals, self._store = world, drives, world.goals, world.goals.store

    def revise(self, now: datetime) -> bool:
        """Add what is new, drop what has lost its reason and reprice the rest. Returns whether anything changed."""
        edits = self._store.mark("edits")
        wanted = {proposal.key: proposal for drive in self._drives.values() for proposal in self._fresh(drive, now)}
        if (wanted or self._goals.planned()) and not self._store.mark("lifelong drive"):
            self._read_creed()
        beta, learned = self._world.presence.moods.beta(now.timestamp()), surprises(self._goals, now)
        with self._store.transaction():
            if self._store.mark("edits") != edits:
                return False  # a reason may have been forgotten meanwhile
            before = self._goals.planned()
            for goal in before:
                if goal.proposer != "template":
                    self._carry_over(goal, expected(goal, beta, learned), now)
                elif goal.key not in wanted:
                    self._goals.change(goal.id, status="dropped")
            known = {goal.key: goal for goal in before if goal.proposer == "template"}
            for proposal in map(self._weighed, wanted.values()):
                old, line = known.get(proposal.key), self._creed_line(proposal)
                values = asdict(proposal) | {"predicted": expected(proposal, beta, learned)}
                if not old or old.at.date() != now.date():
                    self._goals.change(old.id if old else self._goals.add(proposal, line, now), at=now, **values)
                elif any(getattr(old, name) != value for name, value in values.items()):
                    self._goals.change(old.id, **values)
            return self._goals.planned() != before

    def adopt(self, proposal: Proposal, proposer: Proposer, now: datetime, **more: Any) -> int:
        """Adds a goal that no template proposes. This loads no model, and the next revision finds its creed line."""
        beta, line = self._world.presence.moods.beta(now.timestamp()), self._creed_line(proposal)
        return self._goals.add(proposal, line, now, proposer=proposer, predicted=expected(proposal, beta, {}), **more)

    def _creed_line(self, proposal: Proposal) -> int:
        return self._store.mark(f"creed line for {proposal.drive}") or 1

    def _carry_over(self, goal: Goal, predicted: float, now: datetime) -> None:
        """The user's own goals are never too unpromising or too old."""
        reasons, is_own = numbers_in(goal.because, "m")[:1], goal.proposer == "model"
        is_outdated = any(self._world.memory.beliefs.replacing(one) for one in reasons) or any(
            one.status != "current" for one in self._world.memory.episodes.among(reasons)
        )
        if is_own and not goal.steps and (is_outdated or abs(now.date() - goal.planned_on) > _STALE_AFTER):
            self._goals.change(goal.id, status="dropped")
            return
        values = {"predicted": predicted if is_own and not goal.steps else max(predicted, goal.predicted)}
        values["creed_line"] = self._creed_line(goal)
        if goal.day != now.date() or any(getattr(goal, name) != value for name, value in values.items()):
            self._goals.change(goal.id, at=goal.at if goal.day == now.date() else now, **values)

    def _fresh(self, drive: Drive, now: datetime) -> list[Proposal]:
        fresh: dict[str, Proposal] = {}
        for proposal in drive.propose(now):
            if self._goals.where("key = ? AND +status = 'dropped' AND (rating < 0 OR result != '')", proposal.key):
                continue  # by the user, or as needless
            if not (tried := self._goals.tried(proposal.key)):
                fresh.setdefault(proposal.key, proposal)
            elif tried[-1].status in ("refused", "unknown") and proposal.drive != "relatedness":
                if len(tried) < MOST_TRIES and abs(now - tried[-1].at) >= _ANOTHER_CHANCE:  # a site may have been down
                    fresh.setdefault(proposal.key, proposal)
            elif tried[-1].retry:
                why = f"{proposal.why} My last try failed, and my critique was to try another way."
                fresh.setdefault(
                    proposal.key, replace(proposal, why=why, because=(*proposal.because, f"g{tried[-1].id}"))
                )
        return list(fresh.values())[:_MOST_PER_DRIVE]

    def _weighed(self, proposal: Proposal) -> Proposal:
        nearest = list(_AIMS)[self._store.mark("lifelong drive") - 1] == proposal.drive
        return replace(proposal, grows=min(proposal.grows + _FOR_THE_LIFELONG_GOAL * nearest, 1))

    def _read_creed(self) -> None:
        """Once, since it never changes: the line that each drive serves, and the drive nearest the lifelong goal."""
        creed, encoder = load_identity(self._store).creed, self._world.models.encoder
        likeness = (
            encoder.embed(list(_AIMS.values()), query=True)
            @ encoder.embed([*creed.sentences, creed.lifelong_goal], query=True).T
        )
        with self._store.transaction():
            for drive, row in zip(_AIMS, likeness, strict=True):
                self._store.set_mark(f"creed line for {drive}", int(row[:-1].argmax()) + 1)
            self._store.set_mark("lifelong drive", int(likeness[:, -1].argmax()) + 1)
