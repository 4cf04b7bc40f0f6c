"""Errors whose message is written for the user and is shown as it stands. A remedy is carried as data."""

from dataclasses import dataclass
from datetime import datetime


class CompanionError(Exception):
    """Something could not be done; the message names the cause."""


class InputError(CompanionError):
    """A file, setting or argument is wrong."""


class PassphraseError(InputError):
    """An encrypted backup needs its passphrase, or was given another."""


class MissingExtraError(InputError):
    """Something needs a library that is installed only on request."""

    def __init__(self, problem: str, *, extra: str) -> None:
        super().__init__(f"{problem} `companion install {extra}` installs it.")
        self.problem, self.extra = problem, extra


class ModelError(CompanionError):
    """A model could not be fetched, loaded or run."""

    def __init__(self, message: str = "", *, offer: str | None = None) -> None:
        super().__init__(message)
        self.offer = offer
        """The catalogue name of a model to try next."""


class RemoteError(ModelError):
    """A model is on another computer, and the user has not agreed to that."""

    def __init__(self, warning: str, *, host: str) -> None:
        super().__init__(f"{warning} To agree, run `companion config model.remote {host}`.")
        self.warning, self.host = warning, host


@dataclass(frozen=True)
class RestoreBackup:
    """A remedy: put a backup in the database's place."""

    latest: datetime | None
    """When the latest automatic backup was made. With none, the user has to name a file."""

    def advice(self, with_latest: str = "`companion restore`", with_file: str = "`companion restore FILE`") -> str:
        """The arguments name the two ways to restore, for a front end that has no commands."""
        if not self.latest:
            return f"If you have a backup, {with_file} puts it back and keeps what it replaces."
        return f"{with_latest} goes back to the backup of {self.latest:%Y-%m-%d %H:%M}, and keeps what it replaces."


class StoreError(CompanionError):
    """The database could not be read or written."""

    def __init__(self, problem: str = "", *, remedy: RestoreBackup | None = None) -> None:
        super().__init__(f"{problem} {remedy.advice()}" if remedy else problem)
        self.problem = problem
        """The message without the remedy's advice."""
        self.remedy = remedy


class DamagedError(StoreError):
    """The database cannot be used as it is, and a backup might take its place."""


class CancelledError(CompanionError):
    """Long work was stopped on request."""


class BrowserError(CompanionError):
    """The browser could not start, or could not do what was asked."""


def in_words(error: Exception) -> str:
    """Without the number and the quotes that Python gives a system error."""
    if isinstance(error, OSError) and error.strerror:
        return f"{f'{error.filename}: ' if error.filename else ''}{error.strerror}."
    return str(error)
