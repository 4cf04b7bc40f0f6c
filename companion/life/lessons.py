"""Lessons: the night's word on why a goal failed or surprised it, and finding them again for a later plan."""

from collections.abc import Iterator, Mapping
from datetime import date, datetime, timedelta

from companion.journal.check import problems_with
from companion.life.drive import World
from companion.memory.goals import Goal, numbers_in
from companion.memory.remarks import Remark, Remarks
from companion.memory.support import unsupported_names
from companion.memory.text import shorten
from companion.model.prompting import by_example, chance_of_yes
from companion.model.protocol import Sampling

_KEPT, _RATED_WITHIN = timedelta(days=30), timedelta(days=3)
_MOST_A_NIGHT, _MOST_READ, _MOST_WEIGHED = 2, 2, 20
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
    for goal in [one for one in recent if f"g{one.id}" not in drawn][:_MOST_A_NIGHT]:
        facts = {"title": goal.title, "plan": goal.plan or "nothing", "result": shorten(outcome_of(goal), 400)}
        written = world.models.for_work().write(by_example("lesson", **facts), Sampling(60, grammar=_TWO_SENTENCES))
        is_sound = written.ending == "complete" and not unsupported_names(written.text, " ".join(facts.values()))
        if is_sound and not problems_with(world.memory.episodes, written.text, [f"g{goal.id}"], None):
            yield Remark("lesson", written.text, (f"g{goal.id}",))


def lessons_for(world: World, text: str, now: datetime) -> dict[int, str]:
    """Those nearest to the text, each after the goal that taught it, and by that goal's id."""
    found = Remarks(world.goals.store).lessons((now - _KEPT).date())[-_MOST_WEIGHED:]
    if not found or "lessons" in world.models.off:
        return {}
    taught = {numbers_in(one.evidence, "g")[0]: one.text for one in found}
    lines = {number: f"{world.goals.get(number).title}. {words}" for number, words in taught.items()}
    encoder = world.models.encoder
    cosines = encoder.embed(list(lines.values())) @ encoder.embed([text], query=True)[0]
    nearest = sorted(zip(cosines, lines, strict=True), reverse=True)[:_MOST_READ]
    return {number: lines[number] for _, number in nearest}


def goes_against(world: World, title: str, lessons: Mapping[int, str]) -> bool:
    """Asked of each lesson by itself, since a small model that is only shown one carries on as before."""
    warnings = [words for number, words in lessons.items() if world.goals.get(number).rating < 0]
    model = world.models.for_work()
    return any(chance_of_yes(model, by_example("heeds", lesson=one, title=title)) >= 0.5 for one in warnings)
