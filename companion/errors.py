"""Errors whose message is written for the user and is shown as it stands."""


class CompanionError(Exception):
    """Something could not be done; the message names the cause."""


class InputError(CompanionError):
    """A file, setting or argument is wrong."""


class ModelError(CompanionError):
    """A model could not be fetched, loaded or run."""


class StoreError(CompanionError):
    """The database could not be read or written."""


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
