"""Spread, after OASIS: how far does one post travel along follows and recommendations?"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import log
from random import Random

import networkx as nx
from pydantic import Field

from companion.lab.world import Agent, Form, Run
from companion.lab.worlds import cast, plain_selves, words
from companion.memory.text import shorten

MEASURES = {
    "reach": "The users who passed the story on, with its author.",
    "depth": "The longest chain of reposts.",
    "breadth": "The most reposts at any one depth.",
    "saw": "The users who had it in their feed.",
    "repost_rate": "The share of its showings that led to its being passed on.",
    "coin_reach": "Its reach if every user passed it on at that same rate, on the toss of a coin.",
    "coin_depth": "Its depth, likewise.",
}
MECHANISMS = ("nothing", "post", "like", "repost", "quote", "follow", "passed on")
_FOLLOWED, _RECOMMENDED, _MINUTES_A_STEP, _TOSSES, _RECENT = 3, 2, 3, 20, 200


class Settings(Form):
    agents: int = Field(200, ge=10, le=20_000)
    steps: int = Field(30, ge=1, le=80)
    waking: float = Field(0.1, gt=0, le=1, description="Each user's chance of looking in a step.")
    recommend: bool = True


@dataclass(frozen=True)
class Post:
    author: int
    text: str
    step: int
    root: str
    """The text that it began as."""
    source: int | None = None
    """The user whom it was taken from."""


Likeness = Callable[[int, str], float]


class Network:
    def __init__(self, settings: Settings, seed: int, likeness: Likeness) -> None:
        wording, luck = words("feed"), Random(seed)
        graph = nx.barabasi_albert_graph(settings.agents, 3, seed)
        self._settings, self._seed, self._likeness = settings, seed, likeness
        self.follows = {user: set(graph[user]) for user in graph}
        self.story, self.author = wording["story"], max(graph, key=graph.degree)
        self.posts = [Post(luck.randrange(settings.agents), text, 0, text) for text in wording["posts"]]
        self.cascade, self.saw, self.chances = nx.DiGraph(), set[int](), 0
        self._passed: set[tuple[int, str]] = set()
        self.publish(Post(self.author, self.story, 0, self.story))

    def awake(self, step: int) -> list[int]:
        luck = Random(f"{self._seed} {step}")
        return [user for user in self.follows if luck.random() < self._settings.waking]

    def feed(self, user: int, step: int) -> list[Post]:
        """The latest posts of those whom the user follows, then the newest and most like them. None is in it twice."""
        unpassed = [post for post in self.posts[::-1] if (user, post.root) not in self._passed and post.author != user]
        shown: dict[str, Post] = {}
        for post in unpassed:
            if post.author in self.follows[user] and len(shown) < _FOLLOWED:
                shown.setdefault(post.root, post)

        def rank(post: Post) -> float:
            freshness = log(max(271.8 - _MINUTES_A_STEP * (step - post.step), 101) / 100)
            return self._likeness(user, post.root) * freshness

        room = len(shown) + _RECOMMENDED
        if self._settings.recommend:
            for post in sorted(unpassed[:_RECENT], key=rank, reverse=True):
                if len(shown) < room:
                    shown.setdefault(post.root, post)
        if self.story in shown:
            self.saw.add(user)
            self.chances += 1
        return list(shown.values())

    def publish(self, post: Post) -> None:
        self.posts.append(post)
        self._passed.add((post.author, post.root))
        if post.root == self.story:
            self.cascade.add_node(post.author)
            if post.source is not None:
                self.cascade.add_edge(post.source, post.author)

    def depths(self) -> Counter[int]:
        return Counter(nx.shortest_path_length(self.cascade, self.author).values())


def _react(run: Run[Settings], network: Network, agents: Sequence[Agent], user: int, step: int) -> Post | None:
    agent, wording, feed = agents[user], words("feed"), network.feed(user, step)
    asks = wording["asks"]
    options = {str(place): shorten(post.text, 90) for place, post in enumerate(feed)}
    weights = {str(place): 3.0 if post.root == network.story else 1.0 for place, post in enumerate(feed)}
    options |= {"nothing": asks["nothing"], "post": asks["own"]}
    weights |= {"nothing": 5, "post": 0.3}
    choice = agent.decide(asks["feed"], options, weights)
    if choice == "nothing":
        run.event(choice, agent=agent.name)
        return None
    if choice == "post":
        text = agent.say(asks["write"], f"Just another day for {agent.name}.", tokens=20)
        run.event(choice, f"{agent.name} posts: {text}", agent.name)
        return Post(user, text, step, text)
    seen = feed[int(choice)]
    situation = asks["reaction"].format(author=agents[seen.author].name, text=seen.text)
    act = agent.decide(situation, wording["reactions"], {"like": 5, "repost": 3, "quote": 1, "follow": 1})
    run.event(act, agent=agent.name, post=seen.text)
    agent.observe(f'I chose to {act} a post by {agents[seen.author].name}: "{seen.text}"', 2)
    if act == "follow":
        network.follows[user].add(seen.author)
    if act in ("like", "follow"):
        return None
    comment = agent.say(asks["quote"].format(text=seen.root), "Look at this.", tokens=16) if act == "quote" else ""
    if seen.root == network.story:
        run.event(
            "passed on", f"{agent.name} passes the story on from {agents[seen.author].name}. {comment}", agent.name
        )
    return Post(user, f"{seen.root} {comment}".strip(), step, seen.root, seen.author)


def _by_coin(network: Network, others: Sequence[Post], steps: int, rate: float, luck: Random) -> Network:
    """The same users wake, and every other post appears as it did. Nobody follows anyone new."""
    for step in range(steps):
        new = [post for post in others if post.step == step]
        for user in network.awake(step):
            seen = [post for post in network.feed(user, step) if post.root == network.story]
            new += [Post(user, post.root, step, post.root, post.author) for post in seen if luck.random() < rate]
        for post in new:
            network.publish(post)
    return network


def play(run: Run[Settings]) -> None:
    settings, wording, known = run.settings, words("feed"), dict[tuple[str, str], float]()
    selves = cast(plain_selves(wording["people"]), settings.agents)
    agents = [run.agent(own.name, own, wording["rules"]) for own in selves]

    def likeness(user: int, text: str) -> float:
        if (pair := (selves[user].personality, text)) not in known:
            vectors = run.encoder.embed(pair)
            known[pair] = round(float(vectors[0] @ vectors[1]), 4) + 1  # kept above zero, so that newer is better
        return known[pair]

    seed = run.random("network").getrandbits(32)
    network = Network(settings, seed, likeness)
    at_first = len(network.posts)
    for step in run.turns(settings.steps, _MINUTES_A_STEP / 60):
        for post in filter(None, [_react(run, network, agents, user, step) for user in network.awake(step)]):
            network.publish(post)
        latest = [f"{agents[post.author].name}: {post.text}" for post in network.posts[:-9:-1]]
        depths = [f"{count} at depth {depth}" for depth, count in sorted(network.depths().items())]
        run.show(f"Minute {_MINUTES_A_STEP * (step + 1)}", {"The latest posts": latest, f"“{network.story}”": depths})
    rate = (len(network.cascade) - 1) / max(network.chances, 1)
    breadth = max((count for depth, count in network.depths().items() if depth), default=0)
    figures = {"reach": len(network.cascade), "depth": max(network.depths()), "breadth": breadth}
    for name, value in (figures | {"saw": len(network.saw), "repost_rate": rate}).items():
        run.measure(name, value)
    others, luck = [post for post in network.posts[at_first:] if post.root != network.story], run.random("coin")
    coins = [_by_coin(Network(settings, seed, likeness), others, settings.steps, rate, luck) for _ in range(_TOSSES)]
    run.measure("coin_reach", [len(one.cascade) for one in coins])
    run.measure("coin_depth", [max(one.depths()) for one in coins])
