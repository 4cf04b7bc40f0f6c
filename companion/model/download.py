"""Resumable, verified downloads from Hugging Face.

The hub's own client neither resumes across processes nor checks what it received, and it reports on its user. So
this speaks plain HTTP.
"""

import hashlib
import os
import re
import shutil
import time
from pathlib import Path

import httpx2

from companion import system
from companion.errors import ModelError
from companion.events import OnProgress, Progress
from companion.model.catalogue import Source

_PAUSES = (1, 2, 4, 8, 15, 30, 60, 60)
"""Seconds between tries that bring nothing. Any progress starts them afresh."""
_TRIES_IF_NEVER_REACHED = 2
_LONGEST_PAUSE = 600
_MOST_REDIRECTS = 10
_TIMEOUT_SECONDS = 30.0


class NotOfferedError(ModelError):
    """The hub will not give this file, however often it is asked."""


def download(source: Source, folder: Path, on_progress: OnProgress) -> None:
    """Put the source's files in `folder`. A file has its final name only once its checksum is right."""
    for name in source.files:
        if not (folder / name).exists():
            try:
                with _client() as client:
                    _Download(client, source, name, folder / name, on_progress).run()
            except (httpx2.HTTPError, httpx2.InvalidURL, OSError) as error:
                status = _status(error)
                cause = f"the hub answered {status}" if status else str(error).rstrip(".") or "the hub did not answer"
                kind = NotOfferedError if status in (401, 403, 404) else ModelError
                raise kind(f"{source.repo}: {cause}, so {name} could not be downloaded.") from None


def _client() -> httpx2.Client:
    timeout = float(os.environ.get("HF_HUB_DOWNLOAD_TIMEOUT", _TIMEOUT_SECONDS))
    try:
        return httpx2.Client(timeout=timeout, headers={"User-Agent": system.APP, "Accept-Encoding": "identity"})
    except (ValueError, httpx2.InvalidURL):
        raise ModelError(
            "The proxy in ALL_PROXY or HTTPS_PROXY cannot be used. It must start with http://, https:// or socks5://."
        ) from None


class _Download:
    def __init__(self, client: httpx2.Client, source: Source, name: str, target: Path, tell: OnProgress) -> None:
        self._client, self._repo, self._name, self._target, self._tell = client, source.repo, name, target, tell
        hub = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
        self._url = f"{hub}/{source.repo}/resolve/{source.revision}/{name}"
        self._checksum, self._most_held = "", 0

    @property
    def _part(self) -> Path:
        return self._target.with_name(f"{self._target.name}.{self._checksum[:16]}.part")

    def run(self) -> None:
        self._keep_trying()
        if _checksum_of(self._part, like=self._checksum) != self._checksum:
            self._part.unlink()
            raise ModelError(f"{self._repo}: {self._name} arrived damaged (wrong checksum) and was deleted. Try again.")
        system.replace(self._part, self._target)

    def _keep_trying(self) -> None:
        fruitless = 0
        while True:
            held = self._most_held
            try:
                self._checksum = self._checksum or self._ask_checksum()
                self._receive()
                return
            except (httpx2.TransportError, httpx2.HTTPStatusError) as error:
                status = _status(error)
                fruitless = 0 if self._most_held > held else fruitless + 1
                tries = len(_PAUSES) if status or self._checksum else _TRIES_IF_NEVER_REACHED
                if fruitless > tries or (0 < status < 500 and status not in (408, 429)):
                    raise
                self._wait(max(_PAUSES[fruitless - 1] if fruitless else 0, _pause_asked(error)))

    def _ask_checksum(self) -> str:
        """A redirect may carry it, and the store that it leads to has tags of its own."""
        response = self._client.head(self._url)
        for _ in range(_MOST_REDIRECTS):
            if "x-linked-etag" in response.headers or not response.next_request:
                break
            response = self._client.send(response.next_request)
        if response.is_error:
            response.raise_for_status()
        tag = response.headers.get("x-linked-etag") or response.headers.get("etag", "")
        if not (found := re.fullmatch(r'(?:W/)?"?([0-9a-f]{40}|[0-9a-f]{64})"?', tag)):
            raise ModelError(f"{self._repo}: the hub gave no checksum for {self._name}.")
        return found[1]

    def _receive(self) -> None:
        self._part.parent.mkdir(parents=True, exist_ok=True)
        self._part.touch()
        start = self._part.stat().st_size
        headers = {"Range": f"bytes={start}-"}
        with self._client.stream("GET", self._url, headers=headers, follow_redirects=True) as response:
            if response.status_code == httpx2.codes.RANGE_NOT_SATISFIABLE:  # all of it is here
                return
            response.raise_for_status()
            if (coming := int(response.headers.get("content-length", 0))) > shutil.disk_usage(self._part).free:
                raise ModelError(f"{self._part.parent}: needs {coming >> 20} MB of free disk space for {self._name}.")
            with self._part.open("ab" if response.status_code == httpx2.codes.PARTIAL_CONTENT else "wb") as file:
                total, told = coming and file.tell() + coming, 0
                for block in response.iter_bytes():
                    file.write(block)
                    self._most_held = max(self._most_held, held := file.tell())
                    if held - told >= 1 << 20 or not told:
                        self._tell(Progress(f"Downloading {self._repo}", told := held, total))

    def _wait(self, seconds: int) -> None:
        for waited in range(seconds):
            self._tell(Progress(f"Waiting to go on with {self._repo}", waited, seconds))
            time.sleep(1)


def _status(error: Exception) -> int:
    return error.response.status_code if isinstance(error, httpx2.HTTPStatusError) else 0


def _pause_asked(error: Exception) -> int:
    if not isinstance(error, httpx2.HTTPStatusError):
        return 0
    headers = error.response.headers
    asked = re.fullmatch(r"(\d+)", headers.get("retry-after", ""))
    if not asked and error.response.status_code == httpx2.codes.TOO_MANY_REQUESTS:
        asked = re.search(r"\bt=(\d+)", headers.get("ratelimit", ""))
    return min(int(asked[1]), _LONGEST_PAUSE) if asked else 0


def _checksum_of(path: Path, like: str) -> str:
    """The hub names large files by SHA-256 and small ones by their Git blob id."""
    digest = hashlib.sha256() if len(like) == 64 else hashlib.sha1(b"blob %d\0" % path.stat().st_size)
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: digest).hexdigest()
