"""The model thinks of goals: one occasion at a time, and each goal in a context of its own."""

from dataclasses import replace
from datetime import datetime, timedelta

from companion.identity.record import load_identity
from companion.journal.markdown import straightened
from companion.life.drive import World
from companion.life.ideas.needs import need_of
from companion.life.ideas.occasions import (
    MATTERS_AT,
    WORTH_A_THOUGHT,
    Occasion,
    note_by_day,
    note_thought,
    note_weight,
    open_occasions,
)
from companion.life.ideas.steps import CHECKS, headings_on, touching_the_reading
from companion.life.lessons import encouragements, warnings_against
from companion.life.novelty import REPEATS_BELOW, novelty
from companion.life.planner import Planner
from companion.memory.goals import Goal, Kind, Proposal
from companion.memory.support import unsupported_names
from companion.memory.text import shorten
from companion.model.prompting import by_example, chance_of_yes, chances, prompt_file
from companion.model.protocol import Prompt, Sampling

_KINDS: dict[str, Kind] = {"Learn": "read", "Make": "make", "Ask": "ask"}
_WEIGHTS = {"Little": 0.15, "Some": 0.55, "Much": 1.0}
_GROWS: dict[Kind, float] = {"read": 0.6, "make": 0.6, "ask": 0.4}
_MOST_A_DAY, _MOST_THOUGHTS_A_DAY = 4, 8
_MOST_OPEN: dict[Kind, int] = {"read": 3, "make": 2, "ask": 2}
_PRESSING_AT, _SECOND_IDEA_AT, _REST_AT, _WELCOME_AT = 0.8, 0.3, 0.65, 0.6
_GRAVE_AT = 0.7
_ASK_AFTER, _REMEMBERED = timedelta(hours=12), timedelta(days=30)
_MOST_COMPARED, _LONGEST_IN_A_TITLE = 40, 60
_WORKS = {"Project": '" a plan for "', "Joy": '" poems "', "Whim": '" a story " | " poems "'}
"""What it may make for each need. Left to choose, a small model makes a plan or a story of anything."""
_MEETS = {
    "Worry": ("Ask",),
    "Question": ("Learn",),
    "Project": ("Learn", "Make"),
    "Joy": ("Learn", "Make"),
    "Mixed": ("Learn",),
    "Chatter": (),
    "Whim": ("Make",),
    "": ("Learn", "Ask"),
}
"""The kinds of goal that can meet each need. It answers no question with advice of its own making."""
_NEVER_SMALL_TALK = ("Question", "Project", "Joy")
_OPENINGS = {"Learn": '" "', "Ask": '" how "'}
_REST_OF_THE_LINE = r'[a-zA-Z] [^.\n]{8,160} "."'


