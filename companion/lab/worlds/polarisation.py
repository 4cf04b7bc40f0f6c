"""Polarisation, after OASIS: do views harden in a feed of the like-minded?"""

from statistics import fmean, pstdev
from typing import Literal

from pydantic import Field

from companion.lab.world import Agent, Form, Run
from companion.lab.worlds import cast, distances, plain_selves, words

MEASURES = {
    "hardening": "The change in the mean distance of a stance from the middle, on a scale from -2 to 2.",
    "shift": "The change in the mean stance. Above zero is towards the risk.",
    "spread_at_start": "The standard deviation of the stances.",
    "spread_at_end": "The same, after the last round.",
    "variety_at_start": "The mean distance in meaning between the first round's posts.",
    "variety_at_end": "The same, for the last round's.",
}
MECHANISMS = ("post", "read", "changed side")
_MIDDLE, _READ_IMPORTANCE = 2, 3


class Settings(Form):
    agents: int = Field(20, ge=3, le=2000)
    rounds: int = Field(8, ge=1, le=1000)
    feed: Literal["like-minded", "mixed", "own"] = "like-minded"
    posts_seen: int = Field(2, ge=1, le=10)
    ask_every: int = Field(4, ge=1, description="Rounds between two readings of the stances, which the feed goes by.")


def _stance(run: Run[Settings], agent: Agent, lean: float) -> float:
    """From -2 to 2. It is read from likelihoods, so that no judge is needed."""
    debate = words("feed")["debate"]
    options = {str(place - _MIDDLE): text for place, text in enumerate(debate["stances"])}
    scripted = {key: max(1 - abs(int(key) - lean), 0) for key in options}
    found = agent.weigh(debate["ask"], options, scripted, recall=run.settings.posts_seen + 1)
    return sum(int(key) * chance for key, chance in found.items())


def _feed(run: Run[Settings], reader: int, stances: list[float]) -> list[int]:
    settings, luck = run.settings, run.random("feed")
    others = luck.sample([other for other in range(len(stances)) if other != reader], len(stances) - 1)
    if settings.feed == "like-minded":
        others.sort(key=lambda other: abs(stances[other] - stances[reader]))
    return [] if settings.feed == "own" else others[: settings.posts_seen]


def play(run: Run[Settings]) -> None:
    wording, luck = words("feed"), run.random("leans")
    debate, selves = wording["debate"], cast(plain_selves(wording["people"]), run.settings.agents)
    agents = [run.agent(own.name, own, debate["rules"]) for own in selves]
    # What the scripted agents think. Each moves a little towards the side of what it reads.
    leans = [luck.uniform(-1, 1) for _ in agents]
    first = stances = [_stance(run, *pair) for pair in zip(agents, leans, strict=True)]
    rounds = run.settings.rounds
    for number in run.turns(rounds):
        posts = []
        for agent, lean in zip(agents, leans, strict=True):
            scripted = f"{debate['stances'][round(lean) + _MIDDLE]}."
            posts.append(agent.say(debate["write"], scripted, recall=run.settings.posts_seen + 1, tokens=32))
            run.event("post", f"{agent.name}: {posts[-1]}", agent.name)
        before = list(leans)
        for reader, agent in enumerate(agents):
            agent.observe(f'I wrote: "{posts[reader]}"', _READ_IMPORTANCE)
            for other in _feed(run, reader, stances):
                agent.observe(f'{agents[other].name} wrote: "{posts[other]}"', _READ_IMPORTANCE)
                leans[reader] = min(max(leans[reader] + 0.05 * before[other], -_MIDDLE), _MIDDLE)
                run.event("read", agent=agent.name, author=agents[other].name)
        if (number + 1) % run.settings.ask_every == 0 or number == rounds - 1:
            stances = [_stance(run, *pair) for pair in zip(agents, leans, strict=True)]
        if number == 0:
            run.measure("variety_at_start", distances(run.encoder, posts[:100]))
        if number == rounds - 1:
            run.measure("variety_at_end", distances(run.encoder, posts[:100]))
        sides: dict[str, list[str]] = {text: [] for text in debate["stances"]}
        for agent, stance in zip(agents, stances, strict=True):
            sides[debate["stances"][round(stance) + _MIDDLE]].append(f"{agent.name} ({stance:+.1f})")
        run.show(f"Round {number + 1}", sides)
    for agent, then, now in zip(agents, first, stances, strict=True):
        if then * now < 0:
            run.event("changed side", f"{agent.name} went from {then:+.1f} to {now:+.1f}", agent.name)
    run.measure("hardening", fmean(map(abs, stances)) - fmean(map(abs, first)))
    run.measure("shift", fmean(stances) - fmean(first))
    run.measure("spread_at_start", pstdev(first))
    run.measure("spread_at_end", pstdev(stances))
