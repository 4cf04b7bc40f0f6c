"""The nightly self-critique. The day's facts are already on its page; this adds lessons, a voice, and tomorrow."""

from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime, timedelta
from itertools import islice

from companion.identity.record import load_identity
from companion.journal.check import problems_with
from companion.journal.pages import Journal
from companion.life import diary
from companion.life.drive import World
from companion.life.lessons import draw_lessons
from companion.life.own_words import Fact, put_in_words
from companion.life.planner import MOST_TRIES, Planner
from companion.life.reward import WORTH_DOING
from companion.memory.remarks import PARAGRAPHS, Remark, Remarks, Section
from companion.memory.upcoming import upcoming

_VOICED_DAYS = 2
"""After a long sleep, older days keep their facts and get no prose."""
_MOST_FACTS, _MOST_FOR_TOMORROW, _DAYS_AVOIDED = 2, 5, 7
_ROUTINE = ("morning note", "rehearse")


def _monday(day: date) -> date:
    return day - timedelta(day.weekday())


class Critique:
    def __init__(self, world: World, planner: Planner, journal: Journal, think: Callable[[datetime], None]) -> None:
        """`think` has the model think of goals for tomorrow."""
        self._world, self._planner, self._journal, self._think = world, planner, journal, think
        self._goals, self._store, self._remarks = world.goals, world.goals.store, Remarks(world.goals.store)
        self._reflects = "reflection" not in world.models.off

    def due(self, today: date) -> list[date]:
        """Days that have ended. One on which nothing happened has no page, and gets none."""
        if (done := self._store.mark("critiqued")) > today.toordinal():  # the clock was ahead, and has been put right
            done = today.toordinal() - 2
        return [day for day in self._journal.days(date.fromordinal(done + 1)) if day < today]

    def week_due(self, today: date) -> list[date]:
        """The days of last week that have pages, until its themes have been sought."""
        monday = _monday(today) - timedelta(7)
        if self._store.mark("week reviewed") == monday.toordinal() or not self._reflects:
            return []
        return [day for day in self._journal.days(monday) if day < _monday(today)]

    def run(self, days: list[date], now: datetime) -> None:
        """A day counts as done only at its end, so an interrupted night is simply done again."""
        for day in days:
            edits, voiced = self._store.mark("edits"), self._reflects and day in days[-_VOICED_DAYS:]
            if voiced and "lessons" not in self._world.models.off:
                self._keep(day, list(draw_lessons(self._world, day)), ["lesson"], edits)
            for goal in self._goals.on(day):
                if goal.status == "failed" and len(self._goals.tried(goal.key)) < MOST_TRIES:
                    self._goals.change(goal.id, retry=self._reflects and goal.proposer == "template")
            remarks = list(self._tomorrow(day, now)) if day == days[-1] else []
            remarks += self._voice(day, remarks) if voiced else []
            with self._store.transaction():
                if not self._keep(day, remarks, [*PARAGRAPHS, "tomorrow"], edits):
                    return
                self._store.set_mark("critiqued", day.toordinal())

    def review_week(self, days: list[date]) -> None:
        edits = self._store.mark("edits")
        remarks = self._told((("theme", facts) for facts in diary.themes(self._world, days)), days[-1])
        with self._store.transaction():
            if self._keep(days[-1], remarks, ["theme"], edits):
                self._store.set_mark("week reviewed", _monday(days[-1]).toordinal())

    def _keep(self, day: date, remarks: list[Remark], sections: list[Section], edits: int) -> bool:
        """Nothing is kept if something was corrected or forgotten meanwhile."""
        with self._store.transaction():
            if is_current := self._store.mark("edits") == edits:
                self._remarks.keep(day, remarks, sections)
                first = self._store.mark("critique to journal") or day.toordinal()
                self._store.set_mark("critique to journal", min(first, day.toordinal()))
        return is_current

    def _tomorrow(self, day: date, now: datetime) -> Iterator[Remark]:
        self._think(now)
        self._planner.revise(now)
        ahead = [goal for goal in self._goals.planned() if goal.predicted >= WORTH_DOING and goal.kind not in _ROUTINE]
        yield from (Remark("tomorrow", "", (f"g{goal.id}",)) for goal in ahead[:_MOST_FOR_TOMORROW])
        if "drives" not in self._world.models.off:
            events = upcoming(self._world.memory.episodes, now)
            for said in dict.fromkeys(one.memory for one in events if one.last == day + timedelta(1)):
                yield Remark("tomorrow", said.text, (f"m{said.id}",))

    def _voice(self, day: date, tomorrow: list[Remark]) -> list[Remark]:
        ahead = [self._goals.get(int(one.evidence[0][1:])) for one in tomorrow if not one.text]
        said = {
            one.evidence for back in (1, 2) for one in self._remarks.on(day - timedelta(back)) if one.section == "wants"
        }
        notes: dict[Section, Iterable[Fact]] = {
            "noticed": diary.noticed(self._world, day),
            "wondered": diary.wondered(self._world, day),
            "wrong": diary.wrong(self._world, day),
            "wants": islice(
                (fact for fact in diary.wants(ahead) if not any(fact.evidence[0] in one for one in said)), 1
            ),
        }
        # One at a time, since a small model mixes up several.
        singly = [(section, [fact]) for section, facts in notes.items() for fact in islice(facts, _MOST_FACTS)]
        return self._told(singly, day)

    def _told(self, subjects: Iterable[tuple[Section, list[Fact]]], day: date) -> list[Remark]:
        before = [one for back in range(_DAYS_AVOIDED, 0, -1) for one in self._remarks.on(day - timedelta(back))]
        own, episodes = load_identity(self._store).current, self._world.memory.episodes
        told, user = list[Remark](), self._world.memory.user_name
        for section, facts in subjects:
            earlier = [one.text for one in (*before, *told) if one.text]
            evidence = tuple(dict.fromkeys(one for fact in facts for one in fact.evidence))
            for sentence in put_in_words(self._world.models, own, user, section, facts, earlier):
                if problems_with(episodes, sentence, evidence, None if section == "theme" else day):
                    break
                told.append(Remark(section, sentence, evidence))
        return told
