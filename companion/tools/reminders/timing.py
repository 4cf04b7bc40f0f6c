"""What was said of a time, before it is worked out as a moment."""

from dataclasses import dataclass, fields, replace
from datetime import timedelta
from typing import Any, Literal

Unit = Literal["minute", "hour", "day", "week", "month", "year"]
Half = Literal["am", "pm", "exact", "night", "midnight"]
LAST = -1
"""For `day` and `nth`."""
DAY_FIELDS = frozenset(
    ("days_ahead", "months_ahead", "counted", "weekdays", "week", "nth", "day", "month", "year", "either_order")
)


@dataclass(frozen=True)
class Timing:
    """None is what was not said."""

    delay: timedelta | None = None
    days_ahead: int | None = None
    months_ahead: int | None = None
    counted: bool | None = None
    """The day was given as "in 3 days", which keeps the time of day."""
    weekdays: tuple[int, ...] | None = None
    week: Literal["this", "next", "following"] | None = None
    """"Next Friday" is `next`, and "Friday next week" is `following`."""
    nth: int | None = None
    """Which such weekday of the month."""
    day: int | None = None
    month: int | None = None
    year: int | None = None
    either_order: bool | None = None
    """The date was written like 3/4."""
    clock: tuple[int, int] | None = None
    half: Half | None = None
    either_half: bool | None = None
    """An early hour may be meant as on a 24-hour clock, as "5h" often is."""
    zone: str | None = None
    every: tuple[int, Unit] | None = None
    until: "Timing | None" = None
    lasts: "Timing | None" = None
    """As in "for 5 days": the length of a series, or of a timer."""
    times: int | None = None
    excepted: "tuple[Timing, ...] | None" = None
    shift: timedelta | None = None
    """The rest is the time of an event, and the reminder comes this much later, or earlier if negative."""

    def said(self) -> dict[str, Any]:
        return {field.name: value for field in fields(self) if (value := getattr(self, field.name)) is not None}

    def updated(self, newer: "Timing") -> "Timing":
        """A new day replaces all that was said of the day, and a new delay everything."""
        kept = {} if newer.delay else {**self.said(), "delay": None}
        if newer.said().keys() & DAY_FIELDS - {"week"}:
            weekly = {"weekdays"} if self.every and not newer.weekdays else set()
            kept |= dict.fromkeys(DAY_FIELDS - weekly - ({"week"} if self.week == "following" else set()))
        if newer.clock and self.clock:  # asked again, they say when they want it
            kept |= {"shift": None, "zone": None}
        if newer.clock and self.half in ("exact", "midnight"):
            kept["half"] = None
        return replace(Timing(), **(kept | newer.said()))


def combined(parts: list[Timing]) -> Timing | None:
    """None if one says nothing, or two disagree."""
    said: dict[str, Any] = {}
    for part in parts:
        new = part.said()
        halves = {said.get("half"), new.get("half")}
        if "exact" in halves and halves & {"am", "pm", "night"}:
            hour = (said.get("clock") or new["clock"])[0]
            said["half"] = new["half"] = "exact" if hour >= 12 or not hour else (halves - {"exact"}).pop()
        elif "night" in halves and halves & {"am", "pm", "midnight"}:
            said["half"] = new["half"] = (halves - {"night"}).pop()
        if "excepted" in new:
            said["excepted"] = new["excepted"] = (*said.get("excepted", ()), *new["excepted"])
        if not new or any(said.setdefault(name, value) != value for name, value in new.items()):
            return None
    return Timing(**said)
