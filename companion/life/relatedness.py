"""Relatedness: ask once how something went, offer the breathing exercise, and write a morning note."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import datetime, time, timedelta
from functools import partial

from companion.browser.policy import HOME
from companion.browser.site.tasks import DOING
from companion.clock import WEEKDAYS
from companion.errors import BrowserError
from companion.journal.markdown import escape, link, quoted
from companion.life.drive import Done, Plan, World
from companion.life.ideas.occasions import is_by_day, weight_of_message
from companion.life.sharing import new_part, news_of, recalled, send
from companion.life.thought_search import Idea
from companion.memory.episodes import Memory
from companion.memory.goals import Goal, Proposal, numbers_in
from companion.memory.projects.records import Project
from companion.memory.text import shorten
from companion.memory.upcoming import Upcoming, upcoming
from companion.sources.calendars import CalendarEvent

STRESSED_FOR = timedelta(minutes=45)
_EVENING, _NOON = time(19), time(12)
_TOO_LATE_TO_ASK, _OFFER_AGAIN_AFTER = timedelta(days=4), timedelta(days=7)
_WORTH_ASKING_AT, _MOST_EVENTS, _LONGEST_SAID = 0.5, 8, 320
_DELIVERED = "It reaches the inbox, once."
_BREATHE = f"{HOME}breathe"


def _is_awaited(project: Project) -> bool:
    """The user hears of each part of a serial that they asked for, and of its own work once that is whole."""
    return bool(project.parts) and (project.started_by == "user" or project.status == "finished")


class Relatedness:
    def __init__(self, world: World) -> None:
        self._world, self._memory = world, world.memory

    def propose(self, now: datetime) -> Iterator[Proposal]:
        spell = self._world.presence.moods.current(now.timestamp())
        if (
            spell
            and spell.mood == "stressed"
            and now.timestamp() - spell.start >= STRESSED_FOR.total_seconds()
            and self._may_offer(now)
        ):
            since = datetime.fromtimestamp(spell.start, now.tzinfo)
            title, why = "Offer you the breathing exercise", f"You had seemed stressed since {since:%H:%M}."
            told = (f"m{spell.episode_id}",) if spell.episode_id else ()
            yield Proposal("breathe", f"breathe {spell.id}", "", title, why, _DELIVERED, told, 1, 0.2)
        events, covered = upcoming(self._memory.episodes, now), list[Upcoming]()
        for event in reversed(events):  # the first telling stands for any later one
            if any(event.last == other.last and event.words & other.words for other in covered):
                continue
            covered.append(event)
            hour = _EVENING if is_by_day(self._world, event.belief_id) else time.max
            ended = datetime.combine(event.last, hour, now.tzinfo)
            serves = weight_of_message(self._world, event.memory.id) or 0.8
            if ended <= now < ended + _TOO_LATE_TO_ASK and serves >= _WORTH_ASKING_AT:
                said, cited = shorten(event.memory.text, _LONGEST_SAID), f"m{event.memory.id}"
                key, title, why = f"follow up {cited}", "Ask you how it went", f"You said “{said}”"
                yield Proposal("follow up", key, said, title, why, _DELIVERED, (cited,), serves, 0.3)
        if now.time() < _NOON:
            today = [f"m{event.memory.id}" for event in events if event.first == now.date() > event.memory.at.date()]
            is_on = today or self._in_the_calendar(now)
            if (because := (*today, *self._news(now, today))) or is_on:
                why = "There is something on for you today." if is_on else "I have something new to show you."
                key, title = f"morning note {now.date()}", "Write you a morning note"
                yield Proposal("morning note", key, str(now.date()), title, why, _DELIVERED, because, 0.5, 0.2)

    def plans(self, goal: Goal) -> Iterator[Plan]:
        reasons = self._memory.episodes.among(numbers_in(goal.because, "m"))
        if goal.kind == "breathe":
            yield Idea("Suggest a minute of slow breathing to the user.", 1, partial(self._breathe, goal, reasons))
        elif goal.kind == "morning note":
            yield Idea("Wish the user good morning, and say what I have read.", 1, partial(self._greet, goal, reasons))
        else:
            yield Idea("Ask the user how their event went.", 0.8, partial(self._follow_up, goal, reasons))

    def _follow_up(self, goal: Goal, reasons: list[Memory]) -> Done:
        """It quotes the whole message. In words of its own, a small model asks how the appointment went tomorrow."""
        today = goal.at.date()
        over = [one for one in upcoming(self._memory.episodes, goal.at) if one.memory in reasons and one.last <= today]
        days = {day for one in over for day in (one.first, one.last)}
        when = WEEKDAYS[days.pop().weekday()] if len(days) == 1 else "it"
        return self._send(goal, f"{recalled(reasons[0], goal.subject, today)} How did {when} go?", reasons)

    def _in_the_calendar(self, now: datetime) -> list[CalendarEvent]:
        """The events that begin today, and are still to come."""
        found = self._world.library.calendars.between(now.date(), now.date(), now.tzinfo)
        return [one for one in found if one.first == now.date() and (not one.at or one.at >= now.time())]

    def _may_offer(self, now: datetime) -> bool:
        """Unless it was liked, the same advice again soon is nagging."""
        lately = "day > ? AND +kind = 'breathe' AND +status = 'verified' ORDER BY at DESC LIMIT 1"
        return all(goal.rating > 0 for goal in self._world.goals.where(lately, str(now.date() - _OFFER_AGAIN_AFTER)))

    def _news(self, now: datetime, today: list[str]) -> list[str]:
        """The best of what was done since the last morning note: something read, mended and written."""
        goals, since = self._world.goals, str(now.date() - timedelta(1))
        done = goals.where("day BETWEEN ? AND ? AND +status = 'verified' ORDER BY at", since, str(now.date()))
        last = max((goal.at for goal in done if goal.kind == "morning note"), default=None)
        new = sorted(
            (goal for goal in done if goal.proposer != "user" and (not last or goal.at > last)),
            key=lambda goal: (bool(set(goal.because[:1]) & set(today)), goal.reward),
        )
        best = {goal.kind: goal for goal in new if goal.kind == "read" or goal.key.startswith("practise")}
        parts = self._world.projects.pieces("day >= ? AND status = 'canon' AND task_id", since)
        awaited = [one for one in parts if _is_awaited(self._world.projects.get(one.project_id))]
        latest = {one.project_id: one for one in awaited if not last or one.at > last}
        return [*(f"g{goal.id}" for goal in best.values()), *(f"p{one.id}" for one in latest.values())]

    def _greet(self, goal: Goal, reasons: list[Memory]) -> Done:
        name = self._memory.user_name
        parts = ["Good morning." if name == "user" else f"Good morning, {escape(name)}."]
        for event in upcoming(self._memory.episodes, goal.at):
            if event.memory in reasons and event.first == goal.at.date():  # a message may tell of several
                when = "That is today." if event.first == event.last else "Those days begin today."
                parts.append(f"{recalled(event.memory, event.quote, event.first)} {when} I am thinking of you.")
        if events := self._in_the_calendar(goal.at):
            parts += [
                "Your calendar has this today:",
                "\n".join(f"- {escape(one.words)}" for one in events[:_MOST_EVENTS]),
            ]
            if len(events) > _MOST_EVENTS:
                parts.append(f"There are {len(events) - _MOST_EVENTS} more.")
        for done in map(self._world.goals.get, numbers_in(goal.because, "g")):
            if done.steps:
                found, notes = news_of(self._world, done)
                parts += [f"I got to wondering. {block}" for block in found[:1]]
                reasons = [*reasons, *notes[:1]]
            elif notes := self._memory.episodes.among(numbers_in(done.made, "m")[-1:]):
                parts += [
                    f"You got me reading, and I found this ({link(notes[0].speaker, notes[0].origin)}):",
                    f"> {quoted(notes[0].text)}",
                ]
                reasons = [*reasons, *notes]
            elif done.kind == "practise":
                parts.append(f"I had failed at {DOING[done.subject]}, so I practised, and now it passes its check.")
        for number in numbers_in(goal.because, "p"):
            parts += [new_part(self._world, piece) for piece in self._world.projects.pieces("id = ?", number)]
        return self._send(goal, "\n\n".join(parts), reasons)

    def _breathe(self, goal: Goal, reasons: list[Memory]) -> Done:
        """The page is linked only if it has just been seen to work."""
        offer = "It seems to have been a tense while. Would a minute of slow breathing help? In for four, out for six."
        try:
            with closing(self._world.browsers.open(goal_id=goal.id)) as browser:
                browser.open(_BREATHE)
                browser.click("Start")
                works = browser.holds("state.breaths > 0")
        except BrowserError:
            works = False
        if works:
            offer += f" {link('Breathe with me', _BREATHE)}"
        return self._send(goal, offer, reasons)

    def _send(self, goal: Goal, text: str, reasons: Sequence[Memory]) -> Done:
        def end(done: Done) -> None:
            self._world.goals.get(goal.id)  # or it has been forgotten
            self._world.goals.change(goal.id, status="verified", made=done.made)

        return send(self._world, text, reasons, goal.kind, end)
