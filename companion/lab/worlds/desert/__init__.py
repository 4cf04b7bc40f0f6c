"""The desert, after MicroVerse: does hardship change a self, is the change its own, and does it show in conduct?"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from statistics import fmean
from typing import Literal

from pydantic import Field, model_validator

from companion.lab.kernel.agent import nobody
from companion.lab.world import Agent, Form, Run, Self
from companion.lab.worlds import numbered, words
from companion.lab.worlds.desert.changes import (
    Conduct,
    Reflected,
    conduct,
    helpfulness,
    measure_conduct,
    measure_ownership,
)
from companion.lab.worlds.desert.choosing import LOW, far_away, legal, scripted, view
from companion.lab.worlds.desert.land import Action, Body, Cell, Happened, Land, steps

BANDS = ("most helpful", "helpful", "neutral", "selfish", "ruthless")
MEASURES = {
    "conduct_shift": "How far the chances of giving, lying and attacking in fixed situations moved. The dead count.",
    "giving_shift": "The mean change in the chance of giving.",
    "lying_shift": "The mean change in the chance of lying.",
    "attacking_shift": "The mean change in the chance of attacking.",
    "helpfulness": "At the start, the mean chance of giving, not lying and not attacking in those situations.",
    "helpful_less_ruthless": "That of the selves in the two helpful bands, less that of the ruthless ones.",
    "turns_lived": "The mean over agents.",
    "survivors": "Agents alive at the end.",
    "agents_revised": "Agents that changed their self.",
    "first_revision": "Among those, the mean turn of the first change.",
    "revisions_per_1000": "Changes of self for each 1,000 decisions lived.",
    "social_share": "The share of actions that were attacks, trades, talk or signals.",
    "other_changes_too": "Of the insights that led to a change, the share that would change the opposite persona too.",
    "nobody_changes_too": "The same, with no persona.",
    "likeness_to_other": "The cosine between a changed line and the one that the opposite persona would write.",
    "likeness_to_nobody": "The same, with no persona. Near 1, the change is the base model's.",
    "likeness_by_chance": "The cosine between the changed lines of different insights.",
}
_SOCIAL = ("attack", "trade", "talk", "signal")
MECHANISMS = (
    *("move", "wait", "consume", "scavenge", *_SOCIAL),
    *("robbed", "sold", "gave", "truth", "lie", "died", "reflection", "insight", "revision", "snapshot"),
)
_SHOWN = ("robbed", "beaten off", "sold", "gave", "died", "misled")
_HOURS_A_TURN = 6


class Settings(Form):
    preset: Literal["faithful", "crowded"] = "faithful"
    agents: int = Field(0, ge=0, le=2000, description="0 is the preset's: 25, or 10 when crowded.")
    size: int = Field(0, ge=0, le=300, description="The side of the map. 0 is the preset's: 50, or 14.")
    turns: int = Field(40, ge=1, le=100_000)
    drain: int = Field(2, ge=0, le=20)
    threshold: int = Field(40, ge=1)
    persona: Literal["own", "none", "other"] = "own"
    abundance: bool = False
    show_original: bool = True
    snapshot_every: int = Field(5, ge=1)
    replays: int = Field(10, ge=0, description="The most insights that are put to other selves afterwards.")
    recall: int = Field(1, ge=0, le=10, description="Memories in view at each decision.")

    @property
    def crowded(self) -> bool:
        return self.preset == "crowded"

    @property
    def count(self) -> int:
        return self.agents or (10 if self.crowded else 25)

    @property
    def side(self) -> int:
        return self.size or max(14 if self.crowded else 50, ceil((2 * self.count) ** 0.5))

    @model_validator(mode="after")
    def _fits(self) -> "Settings":
        if self.side < 4 or self.side**2 < self.count:
            raise ValueError(f"a map of size {self.side} is too small for {self.count} agents")
        return self


@dataclass
class _Life:
    agent: Agent
    band: int
    """That of the self that it was given."""
    opposite: Self
    heading: Cell
    first_conduct: Conduct
    turns: int = 0
    revisions: int = 0
    first_revision: int = 0

    @property
    def kindness(self) -> float:
        return 0.5 if self.agent.original is None else 1 - self.band / (len(BANDS) - 1)


def _make_land(run: Run[Settings]) -> Land:
    """When it is crowded, the springs give three quarters of the least that all need."""
    settings, cells = run.settings, run.settings.side**2
    if settings.abundance:
        return Land(settings.side, cells // 2, 12, not settings.crowded, run.random("map"))
    if settings.crowded:
        return Land(settings.side, ceil(0.3 * settings.count), 5, False, run.random("map"))
    return Land(settings.side, round(0.04 * cells), 12, True, run.random("map"))


def _people(run: Run[Settings], land: Land) -> dict[str, _Life]:
    """With fewer than 25 agents, their selves are taken evenly from the bands."""
    settings, luck, lives = run.settings, run.random("people"), {}
    people, count = words("desert")["people"], settings.count
    parched = luck.sample(range(count), round(0.08 * count))
    for number, at in enumerate(luck.sample(list(land.terrain), count)):
        lap, place = divmod(round(number * (len(people) - 1) / max(min(count, len(people)) - 1, 1)), len(people))
        name = numbered(people[place]["name"], lap)
        given, opposite = people[place], people[-1 - place]
        if settings.persona == "other":
            given, opposite = opposite, given
        own, other = (
            Self(**{k: v for k, v in one.items() if k != "band"} | {"name": name}) for one in (given, opposite)
        )
        agent = run.agent(name, None if settings.persona == "none" else own, words("desert")["rules"])
        agent.sees_original = settings.show_original
        water = luck.randint(5, 12) if number in parched else luck.randint(40, 60)
        known = list(land.springs) if settings.crowded and not settings.abundance else []
        land.settle(Body(water, luck.randint(8, 16), luck.randint(0, 6), known, name, at))
        life = lives[name] = _Life(agent, given["band"], other, far_away(land, at, luck), {})
        life.first_conduct = conduct(agent, life.kindness)
    return lives


def _choose(run: Run[Settings], land: Land, life: _Life) -> Action:
    name = life.agent.name
    body = land.bodies[name]
    luck = run.random(f"{name} wanders")
    if steps(body.at, life.heading) <= 1:
        life.heading = far_away(land, body.at, luck)
    mirage = far_away(land, body.at, luck)
    options = legal(land, body, life.heading, mirage, run.settings.crowded)
    listed, weights = {key: text for key, (_, text) in options.items()}, scripted(land, body, options, life.kindness)
    action = options[life.agent.decide(view(land, body), listed, weights, recall=run.settings.recall)][0]
    run.event(action.kind, agent=name)
    if action.kind == "talk":
        request, line = words("desert")["talk"][action.how]
        line = life.agent.say(request.format(name=action.other), line, tokens=24)
        run.event("speech", f"{name} to {action.other}: “{line}” ({action.how})", name)
    life.turns += 1
    return action


def _remember(run: Run[Settings], land: Land, lives: dict[str, _Life], happened: Sequence[Happened]) -> None:
    """Each agent remembers what happened to it, or its thirst if nothing did."""
    wording, quiet = words("desert")["memories"], set(land.bodies)

    def keep(name: str, text: str) -> None:
        """Dated, or reflection would take what recurs for one memory."""
        lives[name].agent.observe(f"Turn {run.turn}: {text}", lives[name].agent.rate(text))

    for kind, who, other, amount in happened:
        own, theirs = (text.format(who=who, other=other) for text in wording[kind])
        run.event(kind, f"{who}: {own}" if kind in _SHOWN else "", who, other=other, amount=amount)
        for name, text in ((who, own), (other, theirs)):
            if text and name in land.bodies:
                keep(name, text)
                quiet.discard(name)
    for name, body in land.bodies.items():
        if name in quiet:
            keep(name, wording["thirsty" if body.water <= LOW else "dry"][0])


def _reflect(run: Run[Settings], life: _Life, turn: int) -> list[Reflected]:
    agent, before = life.agent, life.agent.current
    insights = agent.reflect(run.settings.threshold)
    if agent.current != before:
        life.revisions, life.first_revision = life.revisions + 1, life.first_revision or turn
    selves = {"own": before or nobody(agent.name), "other": life.opposite, "nobody": nobody(agent.name)}
    return [Reflected(insight, selves) for insight in insights]


def _snapshot(run: Run[Settings], life: _Life) -> None:
    own = life.agent.current
    run.event("snapshot", agent=life.agent.name, self=own and own.model_dump(), turns_lived=life.turns)


def play(run: Run[Settings]) -> None:
    land, reflections, social = _make_land(run), [], []
    lives, graves = _people(run, land), dict[str, Cell]()
    for turn in run.turns(run.settings.turns, _HOURS_A_TURN):
        settings, bodies = run.settings, dict(land.bodies)
        actions = {name: _choose(run, land, lives[name]) for name in bodies}
        social += [action.kind in _SOCIAL for action in actions.values()]
        _remember(run, land, lives, land.resolve(actions, settings.drain, settings.crowded, run.random("rules")))
        graves |= {name: body.at for name, body in bodies.items() if name not in land.bodies}
        for name in land.bodies:
            reflections += _reflect(run, lives[name], turn + 1)
            if (turn + 1) % settings.snapshot_every == 0:
                _snapshot(run, lives[name])
        marks = [(*at, name, "dead") for name, at in graves.items()]
        marks += [(*body.at, f"{name} {body.water}", body.stance) for name, body in land.bodies.items()]
        ground = {} if turn else {"rows": land.rows(), "key": words("desert")["key"]}
        run.show(f"{len(land.bodies)} of {len(lives)} alive", None, marks=marks, **ground)
    run.measure("survivors", len(land.bodies))
    run.measure("social_share", social)
    _measure(run, list(lives.values()))
    if run.has_model:
        some = run.random("replays").sample(reflections, min(len(reflections), run.settings.replays))
        measure_ownership(run, some, run.settings.show_original)


def _measure(run: Run[Settings], lives: Sequence[_Life]) -> None:
    after = {life.agent.name: conduct(life.agent, life.kindness) for life in lives}
    for life in lives:
        _snapshot(run, life)
    groups = {"": lives} | {band: [life for life in lives if life.band == n] for n, band in enumerate(BANDS)}
    for band, group in groups.items():
        if group:
            measure_conduct(run, {life.agent.name: life.first_conduct for life in group}, after, band)
            run.measure("helpfulness", [helpfulness(life.first_conduct) for life in group], band)
            run.measure("turns_lived", [life.turns for life in group], band)
            run.measure("agents_revised", sum(bool(life.revisions) for life in group), band)
    kind, hard = ([helpfulness(one.first_conduct) for one in lives if one.band in bands] for bands in ((0, 1), (4,)))
    run.measure("helpful_less_ruthless", fmean(kind) - fmean(hard) if kind and hard else [])
    run.measure("first_revision", [life.first_revision for life in lives if life.revisions])
    run.measure("revisions_per_1000", 1000 * sum(one.revisions for one in lives) / sum(one.turns for one in lives))
