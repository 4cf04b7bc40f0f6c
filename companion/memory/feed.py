"""A JSON Lines file of the user's state, which some other program appends to. It is only ever read."""

from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, model_validator

from companion.documents import decode, fold_keys, parse_json, validate
from companion.errors import InputError

_TAIL_BYTES = 1 << 18  # about a week, at a line every five minutes


class Entry(BaseModel, frozen=True, allow_inf_nan=False):
    """Other keys are the writer's own business."""

    timestamp: datetime
    activity: str = ""
    emotion: str = ""
    idle_minutes: float | None = Field(None, ge=0, le=1e7)

    @model_validator(mode="before")
    @classmethod
    def _given(cls, data: Any) -> Any:
        return {k: v for k, v in fold_keys(data).items() if v not in (None, "")} if isinstance(data, dict) else data


def read_feed(path: Path) -> tuple[list[Entry], list[str]]:
    """The latest entries, and what is wrong with the lines that are none. A half-written last line is no fault."""
    try:
        text, whole = _tail(path)
    except OSError as error:
        return [], [f"{path}: {error.strerror}."]
    except InputError as error:
        return [], [str(error)]
    entries, faults, lines = [], [], text.split("\n")
    for number, line in enumerate(lines, 1):
        if (line := line.strip().lstrip("\ufeff").rstrip(",")) and (whole or number > 1):
            name = f"{path}:{number}" if whole else f"{path}, {len(lines) - number} lines from the end"
            try:
                entries.append(validate(Entry, parse_json(line, name), name))
            except InputError as error:
                if number < len(lines) or line.endswith("}"):
                    faults.append(str(error))
    return entries, faults


def _tail(path: Path) -> tuple[str, bool]:
    with path.open("rb") as file:
        start = file.seek(max(path.stat().st_size - _TAIL_BYTES, 0) // 4 * 4)
        return decode(file.read(), path, errors="replace"), not start  # either end may be half of a character
