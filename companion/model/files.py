"""From a model's name to its file on disk, fetching it the first time."""

import hashlib
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from companion import system
from companion.errors import InputError, ModelError
from companion.events import OnProgress, Progress
from companion.model.catalogue import CHAT_MODELS, ChatModel, Source
from companion.model.download import NotOfferedError, download
from companion.model.servers.address import Address, is_server
from companion.paths import PYTHON, models_folder, write_atomically


def resolve(name_or_path: str) -> str:
    """A catalogue name, a server's address, or the absolute path of a file that starts like a GGUF."""
    if is_server(name_or_path):
        return str(Address.of(name_or_path))
    if name_or_path.lower() in CHAT_MODELS:
        return name_or_path.lower()
    path = Path(name_or_path).expanduser().absolute()
    try:
        with path.open("rb") as file:
            magic = file.read(4)
    except OSError as error:
        names = ", ".join(CHAT_MODELS)
        raise InputError(
            f"{name_or_path}: {error.strerror}. A model is a GGUF file, a server's address or one of {names}."
        ) from None
    if magic != b"GGUF":
        raise InputError(f"{path}: is not a GGUF model file.")
    return str(path)


def gguf_path(model: str) -> Path:
    """Where the model is, or will be once fetched."""
    return models_folder() / f"{model}.gguf" if model in CHAT_MODELS else Path(model).expanduser().absolute()


def fingerprint(path: Path) -> str:
    """Changes whenever the file does. Hashing gigabytes at each start would cost seconds."""
    status = path.stat()
    return hashlib.sha256(f"{path}:{status.st_size}:{status.st_mtime_ns}".encode()).hexdigest()


def content_hash(path: Path) -> str:
    """Its SHA-256, worked out once for each state of the file."""
    if not (note := models_folder() / "hashes" / fingerprint(path)).exists():
        with path.open("rb") as file:
            write_atomically(note, hashlib.file_digest(file, "sha256").hexdigest())
    return note.read_text(encoding="utf-8")


def fetch_gguf(model: str, on_progress: OnProgress) -> Path:
    model = resolve(model)
    target = gguf_path(model)
    if not target.exists():
        with _turn_to_fetch(model, on_progress):
            if not target.exists():
                listed = CHAT_MODELS[model]
                system.replace(_download(listed, on_progress) or _convert(listed, on_progress), target)
                shutil.rmtree(_work_folder(listed))
    return target


def download_ahead(model: str, on_progress: OnProgress) -> None:
    """The part of fetching that needs no llama.cpp."""
    if model in CHAT_MODELS and not gguf_path(model).exists():
        with _turn_to_fetch(model, on_progress):
            _download(CHAT_MODELS[model], on_progress)


def encoder_folder(source: Source) -> Path:
    return models_folder() / source.repo.replace("/", "--")


def has_encoder(source: Source) -> bool:
    return all((encoder_folder(source) / name).exists() for name in source.files)


def fetch_encoder(source: Source, on_progress: OnProgress) -> Path:
    folder = encoder_folder(source)
    if not has_encoder(source):
        with _turn_to_fetch(folder.name, on_progress):
            download(source, folder, on_progress)
    return folder


@contextmanager
def _turn_to_fetch(name: str, on_progress: OnProgress) -> Iterator[None]:
    lock = FileLock(models_folder() / f"{name}.lock")
    while not lock.is_locked:
        try:
            models_folder().mkdir(parents=True, exist_ok=True)
            lock.acquire(timeout=0.5)
        except Timeout:
            on_progress(Progress(f"Waiting for another download of {name}"))
        except OSError as error:
            raise ModelError(f"{models_folder()}: {error.strerror}.") from None
    try:
        yield
    finally:
        lock.release()


def _work_folder(model: ChatModel) -> Path:
    return models_folder() / f"{model.name}.download"


def _download(model: ChatModel, on_progress: OnProgress) -> Path | None:
    """The publisher's GGUF. Where there is none to be had, it gets the weights and returns None."""
    if model.gguf:
        try:
            download(model.gguf, _work_folder(model), on_progress)
            return _work_folder(model) / model.gguf.files[0]
        except NotOfferedError:
            if not model.weights:
                raise
    assert model.weights
    download(model.weights, _work_folder(model), on_progress)
    return None


def _convert(model: ChatModel, on_progress: OnProgress) -> Path:
    """It runs in the folder, since on Windows llama.cpp cannot write to a path that is not ASCII."""
    converted = _work_folder(model) / "converted.gguf"
    command = [*PYTHON, "-m", "companion.model.convert", ".", converted.name, model.quantization]
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(command, cwd=converted.parent, stdin=subprocess.PIPE, stdout=log, stderr=log) as child,
    ):
        try:
            while child.returncode is None:
                on_progress(Progress(f"Converting {model.title} for this computer (once, a few minutes)"))
                with suppress(subprocess.TimeoutExpired):
                    child.wait(0.3)
        finally:
            child.kill()
        if child.returncode:
            log.seek(0)
            cause = log.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise ModelError(f"{model.title} could not be converted: {cause}")
    return converted
