"""Lessons: the night's word on why a goal failed or surprised it, and finding them again for a later plan."""

from collections.abc import Callable, Iterator
from datetime import date, datetime, timedelta

from companion.journal.check import problems_with
from companion.life.drive import World
from companion.memory.goals import Goal, Kind, numbers_in
from companion.memory.remarks import Remark, Remarks
from companion.memory.support import unsupported_names
from companion.memory.text import shorten
from companion.model.prompting import by_example, chance_of_yes
from companion.model.protocol import Sampling

_KEPT, _RATED_WITHIN = timedelta(days=30), timedelta(days=3)
_MOST_A_NIGHT, _MOST_READ, _MOST_WEIGHED = 2, 2, 20
_DRILLS = ("practise", "retest")
"""A failure in the browser is met with practice, and no plan would read its lesson."""
_TWO_SENTENCES = r'root ::= [A-Z] [^.!?\n]+ ". Next time, " [^.!?\n]+ "."'


def outcome_of(goal: Goal) -> str:
    return goal.result + {1: " You found it helpful.", -1: " You found it unwelcome."}.get(goal.rating, "")


def draw_lessons(world: World, day: date) -> Iterator[Remark]:
    """The worst surprise first. A thumb may come days after the goal. The guardian reads the plans that follow."""
    earlier = Remarks(world.goals.store).lessons(day - _RATED_WITHIN)
    drawn = {one.evidence[0] for one in earlier if one not in Remarks(world.goals.store).on(day)}
    recent = world.goals.where(
        "day BETWEEN ? AND ? AND (+status IN ('failed', 'refused') OR rating) ORDER BY reward - predicted",
        *map(str, (day - _RATED_WITHIN, day)),
    )
    for goal in [one for one in recent if one.kind not in _DRILLS and f"g{one.id}" not in drawn][:_MOST_A_NIGHT]:
        facts = {"title": goal.title, "plan": goal.plan or "nothing", "result": shorten(outcome_of(goal), 400)}
        written = world.models.for_work().write(by_example("lesson", **facts), Sampling(60, grammar=_TWO_SENTENCES))
        is_sound = written.ending == "complete" and not unsupported_names(written.text, " ".join(facts.values()))
        if is_sound and not problems_with(world.memory.episodes, written.text, [f"g{goal.id}"], None):
            yield Remark("lesson", written.text, (f"g{goal.id}",))


def lessons_for(world: World, text: str, now: datetime, taught_by: Callable[[Goal], bool]) -> dict[int, str]:
    """The lessons nearest to the text, each after the goal that taught it, and by that goal's id."""
    found = [] if "lessons" in world.models.off else Remarks(world.goals.store).lessons((now - _KEPT).date())
    taught = [(world.goals.get(numbers_in(one.evidence, "g")[0]), one.text) for one in found[-_MOST_WEIGHED:]]
    if not (lines := {goal.id: f"{goal.title}. {words}" for goal, words in taught if taught_by(goal)}):
        return {}
    encoder = world.models.encoder
    cosines = encoder.embed(list(lines.values())) @ encoder.embed([text], query=True)[0]
    nearest = sorted(zip(cosines, lines, strict=True), reverse=True)[:_MOST_READ]
    return {number: lines[number] for _, number in nearest}


def encouragements(world: World, text: str, now: datetime) -> dict[int, str]:
    return lessons_for(world, text, now, lambda goal: goal.rating > 0)


def warnings_against(world: World, kind: Kind, title: str, now: datetime) -> dict[int, str]:
    """Each lesson is put as a question of its own. Merely shown one, a small model copies it or shuns everything."""
    nearest = lessons_for(world, title, now, lambda goal: goal.kind == kind and goal.rating <= 0)
    model = world.models.for_work()
    return {
        number: lesson
        for number, lesson in nearest.items()
        if chance_of_yes(model, by_example("heeds", lesson=lesson, title=title)) >= 0.5
    }
