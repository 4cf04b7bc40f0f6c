"""`Companion`'s calls for things to read."""

import os

from companion.api.memory import AnyPath
from companion.app import App
from companion.events import OnProgress
from companion.sources.library import Source
from companion.sources.opener import install_libzim


class SourceCalls:
    _app: App

    def library(self) -> list[Source]:
        return self._app.library.all()

    def add_source(self, path_or_url: AnyPath, on_progress: OnProgress | None = None) -> Source:
        """A ZIM archive, a document, a folder of them or a feed. One that is there already is read again."""
        return self._app.library.add(os.fspath(path_or_url), on_progress or self._app.events.emit)

    def remove_source(self, source_id: int) -> None:
        self._app.library.remove(source_id)

    @staticmethod
    def install_zim() -> None:
        """Download and install libzim, which is under the GPL."""
        install_libzim()
