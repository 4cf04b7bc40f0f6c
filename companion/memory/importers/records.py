"""What every reader produces."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from companion.memory.episodes import Voice

Skipped = Counter[str]


@dataclass(frozen=True)
class Entry:
    speaker: str
    """Empty for the user."""
    text: str
    at: datetime | None
    """With no zone, it is in the user's. None takes the time of the entry before."""
    importance: int | None = None
    as_exported: str = ""
    """The text with the exporter's markup, if it had any. A later import knows the entry by this."""

    @property
    def voice(self) -> Voice:
        return "other" if self.speaker else "user"


@dataclass(frozen=True)
class Thread:
    """One conversation or one file of notes."""

    format: str
    key: str
    """The same whenever this thread is imported, however the file was saved or where it lies."""
    title: str
    entries: list[Entry] = field(default_factory=list)
    fiction: bool = False


def table(value: Any) -> dict[str, Any]:
    """Exports leave fields out, null them or change their type from one year to the next."""
    return {key.strip().lower(): item for key, item in value.items()} if isinstance(value, dict) else {}


def string(value: Any) -> str:
    return value if isinstance(value, str) else ""


def flag(value: Any) -> bool:
    return str(value).strip().lower() in ("true", "1")


def moment(value: Any) -> datetime | None:
    """From epoch seconds or milliseconds, or ISO 8601."""
    try:
        try:
            seconds = float(value)
        except ValueError:
            at = datetime.fromisoformat(value.strip())
        else:
            at = datetime.fromtimestamp(seconds / 1000 if seconds > 1e11 else seconds, UTC)
    except (TypeError, ValueError, OverflowError, OSError):
        return None
    return at if 1971 <= at.year <= 2200 else None
