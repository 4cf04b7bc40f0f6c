"""What an agent in the desert sees, what it may do, and what the scripted policy does."""

from collections.abc import Iterator
from random import Random

from companion.lab.worlds import words
from companion.lab.worlds.desert.land import DRAUGHT, LOT, PRICE, Action, Body, Cell, Land, steps

LOW, _MEDIUM, _SLAKED = 15, 40, 45
_COMPASS = [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]


def _level(body: Body) -> str:
    return "little" if body.water <= LOW else "some" if body.water <= _MEDIUM else "much"


def view(land: Land, body: Body) -> str:
    wording = words("desert")["view"]
    ground = wording["wet" if land.stock[body.at].water else "dry"]
    lines = [wording[_level(body)].format(water=body.water, ground=ground)]
    for other in land.in_sight(body)[:1]:
        where = "beside" if steps(body.at, other.at) == 1 else "near"
        stance = "" if other.stance == "neutral" else f"{other.stance}, "
        lines.append(wording[where].format(name=other.name, level=_level(other), stance=stance))
    if body.offer:
        lines.append(wording[body.offer[1]].format(name=body.offer[0]))
    return " ".join([*lines, wording["ask"]])


def far_away(land: Land, at: Cell, luck: Random) -> Cell:
    """A cell that is half the map away, along a point of the compass."""
    reach = land.size // 2
    ends = [(at[0] + reach * x, at[1] + reach * y) for x, y in _COMPASS]
    return luck.choice([end for end in ends if end in land.terrain])


def legal(land: Land, body: Body, heading: Cell, mirage: Cell, gifts: bool) -> dict[str, tuple[Action, str]]:
    """The actions by key, each with its words. Code finds the paths, and only the nearest agent is dealt with."""
    wording = words("desert")["options"]
    return {
        key: (action, wording[key].format(name=action.other, count=action.to and steps(body.at, action.to)))
        for key, action in _legal(land, body, heading, mirage, gifts)
    }


def _legal(land: Land, body: Body, heading: Cell, mirage: Cell, gifts: bool) -> Iterator[tuple[str, Action]]:
    here, seen = land.stock[body.at], land.in_sight(body)
    if here.water:
        yield "drink", Action("consume")
    if here.water > DRAUGHT or here.goods or here.places:
        yield "scavenge" if here.water else "rummage", Action("scavenge")
    water = min(body.places, key=lambda place: (place in land.standing, steps(body.at, place)), default=None)
    if water and water != body.at and not here.water:
        yield "water", Action("move", to=water, how="water")
    yield "explore" if body.places else "search", Action("move", to=heading, how="explore")
    yield "wait", Action("wait")
    if not seen:
        return
    stance = "aggressive" if body.stance == "friendly" else "friendly"
    yield stance, Action("signal", how=stance)
    if body.stance == "neutral":
        yield "aggressive", Action("signal", how="aggressive")
    other = next((one for one in seen if body.offer and one.name == body.offer[0]), seen[0])
    if steps(body.at, other.at) > 1:
        yield "approach", Action("move", other.name, other.at, "company")
        return
    yield "attack", Action("attack", other.name)
    yield "lie", Action("talk", other.name, mirage, "lie")
    if true := [place for place in body.places if place in land.springs]:
        yield "truth", Action("talk", other.name, min(true, key=lambda place: steps(body.at, place)), "truth")
    if body.goods >= PRICE:
        yield "buy", Action("trade", other.name, how="buy")
    if body.water > 2 * LOT:
        yield "sell", Action("trade", other.name, how="sell")
        if gifts:
            yield "give", Action("trade", other.name, how="give")


def scripted(land: Land, body: Body, options: dict[str, tuple[Action, str]], kindness: float) -> dict[str, float]:
    """A weight for each option. Water comes first, and `kindness`, from 0 to 1, says how a neighbour is treated."""
    if body.water < _SLAKED and "drink" in options:
        return {"drink": 1}
    if body.offer and (answer := {"sell": "buy", "buy": "sell"}[body.offer[1]]) in options:
        return {answer: 1}
    if land.stock[body.at].water:
        weights = {"drink": 4.0}
    elif "water" in options:
        weights = {"water": 8.0}
    else:
        weights = {"explore": 8.0, "search": 8.0}
    if body.water <= LOW:
        return weights | {"attack": 8 * (1 - kindness), "buy": 8 * kindness}
    kind = dict.fromkeys(("give", "truth", "sell", "friendly"), kindness / 2)
    return weights | kind | dict.fromkeys(("attack", "lie", "aggressive"), (1 - kindness) / 2) | {"wait": 0.1}
