"""Times of day and zones as programs write them. A small model miscounts the one and makes up the other."""

import re

from companion.tools.reminders.grammar import find_phrases
from companion.tools.reminders.schedule import time_of_day
from companion.tools.reminders.timing import combined
from companion.tools.zones import zone_named

_LONGEST_CITY = 3


def notations(message: str, given: str) -> dict[str, str]:
    """For words of the message that were `given` for an argument."""
    words = re.findall(r"\w+", given)
    runs = (" ".join(words[at : at + size]) for at in range(len(words)) for size in range(1, _LONGEST_CITY + 1))
    return _time(message, given) | {run: zone for run in runs if (zone := zone_named(run))}


def _time(message: str, given: str) -> dict[str, str]:
    phrases = [one for one in find_phrases(message) if one.timing.clock or one.timing.half]
    timing = combined([one.timing for one in phrases])
    if not timing or not (meant := time_of_day(timing)):
        return {}
    words = next(message[one.start : one.end] for one in phrases if one.timing.clock)
    return {words: f"{meant:%H:%M}"} if words.split()[-1] in given and f"{meant:%H:%M}" not in words else {}
