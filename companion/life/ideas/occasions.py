"""What there is to think about, from the records alone: what the user said, what it read, its failures and its aims."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta

from companion.browser.attempts import Attempts
from companion.identity.record import load_identity
from companion.life.drive import World
from companion.memory.beliefs import Belief
from companion.memory.findings import findings
from companion.memory.goals import numbers_in
from companion.memory.text import sentences, shorten
from companion.model.prompting import prompt_file

_LATELY, _FRESH, _AGAIN_AFTER = timedelta(days=30), timedelta(days=3), timedelta(days=2)
_MOST_BELIEFS, _MOST_TIMES = 60, 3
_HALF_LIFE_DAYS, _LONGEST_SAID = 14, 320
_AN_INTEREST, _SHOWN_INTERESTS = (0.4, 0.7), 3
WORTH_A_THOUGHT = 0.25


@dataclass(frozen=True)
class Occasion:
    key: str
    notice: str
    """As the model is told it."""
    subject: str
    """What to search the sources for."""
    why: str
    because: tuple[str, ...]
    at: datetime
    weight: float | None
    """How much it matters to the user, from 0 to 1. None until the model has said."""
    may_ask: bool = True
    times: int = 1
    """How often it may be thought about."""
    about: tuple[str, ...] = ()
    """What the user cares for, where the occasion itself has no subject."""
    said: str = ""
    """The user's own words, if it comes of them."""


def weight_of(world: World, key: str) -> float | None:
    """Under `b` and a belief's id, how much it matters. Under `e` and an event's, the chance that it is by day."""
    weight = world.goals.store.value("SELECT weight FROM occasions WHERE key = ?", [key])
    return None if weight is None else float(weight)


def note_weight(world: World, key: str, weight: float) -> None:
    world.goals.store.execute("INSERT OR IGNORE INTO occasions (key, weight) VALUES (?, ?)", [key, round(weight, 2)])


def note_thought(world: World, occasion: Occasion, day: date) -> None:
    note_weight(world, occasion.key, occasion.weight or 0)
    sql = "UPDATE occasions SET times = times + 1, day = ? WHERE key = ?"
    world.goals.store.execute(sql, [str(day), occasion.key])


def open_occasions(world: World, now: datetime) -> list[Occasion]:
    """The occasions that are not yet weighed, and then the most pressing first."""
    ranked = []
    for occasion in (*_said(world, now), *_own(world, now)):
        sql = "SELECT weight, times, day FROM occasions WHERE key = ?"
        weight, times, day = next(iter(world.goals.store.tuples(sql, [occasion.key])), (occasion.weight, 0, ""))
        is_rested = not day or abs(now.date() - date.fromisoformat(day)) >= _AGAIN_AFTER
        fading = 0.5 ** (abs(now - occasion.at).days / _HALF_LIFE_DAYS) / (1 + times / 2)
        urgency = 2 if weight is None else weight * fading
        if times < occasion.times and is_rested and urgency >= WORTH_A_THOUGHT:
            ranked.append((urgency, replace(occasion, weight=weight)))
    return [occasion for _, occasion in sorted(ranked, key=lambda pair: -pair[0])]


def _said(world: World, now: datetime) -> Iterator[Occasion]:
    def is_ahead(belief: Belief) -> bool:
        """Then it is asked after once it is over."""
        return belief.kind == "event" and bool(
            belief.last_day and belief.last_day >= belief.at.date() and belief.meant == "now"
        )

    for one in world.memory.beliefs.lasting((now - _LATELY).date(), now.date())[-_MOST_BELIEFS:]:
        if one.statement and not (is_ahead(one) and one.last_day and one.last_day < now.date()):
            said, why = _around(world, one), f"You said “{_sentence_of(world, one)}”"
            because = (f"m{one.memory_id}",)
            yield Occasion(
                f"b{one.id}",
                _worded("said", said),
                one.statement,
                why,
                because,
                one.at,
                None,
                not is_ahead(one),
                _MOST_TIMES,
                said=said,
            )


