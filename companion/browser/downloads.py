"""Files that a step asks for. One that a page sends by itself is refused."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from itertools import count
from pathlib import Path

from playwright.async_api import Download, Error

from companion.errors import BrowserError

LONGEST_SECONDS = 30
MOST_AT_ONCE = 10


class Downloads:
    def __init__(self, folder: Path | None) -> None:
        """With no folder, every one is refused."""
        self._folder = folder
        self._begun: list[Download] | None = None
        self.saved: list[Path] = []

    @property
    def under_way(self) -> bool:
        return bool(self._begun)

    async def offered(self, download: Download) -> None:
        if self._folder and self._begun is not None and len(self._begun) < MOST_AT_ONCE:
            self._begun.append(download)
        else:
            with suppress(Error):
                await download.cancel()

    @asynccontextmanager
    async def expected(self) -> AsyncIterator[None]:
        """Saves those that begin in the block."""
        begun = self._begun = []
        try:
            yield
        finally:
            self._begun = None
        for download in begun:
            await self._save(download)

    async def _save(self, download: Download) -> None:
        assert self._folder
        name = Path(re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", download.suggested_filename).strip(". ") or "download")
        try:
            if failure := await asyncio.wait_for(download.failure(), LONGEST_SECONDS):
                raise BrowserError(f"The download of {name} failed: {failure}.")
        except TimeoutError:
            await download.cancel()
            raise BrowserError(f"The download of {name} took over {LONGEST_SECONDS} seconds, and was ended.") from None
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        numbers = (f" ({n})" if n > 1 else "" for n in count(1))
        paths = (self._folder / f"{name.stem[:60]}{number}{name.suffix[:12]}" for number in numbers)
        path = next(path for path in paths if not path.exists())
        await download.save_as(path)
        self.saved.append(path)
