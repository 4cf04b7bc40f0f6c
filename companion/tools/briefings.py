"""Questions in chat that its records answer: what it can do, what it has done by itself, and what the user has on.

Code words these, since the model knows none of it and would make something up.
"""

import re
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from functools import partial

from companion.agent.conversation import Report
from companion.clock import Clock
from companion.journal.claims import source_of
from companion.journal.markdown import escape, quoted
from companion.memory.dates import named_periods, spoken_with_weekday
from companion.memory.episodes import Episodes, Memory
from companion.memory.goals import Goal, Goals, numbers_in
from companion.memory.text import sentences
from companion.memory.upcoming import days_meant, upcoming
from companion.tools.reminders.book import Reminder, Reminders
from companion.tools.reminders.schedule import next_after

_ABILITIES = """\
I can talk, and I remember what you tell me. You can also say:

- “Remind me Friday at 3 to call the bank”, or “What have I got on this week?”
- “Read this page” or “Watch this page”, with its address
- “Keep your answers shorter”, or anything else about how I should talk

While you are away I read and practise, and I keep a journal. Ask me “What have you been doing?”"""
_MOST_GOALS, _MOST_PLANS = 5, 12
_LONGEST = 200
_LATELY = timedelta(days=7)
_DAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_THEN = rf"today|yesterday|last night|this (?:morning|week)|last week|on {_DAY}"
_SOON = (
    rf"(?:for )?(?:today|tonight|tomorrow|(?:this|next|at the) week(?:end)?|(?:on |this |next )?{_DAY}"
    r"|(?:on )?(?:the )?\d\d?(?:st|nd|rd|th)? (?:of )?\w+|(?:on )?\w+ \d\d?(?:st|nd|rd|th)?)"
)


def _asking(question: str) -> re.Pattern[str]:
    opening = r"(?:(?:so|and|ok|okay|hey|hi|hello|well|morning|anyway|remind me|tell me),? )*"
    return re.compile(rf"(?i){opening}(?:{question})(?:,? (?:then|again|exactly|anyway|please))?\W*")


_CAN_DO = _asking(
    r"what (?:else |all |(?:kinds?|sorts?) of things |things )?(?:can (?:you|u)|are you able to) (?:actually |even )?"
    r"(?:do|help(?: me)? with)(?: for me)?|how can you help(?: me)?|what can I (?:ask|say to) you(?: to do)?"
    r"|how do I use (?:you|this)|what are your (?:features|abilities|capabilities)"
)
_HAS_DONE = _asking(
    r"(?:what have (?:you|u) (?:been (?:doing|up to|reading|learning|working on)|learn(?:ed|t))"
    # With no time named, these are about the last turn.
    r"|what (?:did (?:you|u) (?:do|get up to|read|learn)|have (?:you|u) (?:done|read)|were (?:you|u) (?:doing|up to))"
    r"(?= (?!then|again|exactly)\w)"
    r"|(?:(?:did|have) (?:you|u) )?(?:read|learn(?:ed|t)?) anything(?: new| good| interesting)?)"
    rf"(?: (?P<when>{_THEN})| lately| recently| so far| all day| overnight| since we (?:last )?(?:spoke|talked)"
    r"| whil(?:e|st) I (?:was|'ve been|have been) (?:away|out|gone|asleep|sleeping|at work))?"
)
_HAS_ON = _asking(
    r"(?:what(?: have I got| do I have|'?s| is)(?: going)?(?: on| planned| coming up| happening| scheduled)"
    r"(?: for me| my (?:agenda|calendar|schedule|plate|list))?|what (?:have I got|do I have|am I doing|do I need to do)"
    r"|what(?:'?s| is| are) my (?:plans?|schedule|agenda)|(?:(?:do I have|have I got|is there) )?anything"
    r"(?: on| planned| coming up)?|am I (?:busy|free|doing anything))"
    rf" (?P<when>{_SOON})|(?:what(?: have I got| do I have|'?s| is)|(?:do I have |have I got )?anything) coming up"
)


