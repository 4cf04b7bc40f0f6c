"""`Companion`'s calls for things to read."""

import os
from datetime import date

from companion.api.memory import AnyPath
from companion.app import App
from companion.events import OnProgress
from companion.sources.calendars import CalendarEvent
from companion.sources.library import Source


class SourceCalls:
    _app: App

    def library(self) -> list[Source]:
        return self._app.library.all()

    def add_source(self, path_or_url: AnyPath, on_progress: OnProgress | None = None) -> Source:
        """A ZIM archive, a document, a folder, a feed or a calendar. One that is there already is read again."""
        return self._app.library.add(os.fspath(path_or_url), on_progress or self._app.events.emit)

    def remove_source(self, source_id: int) -> None:
        self._app.library.remove(source_id)

    def events(self, first: date, last: date) -> list[CalendarEvent]:
        """Those of the calendars among its sources, the earliest first."""
        return self._app.library.calendars.between(first, last, self._app.clock.now().tzinfo)
