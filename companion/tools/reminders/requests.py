"""Telling what to remind someone of from when to do it."""

import re
from dataclasses import dataclass, replace

from companion.tools.reminders.phrases import Phrase, Timing, find_phrases

_TASK = re.compile(r"(?i)\b(?:to|that|about|of|for|what|not to)\b|[:–—]| - ")
_FILLER = re.compile(
    r"(?i)\b(?:please|pls|can|could|would|will|you|hey|hi|ok|okay|oh|and|also|just|again|then|so|on|at|for|to|until|it|that"
    r"|the|one|first one|starting(?: on| from)?|hiya|hello|ugh|um|if|do|me|a|favou?r|tell|remember"
    r"|don'?t forget|i|we|mind|sharp"
    r"|thanks|thank|actually|instead|make|say|let'?s|how about|yes|no|i mean|i meant|i need"
    r"|i want|i'?d like)\b|\W"
)
# Beside a time, these make it some other event's, or qualify it in a way that is not understood.
_BEFORE = re.compile(
    r"(?i)\b(?:before|after|until|till|to|for|from|of|is|are|was|starts?|due|my|the|our|last|between|or|except|not|past|early|late)\W*$"
)
_AFTER = re.compile(
    r"(?i)\W*(?:before|after|until|till|or|ish|unless|except|ending|earlier|week"
    r"|(?:\w+ ){1,2}time|(?-i:[A-Z]{2,4}T|UTC|[ECMP]T)|\d)"
)
_REPEATS = re.compile(r"(?i)\b(?:every|each|next (?:month|year)|weekend|before|twice)\b")
_QUALIFIES = re.compile(
    r"(?i)\b(?:every|each|next|last|before|after|until|except|unless|when|once|or|ish|twice|later|other|sometime)\b"
    r"|\b(?:minute|hour|day|week|weekend|month|year|morning|afternoon|evening|night|time)s?\b|\d"
)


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
    whole = f"{before} {after}"
    if any(phrase.timing.notice for phrase in find_phrases(whole)):
        return _ahead_of_an_event(before, after)
    lead = re.split(r"(?<![ap]\.m)[.!?;] ", before)[-1]
    alone = _read("", after)
    own = alone.timing.clock or alone.timing.delay
    request = alone if own and not _only_a_day(lead) and not _holds_a_day(lead, alone.timing) else _read(lead, after)
    earlier = before[: len(before) - len(lead)] if request is not alone else before
    return replace(request, task=request.task or _tidy(earlier, wordy=True))


def _only_a_day(lead: str) -> bool:
    return bool((timing := only_timing(lead)) and not timing.clock)


def _holds_a_day(lead: str, timing: Timing) -> bool:
    """As in "The fair is on Friday, remind me at 9", where it may be the reminder's day too."""
    return not _is_complete(timing) and any(p.timing.said().keys() - {"clock", "half"} for p in find_phrases(lead))


def _is_complete(timing: Timing | None) -> bool:
    return bool(timing and (timing.delay or (timing.clock and timing.said().keys() - {"clock", "half"})))


def _ahead_of_an_event(before: str, after: str) -> Request:
    """ "The match is at 8. Remind me an hour before." Every time that is mentioned is the event's."""
    phrases = find_phrases(text := f"{before} {after}")
    timing = combine(phrases)
    marker = re.search(r"(?i)\bto\b", _without(text, phrases)[len(before) :])
    task = after[marker.end() - 1 :] if marker else before or _without(text, [p for p in phrases if p.timing.notice])
    return Request(_tidy(task, wordy=True), timing or Timing(), not timing or _has_a_zone(text))


def _read(lead: str, after: str) -> Request:
    text = f"{lead} {after}"
    phrases = find_phrases(text)
    masked = _without(text, phrases)
    markers = [
        found for found in _TASK.finditer(masked, len(lead)) if not re.match(r"(?i)for ?\0", masked[found.start() :])
    ]
    marker = markers[0] if markers else None
    split = marker.start() if marker else len(text)
    head, tail = [p for p in phrases if p.start < split], [p for p in phrases if p.start >= split]
    timing = combine(head)
    taken = [] if _is_complete(timing) else _own_time(text, tail, timing or Timing())
    # With a task of its own, any other word among those of the time may be changing it. Without, they are the task.
    others = masked[len(lead) if not head or head[0].start >= len(lead) else 0 : split]
    puzzling = bool(_FILLER.sub("", others)) if marker else bool(_QUALIFIES.search(others))
    puzzling |= bool(_QUALIFIES.search(masked[: len(lead)])) and not _is_complete(timing)
    puzzling |= _is_qualified(text, head + taken) or _has_a_zone(text[:split])
    start = split if marker and marker[0].lower() in ("what", "not to") else marker.end() if marker else 0
    rest = _without(text, head + taken)[start:]
    if taken or not _is_complete(timing):
        about_an_event = bool(marker and marker[0].lower() == "that" and taken)
        timing = combine(head + taken)
        puzzling |= about_an_event or bool(taken and _REPEATS.search(rest))
        puzzling |= len(taken) < len(tail) and not (timing and (timing.clock or timing.delay))
    return Request(_tidy(rest, wordy=not marker), timing or Timing(), puzzling or not timing)


def _tidy(task: str, *, wordy: bool = False) -> str:
    """`wordy` if it may be nothing but "can you please"."""
    task = " ".join(task.replace("\0", " ").split()).strip(" ,:")
    task = re.sub(r"(?i)(?:^|,? |[?.!] ?)(?:please|pls|thanks|thank you|thx|ta|cheers|lol)\W*$", "", task).strip(
        " ,.?!"
    )
    return "" if wordy and not _FILLER.sub("", task) else task


def _has_a_zone(text: str) -> bool:
    return bool(
        re.search(
            r"\b(?:[ECMP][SD]?T|BST|CES?T|GMT|UTC|IST|JST)\b|(?i:\b(?:est|pst|gmt|utc|cet|eastern|pacific)\b)", text
        )
    )


def _own_time(text: str, phrases: list[Phrase], known: Timing) -> list[Phrase]:
    """Of those within the task, the ones that say when to remind: not "the 5pm train" or "a table for Friday"."""
    own: list[Phrase] = []
    if phrases and not _FILLER.sub("", text[phrases[-1].end :]):  # "ask if 4pm suits, in 30 minutes"
        closing = [phrase for phrase in phrases if phrase.start > text.rfind(",", 0, phrases[-1].start) >= 0]
        phrases = phrases[-1:] if phrases[-1].timing.delay else closing if _is_complete(combine(closing)) else phrases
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