class Briefings:
    def __init__(self, episodes: Episodes, clock: Clock) -> None:
        self._episodes, self._clock = episodes, clock
        self._goals, self._book = Goals(episodes.store), Reminders(episodes.store, clock)

    def __call__(self, text: str, _: Memory | None) -> Callable[[], Report] | None:
        """Only a greeting may stand beside the question. Anything more deserves a reply of its own."""
        *before, asked = sentences(text.replace("’", "'")[: _LONGEST + 1]) or [""]
        if len(text) > _LONGEST or len(" ".join(before).split()) > 3:
            return None
        if _CAN_DO.fullmatch(asked):
            return partial(Report, _ABILITIES)
        if found := _HAS_DONE.fullmatch(asked):
            return partial(self._done, found["when"] or "")
        # With nothing listed, recall may still find a plan that was put in other words.
        report = self._plans(found["when"] or "") if (found := _HAS_ON.fullmatch(asked)) else None
        return (lambda: report) if report else None

    def _done(self, when: str) -> Report:
        today = self._clock.now().date()
        first, last = today - _LATELY, today
        if periods := named_periods(when, today):
            first, last = periods[0][2].first, today if "night" in when.lower() else periods[0][2].last
        goals = self._goals.where(
            "day BETWEEN ? AND ? AND status IN ('verified', 'failed') ORDER BY at DESC, id DESC", str(first), str(last)
        )
        if not (goals := [goal for goal in goals if goal.drive != "relatedness"]):
            return Report(
                f"I did nothing of my own {escape(when) or 'in the last week'}. "
                "I read and practise while you are away, if I am running and not paused."
            )
        shown = goals[:_MOST_GOALS]
        lines = [f"- {self._deed(goal)}" for goal in shown]
        more = f"\n\nThe journal has these and {len(goals) - len(shown)} more." * (len(goals) > len(shown))
        cited = [number for goal in shown for number in numbers_in((*goal.because, *goal.made), "m")]
        return Report("\n".join(["By myself, with the latest first:\n", *lines]) + more, self._current(cited))

    def _deed(self, goal: Goal) -> str:
        lead = f"**{self._named(goal.at.date())}, {goal.at:%H:%M}**"
        if goal.kind == "read" and (notes := self._current(numbers_in(goal.made, "m"))):
            return f"{lead} I read and noted {quoted(notes[0].text, 200)} ({source_of(notes[0])})"
        return f"{lead} {escape(goal.title)}. {escape(goal.result)}"

    def _plans(self, when: str) -> Report | None:
        now = self._clock.now()
        asked = re.sub(r"(?i)\bat the\b", "this", when)
        if not (days := days_meant(asked, now.date()) if when else (now.date(), now.date() + 2 * _LATELY)):
            return None
        first, last = max(days[0], now.date()), days[1]
        plans = [
            (max(event.first, first), time.min, f"you said {quoted(event.quote, 200)}", event.memory.id)
            for event in upcoming(self._episodes, now)
            if event.first <= last and first <= event.last
        ]
        for reminder in self._book.pending():
            if (due := _first_from(reminder, first)).date() <= last and first <= due.date():
                words = f"a reminder at {due:%H:%M}{f': {escape(reminder.text)}' * bool(reminder.text)}"
                repeats = f" ({reminder.repeats})" * bool(reminder.repeats)
                plans.append((due.date(), due.time(), words + repeats, reminder.asked_in))
        if not (shown := sorted(plans)[:_MOST_PLANS]):
            return None
        lines = [f"- **{self._named(day)}**: {words}" for day, _, words, _ in shown]
        more = f"\n\nThere are {len(plans) - len(shown)} more after these." * (len(plans) > len(shown))
        text = "\n".join(["This is what I know of:\n", *lines]) + more
        return Report(text, self._current([plan[-1] for plan in shown]))

    def _named(self, day: date) -> str:
        near = {-1: "Yesterday", 0: "Today", 1: "Tomorrow"}
        return near.get((day - self._clock.now().date()).days) or spoken_with_weekday(day)

    def _current(self, numbers: list[int]) -> tuple[Memory, ...]:
        return tuple(one for one in self._episodes.among(dict.fromkeys(numbers)) if one.status == "current")


def _first_from(reminder: Reminder, day: date) -> datetime:
    if not reminder.rule or reminder.due.date() >= day:
        return reminder.due
    return next_after(reminder.rule, reminder.due, datetime.combine(day - timedelta(1), time.max, reminder.due.tzinfo))
