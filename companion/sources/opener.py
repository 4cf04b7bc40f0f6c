"""Opening outside files in a process of their own, which a broken one can crash or hang without harm."""

import threading
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from companion.errors import InputError, ModelError
from companion.events import OnProgress, Progress
from companion.extras import OCR, ZIM
from companion.model.process import Child
from companion.sources.document import Document, Section
from companion.sources.limits import MOST_SCANS, PICTURES, SECONDS_A_CALENDAR, SECONDS_A_FILE

_DOCUMENT, _ARTICLES = TypeAdapter(Document), TypeAdapter(dict[str, Document])


class Opener:
    def __init__(self) -> None:
        self._child: Child | None = None
        self._lock = threading.Lock()

    def document(self, path: Path, tell: OnProgress) -> Document:
        """Only a picture may have no text."""
        if path.suffix.lower() in PICTURES:
            OCR.require(f"{path}: is a picture. It cannot see one, and needs an extra to read any text in it.")
            tell(Progress(f"Reading the text in {path.name}"))
            text = self._ask("picture", path)
            return Document(path.stem, (Section("", text),) if text else ())
        document = _DOCUMENT.validate_python(self._ask("document", path))
        if document.scans:
            document = self._with_scans(document, path, tell)
        if not document.sections:
            raise InputError(f"{path}: has no text.")
        return document

    def describe_archive(self, path: Path) -> tuple[str, int]:
        ZIM.require(f"{path}: needs an extra.")
        title, count = self._ask("describe", path)
        return title, count

    def articles(self, path: Path, words: list[str], phrase: list[str], most: int) -> dict[str, Document]:
        ZIM.require(f"{path}: needs an extra.")
        return _ARTICLES.validate_python(self._ask("search", path, words=words, phrase=phrase, most=most))

    def calendar(self, name: str, text: str, first: date, last: date) -> Any:
        return self._ask("calendar", name, SECONDS_A_CALENDAR, text=text, first=str(first), last=str(last))

    def close(self) -> None:
        if child := self._child:
            child.close()

    def _with_scans(self, document: Document, path: Path, tell: OnProgress) -> Document:
        """What has text of its own is worth having without them."""
        scans, unread = document.scans, ""
        pages = {section.place: section for section in document.sections}
        is_all_scans = pages.keys() <= {f"page {number}" for number in scans}
        if is_all_scans:
            OCR.require(f"{path}: is a scan, which needs an extra.")
        if not OCR.is_installed:
            unread = f"{path}: has scanned pages, which were not read: {len(scans):,}. They need the extra `ocr`."
        elif len(scans) > MOST_SCANS:
            unread = f"{path}: has more than the limit of {MOST_SCANS} scanned pages, so none of those was read."
        if unread and is_all_scans:
            raise InputError(unread)
        if unread:
            return replace(document, trouble=unread)
        for done, number in enumerate(scans):
            tell(Progress(f"Reading the scanned pages of {path.name}", done, len(scans)))
            if text := self._ask("scan", path, number=number):
                pages[f"page {number}"] = Section(f"page {number}", text)
        return Document(document.title, tuple(sorted(pages.values(), key=lambda page: int(page.place.split()[1]))))

    def _ask(self, do: str, path: Path | str, seconds: int = SECONDS_A_FILE, **more: Any) -> Any:
        with self._lock:
            if not (self._child and self._child.alive):
                self._child = Child("companion.sources.reading_process", "reading")
            try:
                result = self._child.ask({"do": do, "path": str(path), **more})[1].result(seconds)
            except TimeoutError:
                self._child.close()
                raise InputError(f"{path}: took more than {seconds} seconds to read.") from None
            except ModelError as error:
                raise InputError(f"{path}: seems to be damaged. {error}") from None
        if "trouble" in result:
            raise InputError(result["trouble"])
        return result["value"]
