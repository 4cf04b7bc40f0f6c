"""Dates, ordinals, prices and other figures, as instructions and pages write them."""

import re
from contextlib import suppress
from datetime import date

from companion.clock import MONTH_NAMES, MONTHS, month_number

_MONTH = rf"(?:{MONTH_NAMES})\b\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")

DATE = rf"\d{{4}}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{{4}}|{_DAY} (?:of )?{_MONTH},? \d{{4}}|{_MONTH} {_DAY},? \d{{4}}"
TIME = r"\d\d?:\d\d(?: ?[ap]m)?|\d\d? ?[ap]m"
ORDINAL = r"\d+(?:st|nd|rd|th)|" + "|".join(_ORDINALS)
NUMBER = r"-?\d+(?:\.\d+)?"


def _month_number(text: str) -> int:
    named = re.search(rf"(?i)\b{_MONTH}", text)
    return month_number(named[0]) if named else 0


def read_date(text: str) -> date | None:
    """Slashes put the month first and dots the day, unless the numbers say otherwise."""
    if not re.fullmatch(DATE, text, re.IGNORECASE):
        return None
    numbers = [int(number) for number in re.findall(r"\d+", text)]
    if month := _month_number(text):
        orders = [(numbers[1], month, numbers[0])]
    else:
        a, b, c = numbers
        orders = [(a, b, c)] if "-" in text else [(c, a, b), (c, b, a)] if "/" in text else [(c, b, a), (c, a, b)]
    for order in orders:
        with suppress(ValueError):
            return date(*order)
    return None


def read_ordinal(text: str) -> int:
    return _ORDINALS.index(text.lower()) + 1 if text.lower() in _ORDINALS else int(re.sub(r"\D", "", text) or 0)


def month_of(day: date) -> str:
    return f"{MONTHS[day.month - 1]} {day.year}"


def level(text: str) -> tuple[str, float] | None:
    """What a calendar's heading or a counter shows, on a scale of its own, so that two can be compared."""
    if (month := _month_number(text)) and (year := re.search(r"\b\d{4}\b", text)):
        return "month", 12 * int(year[0]) + month
    numbers = re.findall(NUMBER, text.replace("−", "-"))
    return ("number", float(numbers[-1])) if numbers else None


def as_input(text: str, input_type: str) -> str:
    """The only spelling that a date or time field accepts."""
    if input_type == "date" and (day := read_date(text)):
        return day.isoformat()
    if input_type == "time" and (parts := re.fullmatch(r"(\d\d?)(?::(\d\d))? ?([ap]m)?", text.lower())):
        hour = int(parts[1]) % 12 + 12 * (parts[3] == "pm") if parts[3] else int(parts[1])
        return f"{hour:02}:{parts[2] or '00'}"
    return text


def quantities(texts: tuple[str, ...]) -> dict[str, float]:
    """What a row can be ranked by: its price, its duration, and any other number under its own wording."""
    found: dict[str, float] = {}
    for text in texts:
        plain = re.sub(r"(?<=\d),(?=\d{3})", "", text)
        hours, minutes = (re.search(rf"(?i)(\d+) ?{unit}\b", plain) for unit in ("h(?:ours?|rs?)?", "m(?:in\\w*)?"))
        if price := re.search(rf"[$€£¥] ?({NUMBER})|({NUMBER}) ?[$€£¥]", plain):
            found.setdefault("price", float(price[1] or price[2]))
        elif hours or minutes:
            found.setdefault("duration", 60 * int(hours[1] if hours else 0) + int(minutes[1] if minutes else 0))
        elif len(numbers := re.findall(NUMBER, plain)) == 1:
            found.setdefault(re.sub(NUMBER, "#", plain), float(numbers[0]))
    return found
