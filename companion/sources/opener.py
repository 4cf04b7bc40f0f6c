"""Opening outside files in a process of their own, which a broken one can crash or hang without harm."""

import importlib
import importlib.util
import subprocess
import threading
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from companion.errors import CompanionError, InputError, MissingExtraError, ModelError
from companion.model.process import Child
from companion.paths import PYTHON
from companion.sources.document import Document
from companion.sources.limits import SECONDS_A_FILE

_LIBZIM = "libzim>=3.13,<4"
_DOCUMENT, _ARTICLES = TypeAdapter(Document), TypeAdapter(dict[str, Document])


def install_libzim() -> None:
    command = [*PYTHON, "-m", "pip", "install", "--disable-pip-version-check", "--only-binary", ":all:", _LIBZIM]
    ran = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if ran.returncode:
        raise CompanionError(f"libzim could not be installed. {''.join(ran.stderr.strip().splitlines()[-1:])}")
    importlib.invalidate_caches()


class Opener:
    def __init__(self) -> None:
        self._child: Child | None = None
        self._lock = threading.Lock()

    def document(self, path: Path) -> Document:
        return _DOCUMENT.validate_python(self._ask("document", path))

    def describe_archive(self, path: Path) -> tuple[str, int]:
        title, count = self._ask("describe", path)
        return title, count

    def articles(self, path: Path, words: list[str], phrase: list[str], most: int) -> dict[str, Document]:
        return _ARTICLES.validate_python(self._ask("search", path, words=words, phrase=phrase, most=most))

    def close(self) -> None:
        if child := self._child:
            child.close()

    def _ask(self, do: str, path: Path, **more: Any) -> Any:
        if do != "document" and not importlib.util.find_spec("libzim"):
            raise MissingExtraError(
                f"{path}: needs libzim, which is under the GPL and so is not part of Companion. "
                "`companion sources install-zim` installs it."
            )
        with self._lock:
            if not (self._child and self._child.alive):
                self._child = Child("companion.sources.reading_process", "reading")
            try:
                result = self._child.ask({"do": do, "path": str(path), **more})[1].result(SECONDS_A_FILE)
            except TimeoutError:
                self._child.close()
                raise InputError(f"{path}: took more than {SECONDS_A_FILE} seconds to read.") from None
            except ModelError as error:
                raise InputError(f"{path}: seems to be damaged. {error}") from None
        if "trouble" in result:
            raise InputError(result["trouble"])
        return result["value"]