class Imagination:
    def __init__(self, world: World, planner: Planner) -> None:
        self._world, self._planner, self._goals, self._store = world, planner, world.goals, world.goals.store

    def due(self, now: datetime) -> Occasion | None:
        """Once the day has had its share of goals, only what is new or presses is still thought about."""
        world = self._world
        if {"drives", "ideas", "memory"} & world.models.off or not (found := open_occasions(world, now)):
            return None
        today, first = [str(now.date())], found[0]
        goals = self._store.value(
            "SELECT count(*) FROM goals WHERE day >= ?1 AND planned_on = ?1 AND proposer = 'model'", today
        )
        thoughts = self._store.value("SELECT count(*) FROM occasions WHERE day = ?", today)
        has_room = goals < _MOST_A_DAY and thoughts < _MOST_THOUGHTS_A_DAY
        is_due = first.weight is None or has_room or (first.weight >= _PRESSING_AT and now - first.at < _ASK_AFTER)
        return first if is_due and world.models.profile.writes_notes else None

    def think(self, occasion: Occasion, now: datetime) -> None:
        if occasion.weight is None:
            self._weigh(occasion)
            return
        edits = self._store.mark("edits")
        recent = self._goals.where(
            "day >= ? AND proposer != 'template' ORDER BY +id DESC LIMIT ?",
            str((now - _REMEMBERED).date()),
            _MOST_COMPARED,
        )
        ideas = self._ideas(occasion, recent, now)
        with self._store.transaction():
            if self._store.mark("edits") == edits:  # or its occasion may have been forgotten meanwhile
                note_thought(self._world, occasion, now.date())
                for idea in ideas:
                    wait = (occasion.at + _ASK_AFTER).timestamp() if idea.kind == "ask" else 0
                    self._planner.adopt(idea, "model", now, not_before=wait)

    def _weigh(self, occasion: Occasion) -> None:
        model, said = self._world.models.for_work(), occasion.said
        if occasion.events:
            by_day = chances(model, by_example("hour", said=said), ["Day", "Night"])["Day"]
            for event in occasion.events:
                note_by_day(self._world, event, by_day)
        found = chances(model, by_example("weigh", said=said), list(_WEIGHTS))
        weight = sum(_WEIGHTS[word] * found[word] for word in found)
        is_light = WORTH_A_THOUGHT <= weight < MATTERS_AT
        if is_light and (need_of(model, said) in _NEVER_SMALL_TALK or touching_the_reading(self._world, said)):
            weight = MATTERS_AT
        note_weight(self._world, occasion.key, weight)

    def _ideas(self, occasion: Occasion, recent: list[Goal], now: datetime) -> list[Proposal]:
        """The likeliest kind of goal, and the next if it is nearly as likely or a lesson has ruled the first out."""
        world = self._world
        cited, need = set(occasion.because[:1]), self._need(occasion)
        kinds = () if need == "Worry" and (occasion.weight or 0) < _GRAVE_AT else _MEETS[need]
        is_apart = occasion.is_whim or "Ask" in kinds  # or it would give the user's illness to someone that it reads of
        if lead := "" if is_apart else touching_the_reading(world, occasion.said):
            kinds = tuple(dict.fromkeys((*kinds, "Learn")))
        reading = headings_on(world, lead or occasion.subject) if "Learn" in kinds else []
        done = [goal for goal in recent if cited & {*goal.because[:1], *goal.made}]
        may_read = bool(reading or (need == "Question" and world.library.kinds()))
        if not (possible := [word for word in kinds if _is_possible(_KINDS[word], occasion, done, may_read)]):
            return []
        plain = self._prompt(occasion, reading, [], done)
        heeded = encouragements(world, occasion.subject, now)
        encouraged = self._prompt(occasion, reading, list(heeded.values()), done)
        ideas, titles, wanted = [], [goal.title for goal in recent], 1
        for place, (word, chance) in enumerate(self._ranked(plain, encouraged, possible, need)):
            is_wanted = place < wanted or (place == 1 and chance >= _SECOND_IDEA_AT) or (lead and word == "Learn")
            if not is_wanted or not _has_room(_KINDS[word], occasion, recent):
                continue
            title = _asking_after(occasion.said) if word == "Ask" and occasion.said else self._title(plain, word, need)
            if not title or novelty(world.models.encoder, title, titles) < REPEATS_BELOW:
                continue
            if word == "Learn" and not headings_on(world, title):
                continue
            if occasion.said and word != "Ask" and not self._is_welcome(occasion.said, title):
                continue
            if warnings := warnings_against(world, _KINDS[word], title, now):
                heeded, wanted = heeded | warnings, wanted + 1
            else:
                titles.append(title)
                ideas.append(self._proposal(_KINDS[word], title, occasion, [f"g{number}" for number in heeded]))
        return ideas

    def _need(self, occasion: Occasion) -> str:
        """What the user's message calls for. Empty if the occasion is none."""
        if occasion.is_whim or not occasion.said:
            return "Whim" if occasion.is_whim else ""
        return need_of(self._world.models.for_work(), occasion.said)

    def _ranked(self, plain: Prompt, encouraged: Prompt, possible: list[str], need: str) -> list[tuple[str, float]]:
        """Lessons bear on what it does and not on whether, since any lesson makes a small model rest."""
        if need in ("Worry", "Question"):
            return [(possible[0], 1)]
        model = self._world.models.for_work()
        found = chances(model, plain, [*possible, "Rest"])
        if (resting := found.pop("Rest")) >= _REST_AT:
            return []
        if encouraged != plain:
            found = {word: chance * (1 - resting) for word, chance in chances(model, encouraged, possible).items()}
        return sorted(found.items(), key=lambda pair: -pair[1])

    def _prompt(self, occasion: Occasion, reading: list[str], lessons: list[str], done: list[Goal]) -> Prompt:
        identity = load_identity(self._store)
        own = prompt_file("idea")["wording"]["own"].format(
            creed=" ".join(identity.creed.sentences),
            goals=shorten(" ".join([identity.creed.lifelong_goal, *identity.current.goals]), 300),
        )
        titles = [f"{goal.title}." for goal in done[:3]]
        return by_example("idea", own=own, notice=occasion.notice, reading=reading, done=titles, lessons=lessons)

    def _title(self, prompt: Prompt, word: str, need: str) -> str:
        """The model is shown no lesson, whose subject it would copy."""
        grammar = f"root ::= ({_OPENINGS.get(word) or _WORKS[need]}) {_REST_OF_THE_LINE}"
        model = self._world.models.for_work()
        written = model.write(replace(prompt, opening=f"{word}:"), Sampling(40, grammar=grammar))
        title = f"{word} {written.text.strip().rstrip('.')}"
        is_sound = written.ending == "complete" and not unsupported_names(title, prompt.messages[-1].text)
        return title if is_sound else ""

    def _is_welcome(self, said: str, title: str) -> bool:
        return chance_of_yes(self._world.models.for_work(), by_example("glad", said=said, title=title)) >= _WELCOME_AT

    def _proposal(self, kind: Kind, title: str, occasion: Occasion, lessons: list[str]) -> Proposal:
        because = tuple(dict.fromkeys([*occasion.because, *lessons]))
        why = f"{occasion.why} I kept a lesson in mind." if lessons else occasion.why
        return Proposal(
            kind, title.lower(), occasion.subject, title, why, CHECKS[kind], because, occasion.weight or 0, _GROWS[kind]
        )


def _asking_after(said: str) -> str:
    return f"Ask after “{shorten(straightened(said), _LONGEST_IN_A_TITLE)}”"


def _is_possible(kind: Kind, occasion: Occasion, done: list[Goal], may_read: bool) -> bool:
    """One remark may be read about again, but leads to one work and one question at most."""
    if kind == "read":
        return may_read
    is_new = all(goal.kind != kind for goal in done)
    return is_new and (kind != "ask" or occasion.may_ask)


def _has_room(kind: Kind, occasion: Occasion, recent: list[Goal]) -> bool:
    waiting = [goal for goal in recent if (goal.kind, goal.status, goal.proposer) == (kind, "planned", "model")]
    outweighs = kind == "ask" and all(goal.serves < (occasion.weight or 0) for goal in waiting)
    return len(waiting) < _MOST_OPEN[kind] or outweighs
