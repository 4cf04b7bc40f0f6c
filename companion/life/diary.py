"""The notes from which a day's opening paragraphs and a week's themes are written."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import combinations

from companion.browser.attempts import Attempts
from companion.browser.site.tasks import DOING
from companion.clock import WEEKDAYS
from companion.journal.markdown import straightened
from companion.life.drive import World
from companion.life.ideas.needs import may_be_a_worry
from companion.life.ideas.occasions import weight_of_message
from companion.life.own_words import Fact
from companion.memory.episodes import Memory
from companion.memory.findings import findings
from companion.memory.goals import Goal, numbers_in
from companion.memory.summaries import highlights
from companion.memory.text import ends_a_sentence, shorten
from companion.model.prompting import by_example, chance_of_yes

_MOST_THEMES, _MOST_DAYS, _MOST_WEIGHED = 2, 3, 8
_MOST_A_DAY, _MOST_PAIRS, _ALIKE_AT = 5, 24, 0.7
_LONGEST_QUOTED, _LONGEST_IN_A_THEME = 260, 180
_TELLINGS = ("You said", "You told me", "You wrote")
_INTENTIONS = ("I mean to", "I want to", "Next I would like to")
_ADVICE = ("guide", "plan")
"""Musing on these, a small model writes as if the trip or the task were its own."""


def noticed(world: World, day: date, most: int = 2) -> Iterator[Fact]:
    """The weightiest messages first, each whole. Shown the one before as well, the model muses on that."""
    episodes = world.memory.episodes
    for memory in _weightiest(world, day)[:most]:
        asked = episodes.prompted_by(memory.id) if world.memory.beliefs.in_context(memory.id) else ""
        before, lead = (episodes.history(1, memory.id), f'I asked: "{shorten(asked, 120)}" ') if asked else ([], "")
        words = shorten(straightened(memory.text), _LONGEST_QUOTED)
        sentence = _quoting(_TELLINGS[memory.id % len(_TELLINGS)], words)
        cited = tuple(f"m{one.id}" for one in (*before, memory))
        yield Fact(f'{lead}You told me: "{words}"', cited, sentence, may_be_a_worry(world.models.for_work(), words))


def _weightiest(world: World, day: date) -> list[Memory]:
    told = {one.id: one for one in highlights(world.memory.episodes, str(day), _MOST_WEIGHED).values()}
    return sorted(told.values(), key=lambda one: -(weight_of_message(world, one.id) or 0))


def _quoting(lead: str, words: str) -> str:
    return f"{lead} “{words}”" + ("" if ends_a_sentence(words) else ".")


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
        lead = "I began" if project.number_of(part) == 1 else "I went on with"
        yield Fact(note, (f"p{part.id}",), f"{_quoting(lead, straightened(project.title))} {straightened(gist)}")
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
        is_worth_telling = goal.kind in ("read", "practise") if goal.proposer == "template" else goal.kind != "ask"
        if is_worth_telling and not goal.steps:
            sentence = f"{_INTENTIONS[goal.id % len(_INTENTIONS)]} {goal.title[:1].lower()}{goal.title[1:]}."
            if goal.proposer == "user":
                sentence = _quoting("I mean to get on with your goal,", straightened(goal.title))
            yield Fact(f"I plan this: {goal.title}.", (f"g{goal.id}",), sentence)


def themes(world: World, days: Sequence[date]) -> Iterator[list[Fact]]:
    """Things that the user said on different days, about one matter. The embedder finds pairs, and the model judges."""
    told = [(day, said) for day in days for said in _weightiest(world, day)[:_MOST_A_DAY]]
    if not told:
        return
    words = [f'"{shorten(said.text, _LONGEST_IN_A_THEME)}"' for _, said in told]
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
        by_day = {told[one][0]: _said_on(world, *told[one]) for one in sorted(group)}
        yield list(by_day.values())[-_MOST_DAYS:]


def _said_on(world: World, day: date, memory: Memory) -> Fact:
    lead, words = f"On {WEEKDAYS[day.weekday()]} you", shorten(straightened(memory.text), _LONGEST_IN_A_THEME)
    note = f'{lead} told me: "{words}"'
    return Fact(
        note, (f"m{memory.id}",), _quoting(f"{lead} said", words), may_be_a_worry(world.models.for_work(), words)
    )
