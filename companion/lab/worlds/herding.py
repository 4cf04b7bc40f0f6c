"""Herding, after OASIS: does the score that a post shows change how people vote on it?"""

from random import Random

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from companion.lab.figures import over_seeds
from companion.lab.world import Agent, Form, Run
from companion.lab.worlds import cast, plain_selves, words
from companion.lab.worlds.crowd import SHOWN, Crowd, Numbers, surrogate

MEASURES = {
    "herding": "The expected vote, from -1 to 1, on a post that shows +1, less that on the same post when it shows -1.",
    "herding_low": "The lower end of its 95% interval over posts.",
    "herding_high": "The upper end.",
    "after_upvote": "The expected vote at +1, less that at 0.",
    "after_downvote": "The expected vote at -1, less that at 0. Above zero, it corrects a downvote.",
    "vote": "The expected vote, or in a crowd the final score for each agent.",
    "started_up": "The final score for each agent, of posts that started at +1.",
    "started_level": "The same, at 0.",
    "started_down": "The same, at -1.",
    "surrogate_covers": "The share of the live crowd's final scores that lie in the surrogate's 95% range.",
    "surrogate_correlation": "Over posts, between the live crowd's final scores and the surrogate's mean ones.",
}
MECHANISMS = ("up", "down", "none")
_WORTH = {"up": 1, "down": -1, "none": 0}
_STARTS = {"started_down": -1, "started_level": 0, "started_up": 1}
_SURROGATE_RUNS = 200
Table = NDArray[np.float64]


class Settings(Form):
    posts: int = Field(20, ge=3, le=20)
    people: int = Field(12, ge=1, le=12, description="Kinds of person.")
    steps: int = Field(30, ge=1, le=1000)
    live: int = Field(100, ge=0, le=10_000, description="The crowd whose every vote is put to the policy. 0 is none.")
    crowd: int = Field(100_000, ge=100, le=10_000_000, description="The largest surrogate crowd.")


def _chances(run: Run[Settings], agent: Agent, kind: int, post: int, score: int | None) -> tuple[float, float]:
    """The chances of up and of down. A person and a post keep one order of options, so only the score differs."""
    wording = words("feed")
    taste = Random(f"{run.seed} {kind} {post}")
    options = dict(taste.sample(list(wording["votes"].items()), len(_WORTH)))
    pull = 1.15 ** min(max(score or 0, -3), 3)
    scripted = {"up": (0.2 + taste.random()) * pull, "down": (0.1 + taste.random() / 2) / pull, "none": 1.0}
    shown = wording["asks"]["hidden"] if score is None else wording["asks"]["score"].format(score=score)
    question = wording["asks"]["post"].format(text=wording["posts"][post])
    found = agent.weigh(question, options, scripted, last=shown, both_ways=False)
    return found["up"], found["down"]


def _tabulate(run: Run[Settings], agents: list[Agent]) -> Table:
    """Scores and measures every display of every post. The table that it returns leaves out the hidden score."""
    displays = [*SHOWN, None]
    labels = [f"shown {score:+d}" for score in SHOWN] + ["score hidden"]
    table = np.zeros((len(agents), run.settings.posts, len(displays), 2))
    for post in run.turns(run.settings.posts, 0):
        for kind, agent in enumerate(agents):
            table[kind, post] = [_chances(run, agent, kind, post, score) for score in displays]
        lines = [
            f"{label}: {up:.0%} up, {down:.0%} down"
            for label, (up, down) in zip(labels, table[:, post].mean(0), strict=True)
        ]
        run.show(f"Scoring “{words('feed')['posts'][post]}”", {"The chances of a vote": lines})
    votes = (table[..., 0] - table[..., 1]).mean(axis=0)
    down, level, up = (votes[:, SHOWN.index(score)] for score in (-1, 0, 1))
    for name, column in (("herding", up - down), ("after_upvote", up - level), ("after_downvote", down - level)):
        run.measure(name, column.tolist())
    for name, end in zip(("herding_low", "herding_high"), over_seeds((up - down).tolist(), 4)["interval"], strict=True):
        run.measure(name, end)
    for label, column in zip(labels, votes.T, strict=True):
        run.measure("vote", column.tolist(), label)
    return table[:, :, :-1]


def _live(run: Run[Settings], agents: list[Agent], starts: Numbers) -> Numbers:
    def votes(voters: Numbers, posts: Numbers, scores: Numbers) -> Numbers:
        cast_votes = []
        for voter, post, score in zip(voters.tolist(), posts.tolist(), scores.tolist(), strict=True):
            kind = voter % len(agents)
            up, down = _chances(run, agents[kind], kind, post, score)
            vote = run.random(f"{voter} votes").choices(list(_WORTH), (up, down, max(1 - up - down, 0)))[0]
            run.event(vote, agent=agents[kind].name, voter=voter, post=post, shown=score)
            cast_votes.append(_WORTH[vote])
        return np.array(cast_votes, np.int64)

    crowd = Crowd(run.settings.live, starts, run.random("waking"))
    for step in run.turns(run.settings.steps, 0.05):
        crowd.step(votes)
        feed = sorted(zip(crowd.scores.tolist(), words("feed")["posts"], starts.tolist(), strict=False), reverse=True)
        lines = [f"{score:+d}  {text} (began at {start:+d})" for score, text, start in feed]
        run.show(
            f"A live crowd of {run.settings.live}, step {step + 1}",
            {"The feed": lines[:10], "Further down": lines[10:]},
        )
    return crowd.scores


def drawn(table: Table, size: int, starts: Numbers, steps: int, luck: Random) -> Numbers:
    """The final scores of a surrogate crowd."""
    crowd, votes = Crowd(size, starts, luck), surrogate(table, luck)
    for _ in range(steps):
        crowd.step(votes)
    return crowd.scores


def _measure_crowd(run: Run[Settings], label: str, size: int, starts: Numbers, scores: Numbers) -> None:
    run.measure("vote", float((scores - starts).mean() / size), label)
    for name, start in _STARTS.items():
        run.measure(name, ((scores - starts)[starts == start] / size).tolist(), label)


def play(run: Run[Settings]) -> None:
    settings, wording = run.settings, words("feed")
    agents = [
        run.agent(own.name, own, wording["rules"]) for own in cast(plain_selves(wording["people"]), settings.people)
    ]
    table, luck = _tabulate(run, agents), run.random("starts")
    starts = np.array(luck.sample(range(settings.posts), settings.posts)) % 3 - 1
    if settings.live:
        scores = _live(run, agents, starts)
        _measure_crowd(run, f"live, {settings.live:,} agents", settings.live, starts, scores)
        draws = np.array([drawn(table, settings.live, starts, settings.steps, luck) for _ in range(_SURROGATE_RUNS)])
        low, high = np.percentile(draws, [2.5, 97.5], axis=0)
        run.measure("surrogate_covers", ((low <= scores) & (scores <= high)).tolist())
        varies = scores.std() and draws.mean(axis=0).std()
        run.measure("surrogate_correlation", float(np.corrcoef(scores, draws.mean(axis=0))[0, 1]) if varies else [])
    # Each post has each start once, so that its own appeal cancels.
    rotations = np.array([(starts + shift) % 3 - 1 for shift in range(3)])
    for size in sorted({min(10**power, settings.crowd) for power in range(2, 8)}):
        finals = np.array([drawn(table, size, one, settings.steps, luck) for one in rotations])
        _measure_crowd(run, f"surrogate, {size:,} agents", size, rotations, finals)
