"""Time is passed in, so that a month can be tested in seconds."""

import os
import time
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache
from typing import Protocol

import tzlocal
from dateutil import tz

from companion.system import reload_time_zone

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
        return datetime.now(_local_zone(os.environ.get("TZ"), int(time.monotonic())))


@lru_cache(1)
def _local_zone(_setting: str | None, _second: int) -> tzinfo:
    """Looked up again each second, since a laptop can wake in another country."""
    reload_time_zone()
    try:
        return tzlocal.reload_localzone()
    except (LookupError, ValueError):  # a rule such as UTC0, which has no name
        return tz.tzlocal()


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
