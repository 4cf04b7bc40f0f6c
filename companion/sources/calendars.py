"""The events of the user's calendars, from a month ago to a year ahead."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo

from companion.sources.excerpts import key_of
from companion.store.database import Store

BEHIND, AHEAD = timedelta(31), timedelta(366)


@dataclass(frozen=True)
class CalendarEvent:
    title: str
    place: str
    first: date
    last: date
    at: time | None
    """In the user's zone. None for a whole day."""

    @property
    def words(self) -> str:
        when = f" at {self.at:%H:%M}" if self.at else ""
        return f"{self.title}{when}" + (f" ({self.place})" if self.place else "")


class Calendars:
    def __init__(self, store: Store) -> None:
        self._store = store

    def put(self, source: int, events: Sequence[dict[str, str]]) -> None:
        """One that has been forgotten is left as a blank row, so that it is not read again."""
        store = self._store
        with store.transaction():
            store.execute("DELETE FROM calendar_events WHERE source_id = ? AND title != ''", [source])
            forgotten = {
                key for (key,) in store.tuples("SELECT key FROM calendar_events WHERE source_id = ?", [source])
            }
            for event in events:
                if (key := key_of(event["key"])) not in forgotten:
                    store.insert("calendar_events", source_id=source, **event | {"key": key})

    def between(self, first: date, last: date, zone: tzinfo | None) -> list[CalendarEvent]:
        """The earliest first. A time in another zone may fall on another day here."""
        sql = (
            "SELECT DISTINCT title, place, start, end FROM calendar_events WHERE title != '' AND start < ? AND end > ?"
        )
        rows = self._store.tuples(sql, [str(last + timedelta(3)), str(first - timedelta(3))])
        events = (_event(title, place, start, end, zone) for title, place, start, end in rows)
        within = [one for one in events if one.first <= last and first <= one.last]
        return sorted(within, key=lambda one: (one.first, one.at or time.min))

    def mentioning(self, mentions: Callable[[str], bool]) -> list[str]:
        rows = self._store.tuples("SELECT DISTINCT key, title || ' ' || place FROM calendar_events WHERE title != ''")
        return list({key for key, text in rows if mentions(text)})

    def locations_of(self, keys: Collection[str]) -> list[str]:
        sql = "SELECT DISTINCT location FROM calendar_events JOIN sources ON id = source_id WHERE key = ?"
        return [location for key in keys for (location,) in self._store.tuples(sql, [key])]

    def erase(self, keys: Collection[str]) -> None:
        for key in keys:
            self._store.execute(
                "UPDATE calendar_events SET title = '', place = '', start = '', end = '' WHERE key = ?", [key]
            )


def _event(title: str, place: str, start: str, end: str, zone: tzinfo | None) -> CalendarEvent:
    if "T" not in start:
        return CalendarEvent(title, place, date.fromisoformat(start), date.fromisoformat(end), None)
    begins, ends = (_here(datetime.fromisoformat(moment), zone) for moment in (start, end))
    return CalendarEvent(title, place, begins.date(), max(begins, ends - timedelta(seconds=1)).date(), begins.time())


def _here(moment: datetime, zone: tzinfo | None) -> datetime:
    """One with no zone is at that hour wherever the user is."""
    return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)
