"""Lists that code has given as a reply, such as the week's plans.

They stay out of the model's view. Seeing one as its own turn, it copies the list into later replies and, taking itself
for a clerk, refuses ordinary requests. A question that points back at one gets it as a note instead.
"""

import re
from collections.abc import Collection, Sequence
from datetime import date

from companion.memory.episodes import Episodes, Memory
from companion.memory.text import content_words, is_question, shorten

_LONGEST = 600
_ITEM = re.compile(r"(?m)^- (.*)")
_POINTS_BACK = re.compile(r"(?i)\b(?:those|these|them|that|it|ones?|first|second|last|more|else)\b")


def is_list(report: str) -> bool:
    return bool(_ITEM.search(report))


def points_back(parts: Sequence[str]) -> bool:
    """Whether a message, in sentences, asks about something that it does not name itself."""
    told = " ".join(part for part in parts if not is_question(part))
    return len(content_words(told)) < 2 and any(map(_POINTS_BACK.search, filter(is_question, parts)))


def last_list(episodes: Episodes, skip: Collection[int], today: date) -> Memory | None:
    """The reply before the message in `skip`, or the latest if none is stored, provided that it is such a list."""
    last = episodes.history(1, before=min(skip, default=None))
    fresh = (one for one in last if one.origin == "errand" and one.status == "current" and one.at.date() == today)
    return next((one for one in fresh if is_list(one.text)), None)


def list_line(listed: Memory) -> str:
    items = _ITEM.findall(re.sub(r"\\(\S)|\*\*", r"\1", listed.text))
    return f"You had just listed: {shorten('; '.join(items), _LONGEST)}"
