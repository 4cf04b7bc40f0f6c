"""The date grammar: English words and figures for a time to come, and what they say.

A date library guesses at what it does not understand. A reminder at a wrong time is worse than a question, so here
every word is either understood or left over. Other wordings and languages are put into these words by the model.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Literal

from companion.clock import MONTH_NAMES, WEEKDAYS, month_number
from companion.memory.text import NUMBER_WORDS
from companion.tools.reminders.timing import DAY_FIELDS, LAST, Timing, Unit, combined
from companion.tools.zones import ABBREVIATIONS, zone_named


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
    rf"(?:half an?|(?:a )?quarter(?: of)? an?|a couple(?: of)?|an?(?= )"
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
_MERIDIEM = r"(?: ?(?P<half>[ap])(?:\.?m\b\.?|(?<=\d[ap])\b))"
_ANY_HOUR = rf"(?P<hour>{_HOUR}|noon|midday|midnight)(?:h| o['’]? ?clock)?{_MERIDIEM}?"
_MINUTE_WORDS = "five|ten|fifteen|(?:twenty|thirty|forty|fifty)(?:[ -]five)?"
_ZONE = "|".join(name for name in ABBREVIATIONS if len(name) in (3, 4))
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800, "f": 1209600}
_HALVES: dict[str, Literal["am", "pm", "night"]] = {"m": "am", "a": "pm", "e": "night", "n": "night"}
_UNITS: dict[str, Unit] = {"mi": "minute", "ho": "hour", "da": "day", "we": "week", "mo": "month", "ye": "year"}
_HOLIDAYS = {"christmas eve": (12, 24), "christmas day": (12, 25), "new year's eve": (12, 31), "new year's day": (1, 1)}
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


def _shift(parts: Parts, sign: int) -> Timing:
    span = _span(parts)
    length = span.delay or timedelta(span.days_ahead or 0)
    return Timing(shift=sign * length if length else None)


def _nth_weekday(parts: Parts) -> Timing:
    nth = LAST if parts["nth"] == "last" else int(_number(parts["nth"]))
    if nth > 5:
        return Timing()
    return Timing(
        nth=nth,
        weekdays=_weekdays(parts["days"]),
        month=month_number(parts["month"]) if parts.get("month") else None,
        months_ahead=1 if parts.get("which") == "next" else None,
        every=(1, "month") if parts.get("which") in ("every", "each") else None,
    )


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
    if parts.get("dot"):
        return Timing(day=one, month=other, year=year)
    either_order = one != other and max(one, other) <= 12
    return Timing(day=max(one, other), month=min(one, other), year=year, either_order=either_order or None)


def _clock(parts: Parts) -> Timing:
    hour, minute = int(_number(parts["hour"])), int(_number(parts["minute"])) if parts.get("minute") else 0
    if parts.get("half"):
        return Timing(clock=(hour, minute), half="am" if parts["half"] == "a" else "pm")
    if hour > 12 or parts["hour"][0] == "0" or (parts.get("h") and hour > 6):
        return Timing(clock=(hour, minute), half="exact")
    return Timing(clock=(hour, minute), either_half=bool(parts.get("h")) or None)


def _past_or_to(parts: Parts) -> Timing:
    minutes = {"half": 30, "quarter": 15}.get(parts["minutes"]) or int(_number(parts["minutes"]))
    named = {"noon": "p", "midday": "p", "midnight": "a"}.get(parts["hour"])
    base = _clock({"hour": "12", "half": named} if named else parts)
    assert base.clock
    hour = base.clock[0]
    if parts.get("way") != "to":
        return replace(base, clock=(hour, minutes))
    if hour == 12 and base.half:
        return Timing(clock=(11, 60 - minutes), half="am" if base.half == "pm" else "pm")
    return replace(base, clock=((hour - 1) % 24 or 12, 60 - minutes))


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
            rf"(?:on )?(?:the )?(?P<nth>{_NTH}|last) (?P<days>{_WEEKDAY}) (?:of|in) "
            rf"(?:(?P<which>the|this|next|every|each) month|(?P<month>{_MONTH}))"
        ),
        _nth_weekday,
    ),
    (rf"{_AT}?(?P<minutes>{_N}) min(?:ute)?s? (?P<way>past|after|to) {_ANY_HOUR}", _past_or_to),
    (
        (
            rf"(?:every|each) (?P<other>other )?(?P<days>{_SEVERAL_DAYS}|week ?day|work ?day"
            rf"|weekend)(?: (?P<part>{_PART}))?"
        ),
        lambda p: Timing(weekdays=_weekdays(p["days"]), every=(2 if p.get("other") else 1, "week"), half=_half(p)),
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
    (
        rf"(?P<span>{_SPAN}) (?:before(?:hand)?|earlier|early|ahead(?: of)?|prior(?: to)?|in advance)",
        lambda p: _shift(p, -1),
    ),
    (rf"(?P<span>{_SPAN}) later", lambda p: _shift(p, 1)),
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
    (r"(?<!at )(?:on )?(?P<one>\d\d?)(?P<dot>\.)(?P<other>0?\d|1[0-2])\.(?P<year>20\d\d|\d\d)?", _figures),
    (
        rf"(?:on )?(?P<days>{_WEEKDAY}),? (?:the )?(?P<day>\d\d?(?:st|nd|rd|th))",
        lambda p: Timing(weekdays=_weekdays(p["days"]), day=int(_number(p["day"]))),
    ),
    (
        rf"(?:on )?the (?P<day>{_NTH})(?= at | of (?:every|each)| to |,|\.|$| [\0\d])",
        lambda p: Timing(day=int(_number(p["day"]))),
    ),
    (
        r"(?:on )?(?:the )?last day(?= of (?:every|each)| \0)|(?:on )?(?:the )?last day of (?:the|this) month",
        lambda _: Timing(day=LAST),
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
    (r"(?:this|at the) weekend", lambda _: Timing(weekdays=(5, 6), week="this")),
    (r"this week", lambda _: Timing(week="this")),
    (
        rf"(?:on )?(?:(?P<week>this|next) )?(?:coming )?(?P<days>{_WEEKDAY})(?: (?P<part>{_PART}))?",
        lambda p: Timing(
            weekdays=_weekdays(p["days"]),
            week="next" if p.get("week") == "next" else "this" if p.get("week") else None,
            half=_half(p),
        ),
    ),
    (rf"{_AT}?(?:a )?(?P<minutes>half|quarter|{_N}) (?P<way>past|after) {_ANY_HOUR}", _past_or_to),
    (rf"{_AT}?(?:a )?(?P<minutes>half|quarter) (?:(?P<way>to) |(?<=half )){_ANY_HOUR}", _past_or_to),
    (rf"{_AT}(?P<minutes>five|ten|twenty|5|10|20|25) (?P<way>to) {_ANY_HOUR}", _past_or_to),
    (rf"{_AT}?(?:12 )?(?:noon|midday)", lambda _: Timing(clock=(12, 0), half="exact")),
    (rf"{_AT}?midnight", lambda _: Timing(clock=(0, 0), half="midnight")),
    (rf"{_AT}?(?P<hour>\d\d?)(?:[:.]?(?P<minute>[0-5]\d)(?::\d\d)?)?{_MERIDIEM}", _clock),
    (rf"{_AT}?(?P<hour>\d\d?)(?::|(?P<h>h))(?P<minute>\d\d)(?::\d\d)?", _clock),
    (rf"(?<!for ){_AT}?(?P<hour>\d\d?)(?P<h>h)", _clock),
    (rf"{_AT}?(?P<hour>{_HOUR}) o['’]? ?clock{_MERIDIEM}?", _clock),
    (rf"(?<!at )(?:for )?(?P<span>{_SPAN})", lambda p: Timing(lasts=_span(p))),
    (rf"(?P<count>{_N}) times", lambda p: Timing(times=int(_number(p["count"])) or None)),
    (rf"{_AT}(?P<hour>{_HOUR})(?:[. ](?P<minute>[0-5]\d|{_MINUTE_WORDS}))?{_MERIDIEM}?", _clock),
    (rf"(?P<hour>{_HOUR})(?: (?P<minute>{_MINUTE_WORDS}))?{_MERIDIEM}", _clock),
    (rf"(?:in the|at) (?P<part>{_PART})", lambda p: Timing(half=_half(p))),
    (rf"(?<=\0 )(?P<zone>{_ZONE})(?: (?:standard )?time)?", lambda p: Timing(zone=zone_named(p["zone"]))),
]
# These mean a time only among words that are known to be about one.
_BARE_RULES: list[tuple[str, Callable[[Parts], Timing]]] = [
    (rf"(?P<zone>{'|'.join(ABBREVIATIONS)})(?: (?:standard )?time)?", lambda p: Timing(zone=zone_named(p["zone"]))),
    (r"(?P<zone>(?:[a-z]+ )?[a-z/_]+) time", lambda p: Timing(zone=zone_named(p["zone"]))),
    (rf"(?<!in )(?P<hour>{_HOUR})(?:(?:\.|(?<=[a-z]) )(?P<minute>[0-5]\d|{_MINUTE_WORDS}))?", _clock),
    (rf"(?P<part>{_PART})s?", lambda p: Timing(half=_half(p))),
    (r"(?P<half>[ap])\.?m\.?", lambda p: Timing(half="am" if p["half"] == "a" else "pm")),
]
_JOINING_WORDS = re.compile(r"(?i)\b(?:at|on|for|to|in|the|and|by|about|around|starting|from|until)\b|['’]s\b|\W")
_BOUND = re.compile(r"(?i)\b(?:(?P<until>until|till|through|ending)|except(?: for)?|but not|apart from) $")


def find_phrases(text: str, bare: bool = False) -> list[Phrase]:
    """In the order of the text. One that makes no sense, such as "every 1.5 days", says nothing."""
    rest, found = "".join(c.lower()[0] for c in text.replace("’", "'")), []
    for pattern, read in _RULES + _BARE_RULES if bare else _RULES:
        for match in re.finditer(rf"(?i)(?<![\w:/.-])(?:{pattern})(?![\w/]|[:.-]\d)", rest):
            parts = {name: part for name, part in match.groupdict().items() if part}
            found.append(Phrase(*match.span(), read(parts)))
            rest = rest[: match.start()] + "\0" * len(match[0]) + rest[match.end() :]
    return sorted(found, key=lambda phrase: phrase.start)


def without(text: str, phrases: list[Phrase]) -> str:
    for phrase in phrases:
        text = text[: phrase.start] + " " * (phrase.end - phrase.start) + text[phrase.end :]
    return text


def read_timing(text: str) -> Timing | None:
    """What the text says of the time, provided that every word of it is understood."""
    text = " ".join(text.split())
    phrases = find_phrases(text, bare=True)
    if any(phrase.timing.every for phrase in phrases):
        phrases = _with_bounds(text, phrases)
    if not phrases or _JOINING_WORDS.sub("", without(text, phrases)):
        return None
    return combined([phrase.timing for phrase in phrases])


def _with_bounds(text: str, phrases: list[Phrase]) -> list[Phrase]:
    """In a series, a time after "until" is its end, and a day after "except" is left out."""
    marked: list[Phrase] = []
    for phrase in phrases:
        timing, before = phrase.timing, marked[-1] if marked else Phrase(0, 0, Timing())
        gap = text[before.end : phrase.start]
        bound = _BOUND.search(gap)
        start = phrase.start - len(bound[0]) if bound else before.end
        only_a_day = bool(timing.said().keys() & DAY_FIELDS) and not timing.clock
        if bound and bound["until"]:
            phrase = Phrase(start, phrase.end, Timing(until=timing))
        elif only_a_day and (bound or (before.timing.excepted and gap.strip() in (",", "and", "or"))):
            phrase = Phrase(start, phrase.end, Timing(excepted=(timing,)))
        elif only_a_day and before.timing.until and not gap.strip(" ,"):
            phrase = Phrase(marked.pop().start, phrase.end, Timing(until=combined([before.timing.until, timing])))
        marked.append(phrase)
    return marked