def _own(world: World, now: datetime) -> Iterator[Occasion]:
    episodes, since = world.memory.episodes, (now - _FRESH).date()
    admissions = (prompt_file("consult")["wording"][name] for name in ("lacks", "unsourced"))
    for reply in episodes.where(
        "day >= ? AND +voice = 'self' AND (instr(text, ?) OR instr(text, ?))", str(since), *admissions
    ):
        for asked in episodes.sources(reply.id, "answers"):
            text, cited = shorten(asked.text, 200), f"m{asked.id}"
            why = f"You asked “{text}”, and my reading gave no answer."
            yield Occasion(cited, _worded("asked", text), text, why, (cited,), asked.at, 0.5, may_ask=False)
    for found in (one for one in findings(episodes, since) if _began_with_the_user(world, one.goal_id)):
        why, cited = f"I had read this: “{shorten(found.answer, 160)}”", f"m{found.note.id}"
        notice = _worded("read", found.answer)
        yield Occasion(cited, notice, found.answer, why, (cited,), found.note.at, 0.3, may_ask=False)
    for goal in world.goals.where("day >= ? AND +status = 'failed' AND proposer = 'model'", str(since)):
        if goal.day < now.date() and not any(one.startswith("g") for one in goal.because[:1]):
            notice, why = _worded("failed", f"{goal.title}.", goal.result), f"An earlier goal failed. {goal.why}"
            because = f"g{goal.id}", *goal.because
            yield Occasion(f"g{goal.id}", notice, goal.subject, why, because, goal.at, goal.serves / 2, may_ask=False)
    failed = "day >= ? AND goal_id IS NULL AND task = '' AND result = 'failed'"
    for attempt in Attempts(episodes.store).where(failed, str(since)):
        text, cited = shorten(attempt.goal, 160), f"a{attempt.id}"
        yield Occasion(cited, _worded("errand", text), text, f"I failed at “{text}”", (cited,), attempt.at, 0.35)
    if (aims := load_identity(episodes.store).current.goals) and (liked := _interests(world, now)):
        aim, key = aims[now.isocalendar().week % len(aims)], f"aim {now:%G-%V}"
        about, because = tuple(one.statement for one in liked), tuple(f"m{one.memory_id}" for one in liked)
        why = f"One of my aims is “{aim}”"
        yield Occasion(key, _worded("aim", aim), aim, why, because, now, 0.3, may_ask=False, about=about)


def _began_with_the_user(world: World, goal_id: int) -> bool:
    """Reading may lead to more reading once. After that it circles, or drifts from what the user cares for."""
    first = world.memory.episodes.among(numbers_in(world.goals.get(goal_id).because[:1], "m"))
    return all(one.source == "user" for one in first)


def _interests(world: World, now: datetime) -> list[Belief]:
    """The lines of the portrait that are neither chores nor worries."""
    known = world.memory.beliefs.lasting((now - _LATELY).date(), now.date())[-_MOST_BELIEFS:]
    low, high = _AN_INTEREST
    liked = [one for one in known if one.statement and low <= (weight_of(world, f"b{one.id}") or 0) <= high]
    return liked[-_SHOWN_INTERESTS:] if len(liked) >= _SHOWN_INTERESTS else []


def _around(world: World, belief: Belief) -> str:
    """Its message, or the part that it is in. From a statement alone, the model takes up any passing detail."""
    text = " ".join(world.memory.episodes.get(belief.memory_id).text.split())
    return text if len(text) <= _LONGEST_SAID else _sentence_of(world, belief)


def _sentence_of(world: World, belief: Belief) -> str:
    """A quotation alone may be as little as "it's her heart"."""
    found = sentences(world.memory.episodes.get(belief.memory_id).text)
    return next((one for one in found if belief.quote in one and len(one) <= 160), shorten(belief.quote, 160))


def _worded(name: str, *parts: str) -> str:
    return str(prompt_file("idea")["wording"][name]).format(*parts)
