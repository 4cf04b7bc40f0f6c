"""What the companion's records answer: the user's plans, and its own goals, journal, latest actions and abilities."""

from datetime import date, time, timedelta

from companion.agent.actions import Actions
from companion.agent.tool import Quote, Request, Result, Toolset, When, tool
from companion.clock import Clock
from companion.identity.record import load_identity
from companion.journal.claims import source_of
from companion.journal.markdown import escape, quoted
from companion.memory.dates import named_periods, spoken_with_weekday
from companion.memory.episodes import Episodes, Memory
from companion.memory.goals import Goal, Goals, numbers_in
from companion.memory.upcoming import upcoming
from companion.model.models import Models
from companion.sources.calendars import CalendarEvent, Calendars
from companion.tools.reminders.book import Reminders
from companion.tools.reminders.reading import TimeReader
from companion.tools.reminders.schedule import days_meant

_ABILITIES = """\
I can talk, and I remember what you tell me. In your own words, you can also ask me to:

- set, move, skip, snooze or cancel reminders and timers, and say what you have on
- keep lists, such as shopping and to-do
- work out sums and dates, and tell the time anywhere
- search, correct or forget what I remember
- answer from a file that you drop on the chat, or from your sources and calendars
- read or watch a web page, or try an errand on one
- write a story, poems, a guide or a plan, with you or over days, or look into something while you are away
- change how I talk, or who I am

I cannot send messages, make calls, buy things or control devices. While you are away I read, write and practise, and \
I keep a journal."""
_MOST_GOALS, _MOST_PLANS, _MOST_ACTIONS = 5, 12, 3
_LATELY = timedelta(days=7)


class RecordTools(Toolset):
    name = "records"

    def __init__(self, episodes: Episodes, book: Reminders, models: Models, clock: Clock) -> None:
        self._episodes, self._book, self._clock, self._calendars = episodes, book, clock, Calendars(episodes.store)
        self._goals, self._actions, self._times = Goals(episodes.store), Actions(episodes.store), TimeReader(models)

    @tool("reads")
    def plans(self, request: Request, when: When) -> Result:
        now = request.at
        days = days_meant(self._times.read(when, request).timing, now) if when else None
        first, last = days or (now.date(), now.date() + 2 * _LATELY)
        plans = [
            (max(event.first, first), time.min, f"you said {quoted(event.quote, 200)}", event.memory.id)
            for event in upcoming(self._episodes, now)
            if event.first <= last and first <= event.last
        ]
        for reminder in self._book.pending():
            if due := reminder.schedule.first_within(first, last):
                words = f"a reminder at {due:%H:%M}" + (f": {escape(reminder.text)}" if reminder.text else "")
                repeats = f" ({reminder.repeats})" if reminder.repeats else ""
                plans.append((due.date(), due.time(), words + repeats, reminder.asked_in))
        for entry in self._calendars.between(first, last, now.tzinfo):
            words = f"in your calendar, {_calendar_words(entry, first)}"
            plans.append((max(entry.first, first), (entry.first >= first and entry.at) or time.min, words, 0))
        if not (shown := sorted(plans)[:_MOST_PLANS]):
            span = " to ".join(map(spoken_with_weekday, dict.fromkeys((first, last))))
            return Result(f"I know of no plans or reminders for {span}.")
        lines = ["This is what I know of:\n", *(f"- **{self._named(day)}**: {words}" for day, _, words, _ in shown)]
        if len(plans) > len(shown):
            lines.append(f"\nThere are {len(plans) - len(shown)} more after these.")
        return Result("\n".join(lines), sources=self._current([plan[-1] for plan in shown]))

    @tool("reads")
    def goals(self, request: Request) -> Result:
        identity = load_identity(self._episodes.store)
        planned = self._goals.where("status IN ('planned', 'running') ORDER BY predicted DESC LIMIT ?", _MOST_GOALS)
        lines = [f"Your lifelong goal: {identity.creed.lifelong_goal}"]
        lines += [f"A goal of yours: {goal}" for goal in identity.current.goals]
        lines += [f"You plan to do this soon: {goal.title}" for goal in planned]
        cited = [number for goal in planned for number in numbers_in(goal.because, "m")]
        return Result("Looked at my goals.", material=lines, made_from=cited)

    @tool("reads")
    def journal(self, request: Request, when: Quote) -> Result:
        today = request.at.date()
        first, last = today - _LATELY, today
        if periods := named_periods(when, today):
            first, last = periods[0][2].first, periods[0][2].last
        goals = self._goals.where(
            "day BETWEEN ? AND ? AND status IN ('verified', 'failed') ORDER BY at DESC, id DESC", str(first), str(last)
        )
        if not (goals := [goal for goal in goals if goal.drive != "relatedness"]):
            return Result(
                f"I did nothing of my own {escape(when) if periods else 'in the last week'}. "
                "I read and practise while you are away, if I am running and not paused."
            )
        shown = goals[:_MOST_GOALS]
        lines = ["By myself, with the latest first:\n", *(f"- {self._entry(goal)}" for goal in shown)]
        if len(goals) > len(shown):
            lines.append(f"\nThe journal has these and {len(goals) - len(shown)} more.")
        cited = [number for goal in shown for number in numbers_in((*goal.because, *goal.made), "m")]
        return Result("\n".join(lines), sources=self._current(cited))

    @tool("reads")
    def actions(self, request: Request) -> Result:
        if not (latest := self._actions.latest_changes(_MOST_ACTIONS)):
            return Result("I have not set, changed or sent anything for you.")
        lines = [f"- {self._named(one.at.date())}, {one.at:%H:%M}: {one.receipt.splitlines()[0]}" for one in latest]
        lead = "These are the last things that I did for you. If it is not here, I have not just done it.\n"
        return Result("\n".join([lead, *lines]), made_from=[one.asked_in for one in latest if one.asked_in])

    @tool("reads")
    def abilities(self, request: Request) -> Result:
        return Result(_ABILITIES)

    def _entry(self, goal: Goal) -> str:
        lead = f"**{self._named(goal.at.date())}, {goal.at:%H:%M}**"
        if goal.kind == "read" and not goal.steps and (notes := self._current(numbers_in(goal.made, "m"))):
            return f"{lead} I read and noted {quoted(notes[0].text, 200)} ({source_of(notes[0])})"
        return f"{lead} {escape(goal.title)}. {escape(goal.result)}"

    def _named(self, day: date) -> str:
        near = {-1: "Yesterday", 0: "Today", 1: "Tomorrow"}
        return near.get((day - self._clock.now().date()).days) or spoken_with_weekday(day)

    def _current(self, numbers: list[int]) -> tuple[Memory, ...]:
        return tuple(one for one in self._episodes.among(dict.fromkeys(numbers)) if one.status == "current")


def _calendar_words(entry: CalendarEvent, first: date) -> str:
    """For a list that begins on the day `first`."""
    since = f" on {spoken_with_weekday(entry.first)}, still going on" if entry.at and entry.first < first else ""
    until = f", until {spoken_with_weekday(entry.last)}" if entry.last > max(entry.first, first) else ""
    return f"{escape(entry.words)}{since}{until}"
