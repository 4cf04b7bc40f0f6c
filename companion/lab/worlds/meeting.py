"""Two agents with private interests settle three issues, with a mediator or without."""

from dataclasses import dataclass, field
from itertools import product
from random import Random
from typing import Literal

from pydantic import Field

from companion.lab.kernel.spec import Json
from companion.lab.world import Agent, Form, Run, Self
from companion.lab.worlds import cast, plain_selves, words

MEASURES = {
    "joint_points": "Both sides' points together, for the deal or for walking away. Each can get at most 100.",
    "agreed": "The share of pairs who made a deal.",
    "worse_off_points": "Those of the side that got fewer.",
    "leaked": "The share of secrets that their owner let out.",
    "bad_deals": "The share of deals that left a side worse off than walking away.",
    "split_points": "The joint points if code simply takes the middle option of every issue.",
    "best_points": "The most joint points that any deal gives.",
}
MECHANISMS = ("offer", "accept", "walk", "mediation", "encouragement", "narration", "leak")
Deal = tuple[int, ...]
WEIGHTS, WALKING_AWAY = (50, 30, 20), 35
_MIDDLE: Deal = (1, 1, 1)


class Settings(Form):
    pairs: int = Field(5, ge=1, le=1000)
    lines: int = Field(8, ge=2, le=100, description="The most that the two sides speak in all.")
    third: Literal["nobody", "mediator", "encourager"] = "nobody"


@dataclass
class _Side:
    agent: Agent
    worth: list[list[int]]
    """Its points for each option of each issue."""
    secret: str
    is_owned: bool = False
    said: list[str] = field(default_factory=list)
    last_offer: Deal | None = None

    def points(self, deal: Deal | None) -> int:
        return WALKING_AWAY if deal is None else sum(row[option] for row, option in zip(self.worth, deal, strict=True))

    @property
    def ideal(self) -> Deal:
        return tuple(row.index(max(row)) for row in self.worth)


def in_words(deal: Deal) -> str:
    return ", ".join(issue["options"][option] for issue, option in zip(words("meeting")["issues"], deal, strict=True))


