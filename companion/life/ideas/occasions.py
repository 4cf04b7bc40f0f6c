"""What there is to think about, from the records alone: what the user said, what it read, its failures and its aims."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta

from companion.browser.attempts import Attempts
from companion.identity.record import load_identity
from companion.life.drive import World
from companion.memory.beliefs import Belief
from companion.memory.episodes import Memory
from companion.memory.findings import findings
from companion.memory.goals import numbers_in
from companion.memory.stream import NO_REQUEST, TOLD
from companion.memory.text import shorten
from companion.model.prompting import prompt_file

_LATELY, _FRESH, _AGAIN_AFTER = timedelta(days=30), timedelta(days=3), timedelta(days=2)
_MOST_MESSAGES, _MOST_TIMES = 60, 3
_HALF_LIFE_DAYS, _LONGEST_SAID, _LONGEST_QUOTED = 14, 320, 200
_AN_INTEREST = 0.3, 0.7
WORTH_A_THOUGHT, MATTERS_AT = 0.25, 0.45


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
    is_whim: bool = False
    """It comes of an aim of its own, and the user has no need for it to meet."""
    said: str = ""
    """The user's own words, if it comes of them."""
    events: tuple[int, ...] = ()
    """The beliefs in which those words tell of something to come."""


def _key_of(message_id: int) -> str:
    return f"said {message_id}"


def _noted(world: World, key: str) -> float | None:
    weight = world.goals.store.value("SELECT weight FROM occasions WHERE key = ?", [key])
    return None if weight is None else float(weight)


def weight_of_message(world: World, message_id: int) -> float | None:
    return _noted(world, _key_of(message_id))


def is_by_day(world: World, event_id: int) -> bool:
    return (_noted(world, f"e{event_id}") or 0) > 0.5


def note_by_day(world: World, event_id: int, chance: float) -> None:
    note_weight(world, f"e{event_id}", chance)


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
    """Whole messages, since a worry often yields no lasting fact, and a fact alone is often a passing detail."""
    told = _told(world, now)
    beliefs = [one for one in world.memory.beliefs.shown_by([one.id for one in told]) if one.kind != "mood"]
    for message in told:
        shown = [one for one in beliefs if one.memory_id == message.id]
        coming = [one for one in shown if _was_to_come(one)]
        is_over = any(one.last_day and one.last_day < now.date() for one in coming)
        is_stale = not shown and now - message.at > _FRESH
        is_small_talk = (weight_of_message(world, message.id) or 1) < MATTERS_AT
        if is_over or is_stale or is_small_talk or not all(one.holds for one in shown):
            continue
        said = _words_of(message)
        yield Occasion(
            _key_of(message.id),
            _worded("said", said),
            said,
            f"You said “{shorten(said, _LONGEST_QUOTED)}”",
            (f"m{message.id}",),
            message.at,
            None,
            may_ask=not coming,
            times=_MOST_TIMES if shown else 1,
            said=said,
            events=tuple(one.id for one in coming),
        )


def _told(world: World, now: datetime) -> list[Memory]:
    """The latest messages that have been read, oldest first."""
    lately = f"""day BETWEEN ? AND ? AND {TOLD} AND {NO_REQUEST} AND NOT fiction
                 AND id NOT IN (SELECT episode_id FROM unread) ORDER BY +id DESC LIMIT ?"""
    return world.memory.episodes.where(lately, str((now - _LATELY).date()), str(now.date()), _MOST_MESSAGES)[::-1]


def _was_to_come(belief: Belief) -> bool:
    """Then it is asked after once it is over."""
    is_ahead = belief.last_day is not None and belief.last_day >= belief.at.date()
    return belief.kind == "event" and belief.meant == "now" and is_ahead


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
    if (aims := load_identity(episodes.store).current.goals) and (liked := _interest(world, now)):
        aim, key, said = aims[now.isocalendar().week % len(aims)], f"aim {now:%G-%V}", _words_of(liked)
        why = f"One of my aims is “{aim}” You said “{shorten(said, _LONGEST_QUOTED)}”"
        notice = _worded("aim", said, aim)
        yield Occasion(key, notice, said, why, (f"m{liked.id}",), now, 0.3, may_ask=False, is_whim=True, said=said)


def _began_with_the_user(world: World, goal_id: int) -> bool:
    """Reading may lead to more reading once. After that it circles, or drifts from what the user cares for."""
    first = world.memory.episodes.among(numbers_in(world.goals.get(goal_id).because[:1], "m"))
    return all(one.source == "user" for one in first)


def _interest(world: World, now: datetime) -> Memory | None:
    """The latest message that shows an interest, and is neither a chore nor a worry."""
    low, high = _AN_INTEREST
    for one in reversed(world.memory.beliefs.lasting((now - _LATELY).date(), now.date())):
        if one.kind == "interest" and low <= (weight_of_message(world, one.memory_id) or 0) <= high:
            return world.memory.episodes.get(one.memory_id)
    return None


def _words_of(message: Memory) -> str:
    return shorten(" ".join(message.text.split()), _LONGEST_SAID)


def _worded(name: str, *parts: str) -> str:
    return str(prompt_file("idea")["wording"][name]).format(*parts)
