"""The child that opens outside files."""

from dataclasses import asdict
from datetime import date
from pathlib import Path
from typing import Any

from companion.errors import InputError, in_words
from companion.model.process import Json, Parent


def answer(request: Json) -> Any:
    """Each kind's libraries are imported on first need. Some are slow to load, and some may not be installed."""
    path = Path(request["path"])
    if request["do"] == "document":
        from companion.sources.formats import read_document

        return asdict(read_document(path))
    if request["do"] == "calendar":
        from companion.sources.ical import read_events

        first, last = (date.fromisoformat(request[end]) for end in ("first", "last"))
        return read_events(request["text"], request["path"], first, last)
    if request["do"] in ("scan", "picture"):
        from companion.sources import ocr

        return ocr.read_page(path, request["number"]) if request["do"] == "scan" else ocr.read_picture(path)
    from companion.sources import zim

    if request["do"] == "describe":
        return zim.describe(path)
    found = zim.articles_about(path, request["words"], request["phrase"], request["most"])
    return {name: asdict(article) for name, article in found.items()}


def main() -> None:
    parent = Parent()
    while True:
        request = parent.requests.get()
        try:
            parent.send(request["id"], result={"value": answer(request)})
        except (InputError, OSError) as error:
            parent.send(request["id"], result={"trouble": in_words(error)})


if __name__ == "__main__":
    main()
