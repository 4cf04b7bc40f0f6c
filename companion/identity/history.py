"""The history of the current self: every version with its cause, and undoing one without touching the rest."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import Literal

from companion.documents import validate
from companion.errors import InputError
from companion.identity.creed import Self
from companion.store.database import Store

Author = Literal["birth", "reflection", "request", "user", "undo"]
FIELDS = ("name", "personality", "values", "boundaries", "goals")
Lines = dict[str, list[str]]
_SENTENCE_GAP = re.compile(r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[A-Z][a-z]\.)(?<!Mrs\.)(?<!Prof\.)\s+(?=[^a-z])")
_ERASED = "[forgotten]"


def lines_of(own: Self) -> Lines:
    """Each field as lines. Those of the personality are its sentences."""
    lists = {field: list(getattr(own, field)) for field in FIELDS[2:]}
    return {"name": [own.name], "personality": _SENTENCE_GAP.split(own.personality)} | lists


def from_lines(lines: Mapping[str, Sequence[str]], fallback: Self) -> Self:
    """A self needs a name and a personality, so an empty one is the `fallback`'s."""
    traits = [line if re.search(r"[.!?…]\W*$", line) else f"{line}." for line in lines["personality"][:-1]]
    personality = " ".join([*traits, *lines["personality"][-1:]]) or fallback.personality
    return validate(
        Self, {**lines, "name": [fallback.name, *lines["name"]][-1], "personality": personality}, "The self"
    )


def _bare(line: str) -> str:
    return line.rstrip(".")


def _beyond(lines: Lines, other: Lines) -> list[tuple[str, str]]:
    return [(field, line) for field in FIELDS for line in lines[field] if _bare(line) not in map(_bare, other[field])]


@dataclass(frozen=True)
class Revision:
    id: int
    at: datetime
    author: Author
    cause: str
    evidence: tuple[int, ...]
    """The memories that led to it."""
    added: tuple[tuple[str, str], ...]
    """Each a field and a line."""
    removed: tuple[tuple[str, str], ...]
    undone: bool
    acts: tuple[str, ...]
    """What the companion had itself done that led to the revision, named as the journal cites them."""


def revise(
    store: Store,
    own: Self,
    cause: str,
    at: datetime,
    author: Author,
    evidence: Sequence[int] = (),
    undoes: int = 0,
    acts: str = "",
) -> int:
    facts = {"cause": cause, "author": author, "evidence": " ".join(map(str, evidence)), "undoes": undoes or None}
    return store.insert("selves", at=at.isoformat(), self=own.model_dump_json(), acts=acts, **facts)


def revisions(store: Store) -> list[Revision]:
    """Oldest first, without the birth."""
    rows = store.rows("SELECT * FROM selves ORDER BY id")
    undone: set[int] = set()
    for row in reversed(rows):  # an undo that was itself undone does not count
        if row["id"] not in undone:
            undone.add(row["undoes"])
    versions = [lines_of(Self.model_validate_json(row["self"])) for row in rows]
    return [
        Revision(
            row["id"],
            datetime.fromisoformat(row["at"]),
            row["author"],
            row["cause"],
            tuple(map(int, row["evidence"].split())),
            tuple(_beyond(after, before)),
            tuple(_beyond(before, after)),
            row["id"] in undone,
            tuple(row["acts"].split()),
        )
        for row, (before, after) in zip(rows[1:], pairwise(versions), strict=True)
    ]


def undo(store: Store, number: int, at: datetime) -> int:
    """Takes out the lines that a revision added and puts back those that it removed. Later revisions stay."""
    with store.transaction():
        if not (revision := next((one for one in revisions(store) if one.id == number), None)):
            raise InputError(f"There is no revision {number}.")
        if revision.undone:
            raise InputError(f"Revision {number} has been undone already.")
        before, current = _version(store, number - 1), _version(store, 1 << 62)
        lines, was = lines_of(current), lines_of(before)
        for field, line in revision.added:
            lines[field] = [other for other in lines[field] if _bare(other) != _bare(line)]
        for field, line in revision.removed:
            if line not in lines[field] and (field != "name" or not lines[field]):
                lines[field].insert(was[field].index(line), line)
        restored = from_lines(lines, before)
        if not _beyond(lines, was) and not _beyond(was, lines):
            restored = before
        return revise(store, restored, f"You undid revision {number}.", at, "undo", undoes=number)


def lines_to_erase(store: Store, mentions: Callable[[str], bool], gone: Collection[int]) -> set[str]:
    """Lines that were added since birth, and that mention something or came of a forgotten memory."""
    lines = set()
    for one in revisions(store):
        traits = [line for field, line in one.added if field == "personality"]
        spanned = not any(map(mentions, traits)) and mentions(" ".join(traits))
        orphan = set(one.evidence) & set(gone)
        lines |= {_bare(line) for _, line in one.added if orphan or mentions(line) or (spanned and line in traits)}
    return lines - {_bare(line) for kept in lines_of(_version(store, 1)).values() for line in kept}


def erase_from_selves(store: Store, mentions: Callable[[str], bool], gone: Collection[int]) -> None:
    """Out of every version, and with them the causes and suggestions that came of the same."""
    original, history, erased = _version(store, 1), revisions(store), lines_to_erase(store, mentions, gone)
    orphans = [one for one in history if set(one.evidence) & set(gone)]
    with store.transaction():
        store.set_mark("erasing", 1)  # the one thing that the trigger lets through
        for one in history:
            version = _version(store, one.id)
            old = lines_of(version)
            new = {field: [line for line in old[field] if _bare(line) not in erased] for field in FIELDS}
            own = version if new == old else from_lines(new, original)
            cause = _ERASED if one in orphans or mentions(one.cause) else one.cause
            store.update("selves", one.id, self=own.model_dump_json(), cause=cause)
        store.set_mark("erasing", 0)
        for number in _suggestions_to_erase(store, mentions, gone):
            store.execute("DELETE FROM suggestions WHERE id = ?", [number])


def count_reasons_to_erase(store: Store, mentions: Callable[[str], bool], gone: Collection[int]) -> int:
    """The causes of revisions, and the suggestions, that `erase_from_selves` would take."""
    causes = [one for one in revisions(store) if mentions(one.cause) or set(one.evidence) & set(gone)]
    return len(causes) + len(_suggestions_to_erase(store, mentions, gone))


def _suggestions_to_erase(store: Store, mentions: Callable[[str], bool], gone: Collection[int]) -> list[int]:
    rows = store.tuples("SELECT id, line || ' ' || replaces || ' ' || cause, evidence FROM suggestions")
    return [number for number, text, cited in rows if mentions(text) or set(map(int, cited.split())) & set(gone)]


def _version(store: Store, up_to: int) -> Self:
    return Self.model_validate_json(
        store.value("SELECT self FROM selves WHERE id <= ? ORDER BY id DESC LIMIT 1", [up_to])
    )
