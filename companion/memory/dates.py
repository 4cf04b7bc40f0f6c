"""Periods that a text names, such as "last Tuesday" or "in May", relative to when it was written.

`dateparser` finds single instants, takes a second to load, and reads "may" and "sat" as dates. Recall needs spans.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta

from companion.clock import MONTH_NAMES, MONTHS, WEEKDAYS, month_number

_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_COUNTS = {"a": 1, "a couple of": 2, "a couple": 2, "a few": 3} | {word: n for n, word in enumerate(_NUMBERS, 1)}
_MONTH = f"(?P<month>{MONTH_NAMES})"
_WEEKDAY = "(?P<weekday>" + "|".join([*WEEKDAYS, "Mon", "Tues?", "Wed", "Thur?s?", "Fri", "Sat", "Sun"]) + ")"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
Days = tuple[date, date]
"""The first and the last."""
_SHIFT = {"last": -1, "past": -1, "this past": -1, "this": 0, "next": 1}


@dataclass(frozen=True)
class Period:
    first: date
    last: date
    name: str
    """How to say it on any later day."""


def spoken(day: date) -> str:
    return f"{day.day} {MONTHS[day.month - 1]} {day.year}"


def spoken_with_weekday(day: date) -> str:
    return f"{WEEKDAYS[day.weekday()]} {spoken(day)}"


def distance(day: date, today: date) -> str:
    days = abs((day - today).days)
    if days < 2:
        return ("yesterday", "today", "tomorrow")[(day - today).days + 1]
    return f"{days} days ago" if day < today else f"in {days} days"


def _day(day: date) -> Period:
    return Period(day, day, spoken(day))


def _month(year: int, month: int) -> Period:
    year, index = divmod(year * 12 + month - 1, 12)
    following = date(year + index // 11, (index + 1) % 12 + 1, 1)
    return Period(date(year, index + 1, 1), following - timedelta(1), f"{MONTHS[index]} {year}")


def _shifted(unit: str, by: int, today: date) -> Period:
    if unit == "day":
        return _day(today + timedelta(by))
    if unit == "month":
        return _month(today.year, today.month + by)
    if unit == "year":
        return Period(date(today.year + by, 1, 1), date(today.year + by, 12, 31), str(today.year + by))
    monday = today + timedelta(7 * by - today.weekday())
    relation = "of" if not by else "before" if by < 0 else "after"
    span = f"the {unit}" if abs(by) < 2 else f"{abs(by)} {unit}s"
    name = f"{span} {relation} {spoken(today)}"
    return Period(monday + timedelta(5 if unit == "weekend" else 0), monday + timedelta(6), name)


def _calendar(parts: dict[str, str], today: date) -> Period:
    """With no year, the latest one that has begun."""
    month = int(parts["month"]) if parts["month"].isdigit() else month_number(parts["month"])
    day = int(parts.get("day") or 1)
    year = int(parts.get("year") or today.year - ((month, day) > (today.month, today.day)))
    return _day(date(year, month, day)) if parts.get("day") else _month(year, month)


def _weekday(parts: dict[str, str], today: date) -> Period:
    ahead = _position(parts["weekday"], WEEKDAYS) - today.weekday()
    if parts.get("shift") == "next":
        return _day(today + timedelta(ahead % 7 or 7))
    return _day(today - timedelta(-ahead % 7 or 7))


def _position(name: str, names: tuple[str, ...]) -> int:
    return [known[:3].lower() for known in names].index(name[:3])


def _ago(parts: dict[str, str], today: date) -> Period:
    return _shifted(parts["unit"], -(_COUNTS.get(parts["count"]) or int(parts["count"])), today)


Reader = Callable[[dict[str, str], date], Period]
# These mean another day once the day has passed.
_RELATIVE: list[tuple[str, Reader]] = [
    (r"the day before yesterday", lambda _, today: _shifted("day", -2, today)),
    (r"yesterday|last night", lambda _, today: _shifted("day", -1, today)),
    (r"tomorrow", lambda _, today: _shifted("day", 1, today)),
    (r"today|tonight|this (?:morning|afternoon|evening)", lambda _, today: _day(today)),
    (rf"(?P<shift>last|this past|next) {_WEEKDAY}", _weekday),
    (
        rf"(?P<shift>{'|'.join(_SHIFT)}) (?P<unit>weekend|week|month|year)",
        lambda parts, today: _shifted(parts["unit"], _SHIFT[parts["shift"]], today),
    ),
    (rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)}) (?P<unit>day|weekend|week|month|year)s? ago", _ago),
]
_OTHER: list[tuple[str, Reader]] = [
    (rf"{_YEAR}-(?P<month>\d\d)-(?P<day>\d\d)", _calendar),
    (rf"{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?", _calendar),
    (rf"{_MONTH} {_DAY}(?:,? ?{_YEAR})?", _calendar),
    (rf"{_MONTH},? (?:of )?{_YEAR}", _calendar),
    (rf"(?:in|during|last|of|early|late|mid) {_MONTH}", _calendar),
    (rf"(?:in|during|of) {_YEAR}", lambda parts, today: _shifted("year", int(parts["year"]) - today.year, today)),
    (rf"on (?P<weekday>{'|'.join(WEEKDAYS)})", _weekday),
]


# Every rule needs one of these. Most texts have none, and are spared the rest.
_CUE = re.compile(
    r"\d|day\b|tomorrow|tonight|ago\b|\b(?:last|this|next|past|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
)


def _find(text: str, today: date, rules: list[tuple[str, Reader]]) -> list[tuple[int, int, Period]]:
    if not _CUE.search(text.lower()):
        return []
    found: list[tuple[int, int, Period]] = []
    for pattern, read in rules:
        for match in re.finditer(rf"\b(?:{pattern})\b", text, re.IGNORECASE):
            if all(match.end() <= start or end <= match.start() for start, end, _ in found):
                parts = {key: value.casefold() for key, value in match.groupdict().items() if value}
                try:
                    found.append((*match.span(), read(parts, today)))
                except (ValueError, KeyError, OverflowError):  # such as 31 February
                    continue
    return sorted(found, key=lambda entry: entry[0])


def named_periods(text: str, today: date) -> list[tuple[int, int, Period]]:
    """Each period with its place in the text."""
    return _find(text, today, _RELATIVE + _OTHER)


def relative_periods(text: str, written: date) -> list[tuple[int, int, Period]]:
    return _find(text, written, _RELATIVE)


def certain_periods(text: str, written: date) -> list[tuple[int, int, Period]]:
    """Without "in June" and "on Friday", which may lie either side of the day."""
    certain = [*relative_periods(text, written), *named_periods(text, written + timedelta(400))]
    return [found for found in named_periods(text, written) if found in certain]


def with_dates(text: str, written: date) -> str:
    """Spell out "yesterday" and its like, which would mislead whoever reads them later."""
    for _, end, period in reversed(relative_periods(text, written)):
        text = f"{text[:end]} ({period.name}){text[end:]}"
    return text
