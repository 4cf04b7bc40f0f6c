"""Reminders in the conversation: setting, changing, snoozing, cancelling and delivering them.

Code words every answer here, after the write, so nothing is promised that is not stored.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, timedelta
from functools import partial

from companion.agent.conversation import Report
from companion.clock import MONTHS, WEEKDAYS, Clock
from companion.events import Announced, Events
from companion.journal.markdown import escape, quoted
from companion.memory.episodes import CHAT_THREAD, Memory
from companion.memory.statements import relatives
from companion.memory.stream import MemoryStream
from companion.memory.text import content_words, sentences, stems
from companion.tools.reminders.book import Reminder, Reminders
from companion.tools.reminders.phrases import Timing, respell
from companion.tools.reminders.requests import Request, only_timing, read_request
from companion.tools.reminders.schedule import Schedule, UnclearError, settle, spoken_moment

SNOOZE = timedelta(minutes=10)
_LATE_AFTER = timedelta(minutes=5)
_JUST_SAID = timedelta(minutes=15)
_SOMEONE_MEANT = re.compile(r"(?i)\b(?:her|him|his|them)\b")
_LONGEST = 600
_OPENING = r"(?i)(?:(?:please|can you|could you|ok|okay|actually|no|oh|wait|sorry),? )*"
_SETS = re.compile(
    r"(?i)(?<!\bto )(?<!\bthey )(?<!\bthese )(?<!\bthose )(?<!n't )\b(?:remind|ping|nudge) me\b"
    r"|(?<=\byou to )remind me\b|(?<=\bmind )reminding me\b|\b(?:don'?t let me|make sure I don'?t) forget\b"
    r"|\b(?:want|like|need) (?:to be reminded|reminding)\b"
    r"|\b(?:set|add|create|make|need|like)(?: me| up)? (?:an? |another )?(?:reminder|alarm|timer)\b"
)
# These ask for one only beside a time.
_MAY_SET = re.compile(
    r"(?i)(?<!\bthe )(?<!\bthat )(?<!\bmy )(?<!\byour )(?<!\bgot a )(?<!\bsent a )(?<!\bhad a )(?<!\bwas a )"
    r"\b(?:(?:any chance of|(?:can|could) I (?:get|have)|(?:give|send) me|set up|set) an? )?(?:reminder|alarm|timer)\b"
    r"(?= (?:for|at|in|on|to|every|this|next|to\w+)\b|[:,]| \d| \w+days?\b)|\bnote to self\b"
    r"|\b(?:make sure I|help me(?: to)?|I (?:need to|must)) remember\b|\b(?:let me know"
    r"|tell me) when it'?s\b|\bwake me(?: up)?\b"
    r"|(?:^|(?<=[,.] )|(?<=\byou )|(?<=please )|(?<=pls )|(?<=[ap]m ))"
    r"(?:(?:poke|buzz|alert|notify|message|text|bug|nag|prompt|warn) me\b|tell me(?=.* to | in \d)"
    r"|check in (?:with|on) me\b|ask me\b"
    r"|give me a (?:heads[ -]up|nudge|shout|ping)\b)"
)
_ON_ARRIVAL = re.compile(r"(?i) when (?:I|we)(?:'m| am| get| arrive| leave| wake| finish)\b.* to ")
_ASKS = re.compile(r"(?i),? (?:again,? )?(?:what|who|whose|when|where|which|how|why|whether|if|did|do|is|was)\b")
_SNOOZES = re.compile(
    rf"{_OPENING}(?:snooze(?: (?:it|that|the reminder))?(?: for| by)?|remind me again(?= in| at| tom|\W*$))(?P<when>.*)"
)
_CANCELS = re.compile(
    rf"{_OPENING}(?:(?:cancel|delete|remove|drop|clear|forget(?: about)?|turn off) (?P<named>.*\breminders?\b.*)"
    r"|(?:stop reminding|don'?t remind|no need to remind) me(?P<about>.*))"
)
_TAKES_BACK = re.compile(rf"{_OPENING}(?:never ?mind|(?:cancel|forget|delete|scrap) (?:it|that)|cancel)\W*")
_MOVES = re.compile(rf"{_OPENING}(?:move|change|reschedule|push|postpone|shift|make) (?P<rest>.+)")
_LISTS = re.compile(
    rf"{_OPENING}(?:(?:what|which|list|show|any|do i have)\b[\w ']{{0,24}}\breminders\b[\w ]{{0,16}}"
    rf"|(?:my )?reminders)\W*"
)
_ABOUT_REMINDERS = frozenset(("reminder", "reminders", "remind", "anymore", "please", "back", "one"))
# Marks: the last message that was dealt with here, the first of a request that is still unclear, and the reminder
# that "it" means.
_HEARD, _ASKED, _LATEST = "promises heard", "promises asked", "promises latest"


class Promises:
    def __init__(self, memory: MemoryStream, clock: Clock, events: Events) -> None:
        self._memory, self._store, self._clock, self._events = memory, memory.store, clock, events
        self.book = Reminders(memory.store, clock)

    def __call__(self, text: str, message: Memory | None) -> Callable[[], Report] | None:
        if len(text) > _LONGEST or not (work := self._recognise(text := respell(text), message)):
            return None

        def done() -> Report:
            if not message:
                return Report("Nothing is stored off the record, so I cannot keep or change a reminder now.")
            with self._store.transaction():
                self._store.set_mark(_HEARD, message.id)
                self._store.set_mark(_ASKED, 0)
                return Report(work(message))

        return (lambda: Report(self._listed())) if _LISTS.fullmatch(text) else done

    def _recognise(self, text: str, message: Memory | None) -> Callable[[Memory], str] | None:
        follows = bool(message and self._follows_on(message))
        asked = self._store.mark(_ASKED) if follows else 0
        if _LISTS.fullmatch(text):
            return lambda _: self._listed()
        if asked and only_timing(text):
            return partial(self._set, asked)
        if follows and _TAKES_BACK.fullmatch(text):
            return (lambda _: "Then no reminder is set.") if asked else partial(self._cancel, "it")
        if snooze := _SNOOZES.fullmatch(text):
            return partial(self._snooze_by_words, snooze["when"])
        if cancel := _CANCELS.fullmatch(text):
            return partial(self._cancel, cancel["named"] or cancel["about"])
        if (move := _MOVES.fullmatch(text)) and not _SETS.search(text):
            rest = move["rest"]
            if "reminder" in rest.lower() or (follows and only_timing(rest)):
                return partial(self._move, rest)
        return (lambda message: self._set(message.id, message)) if _request(text) else None

    def _follows_on(self, message: Memory) -> bool:
        """Whether the user's message before this one was about reminders too."""
        sql = "SELECT max(id) FROM episodes WHERE thread = ? AND voice = 'user' AND id < ?"
        return self._store.mark(_HEARD) in (self._store.value(sql, [CHAT_THREAD, message.id]) or -1, message.id)

    def _set(self, first: int, message: Memory) -> str:
        """The request is read afresh from the messages since it was made, so a half-made one is stored nowhere."""
        condition = "thread = ? AND voice = 'user' AND id BETWEEN ? AND ? ORDER BY id"
        original, *answers = (
            respell(one.text) for one in self._memory.episodes.where(condition, CHAT_THREAD, first, message.id)
        )
        if not (request := _request(original)):
            return "I no longer have that request. Please make it again."
        timing = Timing() if request.puzzling else request.timing
        for answer in answers:
            timing = timing.updated(only_timing(answer) or Timing())
        try:
            if request.puzzling and not answers:
                raise UnclearError("I am not sure of the time. When exactly? For example “Friday at 3pm”.")
            schedule = settle(timing, original, self._clock.now())
        except UnclearError as question:
            self._store.set_mark(_ASKED, first)
            return f"{question} No reminder is set yet."
        return self._confirm("Reminder set for", self.book.add(request.task, schedule, first))

    def _confirm(self, lead: str, reminder: Reminder) -> str:
        self._store.set_mark(_LATEST, reminder.id)
        return f"{lead} {_described(reminder)}"

    def _listed(self) -> str:
        return "\n".join(f"- {_described(one)}" for one in self.book.pending()) or "You have no reminders."

    def _meant(self, words: str) -> list[Reminder]:
        pending, wanted = self.book.pending(), stems(words, _ABOUT_REMINDERS)
        if not wanted:
            return [
                one
                for one in pending
                if one.id == self._store.mark(_LATEST) and re.search(r"(?i)\b(?:it|that|this)\b", words)
            ] or pending
        return [one for one in pending if wanted <= stems(f"{one.text} {one.when}")]

    def _which(self, meant: list[Reminder], unchanged: str) -> str:
        lead = "More than one reminder fits" if meant else "No reminder fits"
        return f"{lead}, so nothing was {unchanged}.\n\n{self._listed()}"

    def _cancel(self, words: str, _: Memory) -> str:
        meant = self._meant(words)
        if not meant or (len(meant) > 1 and not re.search(r"(?i)\b(?:all|reminders)\b", words)):
            return self._which(meant, "cancelled")
        for reminder in meant:
            self.book.cancel(reminder.id)
        return "\n\n".join(f"Cancelled: {_described(reminder)}" for reminder in meant)

    def _move(self, rest: str, _: Memory) -> str:
        cuts = [found.start() for found in re.finditer(r"(?i)\b(?:to|until|for|it|that)\b", rest)]
        cut = next((at for at in cuts if only_timing(rest[at:])), None)
        if cut is None or not (change := only_timing(rest[cut:])):
            return "Nothing was changed. Say it like “Move the bank reminder to Monday at 10am”."
        if len(meant := self._meant(rest[:cut] or "it")) != 1:
            return self._which(meant, "changed")
        old, now = meant[0], self._clock.now()
        same = Timing(
            day=old.due.day, month=old.due.month, year=old.due.year, clock=(old.due.hour, old.due.minute), half="exact"
        )
        if change.clock and not change.half and 6 < change.clock[0] < 12:
            change = replace(change, half="am" if old.due.hour < 14 else "pm")
        if change.half in ("am", "pm", "night") and not change.clock:
            same = replace(same, clock=None)
        try:
            schedule = settle(
                (replace(same, day=None, month=None, year=None) if change.every else same).updated(change),
                old.text,
                now,
            )
        except UnclearError as question:
            return f"{question} Nothing was changed; ask me again with the whole time."
        if old.rule and not change.every:
            if change.said().keys() - {"clock", "half"}:
                return f"That one repeats {old.repeats}, so nothing was changed. Give a time of day, or “every …”."
            schedule = Schedule(schedule.due, old.rule, old.repeats)
        return self._confirm("Moved to", self.book.move(old.id, schedule))

    def _snooze_by_words(self, words: str, _: Memory) -> str:
        if not (reminder := self.book.last_delivered()):
            return "No reminder has gone off, so there is none to snooze."
        timing = (
            (only_timing(words) or only_timing(f"in {words.strip()}")) if content_words(words) else Timing(delay=SNOOZE)
        )
        try:
            schedule = settle(timing or Timing(), reminder.text, self._clock.now())
        except UnclearError:
            return "Nothing was snoozed. Say it like “Snooze for 20 minutes” or “Snooze until 5pm”."
        return self._confirm("Snoozed until", self.book.add(reminder.text, schedule, reminder.asked_in))

    def snooze(self, number: int, by: timedelta) -> Reminder:
        """One more delivery, `by` from now. A pending one-off is put off instead, and a repeating one goes on."""
        reminder, now = self.book.get(number), self._clock.now()
        if reminder in self.book.pending() and not reminder.rule:
            return self.book.move(number, Schedule(max(reminder.due, now).astimezone(UTC) + by))
        return self.book.add(reminder.text, Schedule(now.astimezone(UTC) + by), reminder.asked_in)

    def deliver(self, after: float = 0) -> None:
        now = self._clock.now()
        if not self.book.due(after):
            return
        with self._store.transaction():
            messages = []
            for reminder in self.book.take_due(after):
                late = now.timestamp() - reminder.due.timestamp() > _LATE_AFTER.total_seconds()
                text = f"Reminder: {escape(reminder.text) or 'the time is up'}"
                text += f" (late: it was due on {spoken_moment(reminder.due)})" * late
                sources = self._memory.episodes.among([reminder.asked_in])
                if sources and (meant := self._who_was_meant(reminder.text, sources[0])):
                    text += f"\n\nWhen you asked, you had just said {quoted(meant[0], 200)}"
                    sources.append(meant[1])
                messages.append(self._memory.announce(text, sources, "reminder"))
        for message in messages:
            self._events.emit(Announced(message.text))

    def _who_was_meant(self, task: str, request: Memory) -> tuple[str, Memory] | None:
        """Days later, "call her" needs the sentence that came before it."""
        if not _SOMEONE_MEANT.search(task) or _names_someone(task):
            return None
        before = "thread = ? AND voice = 'user' AND id <= ? ORDER BY id DESC LIMIT 2"
        for said in self._memory.episodes.where(before, CHAT_THREAD, request.id):
            if said.status == "current" and request.at - said.at < _JUST_SAID:
                for sentence in reversed(sentences(said.text)):
                    if _names_someone(sentence) and not _request(respell(sentence)):
                        return sentence, said
        return None


