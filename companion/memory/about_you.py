"""What the companion believes, laid out for the user to read."""

from dataclasses import dataclass
from datetime import date

from companion.memory.beliefs import Belief
from companion.memory.episodes import Memory
from companion.memory.portrait import dated
from companion.memory.stream import MemoryStream

_YOU, _PEOPLE, _COMING, _MANNER, _OVER = _TITLES = (
    "You",
    "Your people",
    "Coming up",
    "How you like to be spoken to",
    "What has happened",
)
_KINDS = ("fact", "goal", "interest", "knowledge", "preference", "event")


@dataclass(frozen=True)
class Line:
    belief: Belief
    text: str
    said: Memory
    earlier: tuple[Belief, ...]
    """What it replaced, the latest first."""


@dataclass(frozen=True)
class Section:
    title: str
    lines: tuple[Line, ...]
    left_out: int


def about_you(memory: MemoryStream, today: date, most: int) -> list[Section]:
    """Each section has the `most` lines that matter most."""
    held = [one for one in memory.beliefs.about_user() if one.holds and one.kind not in ("mood", "instruction")]
    titled = [(_title(one, today), one) for one in held] + [(_MANNER, one) for one in memory.beliefs.instructions()]
    sections = []
    for title in _TITLES:
        if found := sorted((one for under, one in titled if under == title), key=lambda one: -one.importance):
            shown = sorted(found[:most], key=lambda one: _place(one, title))
            sections.append(Section(title, tuple(_line(memory, one) for one in shown), len(found) - len(shown)))
    return sections


def _title(belief: Belief, today: date) -> str:
    if belief.kind == "event" and belief.last_day:
        return _OVER if belief.last_day < today else _COMING
    if belief.kind == "person":
        return _PEOPLE
    return _OVER if belief.meant == "past" else _YOU


def _place(belief: Belief, title: str) -> tuple[float, str, int]:
    if title == _COMING:
        return (belief.first_day or date.max).toordinal(), "", belief.id
    if title == _OVER:
        return -(belief.last_day or belief.at.date()).toordinal(), "", belief.id
    return _KINDS.index(belief.kind) if title == _YOU else 0, belief.about.lower(), belief.id


def _line(memory: MemoryStream, belief: Belief) -> Line:
    earlier = {one.words.lower(): one for one in memory.beliefs.line_of(belief)}
    del earlier[belief.words.lower()]
    return Line(belief, dated(belief), memory.episodes.get(belief.memory_id), tuple(reversed(earlier.values())))
