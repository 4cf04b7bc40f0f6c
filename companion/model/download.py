"""Resumable, verified downloads from Hugging Face.

The hub's own client neither resumes across processes nor checks what it received, so only its session and
metadata calls are used.
"""

import hashlib
import os
import shutil
from pathlib import Path

import httpx2

from companion.errors import ModelError
from companion.events import OnProgress, Progress
from companion.model.catalogue import Source

_ATTEMPTS = 3
_TIMEOUT_SECONDS = 30.0


def download(source: Source, folder: Path, on_progress: OnProgress) -> None:
    """Put the source's files in `folder`. A file has its final name only once its checksum is right."""
    for name in source.files:
        if not (folder / name).exists():
            try:
                _fetch(source, name, folder / name, on_progress)
            except (httpx2.HTTPError, OSError) as error:
                response = getattr(error, "response", None)
                cause = f"the hub answered {response.status_code}" if response is not None else str(error).rstrip(".")
                raise ModelError(f"{source.repo}: {cause}, so {name} could not be downloaded.") from None


def _fetch(source: Source, name: str, target: Path, on_progress: OnProgress) -> None:
    import huggingface_hub as hub  # slow to import, and only needed the first time

    url = hub.hf_hub_url(source.repo, name, revision=source.revision, endpoint=os.environ.get("HF_ENDPOINT"))
    timeout = float(os.environ.get("HF_HUB_DOWNLOAD_TIMEOUT", _TIMEOUT_SECONDS))
    about = hub.get_hf_file_metadata(url, token=False, timeout=timeout)
    if about.size is None or about.etag is None or not about.etag.isalnum():
        raise ModelError(f"{source.repo}: the hub gave no size or checksum for {name}.")
    target.parent.mkdir(parents=True, exist_ok=True)
    part = target.with_name(f"{target.name}.{about.etag[:16]}.part")
    part.touch()
    missing = about.size - part.stat().st_size
    if missing > shutil.disk_usage(part).free:
        raise ModelError(f"{target.parent}: needs {missing >> 20} MB of free disk space for {name}.")

    for attempts_left in reversed(range(_ATTEMPTS)):
        if (start := part.stat().st_size) >= about.size:
            break
        headers = {"Range": f"bytes={start}-", "Accept-Encoding": "identity"}
        try:
            with hub.get_session().stream("GET", url, headers=headers, timeout=timeout) as response:
                response.raise_for_status()
                with part.open("ab" if response.status_code == 206 else "wb") as file:
                    for block in response.iter_bytes(1 << 20):
                        file.write(block)
                        on_progress(Progress(f"Downloading {source.repo}", file.tell(), about.size))
        except httpx2.TransportError:
            if not attempts_left:
                raise

    if _checksum(part, like=about.etag) != about.etag:
        part.unlink()
        raise ModelError(f"{source.repo}: {name} arrived damaged (wrong checksum) and was deleted. Try again.")
    part.replace(target)


def _checksum(path: Path, like: str) -> str:
    """The hub names large files by SHA-256 and small ones by their Git blob id."""
    if len(like) == 64:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    return hashlib.sha1(b"blob %d\0" % path.stat().st_size + path.read_bytes()).hexdigest()
