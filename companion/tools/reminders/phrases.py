"""Finding the phrases of a message that speak of a time to come, and what each says.

A date library guesses at what it does not understand. A reminder at a wrong time is worse than a question, so here
every word is either understood or left over.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from datetime import timedelta
from typing import Literal

from companion.clock import MONTH_NAMES, MONTHS, WEEKDAYS, month_number
from companion.memory.text import NUMBER_WORDS

Unit = Literal["minute", "hour", "day", "week", "month", "year"]


@dataclass(frozen=True)
class Timing:
    """Whatever was said of the time. None is what was not."""

    delay: timedelta | None = None
    days_ahead: int | None = None
    months_ahead: int | None = None
    counted: bool | None = None
    """The day was given as "in 3 days", which keeps the time of day."""
    weekdays: tuple[int, ...] | None = None
    week: Literal["this", "next", "following"] | None = None
    """"Next Friday" is `next`, and "Friday next week" is `following`."""
    day: int | None = None
    month: int | None = None
    year: int | None = None
    either_order: bool | None = None
    """The date was written like 3/4."""
    clock: tuple[int, int] | None = None
    half: Literal["am", "pm", "exact", "night", "midnight"] | None = None
    every: tuple[int, Unit] | None = None
    notice: timedelta | None = None
    """The rest is the time of an event, and the reminder comes this much earlier."""

    def said(self) -> dict[str, object]:
        return {field.name: value for field in fields(self) if (value := getattr(self, field.name)) is not None}

    def updated(self, newer: "Timing") -> "Timing":
        """A new day replaces all that was said of the day, and a new delay everything."""
        dated = {"days_ahead", "months_ahead", "counted", "weekdays", "week", "day", "month", "year", "either_order"}
        kept = {} if newer.delay else {**self.said(), "delay": None}
        if newer.said().keys() & dated - {"week"}:
            kept |= dict.fromkeys(dated - ({"week"} if self.week == "following" else set()))
        if newer.clock and self.clock:  # asked again, they say when they want it
            kept["notice"] = None
        if newer.clock and self.half in ("exact", "midnight"):
            kept["half"] = None
        return replace(Timing(), **(kept | newer.said()))  # type: ignore[arg-type]


@dataclass(frozen=True)
class Phrase:
    start: int
    end: int
    timing: Timing


_SPELLED = f"(?:{'|'.join(sorted(NUMBER_WORDS, key=len, reverse=True))})"
_N = rf"(?:\d{{1,4}}(?:\.\d+)?|{_SPELLED}(?:[ -](?:{'|'.join(list(NUMBER_WORDS)[1:10])})\b)?)"
_HOUR = rf"(?:\d\d?|{'|'.join(list(NUMBER_WORDS)[1:13])})"
_UNIT = r"(?:sec(?:ond)?s?|min(?:ute)?s?|m|h(?:ou)?rs?|h|days?|weeks?|fortnights?|months?|years?)"
_AMOUNT = (
    rf"(?:half an?|(?:a )?quarter(?: of)? an?|a couple(?: of)?|an?"
    rf"|{_N})(?: and a half)? ?-?{_UNIT}(?![a-z])(?: and a half)?"
)
_SPAN = rf"{_AMOUNT}(?:,? ?(?:and )?{_AMOUNT})*"
_WEEKDAY = rf"(?:{'|'.join(WEEKDAYS)}|mon|tues?|weds?|thu(?:rs?)?|fri|sat|sun)\b"
_PLURAL = rf"(?:{'|'.join(WEEKDAYS)})s\b"
_MONTH = rf"(?:{MONTH_NAMES})\b\.?"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth".split()  # noqa: SIM905
_NTH = rf"(?:\d\d?(?:st|nd|rd|th)|{'|'.join(_ORDINALS)})"
_PART = r"(?:morning|afternoon|evening|night)"
_AT = r"(?:(?:at|by|@) ?(?:around |about )?|around )"
_MERIDIEM = r"(?: ?(?P<half>[ap])\.?m\b\.?)"
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800, "f": 1209600}
_HALVES: dict[str, Literal["am", "pm", "night"]] = {"m": "am", "a": "pm", "e": "pm", "n": "night"}
_UNITS: dict[str, Unit] = {"mi": "minute", "ho": "hour", "da": "day", "we": "week", "mo": "month", "ye": "year"}
_HOLIDAYS = {"christmas eve": (12, 24), "christmas day": (12, 25), "new year's eve": (12, 31), "new year's day": (1, 1)}
LAST_DAY = -1
Parts = dict[str, str]


def _number(text: str) -> float:
    if text[0].isdigit():
        return float(re.sub(r"[a-z]+$", "", text))
    named = {"half": 0.5, "quarter": 0.25, "couple": 2, "other": 2} | NUMBER_WORDS
    named |= {word: n for n, word in enumerate(_ORDINALS, 1)}
    return sum(named.get(word, 0) for word in re.split("[ -]", text)) or 1


def _span(parts: Parts) -> Timing:
    seconds = months = 0.0
    whole_days = True
    for amount in re.finditer(_AMOUNT, parts["span"]):
        found = re.fullmatch(rf"(.+?) ?-?({_UNIT})", amount[0].replace(" and a half", ""))
        assert found
        number, unit = _number(found[1]) + 0.5 * ("and a half" in amount[0]), found[2]
        if unit.startswith(("mo", "y")):
            months += number * (12 if unit[0] == "y" else 1)
        else:
            seconds += number * _SECONDS[unit[0]]
            whole_days &= unit[0] in "dwf"
    if months:
        return Timing(months_ahead=int(months), counted=True) if not seconds and months % 1 == 0 else Timing()
    if whole_days and not seconds % 86400:
        return Timing(days_ahead=int(seconds // 86400), counted=True)
    return Timing(delay=timedelta(seconds=seconds))


def _hours_and_minutes(parts: Parts) -> Timing:
    hours, minutes = map(int, parts.values())
    return Timing(delay=timedelta(hours=hours, minutes=minutes))


def _notice(parts: Parts) -> Timing:
    span = _span(parts)
    return Timing(notice=span.delay or (timedelta(span.days_ahead) if span.days_ahead else None))


def _weekdays(text: str) -> tuple[int, ...]:
    names = [name[:3].lower() for name in WEEKDAYS]
    named = [names.index(word[:3]) for word in re.findall("[a-z]+", text) if word[:3] in names]
    if re.search(r"\b(?:to|through)\b|-", text) and len(named) == 2:
        return tuple(day % 7 for day in range(named[0], named[0] + (named[1] - named[0]) % 7 + 1))
    return (5, 6) if "weekend" in text else tuple(sorted(set(named))) or (0, 1, 2, 3, 4)


def _half(parts: Parts) -> Literal["am", "pm", "night"] | None:
    return _HALVES[parts["part"][0]] if parts.get("part") else None


def _date(parts: Parts) -> Timing:
    month = month_number(parts["month"])
    return Timing(day=int(_number(parts["day"])), month=month, year=int(parts["year"]) if parts.get("year") else None)


def _figures(parts: Parts) -> Timing:
    one, other = int(parts["one"]), int(parts["other"])
    year = int(parts["year"]) % 2000 + 2000 if parts.get("year") else None
    return Timing(
        day=max(one, other),
        month=min(one, other),
        year=year,
        either_order=(one != other and max(one, other) <= 12) or None,
    )


def _clock(parts: Parts) -> Timing:
    hour, minute = int(_number(parts["hour"])), int(_number(parts["minute"])) if parts.get("minute") else 0
    if parts.get("half"):
        return Timing(clock=(hour, minute), half="am" if parts["half"] == "a" else "pm")
    return Timing(clock=(hour, minute), half="exact" if hour > 12 or parts["hour"][0] == "0" else None)


def _past_or_to(parts: Parts) -> Timing:
    minutes = {"half": 30, "quarter": 15}.get(parts["minutes"]) or int(_number(parts["minutes"]))
    hour, before = int(_number(parts["hour"])), parts["way"] == "to"
    clock = _clock(
        {
            "hour": str((hour - before) or 12),
            "minute": str(60 - minutes if before else minutes),
            "half": parts.get("half", ""),
        }
    )
    return Timing() if before and hour == 12 and parts.get("half") else clock


def _every(parts: Parts) -> Timing:
    unit = _UNITS[parts["unit"][:2]]
    if parts.get("count", "").startswith("half"):
        return Timing(every=(30, "minute")) if unit == "hour" else Timing()
    count = _number(parts["count"]) if parts.get("count") else 1
    return Timing(every=(int(count), unit)) if count % 1 == 0 and count else Timing()


_SEVERAL_DAYS = rf"(?:{_PLURAL}|{_WEEKDAY})(?:(?:,? and |,? ?& ?|, ?|/| to | through |-| )(?:{_PLURAL}|{_WEEKDAY}))*"
_YEAR = r"(?:,? (?P<year>20\d\d))?"
# The first that matches wins, and later ones cannot overlap it.
_RULES: list[tuple[str, Callable[[Parts], Timing]]] = [
    (
        (
            rf"(?:every|each) (?P<other>other )?(?P<days>{_SEVERAL_DAYS}|week ?day|work ?day"
            rf"|weekend)(?: (?P<part>{_PART}))?"
        ),
        lambda p: Timing(weekdays=_weekdays(p["days"]), every=(1 + bool(p.get("other")), "week"), half=_half(p)),
    ),
    (
        (
            rf"(?:on )?(?P<days>(?={_PLURAL}){_SEVERAL_DAYS}|weekdays|weekends|mon(?:day)?(?: to | through "
            rf"| ?- ?)fri(?:day)?)"
        ),
        lambda p: Timing(weekdays=_weekdays(p["days"]), every=(1, "week")),
    ),
    (rf"(?:every|each) (?P<part>{_PART})", lambda p: Timing(every=(1, "day"), half=_half(p))),
    (
        (
            rf"(?:of )?(?:every|each) ?(?P<count>{_N} |other |half(?: an)? )?(?P<unit>min(?:ute)?|hour|day|week"
            rf"|month|year)s?"
        ),
        _every,
    ),
    (r"(?P<unit>hour|da|week|month|year)i?ly", _every),
    (r"nightly", lambda _: Timing(every=(1, "day"), half="night")),
    (rf"(?P<span>{_SPAN}) (?:before(?:hand)?|earlier|early|ahead(?: of)?|prior(?: to)?|in advance)", _notice),
    (r"(?:at )?(?:this|the same|same) time", lambda _: Timing(counted=True)),
    (r"in (?P<h>\d\d?)h(?P<m>\d\d)|(?P<hours>\d\d?)h(?P<minutes>\d\d) from now", _hours_and_minutes),
    (rf"(?P<span>{_SPAN}) from (?:now|today)", _span),
    (rf"(?:in|after) (?:about |around |like |exactly |another |~ ?)?(?P<span>{_SPAN})(?:['’]s?)?(?: time)?", _span),
    (
        r"(?:on )?(?P<year>20\d\d)-(?P<month>\d\d)-(?P<day>\d\d)",
        lambda p: Timing(day=int(p["day"]), month=int(p["month"]), year=int(p["year"])),
    ),
    (rf"(?:on )?(?:the )?(?P<day>{_NTH}|\d\d?) (?:of )?(?P<month>{_MONTH}){_YEAR}", _date),
    (rf"(?:on )?(?P<month>{_MONTH}) (?:the )?(?P<day>{_NTH}|\d\d?)(?![:.]\d| ?[ap]m){_YEAR}", _date),
    (r"(?:on )?(?P<one>\d\d?)/(?P<other>\d\d?)(?:/(?P<year>20\d\d|\d\d))?", _figures),
    (
        rf"(?:on )?the (?P<day>{_NTH})(?= at | of (?:every|each)| to |,|\.|$| \0)",
        lambda p: Timing(day=int(_number(p["day"]))),
    ),
    (
        r"(?:on )?(?:the )?last day(?= of (?:every|each)| \0)|(?:on )?(?:the )?last day of (?:the|this) month",
        lambda _: Timing(day=LAST_DAY),
    ),
    (
        rf"(?:on )?(?P<name>{'|'.join(_HOLIDAYS)})",
        lambda p: Timing(month=_HOLIDAYS[p["name"]][0], day=_HOLIDAYS[p["name"]][1]),
    ),
    (r"(?:the )?day after tomorrow", lambda _: Timing(days_ahead=2)),
    (rf"(?:tomorrow|tomorow|tmrw?)(?: (?P<part>{_PART}))?", lambda p: Timing(days_ahead=1, half=_half(p))),
    (rf"(?:later )?(?:today|this (?P<part>{_PART}))", lambda p: Timing(days_ahead=0, half=_half(p))),
    (r"tonight", lambda _: Timing(days_ahead=0, half="night")),
    (r"(?:of )?next week", lambda _: Timing(week="following")),
    (r"this week", lambda _: Timing(week="this")),
    (
        rf"(?:on )?(?:(?P<week>this|next) )?(?:coming )?(?P<days>{_WEEKDAY})(?: (?P<part>{_PART}))?",
        lambda p: Timing(
            weekdays=_weekdays(p["days"]),
            week="next" if p.get("week") == "next" else "this" if p.get("week") else None,
            half=_half(p),
        ),
    ),
    (rf"{_AT}?(?:12 )?(?:noon|midday)", lambda _: Timing(clock=(12, 0), half="exact")),
    (rf"{_AT}?midnight", lambda _: Timing(clock=(0, 0), half="midnight")),
    (rf"{_AT}?(?:a )?(?P<minutes>half|quarter|{_N}) (?P<way>past) (?P<hour>{_HOUR}){_MERIDIEM}?", _past_or_to),
    (rf"{_AT}(?:a )?(?P<minutes>quarter|five|ten|twenty) (?P<way>to) (?P<hour>{_HOUR}){_MERIDIEM}?", _past_or_to),
    (rf"{_AT}?(?P<hour>\d\d?)(?:[:.]?(?P<minute>[0-5]\d))?{_MERIDIEM}", _clock),
    (rf"{_AT}?(?P<hour>\d\d?)[:h](?P<minute>\d\d)", _clock),
    (rf"{_AT}?(?P<hour>{_HOUR}) o['’]? ?clock{_MERIDIEM}?", _clock),
    (rf"{_AT}(?P<hour>{_HOUR})(?:[.h ](?P<minute>[0-5]\d|fifteen|thirty|forty[ -]five))?{_MERIDIEM}?", _clock),
    (rf"(?:in the|at) (?P<part>{_PART})", lambda p: Timing(half=_half(p))),
]


_SPELLINGS = (*(name.lower() for name in (*WEEKDAYS, *MONTHS) if len(name) > 5), "remind", "reminder", "tomorrow")
_SPELLINGS += ("tonight", "minutes", "weekday", "morning", "evening", "afternoon")
_SHORT_FORMS = {"abt": "about", "re": "about", "evry": "every", "everyday": "every day", "remindme": "remind me"}
_SHORT_FORMS |= {"2moro": "tomorrow", "tonite": "tonight", "nxt": "next", "tmw": "tomorrow", "aft": "afternoon"}


def respell(text: str) -> str:
    """Mend the words that matter here if two letters are swapped, or one is doubled or not."""

    def skeleton(word: str) -> list[str]:
        return [word[0], *sorted(re.sub(r"(.)\1", r"\1", word))]

    def mended(found: re.Match[str]) -> str:
        word = found[0].lower()
        near = [right for right in _SPELLINGS if skeleton(right) == skeleton(word)]
        return _SHORT_FORMS.get(word) or (near[0] if near and word not in (*_SPELLINGS,) else found[0])

    return re.sub(r"(?<![\w'-])\w+(?![\w'-])", mended, text.replace("’", "'"))


def find_phrases(text: str) -> list[Phrase]:
    """In the order of the text. One that makes no sense, such as "every 1.5 days", says nothing."""
    rest, found = "".join(c.lower()[0] for c in text), []
    for pattern, read in _RULES:
        for match in re.finditer(rf"(?i)(?<![\w:/.-])(?:{pattern})(?![\w/]|[:.-]\d)", rest):
            parts = {name: part for name, part in match.groupdict().items() if part}
            found.append(Phrase(*match.span(), read(parts)))
            rest = rest[: match.start()] + "\0" * len(match[0]) + rest[match.end() :]
    return sorted(found, key=lambda phrase: phrase.start)