def _names_someone(text: str) -> bool:
    names = set(re.findall(r"(?<= )[A-ZÀ-Þ][a-zà-ÿ]+", text)) - {*WEEKDAYS, *MONTHS}
    return bool(names or relatives(text))


def _request(text: str) -> Request | None:
    """None for "Remind me what I said about Porto", and for "You remind me of my aunt"."""
    if not (found := _SETS.search(text) or _MAY_SET.search(text)):
        return None
    before, after = text[: found.start()], text[found.end() :]
    describes = re.search(r"(?i)(?<!can )(?<!could )(?<!will )(?<!would )\byou $", before)
    if describes or (_ASKS.match(after) and not _ON_ARRIVAL.match(after)):
        return None
    if re.search("(?i)timer", found[0]):
        after = re.sub(r"(?i)^ for\b", " in", after)
    elif re.search("(?i)reminder|alarm", found[0]):
        after = re.sub(r"(?i)^ for (?=\d\d?(?: to\b|\W*$))", " at ", after)
        before = re.sub(r"(?i)\b(?:set(?: up)?|add|create) (?:an? )?(?=\w+ $)", "", before)  # "set a daily reminder"
    request = read_request(before, after)
    unsure = found.re is _MAY_SET or re.match(r"(?i) (?:about|of|again)\b", after)
    if unsure and not (request.timing.clock or request.timing.delay or (found.re is _SETS and request.timing.said())):
        return None
    return replace(request, task=request.task or "wake up" * found[0].lower().startswith("wake"))


def _described(reminder: Reminder) -> str:
    return f"**{reminder.when}**{f': {escape(reminder.text)}' * bool(reminder.text)}"
