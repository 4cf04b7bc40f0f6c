"""Projects and their pieces. A piece's text never changes, so its id is a version: an edit makes a new piece."""

import sqlite3
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from companion.errors import InputError
from companion.store.database import Store

Form = Literal["story", "poems", "guide", "plan"]
Author = Literal["user", "companion"]
Role = Literal["brief", "proposal", "part"]
Standing = Literal["canon", "chosen", "wanted", "passed over", "dropped", "superseded", "attempt", "void"]
"""A proposal is `chosen` by the companion, `wanted` by the user, `passed over`, or `void` once its inputs change."""


@dataclass(frozen=True)
class Piece:
    id: int
    project_id: int
    role: Role
    place: int
    text: str
    author: Author
    status: Standing
    at: datetime
    inputs: tuple[int, ...]
    """The pieces that it was written from."""
    proposal_id: int | None
    origin: str
    """The sources that it drew on."""
    verdict: int
    comment: str


@dataclass(frozen=True)
class Project:
    id: int
    title: str
    form: Form
    status: Literal["active", "finished", "shelved"]
    started_by: Author
    parts: int
    """How many it is to have, at one a day. With 0 it grows only when the user asks."""
    brief: str
    canon: list[str]
    drafts: list[str]
    """Parts that were dropped, replaced or never accepted."""
    pieces: tuple[Piece, ...]
    because: tuple[str, ...]

    @property
    def accepted(self) -> list[Piece]:
        """The pieces of its canon, in order."""
        return _accepted(self.pieces)

    @property
    def inputs(self) -> tuple[int, ...]:
        """What the next part depends on. A poem needs only the brief, and any other part all that came before."""
        brief = [one for one in self.pieces if (one.role, one.status) == ("brief", "canon")]
        return tuple(one.id for one in (*brief, *(() if self.form == "poems" else self.accepted)))

    @property
    def next_place(self) -> int:
        return max((one.place for one in self.accepted), default=0) + 1

    def number_of(self, piece: Piece) -> int:
        return 1 + sum(one.place < piece.place for one in self.accepted)

    def is_outdated(self, piece: Piece) -> bool:
        """Whether something that it was written from has since been changed or dropped."""
        return not set(piece.inputs) <= {one.id for one in self.pieces if one.status == "canon"}


def _accepted(pieces: Sequence[Piece]) -> list[Piece]:
    return sorted((one for one in pieces if (one.role, one.status) == ("part", "canon")), key=lambda one: one.place)


def _piece(row: sqlite3.Row) -> Piece:
    fields = {name: row[name] for name in Piece.__dataclass_fields__}
    fields.update(at=datetime.fromisoformat(row["at"]), inputs=tuple(map(int, row["inputs"].split())))
    return Piece(**fields)


def spaced(numbers: Sequence[object]) -> str:
    return " ".join(map(str, numbers))


@dataclass(frozen=True)
class Touched:
    projects: tuple[int, ...]
    pieces: tuple[int, ...]
    """With all those of the projects."""


class Projects:
    def __init__(self, store: Store) -> None:
        self.store = store

    def all(self) -> list[Project]:
        return [self._project(row) for row in self.store.rows("SELECT * FROM projects ORDER BY id")]

    def get(self, number: int) -> Project:
        for row in self.store.rows("SELECT * FROM projects WHERE id = ?", [number]):
            return self._project(row)
        raise InputError(f"There is no project {number}.")

    def pieces(self, condition: str, *values: object) -> list[Piece]:
        return [_piece(row) for row in self.store.rows(f"SELECT * FROM pieces WHERE {condition} ORDER BY id", values)]

    def piece(self, number: int) -> Piece:
        if not (found := self.pieces("id = ?", number)):
            raise InputError(f"There is no piece {number}.")
        return found[0]

    def start(
        self, title: str, form: Form, brief: str, parts: int, by: Author, at: datetime, because: Sequence[str] = ()
    ) -> int:
        with self.store.transaction():
            facts = {"title": title, "form": form, "parts": parts, "started_by": by, "because": spaced(because)}
            number = self.store.insert("projects", **facts)
            self.add(number, "brief", 0, brief, by, "canon", at)
        return number

    def add(
        self, project: int, role: Role, place: int, text: str, by: Author, status: Standing, at: datetime, **more: Any
    ) -> int:
        facts = {"role": role, "place": place, "text": text, "author": by, "status": status}
        return self.store.insert("pieces", project_id=project, at=at.isoformat(), day=str(at.date()), **facts, **more)

    def change(self, piece: int, **values: Any) -> None:
        self.store.update("pieces", piece, **values)
        self._journal_again(self.piece(piece).project_id)

    def rename(self, number: int, title: str) -> None:
        self.store.update("projects", number, title=title)
        self._journal_again(number)

    def _journal_again(self, project: int) -> None:
        """The journal gives each part its project's title and its number, which follows from the others."""
        self.store.execute("UPDATE pieces SET journalled = 0 WHERE project_id = ?", [project])

    def touching(self, mentions: Callable[[str], bool], gone: Collection[str]) -> Touched:
        """A project goes whole if its title or brief mentions the thing, or came of a record that is `gone`.

        With a part go the proposals and drafts that were written from it.
        """
        rows = self.store.tuples(
            "SELECT id, project_id, role, text || ' ' || comment || ' ' || origin, because, inputs, status FROM pieces"
        )
        hit = [row for row in rows if mentions(row[3]) or row[4] in gone]
        whole = {project for _, project, role, *_ in hit if role == "brief"}
        for number, title, because in self.store.tuples("SELECT id, title, because FROM projects"):
            if mentions(title) or any(one in gone for one in because.split()):
                whole.add(number)
        named = {str(row[0]) for row in hit}
        drafts = [row for row in rows if row[6] != "canon" and named.intersection(row[5].split())]
        return Touched(
            tuple(whole), tuple({row[0] for row in (*hit, *drafts)} | {row[0] for row in rows if row[1] in whole})
        )

    def erase(self, touched: Touched) -> None:
        for number in touched.pieces:
            self.store.execute("DELETE FROM pieces WHERE id = ?", [number])
        for number in touched.projects:
            self.store.execute("DELETE FROM projects WHERE id = ?", [number])

    def _project(self, row: sqlite3.Row) -> Project:
        pieces = self.pieces("project_id = ?", row["id"])
        canon = [one.text for one in _accepted(pieces)]
        return Project(
            id=row["id"],
            title=row["title"],
            form=row["form"],
            status="shelved" if row["shelved"] else "finished" if 0 < row["parts"] <= len(canon) else "active",
            started_by=row["started_by"],
            parts=row["parts"],
            brief=next(one.text for one in pieces if (one.role, one.status) == ("brief", "canon")),
            canon=canon,
            drafts=[one.text for one in pieces if one.role == "part" and one.status != "canon"],
            pieces=tuple(pieces),
            because=tuple(row["because"].split()),
        )
