"""Time is passed in, so that a month can be tested in seconds."""

from datetime import UTC, datetime, timedelta
from typing import Protocol

import tzlocal

# Spelled out, since `calendar` follows the locale and Qt sets it.
MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTH_NAMES = "|".join([*MONTHS, "Sept", *(name[:3] for name in MONTHS)])
"""For a pattern: each in full, and shortened."""


def month_number(name: str) -> int:
    return [month[:3] for month in MONTHS].index(name[:3].title()) + 1


class Clock(Protocol):
    def now(self) -> datetime:
        """The current moment, in the user's time zone."""


class SystemClock:
    def now(self) -> datetime:
        return datetime.now(tzlocal.get_localzone())


class ManualClock:
    """A clock that moves only when told to. The zone of `start` is the user's."""

    def __init__(self, start: datetime) -> None:
        if start.tzinfo is None:
            raise ValueError("ManualClock needs a datetime with a time zone")
        self._now = start

    def now(self) -> datetime:
        return self._now

    def advance(self, by: timedelta) -> None:
        """Let `by` elapse. Across a daylight-saving change the wall time moves by more or less."""
        self._now = (self._now.astimezone(UTC) + by).astimezone(self._now.tzinfo)
