"""Telling what to remind someone of from when to do it."""

import re
from dataclasses import dataclass, replace

from companion.memory.reminders.phrases import Phrase, Timing, find_phrases

_TASK = re.compile(r"(?i)\b(?:to|that|about|of|for|what|not to)\b|[:–—]| - ")
_FILLER = re.compile(
    r"(?i)\b(?:please|pls|can|could|would|will|you|hey|hi|ok|okay|oh|and|also|just|again|then|so|on|at|for|to|until|it|that"
    r"|the|one|sharp|thanks|thank|actually|instead|make|say|let'?s|how about|yes|no|i mean|i meant|i need"
    r"|i want|i'?d like)\b|\W"
)
# Beside a time, these make it some other event's, or qualify it in a way that is not understood.
_BEFORE = re.compile(
    r"(?i)\b(?:before|after|until|till|for|from|of|is|are|was|starts?|due|my|the|our|last|between|or|except|not|past|early|late)\W*$"
)
_AFTER = re.compile(
    r"(?i)\W*(?:before|after|until|till|or|ish|unless|except|starting|ending|earlier|week"
    r"|(?:\w+ ){1,2}time|(?-i:[A-Z]{2,4}T|UTC|[ECMP]T)|\d)"
)
_TIMELY = re.compile(r"(?i)\b(?:every|each|next (?:month|year)|weekend|before|minutes?|hours?|days?|twice)\b")


@dataclass(frozen=True)
class Request:
    task: str
    timing: Timing
    puzzling: bool = False
    """Something was said of the time that was not understood."""


def combine(phrases: list[Phrase]) -> Timing | None:
    """None if two of them disagree."""
    said: dict[str, object] = {}
    for phrase in phrases:
        new = phrase.timing.said()
        halves = {said.get("half"), new.get("half")}
        if halves in ({"night", "pm"}, {"night", "am"}, {"night", "midnight"}) or (
            "exact" in halves and None not in halves
        ):
            said["half"] = new["half"] = (halves - {"night"}).pop() if "exact" not in halves else "exact"
        if not new or any(said.setdefault(name, value) != value for name, value in new.items()):
            return None
    return replace(Timing(), **said)  # type: ignore[arg-type]


def _without(text: str, phrases: list[Phrase]) -> str:
    for phrase in phrases:
        text = text[: phrase.start] + "\0" * (phrase.end - phrase.start) + text[phrase.end :]
    return text


def only_timing(text: str) -> Timing | None:
    """What a message says of the time, if it says nothing else. A bare "4" or "pm" counts."""
    text = re.sub(
        r"(?i)\b(?:to|for|until|it|that|say) (?=\d\d?(?![\d/-]| ?[a-z]{1,2}\b)(?! [a-z]{3}))", "at ", text.strip()
    )
    text = re.sub(r"(?i)^(?=\d\d?\W*$)", "at ", text)
    text = re.sub(r"(?i)^(?:the )?(morning|afternoon|evening)\b", r"in the \1", text)
    if half := re.fullmatch(r"(?i)([ap])\.?m\W*", text):
        return Timing(half="am" if half[1].lower() == "a" else "pm")
    phrases = find_phrases(text)
    return combine(phrases) if phrases and not _FILLER.sub("", _without(text, phrases)) else None


def read_request(before: str, after: str) -> Request:
    """From what stands before and after "remind me"."""
    lead = re.split(r"(?<![ap]\.m)[.!?;] ", before)[-1]
    text = f"{lead} {after}"
    phrases = find_phrases(text)
    marker = _TASK.search(_without(text, phrases), len(lead))
    while marker and marker[0].lower() == "for" and any(0 <= phrase.start - marker.end() <= 1 for phrase in phrases):
        marker = _TASK.search(_without(text, phrases), marker.end())  # "a reminder for Friday"
    split = marker.start() if marker else len(text)
    head, tail = [p for p in phrases if p.start < split], [p for p in phrases if p.start >= split]
    timing = combine(head)
    puzzling = not timing or bool(
        _FILLER.sub("", _without(text, head)[len(lead) if not head or head[0].start >= len(lead) else 0 : split])
    )
    puzzling |= bool(_TIMELY.search(_without(text, head)[: len(lead)]))
    complete = timing and (timing.delay or (timing.clock and timing.said().keys() - {"clock", "half"}))
    taken = [] if complete else _own_time(text, tail, timing or Timing())
    rest = _without(text, taken)[marker.end() if marker and marker[0].lower() not in ("what", "not to") else split :]
    if not complete:
        about_an_event = bool(marker and marker[0].lower() == "that" and taken)
        puzzling |= about_an_event or _is_qualified(text, taken) or bool(taken and _TIMELY.search(rest))
        puzzling |= len(taken) < len(tail) and not (timing and timing.clock)
        timing = combine(head + taken)
    task = re.sub(
        r"(?i)(?:^|,? )(?:please|thanks|thank you)\W*$", "", " ".join(rest.replace("\0", " ").split()).strip(" ,:")
    )
    task = task.strip(" ,.?!") or before[: len(before) - len(lead)].strip()
    return Request(task, timing or Timing(), puzzling or not timing)


def _own_time(text: str, phrases: list[Phrase], known: Timing) -> list[Phrase]:
    """Of those within the task, the ones that say when to remind: not "the 5pm train" or "a table for Friday"."""
    own: list[Phrase] = []
    for phrase in phrases:
        attached = _BEFORE.search(text[: phrase.start]) or re.match(r"['’]s", text[phrase.end :])
        follows_other = (
            not own
            and phrase is not phrases[0]
            and not text[phrases[phrases.index(phrase) - 1].end : phrase.start].strip()
        )
        if not attached and not follows_other and not (known.clock and phrase.timing.clock):
            own.append(phrase)
    return own


def _is_qualified(text: str, phrases: list[Phrase]) -> bool:
    masked = _without(text, phrases)
    return any(_AFTER.match(masked[phrase.end :].split("\0")[0]) for phrase in phrases)
