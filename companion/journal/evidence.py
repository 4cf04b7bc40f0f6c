"""The records that claims cite, by a letter and a number: memory, attempt, goal, skill, revision, piece of a project,
or a day's totals."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from companion.browser.attempts import Attempts
from companion.browser.skills.library import Library
from companion.errors import InputError
from companion.identity.history import revisions
from companion.journal.markdown import unescape
from companion.memory.episodes import Episodes
from companion.memory.goals import Goals
from companion.memory.projects.records import Projects
from companion.memory.text import shorten

_STATUS = {
    "planned": "Not done yet.",
    "running": "Under way.",
    "verified": "The check passed.",
    "failed": "The check failed.",
    "refused": "Given up.",
    "dropped": "Dropped, since its reason had gone.",
    "unknown": "",
}


@dataclass(frozen=True)
class Record:
    summary: str
    """For a footnote."""
    whole: str
    days: frozenset[date]
    passed: frozenset[bool] = frozenset()
    """The results of its checks, if it has any."""


@dataclass(frozen=True)
class Totals:
    messages: int
    errands: int
    errands_passed: int
    goals: int
    goals_passed: int


def totals(episodes: Episodes, day: date) -> Totals:
    store, values = episodes.store, [str(day)]
    errands = "FROM attempts WHERE day = ? AND goal_id IS NULL AND way != 'practice'"
    goals = "FROM goals WHERE day = ? AND +status IN ('verified', 'failed')"
    return Totals(
        store.value("SELECT count(*) FROM episodes WHERE day = ? AND +thread = 'chat' AND voice = 'user'", values),
        *map(int, store.tuples(f"SELECT count(*), total(result IN ('verified', 'confirmed')) {errands}", values)[0]),
        *map(int, store.tuples(f"SELECT count(*), total(status = 'verified') {goals}", values)[0]),
    )


def record(episodes: Episodes, reference: str) -> Record | None:
    """None if there is no such record, or it has been forgotten or corrected."""
    readers = {"m": _memory, "a": _attempt, "g": _goal, "s": _skill, "r": _revision, "p": _piece, "d": _day}
    with suppress(InputError, KeyError, IndexError, ValueError, OverflowError):
        return readers[reference[0]](episodes, reference[1:])
    return None


def _memory(episodes: Episodes, number: str) -> Record | None:
    memory = episodes.get(int(number))
    who = "you" if memory.voice == "user" else memory.speaker
    summary = f"Memory {memory.id}, {memory.at:%Y-%m-%d %H:%M}, from {who}."
    whole = f"{summary} {memory.text} {unescape(memory.text)}"
    return Record(summary, whole, frozenset([memory.at.date()])) if memory.status == "current" else None


def _attempt(episodes: Episodes, number: str) -> Record:
    attempts = Attempts(episodes.store)
    attempt = attempts.where("id = ?", int(number))[0]
    steps = episodes.store.value("SELECT count(*) FROM attempt_steps WHERE attempt_id = ?", [attempt.id])
    head = f"Attempt {attempt.id}, {attempt.at:%Y-%m-%d %H:%M}, {steps} steps, {attempt.model_calls} model calls."
    checks = [attempt.succeeded] if attempt.succeeded or attempt.result == "failed" else []
    summary = f"{head} {attempt.verdict}."
    return Record(summary, f"{summary} {attempt.goal}", frozenset([attempt.at.date()]), frozenset(checks))


def _goal(episodes: Episodes, number: str) -> Record:
    goal = Goals(episodes.store).get(int(number))
    reward = f" Reward {goal.reward:+.2f}, expected {goal.predicted:+.2f}." if goal.ended else ""
    summary = f"Goal {goal.id}, {goal.at:%Y-%m-%d %H:%M}, creed line {goal.creed_line}. {shorten(goal.why, 200)}"
    summary = f"{summary} {_STATUS[goal.status]}{reward}"
    whole = " ".join(
        [
            summary,
            goal.title,
            goal.why,
            goal.result,
            goal.lesson,
            *(f"{one.argument} {one.result}" for one in goal.steps),
        ]
    )
    eve = goal.planned_on.toordinal() - 1  # the night's critique plans for the day ahead
    days = frozenset(map(date.fromordinal, range(eve, goal.at.toordinal()))) | {goal.day}
    checks = [goal.status == "verified"] if goal.ended else []
    return Record(summary, whole, days, frozenset(checks))


def _skill(episodes: Episodes, number: str) -> Record:
    skill = Library(episodes.store).get(int(number))
    summary = f"Skill {skill.id}. {skill.record}"
    return Record(summary, f"{summary} {skill.name}", frozenset(origin.at.date() for origin in skill.origins))


def _revision(episodes: Episodes, number: str) -> Record:
    revision = {one.id: one for one in revisions(episodes.store)}[int(number)]
    summary = f"Revision {revision.id}, {revision.at:%Y-%m-%d %H:%M}. {shorten(revision.cause, 200)}"
    lines = " ".join(line for _, line in (*revision.added, *revision.removed))
    return Record(summary, f"{summary} {lines}", frozenset([revision.at.date()]))


def _piece(episodes: Episodes, number: str) -> Record:
    projects = Projects(episodes.store)
    piece = projects.piece(int(number))
    project = projects.get(piece.project_id)
    summary = f"Part {project.number_of(piece)} of {project.title}, {piece.at:%Y-%m-%d %H:%M}: {piece.status}."
    proposed = " ".join(one.text for one in project.pieces if one.id == piece.proposal_id)
    return Record(summary, f"{summary} {piece.place} {piece.text} {proposed}", frozenset([piece.at.date()]))


def _day(episodes: Episodes, name: str) -> Record:
    day = date.fromisoformat(name)
    counts = totals(episodes, day)
    summary = (
        f"{day}: {counts.messages} messages from you; {counts.errands_passed} of {counts.errands} errands and "
        f"{counts.goals_passed} of {counts.goals} goals passed their checks."
    )
    return Record(summary, summary, frozenset([day]))
