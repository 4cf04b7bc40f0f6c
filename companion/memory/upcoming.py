"""Things that the user said were coming."""

import re
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import lru_cache

from companion.clock import WEEKDAYS
from companion.memory.dates import named_periods
from companion.memory.episodes import Episodes, Memory
from companion.memory.text import content_words, is_question, sentences

_AHEAD = re.compile(
    r"(?i)\b(?:I|we)(?: have|'ve got| got|'m| am|'re| are|'ll| will| start| fly| leave| see| meet| move| sit)\b"
    r"(?! (?:been|had|just|so|not|tired|free|busy|off|home|back|talk|see you|be back|tell you|let you|feeling)\b)"
    r"|\b(?:my|our) [\w' ]{2,40}? (?:is|are|starts?|begins?|arrives?|comes?|has)\b"
)
_NOT_AN_EVENT = re.compile(r"(?i)\b(?:remind\w*|if|might|maybe|every|was|were|went|had|did|cancelled|no|not)\b|n't\b")
_OCCASION = re.compile(
    r"(?i)\b(?:interview|exam|test|appointment|meeting|presentation|talk|date|race|match|concert|gig|audition|review"
    r"|operation|surgery|scan|dentist|doctor|flight|trip|party|wedding|funeral|deadline|lesson|class|visit|dinner)\w*"
)
_WEEKDAY = re.compile(rf"(?i)(?<!last )(?<!next )(?<!since )\b({'|'.join(WEEKDAYS)})\b")
_OVER = re.compile(r"(?i)\b(?:was|were|went|had|did|over|done|finished|passed|failed|back from|got)\b")
_CALLED_OFF = re.compile(r"(?i)\b(?:cancell?ed|postponed|called off|rescheduled|moved to|not going)\b")
_LOOK_BACK = timedelta(60)
_LONGEST_PERIOD = timedelta(7)


@dataclass(frozen=True)
class Upcoming:
    memory: Memory
    quote: str
    first: date
    last: date

    @property
    def words(self) -> set[str]:
        """What it is about, apart from when."""
        when = {"today", "tonight", "tomorrow", "next", "week", "weekend", "morning", "afternoon", "evening", "got"}
        return {word[:5] for word in content_words(_WEEKDAY.sub("", self.quote)) if word not in when}

    @property
    def at_night(self) -> bool:
        return bool(re.search(r"(?i)night|evening|dinner|party|concert|gig\b|\b(?:[5-9]|1[01]) ?pm", self.quote))

    def ahead(self, later: Memory) -> bool:
        """Whether a later message still speaks of it as to come."""
        return bool(_upcoming_in(later)) or (later.at.date() == self.last and not _OVER.search(later.text))


def upcoming(episodes: Episodes, now: datetime) -> list[Upcoming]:
    """From the last two months, unless the user has since called it off."""
    said = episodes.where(
        """day >= ? AND source = 'user' AND voice = 'user' AND status = 'current' AND NOT fiction
           AND id NOT IN (SELECT asked_in FROM reminders) ORDER BY id DESC LIMIT 2000""",
        str(now.date() - _LOOK_BACK),
    )
    found = [event for event in map(_upcoming_in, said) if event and event.last >= now.date() - _LONGEST_PERIOD]
    off = [(one.id, {word[:5] for word in content_words(one.text)}) for one in said if _CALLED_OFF.search(one.text)]
    return [
        event for event in found if not any(later > event.memory.id and event.words & words for later, words in off)
    ]


@lru_cache(4096)
def _upcoming_in(memory: Memory) -> Upcoming | None:
    written = memory.at.date()
    for quote in sentences(memory.text) if len(memory.text) < 2000 else ():
        plain = quote.replace("’", "'")
        if is_question(plain) or not _AHEAD.search(plain) or _NOT_AN_EVENT.search(plain):
            continue
        if (days := _days(plain, written)) and written <= days[1] <= days[0] + _LONGEST_PERIOD:
            found = Upcoming(memory, quote, *days)
            # "I'm cooking today" is no occasion to ask after.
            if found.words and (days[0] > written or _OCCASION.search(plain)):
                return found
    return None


def _days(sentence: str, written: date) -> tuple[date, date] | None:
    """Recall reads "on Friday" and "on 3 May" as the latest one, and here they are the next."""
    if named := _WEEKDAY.search(sentence):
        ahead = (WEEKDAYS.index(named[1].title()) - written.weekday()) % 7 or 7
        day = written + timedelta(ahead + 7 * (ahead + written.weekday() < 7 and "next week" in sentence.lower()))
        return day, day
    for today in (written, written + timedelta(180)):
        for _, _, period in named_periods(sentence, today):
            if period.last >= written and (today == written or any(map(str.isdigit, sentence))):
                return period.first, period.last
    return None
