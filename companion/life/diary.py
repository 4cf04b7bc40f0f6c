"""The notes from which a day's opening paragraphs and a week's themes are written."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import combinations

from companion.browser.attempts import Attempts
from companion.browser.site.tasks import DOING
from companion.clock import WEEKDAYS
from companion.life.drive import World
from companion.life.ideas.occasions import weight_of_message
from companion.life.own_words import Fact
from companion.memory.findings import findings
from companion.memory.goals import Goal, numbers_in
from companion.memory.summaries import highlights, news
from companion.memory.text import shorten
from companion.model.prompting import by_example, chance_of_yes

_MOST_THEMES, _MOST_DAYS, _MOST_WEIGHED = 2, 3, 8
_MOST_PAIRS, _ALIKE_AT = 24, 0.8
_INTENTIONS = ("I mean to", "I want to", "Next I would like to")
_ADVICE = ("guide", "plan")
"""Musing on these, a small model writes as if the trip or the task were its own."""


def noticed(world: World, day: date, most: int = 2, *, for_the_week: bool = False) -> Iterator[Fact]:
    """The weightiest first. For the week each is one sentence, or the rest of its message would join the theme."""
    episodes, lead = world.memory.episodes, f"On {WEEKDAYS[day.weekday()]} you" if for_the_week else "You"

    told = (highlights if for_the_week else news)(episodes, str(day), _MOST_WEIGHED)
    for words, memory in sorted(told.items(), key=lambda pair: -(weight_of_message(world, pair[1].id) or 0))[:most]:
        asked = episodes.prompted_by(memory.id) if world.memory.beliefs.in_context(memory.id) else ""
        cited = [*(episodes.history(1, memory.id) if asked else ()), memory]
        question = f'I asked: "{shorten(asked, 120)}" ' if asked else ""
        yield Fact(f'{question}{lead} told me: "{words}"', tuple(f"m{one.id}" for one in cited))


def wondered(world: World, day: date) -> Iterator[Fact]:
    episodes = world.memory.episodes
    for found in [one for one in findings(episodes, day) if one.note.at.date() == day][:2]:
        note = f'I looked up "{found.question}" and read: "{found.answer}"'
        yield Fact(note, (f"g{found.goal_id}", f"m{found.note.id}"))
    written = "day = ? AND role = 'part' AND status = 'canon' AND author = 'companion'"
    parts = [(one, world.projects.get(one.project_id)) for one in world.projects.pieces(written, str(day))]
    for part, project in [pair for pair in parts if pair[1].form not in _ADVICE][:1]:
        gist = shorten(next((one.text for one in project.pieces if one.id == part.proposal_id), part.text), 200)
        note = f'I wrote part {project.number_of(part)} of my {project.form} "{project.title}". Its gist: {gist}'
        yield Fact(note, (f"p{part.id}",))
    for goal in world.goals.on(day):
        if goal.kind == "read" and goal.proposer == "template":
            for quote in episodes.among(numbers_in(goal.made, "m")[-1:]):
                yield Fact(f'My goal was: {goal.title}. I read: "{quote.text}"', (f"m{quote.id}",))


def wrong(world: World, day: date) -> Iterator[Fact]:
    episodes, goals = world.memory.episodes, world.goals.on(day)
    for reply in episodes.where("day = ? AND rating < 0 AND status = 'current'", str(day))[:1]:
        yield Fact(f'You did not like my reply: "{shorten(reply.text, 160)}"', (f"m{reply.id}",))
    mended = {goal.subject: goal for goal in goals if goal.kind == "practise" and goal.status == "verified"}
    failures = "day = ? AND result = 'failed' AND way != 'practice' ORDER BY goal_id IS NULL DESC, id LIMIT 1"
    for attempt in Attempts(episodes.store).where(failures, str(day)):
        doing = DOING.get(attempt.task) or f'the task "{shorten(attempt.goal, 100)}"'
        if (goal := mended.get(attempt.task)) and goal.at >= attempt.at:
            yield Fact(f"I failed at {doing}, then practised it and passed.", (f"a{attempt.id}", f"g{goal.id}"))
        else:
            yield Fact(f"I tried {doing}, and failed.", (f"a{attempt.id}",))
    for goal in goals:
        if goal.status == "failed" and goal.proposer != "template":
            yield Fact(f"I failed at my own goal: {goal.title}. {shorten(goal.result, 160)}", (f"g{goal.id}",))


def wants(ahead: Sequence[Goal]) -> Iterator[Fact]:
    for goal in ahead:
        if not goal.steps and (goal.proposer != "template" or goal.kind in ("read", "practise")):
            sentence = f"{_INTENTIONS[goal.id % len(_INTENTIONS)]} {goal.title[:1].lower()}{goal.title[1:]}."
            yield Fact(f"I plan this: {goal.title}.", (f"g{goal.id}",), "" if goal.proposer == "user" else sentence)


def themes(world: World, days: Sequence[date]) -> Iterator[list[Fact]]:
    """Things that the user said on different days, about one matter. The embedder finds pairs, and the model judges."""
    told = [(day, fact) for day in days for fact in noticed(world, day, 5, for_the_week=True)]
    if not told:
        return
    words = [fact.note.partition("told me: ")[2] for _, fact in told]
    vectors = world.models.encoder.embed(words)
    pairs = [(one, other) for one, other in combinations(range(len(told)), 2) if told[one][0] != told[other][0]]
    groups: list[set[int]] = []
    for one, other in sorted(pairs, key=lambda pair: -float(vectors[pair[0]] @ vectors[pair[1]]))[:_MOST_PAIRS]:
        joined = [group for group in groups if group & {one, other}]
        if len(joined) > 1 or (joined and joined[0] >= {one, other}):
            continue
        if chance_of_yes(world.models.for_work(), by_example("alike", one=words[one], other=words[other])) >= _ALIKE_AT:
            groups = [*(group for group in groups if group not in joined), {one, other}.union(*joined)]
    for group in sorted(groups, key=len, reverse=True)[:_MOST_THEMES]:
        yield list(dict(told[one] for one in sorted(group)).values())[-_MOST_DAYS:]
