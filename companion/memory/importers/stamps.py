"""The date and time that start each message of a WhatsApp export. They are in the phone's unnamed locale."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise

from companion.memory.importers.records import moment

FIRST_YEAR, LAST_YEAR = 2009, 2050
"""WhatsApp began in the first. The last keeps out other calendars' years."""
_SPACE = r"[\s\u200e]"
_MARK = r"[^\d\[\]:–-]{0,20}?"
_STAMP = re.compile(
    rf"{_SPACE}{{0,8}}(?P<bracket>\[)?"
    r"(?P<a>\d{1,4})(?P<gap>[-/.]) ?(?P<b>\d\d?)(?P=gap) ?(?P<c>\d{1,4})"
    rf"(?=[\s.,،，])(?P<before>{_MARK})(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d))?(?P<after>{_MARK})"
    rf"(?(bracket)\]:?|(?:{_SPACE}[-–]|(?P<colon>:)))(?:\s|$)"
)
_NOT_OF_A_MARK = re.compile(r"[\s\u200e.,،，]")
_PERIODS = {
    0: "am vorm fm ap dop de öö πμ дп sa pg ص قظ לפנה״צ पूर्वाह्न सुबह 上午 凌晨 清晨 早上 午前 오전 새벽 "
    "morgens vormittags damanhã damadrugada inthemorning",
    6: "中午 दोपहर mittags noon",
    12: "pm nachm em ip odp du ös μμ пп ch ptg م بظ אחה״צ अपराह्न शाम 下午 傍晚 午後 오후 저녁 "
    "nachmittags abends datarde intheafternoon intheevening",
    18: "晚上 半夜 午夜 밤 रात nachts danoite atnight midnight",
}
"""Locales' marks for a part of the day, without dots and spaces, by the start of the twelve hours that each is in."""
_PERIOD_STARTS = {mark: start for start, marks in _PERIODS.items() for mark in marks.split()}
DAY_FIRST, MONTH_FIRST, YEAR_FIRST = "day/month/year", "month/day/year", "year/month/day"


@dataclass(frozen=True, slots=True)
class Stamp:
    written: str
    layout: str
    """iOS puts it in brackets, Android puts a dash after it, and early iOS a colon."""
    numbers: tuple[int, int, int]
    gap: str
    time: tuple[int, int, int]
    mark: str
    """Such as "pm"."""

    @property
    def identity(self) -> str:
        """The same however the date and the hour are written, or read."""
        return f"{sorted(number % 100 for number in self.numbers)} {self.time[0] % 12}:{self.time[1]}"

    @property
    def style(self) -> tuple[object, ...]:
        """What all the stamps that one phone writes have in common."""
        return self.layout, self.gap, "," in self.written, self.mark in _PERIOD_STARTS or self.mark

    def read(self, order: str) -> datetime | None:
        a, b, c = self.numbers
        year, month, day = {DAY_FIRST: (c, b, a), MONTH_FIRST: (c, a, b), YEAR_FIRST: (a, b, c)}[order]
        year += 2000 if year < 100 else 0
        hour, minute, second = self.time
        if self.mark in _PERIOD_STARTS and hour <= 12:
            start = _PERIOD_STARTS[self.mark]
            hour = (start + (hour - start) % 12) % 24
        if not FIRST_YEAR <= year <= LAST_YEAR:
            return None
        return moment(f"{year}-{month:02}-{day:02}T{0 if hour == 24 else hour:02}:{minute:02}:{second:02}")


def stamp_of(line: str) -> tuple[Stamp, str] | None:
    """With the rest of the line."""
    if not (match := _STAMP.match(line)):
        return None
    marks = [_NOT_OF_A_MARK.sub("", match[side]).lower() for side in ("before", "after")]
    stamp = Stamp(
        written=match[0].strip(" \u200e[]:-–"),
        layout="brackets" if match["bracket"] else "colon" if match["colon"] else "dash",
        numbers=(int(match["a"]), int(match["b"]), int(match["c"])),
        gap=match["gap"],
        time=(int(match["hour"]), int(match["minute"]), int(match["second"] or 0)),
        mark=marks[1] or marks[0],
    )
    return stamp, line[match.end() :]


def unknown_marks(stamps: list[Stamp]) -> set[str]:
    """Those that may mean the afternoon. One that stands by an hour over 12 is only a word such as "at"."""
    harmless = {stamp.mark for stamp in stamps if not 1 <= stamp.time[0] <= 12}
    return {stamp.mark for stamp in stamps} - harmless - {"", *_PERIOD_STARTS}


def date_order(stamps: list[Stamp]) -> tuple[str, bool]:
    """The order that gives the most real dates and the fewest steps back in time, and whether another is as good."""
    first = stamps[0]
    american = first.gap == "/" and first.written.endswith(("AM", "PM"))
    orders = [MONTH_FIRST, DAY_FIRST] if american else [DAY_FIRST, MONTH_FIRST]
    readings = {order: [stamp.read(order) for stamp in stamps] for order in (*orders, YEAR_FIRST)}
    faults = {order: _faults(order, times) for order, times in readings.items()}
    fitting = [order for order in readings if faults[order] == min(faults.values())]
    if first.gap == "." and DAY_FIRST in fitting:  # no locale that writes dots puts the month first
        fitting = [order for order in fitting if order != MONTH_FIRST]
    spans = {order: _span(readings[order]) for order in fitting}
    best = min(fitting, key=lambda order: (order == YEAR_FIRST, spans[order]))
    # Most short dates can also be read with the year first, which is rare, and a rival only if it makes more sense.
    rivals = [order for order in fitting if order != YEAR_FIRST or spans[order] < spans[best]]
    return best, any(readings[order] != readings[best] for order in rivals)


def _faults(order: str, times: list[datetime | None]) -> tuple[int, int]:
    """How many dates are impossible, and how many go back in time."""
    days = [at.date() for at in times if at]
    impossible, backward = len(times) - len(days), sum(later < earlier for earlier, later in pairwise(days))
    if order == YEAR_FIRST:  # nearly any day passes for a short year, so only the steps back give this order away
        impossible += backward
    return impossible, backward


def _span(times: list[datetime | None]) -> timedelta:
    real = [at for at in times if at]
    return max(real) - min(real) if real else timedelta()
