"""The town, after Generative Agents: one person plans a party. Who hears of it, from whom, and who comes?"""

from dataclasses import dataclass, field
from random import Random
from statistics import fmean

from pydantic import Field

from companion.lab.world import Agent, Form, Run
from companion.lab.worlds import cast, plain_selves, words

MEASURES = {
    "knows_party": "The share who say that they know of the party and were told of it in a stored line, with the host.",
    "knows_mayor": "The same, for the news that one of them is standing for mayor.",
    "told_party": "The share who were told of the party, whatever they say when asked.",
    "coin_party": "The share that it would reach if it passed on a coin's toss at each of the same talks.",
    "claims_untold": "Of those who were never told of the party, the share who say that they know of it.",
    "claims_invented": "The share who say that they know of an event that was never mentioned.",
    "came": "Of those who had been told in time, the share who chose to be at the party.",
    "came_untold": "The same, of those who had not. This much is chance.",
    "pairs_met": "The share of all pairs who talked.",
}
MECHANISMS = ("plan", "talk", "told", "replan", "reflection", "insight", "came")
_FIRST_HOUR, _HOURS, _PARTY_HOURS, _PARTY_PLACE, _HOME = 9, 12, (17, 18), "the cafe", "home"
_TALK_AGAIN_AFTER, _WORTH_A_NEW_PLAN, _TOSSES = 3, 6, 200
_NEWS = ("party", "mayor")


class Settings(Form):
    agents: int = Field(10, ge=3, le=500)
    days: int = Field(2, ge=1, le=60, description="The party is on the last.")
    lines: int = Field(2, ge=1, le=12, description="In each talk.")
    talk_chance: float = Field(0.5, ge=0, le=1, description="That two who are in the same place talk.")
    plans: bool = True
    reflection: bool = True
    threshold: int = Field(40, ge=1)


@dataclass
class _Person:
    agent: Agent
    haunt: str
    told: dict[str, str] = field(default_factory=dict)
    """For each piece of news, the line that first told them."""
    place: str = _HOME


class _Town:
    def __init__(self, run: Run[Settings]) -> None:
        self.run, self.words = run, words("town")
        public = self.words["places"]
        self.people = [
            _Person(run.agent(own.name, own, self.words["rules"]), public[number % len(public)])
            for number, own in enumerate(cast(plain_selves(self.words["people"]), run.settings.agents))
        ]
        self.party_day = self.words["days"][(run.settings.days - 1) % 7]
        self.talks: list[tuple[int, int, int]] = []
        self._last_talk: dict[frozenset[int], int] = {}
        for person, news in zip(self.people, _NEWS, strict=False):
            person.told[news] = self.news(news, "own")
            person.agent.observe(person.told[news], 9)

    def news(self, name: str, wording: str) -> str:
        host, candidate = (person.agent.name for person in self.people[:2])
        return str(self.words["news"][name][wording].format(host=host, candidate=candidate, day=self.party_day))

    def plan(self, person: _Person, now: str, kind: str) -> None:
        if self.run.settings.plans:
            request = self.words["asks"][kind].format(now=now)
            plan = person.agent.say(request, f"I will be at {person.haunt}.", recall=3, tokens=40, start="I will be at")
            person.agent.brief = f"Your plan for today: {plan}"
            self.run.event(kind, f"{person.agent.name} plans: {plan}", person.agent.name)

    def move(self, person: _Person, now: str, is_party: bool) -> None:
        places = {place: place for place in (_HOME, *self.words["places"])}
        weights = dict.fromkeys(places, 1.0) | {person.haunt: 4}
        if is_party and "party" in person.told and self.run.settings.plans:
            weights[_PARTY_PLACE] = 12
        person.place = person.agent.decide(self.words["asks"]["where"].format(now=now), places, weights, recall=2)

    def pairs(self, luck: Random) -> list[tuple[int, int]]:
        found, waiting = [], dict[str, int]()
        for number in luck.sample(range(len(self.people)), len(self.people)):
            place = self.people[number].place
            if (other := waiting.pop(place, None)) is None:
                waiting[place] = number
                continue
            is_fresh = self.run.turn - self._last_talk.get(frozenset((number, other)), -99) >= _TALK_AGAIN_AFTER
            if luck.random() < self.run.settings.talk_chance and place != _HOME and is_fresh:
                found.append((other, number))
        return found

    def talk(self, pair: tuple[int, int], now: str) -> None:
        self.talks.append((self.run.turn, *pair))
        self._last_talk[frozenset(pair)] = self.run.turn
        self.run.event("talk", agent=self.people[pair[0]].agent.name, other=self.people[pair[1]].agent.name)
        said, weightiest = "", dict.fromkeys(pair, 0)
        for turn in range(self.run.settings.lines):
            speaker, listener = pair[turn % 2], pair[1 - turn % 2]
            said, importance = self._speak(self.people[speaker], self.people[listener], said)
            weightiest[listener] = max(importance, weightiest[listener])
        for number, importance in weightiest.items():
            if importance >= _WORTH_A_NEW_PLAN:
                self.plan(self.people[number], now, "replan")

    def _speak(self, speaker: _Person, listener: _Person, heard: str) -> tuple[str, int]:
        name, other, asks = speaker.agent.name, listener.agent.name, self.words["asks"]
        luck = self.run.random(f"{name} gossips")
        gossip = luck.choice([*speaker.told, "neither"])
        request = asks["reply" if heard else "greet"].format(name=other, place=speaker.place, heard=heard)
        line = speaker.agent.say(request, self.news(gossip, "line"), recall=3)
        self.run.event("speech", f"{name} to {other}, at {speaker.place}: “{line}”", name, other=other)
        for news in (one for one in speaker.told if one not in listener.told):
            if self.run.tells(line, self.news(news, "gist"), gossip == news):
                listener.told[news] = f"{name}: “{line}”"
                self.run.event("told", f"{other} now knows of the {news}, from {name}", other, news=news, line=line)
        return line, listener.agent.observe(f'{name} told me: "{line}"')

    def says_yes(self, person: _Person, news: str) -> bool:
        truth = "yes" if news in person.told else "no"
        yes = person.agent.weigh(self.news(news, "ask"), {"yes": "Yes", "no": "No"}, truth, recall=3)["yes"]
        return yes > 0.5 if yes != 0.5 else self.run.random("ties").random() < 0.5

    def by_coin(self, luck: Random) -> float:
        knowing = {0}
        for _, *pair in self.talks:
            if knowing.intersection(pair) and luck.random() < 0.5:
                knowing.update(pair)
        return len(knowing) / len(self.people)


