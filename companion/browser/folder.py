"""Serving a folder of files as a site."""

import mimetypes
import re
from pathlib import Path
from urllib.parse import unquote

from companion.browser.proxy import Response
from companion.errors import InputError

NOT_FOUND = Response(b"There is no such page.", "text/plain", 404)
_TYPES = mimetypes.MimeTypes()  # Python's own table: the system's may call a script plain text


class Folder:
    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            raise InputError(f"{root}: there is no such folder to serve.")
        self._root = root.resolve()

    def __call__(self, path: str, _: str = "") -> Response:
        try:
            file = (self._root / unquote(path).lstrip("/")).resolve()
            file = file / "index.html" if file.is_dir() else file
            if any(part.startswith(".") for part in file.resolve().relative_to(self._root).parts):
                return NOT_FOUND
            body = file.read_bytes()
        except (OSError, ValueError):
            return NOT_FOUND
        kind = _TYPES.guess_type(file.name)[0] or "application/octet-stream"
        declared = re.search(rb"(?i)charset\s*=", body[:1024])
        return Response(body, f"{kind}; charset=utf-8" if kind.startswith("text/") and not declared else kind)
