"""`Studio`, which `Companion.studio` is: starting projects, and editing, judging and exporting them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import get_args

from companion.clock import Clock
from companion.documents import clean
from companion.errors import InputError
from companion.events import Events, LifeChanged
from companion.journal.projects import as_markdown
from companion.life.projects.writer import Writer, working_title
from companion.memory.projects.records import Form, Piece, Project, Projects, Touched
from companion.paths import write_atomically

MOST_PARTS, LONGEST_BRIEF, LONGEST_PART, LONGEST_TITLE = 100, 1000, 20_000, 100


def _text(text: str, what: str, limit: int) -> str:
    if not (text := clean(text)):
        raise InputError(f"The {what} is empty.")
    if len(text) > limit:
        raise InputError(f"The {what} has {len(text):,} characters, and the limit is {limit:,}.")
    return text


class Studio:
    def __init__(
        self, projects: Projects, writer: Writer, keep_going: Callable[[], None], clock: Clock, events: Events
    ) -> None:
        """`keep_going` gives a goal to each project that is owed a part."""
        self._projects, self._writer, self._tasks = projects, writer, writer.tasks
        self._keep_going, self._clock, self._events = keep_going, clock, events

    def start(
        self, brief: str, form: Form = "story", parts: int = 6, title: str = "", *, because: Sequence[str] = ()
    ) -> Project:
        """The companion writes one of the `parts` each day. With 0, it writes only when asked."""
        if form not in get_args(Form):
            raise InputError(f"A project's form is one of {', '.join(get_args(Form))}, and not {form!r}.")
        if not 0 <= parts <= MOST_PARTS:
            raise InputError(f"A project has from 0 to {MOST_PARTS} parts, and not {parts}.")
        brief = _text(brief, "brief", LONGEST_BRIEF)
        title = " ".join(_text(title or working_title(brief), "title", LONGEST_TITLE).split())
        with self._changing():
            number = self._projects.start(title, form, brief, parts, "user", self._clock.now(), because)
        return self._projects.get(number)

    def write(self, project_id: int) -> Piece:
        """Write the next part now, even of a project that is finished or shelved."""
        self._projects.store.require_writer()
        project = self._projects.get(project_id)
        parts = project.parts and max(project.parts, len(project.canon) + 1)
        self._projects.store.update("projects", project_id, shelved=False, parts=parts)
        try:
            wrote = self._writer.write_next(project_id, waited_for=True)
        finally:
            self._events.emit(LifeChanged())
        if wrote.flaw:
            raise InputError(f"{wrote.flaw} It is among the drafts.")
        return wrote.piece

    def add(self, project_id: int, text: str, *, because: str = "") -> Piece:
        """A part of the user's own, at the end."""
        with self._changing():
            number = self._tasks.write_in(project_id, _text(text, "part", LONGEST_PART), self._clock.now(), because)
        return self._projects.piece(number)

    def edit(self, piece_id: int, text: str) -> Piece:
        """A part or the brief. The old wording stays among the pieces."""
        piece = self._projects.piece(piece_id)
        text = _text(text, piece.role, LONGEST_BRIEF if piece.role == "brief" else LONGEST_PART)
        with self._changing():
            number = piece.id if text == piece.text else self._tasks.edit(piece, text, self._clock.now())
        return self._projects.piece(number)

    def drop(self, piece_id: int) -> None:
        """From the canon to the drafts."""
        with self._changing():
            self._tasks.drop(self._projects.piece(piece_id))

    def prefer(self, proposal_id: int) -> None:
        """Drop the last part, and have the next one written from a proposal that was passed over."""
        with self._changing():
            self._tasks.prefer(self._projects.piece(proposal_id))

    def rate(self, piece_id: int, good: bool, comment: str = "") -> None:
        if (piece := self._projects.piece(piece_id)).role != "part":
            raise InputError(f"Piece {piece_id} is a {piece.role}, and only a part can be rated.")
        comment = clean(comment) and _text(comment, "comment", LONGEST_BRIEF)
        with self._changing():
            self._projects.change(piece_id, verdict=1 if good else -1, comment=comment)

    def rename(self, project_id: int, title: str) -> None:
        title = " ".join(_text(title, "title", LONGEST_TITLE).split())
        with self._changing():
            self._projects.rename(self._projects.get(project_id).id, title)

    def shelve(self, project_id: int, shelved: bool = True) -> None:
        with self._changing():
            self._projects.store.update("projects", self._projects.get(project_id).id, shelved=shelved)

    def export(self, project_id: int, path: str | PathLike[str]) -> None:
        """Its canon, as Markdown."""
        write_atomically(Path(path), as_markdown(self._projects.get(project_id)))

    def discard(self, project_id: int) -> None:
        """With all its pieces. What was said of it in chat stays."""
        with self._changing():
            project = self._projects.get(project_id)
            self._projects.erase(Touched((project.id,), tuple(one.id for one in project.pieces)))
            self._projects.store.set_mark("journal outdated", 1)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        self._projects.store.require_writer()
        with self._projects.store.transaction():
            yield
            self._keep_going()
        self._events.emit(LifeChanged())
