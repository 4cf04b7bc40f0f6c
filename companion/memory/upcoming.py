"""Things that the user said were coming."""

import re
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import lru_cache

from companion.clock import WEEKDAYS
from companion.memory.dates import named_periods
from companion.memory.episodes import Episodes, Memory
from companion.memory.text import is_question, sentences, stems

_OCCASION = re.compile(
    r"(?i)\b(?:interview|exam|test|appointment|meeting|presentation|talk|date|race|match|concert|gig|audition|review|viva"
    r"|operation|surgery|scan|dentist|doctor|vet|flight|trip|party|wedding|funeral|deadline|lesson|class|visit|dinner"
    r"|recital|marathon|hearing|viewing|show|game|pitch|defen[cs]e|ceremony|holiday|conference|biopsy|inspection|results?)s?\b"
)
_PLANS = re.compile(
    r"(?i)\b(?:I|we)(?:'m| am|'re| are|'ll be| will be)? (?:start|fly|flying|starting|seeing|meeting|moving"
    r"|visiting|hosting|performing|presenting|going to (?!bed|sleep|lie|be\b|try|call it)"
    r"|have an? |have my )"
    r"|\b(?:I|we)(?:'ve| have) got (?!to |nothing|work|school|time|loads|lots|so much|too much)"
    r"|\b(?:my|our) [\w' ]{2,40}? (?:starts|begins|arrives|is (?:coming|visiting|arriving))\b"
)
_NOT_AN_EVENT = re.compile(
    r"(?i)\b(?:remind\w*|if|might|maybe|every|was|were|went|had|did|cancelled|no|not|favou?rite|from|since|after)\b|n't\b"
)
_FROM_NOW = re.compile(r"(?i)\bin (a|one|two|three|four|\d\d?) (day|week)s?\b")
_WEEKDAY = re.compile(rf"(?i)(?<!last )(?<!next )(?<!since )\b({'|'.join(WEEKDAYS)})\b")
_OVER = re.compile(r"(?i)\b(?:was|were|went|had|did|over|done|finished|passed|failed|back from|got)\b")
_CALLED_OFF = re.compile(r"(?i)\b(?:cancell?ed|postponed|called off|rescheduled|moved to|not going (?!to lie))\b")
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
        return stems(_WEEKDAY.sub("", self.quote), when)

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
           AND id NOT IN (SELECT asked_in FROM reminders) ORDER BY +id DESC LIMIT 2000""",
        str(now.date() - _LOOK_BACK),
    )
    found = [event for event in map(_upcoming_in, said) if event and event.last >= now.date() - _LONGEST_PERIOD]
    off = [(one.id, stems(one.text)) for one in said if _CALLED_OFF.search(one.text)]
    return [
        event for event in found if not any(later > event.memory.id and event.words & words for later, words in off)
    ]


@lru_cache(4096)
def _upcoming_in(memory: Memory) -> Upcoming | None:
    written = memory.at.date()
    for quote in sentences(memory.text) if len(memory.text) < 2000 else ():
        for clause in () if is_question(quote) else re.split(r",? (?:and|but|so) (?=I\b)", quote.replace("’", "'")):
            occasion = _OCCASION.search(clause)
            if not (occasion or _PLANS.search(clause)) or _NOT_AN_EVENT.search(clause):
                continue
            if (days := days_meant(clause, written)) and written <= days[1] <= days[0] + _LONGEST_PERIOD:
                found = Upcoming(memory, quote, *days)
                if found.words and (days[0] > written or occasion):  # "I'm going to cook today" is none
                    return found
    return None


def days_meant(clause: str, written: date) -> tuple[date, date] | None:
    """Recall reads "on Friday" and "on 3 May" as the latest one, and here they are the next."""
    undated = _WEEKDAY.sub("", clause)
    for today in (written, written + timedelta(180)):
        for start, end, period in named_periods(undated, today):
            spelled = any(map(str.isdigit, undated[start:end]))
            if (
                period.last >= written
                and (today == written or spelled)
                and (period.first == period.last or undated == clause)
            ):
                return period.first, period.last
    if found := _FROM_NOW.search(clause):
        count = int(found[1]) if found[1].isdigit() else {"two": 2, "three": 3, "four": 4}.get(found[1].lower(), 1)
        return (day := written + timedelta(count * (7 if found[2].lower() == "week" else 1))), day
    if named := _WEEKDAY.search(clause):
        ahead = (WEEKDAYS.index(named[1].title()) - written.weekday()) % 7
        ahead += 7 * ("next week" in clause.lower() and ahead + written.weekday() < 7)
        return (day := written + timedelta(ahead or 7 * ("this " not in clause.lower()))), day
    return None
