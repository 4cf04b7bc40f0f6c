"""The child that opens outside files."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from companion.errors import InputError, in_words
from companion.model.process import Json, Parent


def answer(request: Json) -> Any:
    path = Path(request["path"])
    if request["do"] == "document":
        from companion.sources.formats import read_document

        return asdict(read_document(path))
    from companion.sources import zim  # libzim may not be installed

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