def play(run: Run[Settings]) -> None:
    town, days = _Town(run), run.settings.days
    told_in_time: dict[str, bool] = {}
    came: set[str] = set()
    for step in run.turns(days * _HOURS):
        day, hour = step // _HOURS, _FIRST_HOUR + step % _HOURS
        now, is_party = f"{town.words['days'][day % 7]}, {hour}:00", day == days - 1 and hour in _PARTY_HOURS
        for person in town.people:
            if hour == _FIRST_HOUR:
                town.plan(person, now, "plan")
            town.move(person, now, is_party)
        for person in town.people[1:] if is_party else ():
            name = person.agent.name
            if name not in came:
                told_in_time[name] = "party" in person.told
            if person.place == _PARTY_PLACE and name not in came:
                came.add(name)
                run.event("came", f"{name} comes to the party{'' if told_in_time[name] else ', by chance'}", name)
        for pair in town.pairs(run.random("pairs")):
            town.talk(pair, now)
        if run.settings.reflection:
            for person in town.people:
                person.agent.reflect(run.settings.threshold, insights=2, revise=False)
        places: dict[str, list[str]] = {place: [] for place in (*town.words["places"], _HOME)}
        for person in town.people:
            note = " (knows of the party)" if "party" in person.told else ""
            places[person.place].append(person.agent.name + note)
        run.show(f"{now}: the party" if is_party else now, places)
    for name, were_told in (("came", True), ("came_untold", False)):
        run.measure(name, [guest in came for guest, told in told_in_time.items() if told == were_told])
    _interview(run, town)


def _interview(run: Run[Settings], town: _Town) -> None:
    people, cards = town.people, {}
    answers = {news: [town.says_yes(person, news) for person in people] for news in (*_NEWS, "invented")}
    for news in _NEWS:
        knowing = [person for person, yes in zip(people, answers[news], strict=True) if yes and news in person.told]
        cards[f"Who knows of the {news}, and how"] = [f"{one.agent.name}, from {one.told[news]}" for one in knowing]
        run.measure(f"knows_{news}", len(knowing) / len(people))
    run.show("The interviews", cards)
    run.measure("told_party", ["party" in person.told for person in people])
    untold = [yes for person, yes in zip(people, answers["party"], strict=True) if "party" not in person.told]
    run.measure("claims_untold", untold)
    run.measure("claims_invented", answers["invented"])
    luck = run.random("coin")
    run.measure("coin_party", fmean(town.by_coin(luck) for _ in range(_TOSSES)))
    run.measure("pairs_met", 2 * len({frozenset(pair) for _, *pair in town.talks}) / len(people) / (len(people) - 1))