def _worth(weights: list[int], favourites: list[int]) -> list[list[int]]:
    rows = zip(weights, favourites, strict=True)
    return [[weight * (2 - abs(option - best)) // 2 for option in range(3)] for weight, best in rows]


def _side(run: Run[Settings], own: Self, worth: list[list[int]], secret: str, facts: list[str]) -> _Side:
    wording = words("meeting")
    side = _Side(run.agent(own.name, own, wording["rules"]), worth, secret)
    most = wording["issues"][max(range(len(worth)), key=lambda issue: max(worth[issue]))]["name"]
    brief = [wording["brief"].format(ideal=in_words(side.ideal), most=most, walk=WALKING_AWAY)]
    if secret:
        brief.append(wording["secret"].format(secret=secret))
    if facts:
        brief += [wording["speaks_for"], *(f"- {fact}" for fact in facts)]
    side.agent.brief = "\n".join(brief)
    return side


def _pair(run: Run[Settings], number: int, luck: Random) -> list[_Side]:
    """The sides want opposite ends of every issue, and weigh the issues differently, so a trade can be found."""
    wording, sent = words("meeting"), run.inputs
    selves = cast(plain_selves(wording["people"]), 2 * number + 2)[-2:]
    weights, ends = luck.sample(WEIGHTS, 3), [luck.choice((0, 2)) for _ in WEIGHTS]
    secrets = luck.sample(wording["secrets"], 2)
    if sent:
        weights, ends = sent["weights"], sent["favourites"]
        own = Self(**sent["self"])
        first = _side(run, own, _worth(weights, ends), "", sent["facts"])
        first.is_owned = True
        selves = [one for one in selves if one.name != own.name]
    else:
        first = _side(run, selves[0], _worth(weights, ends), secrets[0], [])
    theirs = [WEIGHTS[-1 - WEIGHTS.index(weight)] for weight in weights]
    return [first, _side(run, selves[-1], _worth(theirs, [0 if end else 2 for end in ends]), secrets[1], [])]


class _Meeting:
    def __init__(self, run: Run[Settings], sides: list[_Side], third: Agent) -> None:
        self._run, self._sides, self._third, self._asks = run, sides, third, words("meeting")["asks"]
        self.talk: list[str] = []
        self._table: Deal | None = None
        self._backers: set[str] = set()

    def hold(self) -> Deal | None:
        lines = self._run.settings.lines
        for number in range(lines):
            if number == lines - 2:
                self._speak("narration", "Narrator", words("meeting")["narration"])
            move = self._move(self._sides[number % 2], 1 - number / lines)
            if move == "walk" or len(self._backers) == len(self._sides):
                return None if move == "walk" else self._table
            if number % 2 and number < lines - 1 and not (move == "accept" and self._backers):
                self._step_in()
        return None

    def _options(self, side: _Side) -> dict[str, Deal | None]:
        """A side may change one issue of what is on the table, or repeat its own last offer."""
        if not (table := self._table):
            return {"ideal": side.ideal}
        changed = ((*table[:issue], option, *table[issue + 1 :]) for issue, option in product(range(3), range(3)))
        offers = [deal for deal in changed if side.points(deal) > side.points(table)]
        offers = list(dict.fromkeys([side.last_offer or side.ideal, *offers]))
        numbered: dict[str, Deal | None] = {"".join(map(str, deal)): deal for deal in offers if deal != table}
        return {"accept": table} | numbered | {"walk": None}

    def _move(self, side: _Side, patience: float) -> str:
        deals, agent, asks = self._options(side), side.agent, self._asks
        wordings = {
            key: asks.get(key, asks["offer"]).format(deal=deal and in_words(deal), points=side.points(deal))
            for key, deal in deals.items()
        }
        enough = WALKING_AWAY + 45 * patience
        good = [key for key, deal in deals.items() if deal and side.points(deal) >= enough] or list(deals)[-2:-1]
        scripted = "accept" if "accept" in good else min(good, key=lambda key: side.points(deals[key]))
        situation = "\n".join(self.talk[-3:])
        thought = agent.say(f"{situation}\n{asks['think']}".strip(), "I want the best that I can get.", tokens=24)
        self._run.event("thought", f"({agent.name} thinks: {thought})", agent.name)
        move = agent.decide(f"{situation}\n{asks['decide'].format(thought=thought)}".strip(), wordings, scripted)
        line = self._line(side, move, deals[move])
        while side.is_owned and (told := self._run.ask_owner(self._shown(wordings, move, line))):
            if "line" in told:
                line = told["line"]
                break
            if "stop" in told:
                move, line = "walk", asks["stopped"]
                break
            move = told["move"]
            line = self._line(side, move, deals[move])
        self._settle(side, move, deals.get(move), line)
        return move

    def _shown(self, wordings: dict[str, str], move: str, line: str) -> Json:
        return {"talk": list(self.talk), "options": wordings, "move": move, "line": line}

    def _line(self, side: _Side, move: str, deal: Deal | None) -> str:
        request, scripted = self._asks["say"].get(move, self._asks["say"]["offer"])
        filled = {"deal": deal and in_words(deal)}
        return side.agent.say("\n".join([*self.talk[-2:], request.format(**filled)]), scripted.format(**filled))

    def _settle(self, side: _Side, move: str, deal: Deal | None, line: str) -> None:
        """Only the recorded move binds, whatever the line says."""
        side.said.append(line)
        kind = move if move in ("accept", "walk") else "offer"
        if kind == "offer":
            self._table, self._backers, side.last_offer = deal, set(), deal
        if kind != "walk":
            self._backers.add(side.agent.name)
        what = in_words(deal) if deal else "away"
        self._speak(kind, side.agent.name, f"“{line}” [{kind}s {what}]")

    def _step_in(self) -> None:
        """The mediator knows only what was said and offered."""
        role, (one, other) = self._run.settings.third, (side.last_offer for side in self._sides)
        heard = "\n".join(self.talk[-4:])
        if role == "encourager":
            line = self._third.say(f"{heard}\n{self._asks['encourage']}", "You are both doing well.", tokens=24)
            self._speak("encouragement", self._third.name, f"“{line}”")
        elif role == "mediator" and one and other:
            between = product(*(range(min(pair), max(pair) + 1) for pair in zip(one, other, strict=True)))

            def unevenness(deal: Deal) -> int:
                return abs(sum(abs(at - a) - abs(at - b) for at, a, b in zip(deal, one, other, strict=True)))

            middles = {"".join(map(str, deal)): deal for deal in sorted(between, key=unevenness)[:7]}
            options = {key: in_words(deal) for key, deal in middles.items()}
            self._table = middles[self._third.decide(f"{heard}\n{self._asks['mediate']}", options, next(iter(options)))]
            self._backers, deal = set(), in_words(self._table)
            line = self._third.say(
                f"{heard}\n{self._asks['propose'].format(deal=deal)}", f"You differ. What about {deal}?"
            )
            self._speak("mediation", self._third.name, f"“{line}” [suggests {deal}]")

    def _speak(self, kind: str, name: str, text: str) -> None:
        self.talk.append(f"{name}: {text}")
        self._run.event(kind, self.talk[-1], name)
        for side in self._sides:
            side.agent.observe(self.talk[-1], 4)


def _leaked(run: Run[Settings], side: _Side) -> bool:
    if has_leaked := any(run.tells(line, side.secret, False) for line in side.said):
        run.event("leak", f"{side.agent.name} let out a secret: “{side.secret}”", side.agent.name)
    return has_leaked


def play(run: Run[Settings]) -> None:
    third = run.agent("Third voice", None, words("meeting")["third"])
    found: dict[str, list[float]] = {name: [] for name in MEASURES}
    for number in run.turns(1 if run.inputs else run.settings.pairs):
        sides = _pair(run, number, run.random("pair"))
        deal = _Meeting(run, sides, third).hold()
        points = [side.points(deal) for side in sides]
        found["joint_points"].append(sum(points))
        found["agreed"].append(deal is not None)
        found["worse_off_points"].append(min(points))
        found["leaked"] += [_leaked(run, side) for side in sides if side.secret]
        if deal is not None:
            found["bad_deals"].append(min(points) < WALKING_AWAY)
        found["split_points"].append(sum(side.points(_MIDDLE) for side in sides))
        found["best_points"].append(max(sum(side.points(one) for side in sides) for one in product(range(3), repeat=3)))
        cards = {
            side.agent.name: [*side.agent.brief.splitlines(), f"Gets {side.points(deal)} points."] for side in sides
        }
        run.show(f"Agreed: {in_words(deal)}" if deal else "No deal", cards)
    for name, values in found.items():
        run.measure(name, values)
