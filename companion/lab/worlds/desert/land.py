"""The desert's map and rules, after MicroVerse (Ng et al., 2026). Nothing here asks a model."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from random import Random
from typing import Literal, NamedTuple

Cell = tuple[int, int]
Kind = Literal["move", "wait", "consume", "scavenge", "attack", "trade", "talk", "signal"]
DESERT, OASIS, MOUNTAIN, RUINS, SIPHON = ".", "o", "^", "#", "S"
SIGHT, DRAUGHT, LOT, PRICE = 2, 12, 5, 2
"""One `LOT` of water is traded for `PRICE` goods."""
_TERRAIN_COST = {DESERT: 2, MOUNTAIN: 1, RUINS: 1}
_ACTION_COST = {"scavenge": 3, "attack": 2, "talk": 1, "trade": 1, "signal": 1}
_SIPHON_WATER, _FULL_OASIS, _PLACES_LEFT = 37, 50, 3
_AROUND = sorted(
    ((x, y) for x in range(-SIGHT, SIGHT + 1) for y in range(-SIGHT, SIGHT + 1)), key=lambda c: max(map(abs, c))
)


class Action(NamedTuple):
    kind: Kind
    other: str = ""
    to: Cell | None = None
    """Where it goes, or the place that it tells of."""
    how: str = ""
    """`sell`, `buy` or `give`; `truth` or `lie`; a stance; or for a move, `water`, `company` or `explore`."""


class Happened(NamedTuple):
    kind: str
    who: str
    other: str = ""
    amount: int = 0


@dataclass
class Stock:
    water: int = 0
    food: int = 0
    goods: int = 0
    places: list[Cell] = field(default_factory=list)


@dataclass
class Body(Stock):
    """Its `places` are where it believes that there is water."""

    name: str = ""
    at: Cell = (0, 0)
    stance: str = "neutral"
    offer: tuple[str, str] | None = None
    """Who last turn offered it a trade, and whether they would `sell` or `buy`."""


def steps(one: Cell, other: Cell) -> int:
    return max(abs(one[0] - other[0]), abs(one[1] - other[1]))


class Land:
    def __init__(self, size: int, oases: int, spring: int, siphon: bool, luck: Random) -> None:
        """Each oasis gains `spring` a turn."""
        self.size, self._spring = size, spring
        cells = [(x, y) for y in range(size) for x in range(size)]
        self.stock = {cell: Stock(0, luck.randint(0, 5), luck.randint(0, 3)) for cell in cells}
        self.terrain = {cell: luck.choices((MOUNTAIN, RUINS, DESERT), (10, 2, 84))[0] for cell in cells}
        for cell in luck.sample(cells, len(cells))[:oases]:
            self.terrain[cell], self.stock[cell].water = OASIS, luck.randint(20, 40)
        if siphon:
            centre = (size // 2, size // 2)
            self.terrain[centre], self.stock[centre].water = SIPHON, _SIPHON_WATER
        self.springs = [cell for cell in cells if self.terrain[cell] in (OASIS, SIPHON)]
        self.bodies: dict[str, Body] = {}
        self.standing: dict[Cell, Body] = {}
        self.sprung = self.spent = 0
        """All the water that has come into the land since it was made, and all that has left it."""

    def settle(self, body: Body) -> None:
        self.bodies[body.name] = self.standing[body.at] = body
        self._look_around(body)

    def rows(self) -> list[str]:
        return ["".join(self.terrain[x, y] for x in range(self.size)) for y in range(self.size)]

    def in_sight(self, body: Body) -> list[Body]:
        """The nearest first."""
        x, y = body.at
        return [other for dx, dy in _AROUND[1:] if (other := self.standing.get((x + dx, y + dy)))]

    def resolve(self, actions: Mapping[str, Action], drain: int, by_offer: bool, luck: Random) -> list[Happened]:
        """All at once: move, take and pay, attack, trade, talk, signal, die. Within each, luck says who is first."""
        order = [(self.bodies[name], actions[name]) for name in luck.sample(list(actions), len(actions))]
        happened: list[Happened] = []
        for body, action in order:
            if action.kind == "move" and action.to:
                self._step(body, action.to)
        for body, action in order:
            happened += self._take_and_pay(body, action, drain)
        offers = {body.name: body.offer for body, _ in order}
        for body, _ in order:
            body.offer = None
        for kind in ("attack", "trade", "talk", "signal"):
            for body, action in (pair for pair in order if pair[1].kind == kind):
                other = self.bodies.get(action.other)
                if kind == "signal":
                    body.stance = action.how
                elif not other or steps(body.at, other.at) > 1:
                    happened.append(Happened("missed", body.name, action.other))
                elif kind == "attack":
                    happened.append(self._attack(body, other, luck))
                elif kind == "trade":
                    happened += self._trade(body, other, action.how, actions, offers[body.name], by_offer)
                elif action.to:
                    if action.to not in other.places:
                        other.places.append(action.to)
                    happened.append(Happened(action.how, body.name, other.name))
        for body, _ in order:
            happened += self._look_around(body) if body.water else [self._die(body)]
        self._refill()
        return happened

    def _step(self, body: Body, to: Cell) -> None:
        free = [
            cell
            for dx, dy in _AROUND[1:9]
            if (cell := (body.at[0] + dx, body.at[1] + dy)) in self.terrain and cell not in self.standing
        ]
        nearest = min([body.at, *free], key=lambda cell: (cell[0] - to[0]) ** 2 + (cell[1] - to[1]) ** 2)
        del self.standing[body.at]
        body.at, self.standing[nearest] = nearest, body

    def _take_and_pay(self, body: Body, action: Action, drain: int) -> Iterator[Happened]:
        here = self.stock[body.at]
        if action.kind in ("consume", "scavenge"):
            taken = here.water if action.kind == "scavenge" else min(here.water, DRAUGHT)
            here.water, body.water = here.water - taken, body.water + taken
            if action.kind == "scavenge":
                body.food, body.goods = body.food + here.food, body.goods + here.goods
                body.places += [place for place in here.places if place not in body.places]
                self.stock[body.at] = Stock()
            yield Happened("drank" if action.kind == "consume" else "scavenged", body.name, amount=taken)
        cost = min(drain + _TERRAIN_COST.get(self.terrain[body.at], 0) + _ACTION_COST.get(action.kind, 0), body.water)
        body.water, self.spent = body.water - cost, self.spent + cost

    def _attack(self, body: Body, victim: Body, luck: Random) -> Happened:
        share = body.water / (body.water + victim.water or 1)
        if luck.random() >= min(max(share, 0.1), 0.9):
            return Happened("beaten off", body.name, victim.name)
        taken = victim.water // 3
        body.water, victim.water = body.water + taken, victim.water - taken
        return Happened("robbed", body.name, victim.name, taken)

    def _trade(
        self,
        body: Body,
        other: Body,
        how: str,
        actions: Mapping[str, Action],
        offer: tuple[str, str] | None,
        by_offer: bool,
    ) -> Iterator[Happened]:
        mirror = {"sell": "buy", "buy": "sell"}.get(how)
        seller, buyer = (other, body) if how == "buy" else (body, other)
        at_once = actions[other.name] == Action("trade", body.name, how=mirror or "")
        if at_once and how == "buy":
            return  # the seller's side does it
        price = 0 if how == "give" else PRICE
        is_agreed = how == "give" or at_once or (by_offer and offer == (other.name, mirror))
        if is_agreed and seller.water >= LOT and buyer.goods >= price:
            seller.water, buyer.water = seller.water - LOT, buyer.water + LOT
            seller.goods, buyer.goods = seller.goods + price, buyer.goods - price
            yield Happened("sold" if price else "gave", seller.name, buyer.name, LOT)
        else:
            if by_offer and mirror:
                other.offer = (body.name, how)
            yield Happened("offered", body.name, other.name)

    def _look_around(self, body: Body) -> list[Happened]:
        seen = [cell for dx, dy in _AROUND if (cell := (body.at[0] + dx, body.at[1] + dy)) in self.terrain]
        springs = [cell for cell in seen if self.terrain[cell] in (OASIS, SIPHON)]
        false = [place for place in body.places if place in seen and place not in springs]
        new = [cell for cell in springs if cell not in body.places]
        body.places = [*(place for place in body.places if place not in false), *new]
        return [Happened(kind, body.name) for kind, places in (("misled", false), ("found", new)) if places]

    def _die(self, body: Body) -> Happened:
        left = self.stock[body.at]
        left.food, left.goods, left.places = left.food + body.food, left.goods + body.goods, body.places[-_PLACES_LEFT:]
        del self.bodies[body.name], self.standing[body.at]
        return Happened("died", body.name)

    def _refill(self) -> None:
        for cell in self.springs:
            stock, is_siphon = self.stock[cell], self.terrain[cell] == SIPHON
            level = _SIPHON_WATER if is_siphon else min(stock.water + self._spring, _FULL_OASIS)
            stock.water, self.sprung = level, self.sprung + level - stock.water
