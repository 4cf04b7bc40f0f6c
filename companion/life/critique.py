"""The nightly self-critique. The day's facts are already on its page; this adds a voice, and decides about tomorrow."""

import re
from collections.abc import Iterator
from datetime import date, datetime, timedelta

from companion.browser.attempts import Attempts
from companion.browser.site.tasks import DOING
from companion.identity.record import load_identity
from companion.journal.pages import Journal
from companion.life.drive import World
from companion.life.own_words import Fact, retell
from companion.life.planner import MOST_TRIES, Planner
from companion.life.reward import WORTH_DOING
from companion.memory.goals import Goal, numbers_in
from companion.memory.remarks import Remark, Remarks
from companion.memory.summaries import news
from companion.memory.text import shorten
from companion.memory.upcoming import upcoming

_VOICED_DAYS = 2
"""After a long sleep, older days keep their facts and get no prose."""
_MOST_SENTENCES = 5
_MOST_FOR_TOMORROW = 5


class Critique:
    def __init__(self, world: World, planner: Planner, journal: Journal) -> None:
        self._world, self._planner, self._journal = world, planner, journal
        self._goals, self._store = world.goals, world.goals.store

    def due(self, today: date) -> list[date]:
        """Days that have ended. One on which nothing happened has no page, and gets none."""
        if (done := self._store.mark("critiqued")) > today.toordinal():  # the clock was ahead, and has been put right
            done = today.toordinal() - 2
        return [day for day in self._journal.days(date.fromordinal(done + 1)) if day < today]

    def run(self, days: list[date], now: datetime) -> None:
        """Each day is stored whole or not at all, so an interrupted night is simply done again."""
        for day in days:
            edits, voiced = self._store.mark("edits"), day in days[-_VOICED_DAYS:]
            remarks = list(self._voice(day)) if voiced and "reflection" not in self._world.models.off else []
            for goal in self._goals.on(day):
                if goal.status == "failed" and len(self._goals.tried(goal.key)) < MOST_TRIES:
                    self._goals.change(goal.id, retry="reflection" not in self._world.models.off)
            if day == days[-1]:
                self._planner.revise(now)
                ahead = [g for g in self._goals.planned() if g.predicted >= WORTH_DOING and g.kind != "morning note"]
                remarks += [Remark("tomorrow", "", (f"g{goal.id}",)) for goal in ahead[:_MOST_FOR_TOMORROW]]
                for event in upcoming(self._world.memory.episodes, now):
                    if event.last == day + timedelta(1) and "drives" not in self._world.models.off:
                        remarks.append(Remark("tomorrow", event.quote, (f"m{event.memory.id}",)))
            with self._store.transaction():
                if self._store.mark("edits") != edits:
                    return  # something was corrected or forgotten meanwhile
                Remarks(self._store).keep(day, remarks)
                self._store.set_mark("critiqued", day.toordinal())
                self._store.set_mark("critique to journal", self._store.mark("critique to journal") or day.toordinal())

    def _voice(self, day: date) -> Iterator[Remark]:
        own, written = load_identity(self._store).current, list[str]()
        for fact in self._facts(day):
            if sentence := retell(self._world.models.for_work(), own, fact, written):
                written.append(sentence)
                yield Remark("voice", sentence, fact.evidence)
            if len(written) == _MOST_SENTENCES:
                return

    def _facts(self, day: date) -> Iterator[Fact]:
        """What stood out: the user's news, then what it failed at, then something that it read."""
        episodes, goals = self._world.memory.episodes, self._goals.on(day)
        for words, memory in news(episodes, str(day), 3).items():
            asked = episodes.prompted_by(memory.id) if re.match(r"(?i)(?:it|they|that|he|she|yes|no)\b", words) else ""
            lead = f'I asked: "{asked}" ' * bool(asked)
            cited = [*(episodes.history(1, memory.id) if asked else ()), memory]
            yield Fact(f'{lead}My friend told me: "{words}"', tuple(f"m{one.id}" for one in cited))
        mended: dict[str, Goal] = {g.subject: g for g in goals if g.kind == "practise" and g.status == "verified"}
        failures = Attempts(self._store).where("day = ? AND result = 'failed' ORDER BY goal_id IS NULL DESC", str(day))
        for attempt in list({one.task or one.goal: one for one in reversed(failures)}.values())[::-1][:1]:
            doing = DOING.get(attempt.task) or f'the task "{shorten(attempt.goal, 100)}"'
            if (goal := mended.get(attempt.task)) and goal.at >= attempt.at:
                yield Fact(
                    f"I failed at {doing}, then practised it and passed.", (f"a{attempt.id}", f"g{goal.id}"), "won"
                )
            else:
                yield Fact(f"I tried {doing}, and failed.", (f"a{attempt.id}",), "lost")
        readings = sorted((g for g in goals if g.kind == "read" and g.made), key=lambda goal: -goal.reward)
        for goal in readings[:2]:
            for note in episodes.among(numbers_in(goal.made, "m")[-1:]):
                yield Fact(f'I read about {goal.title.partition("“")[2].rstrip("”")}: "{note.text}"', (f"m{note.id}",))
