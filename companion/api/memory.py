"""`Companion`'s calls for memory."""

from collections.abc import Callable, Collection
from datetime import datetime
from os import PathLike
from pathlib import Path

from companion.app import App
from companion.events import MemoryChanged, OnProgress, Progress
from companion.home.forgetting import Receipt
from companion.home.studying import Backlog
from companion.memory.about_you import Section, about_you
from companion.memory.beliefs import Belief
from companion.memory.episodes import Memory, Relation
from companion.memory.erase import Preview
from companion.memory.importers.run import ImportReport, run_import
from companion.memory.interview import INTERVIEW
from companion.memory.recall import Scoring

AnyPath = str | PathLike[str]


class MemoryCalls:
    _app: App

    def remember(self, text: str, speaker: str | None = None, at: datetime | None = None) -> int:
        return self._app.memory.remember(text, speaker, at).id

    def recall(self, query: str, k: int = 10, *, scoring: Scoring = "hybrid") -> list[Memory]:
        self._app.models.last_used = self._app.clock.now()
        self._app.memory.catch_up()
        return [hit.memory for hit in self._app.memory.recall.search(query, k, scoring=scoring).hits]

    def memory(self, memory_id: int) -> Memory:
        return self._app.memory.episodes.get(memory_id)

    def memories(self, which: str = "recent", limit: int = 200) -> list[Memory]:
        """Newest first. `which` is `recent`, `pinned`, `insights` or `summaries`."""
        return self._app.memory.episodes.listed(which, limit)

    def sources(self, memory_id: int, relation: Relation | None = None) -> list[Memory]:
        """What a reply answered and recalled, what an insight or summary cites, or what a correction replaced."""
        return self._app.memory.episodes.sources(memory_id, relation)

    def beliefs(self) -> list[Belief]:
        """With nothing running in the background, new messages are read first."""
        self._app.studying.read_new()
        return self._app.memory.beliefs.about_user()

    def about_you(self, most: int = 60) -> list[Section]:
        return about_you(self._app.memory, self._app.clock.now().date(), most)

    def backlog(self) -> Backlog:
        """The messages that wait to be read."""
        return self._app.studying.backlog()

    def correct_belief(self, belief_id: int, text: str) -> Belief:
        """Returns the one that takes its place. The old one stays as its history."""
        return self._app.studying.correct(belief_id, text)

    def interview(self, ask: Callable[[str], str | None]) -> None:
        """`ask` gets each question, and returns the answer, "" to skip it or None to stop."""
        for question in INTERVIEW:
            if (answer := ask(question.text)) is None:
                break
            if answer.strip():
                self._app.memory.note_answer(question.text, answer, question.kind, question.topic)
        self._app.events.emit(MemoryChanged())

    def correct(self, memory_id: int, text: str) -> int:
        """Returns the id of the memory that takes its place. The old one stays as history and is never recalled."""
        return self._app.forgetting.correct(memory_id, text)

    def pin(self, memory_id: int, pinned: bool = True) -> None:
        self._app.memory.pin(memory_id, pinned)
        self._app.events.emit(MemoryChanged())

    def preview_forget(self, what: str | int | Belief, *, keep: Collection[int] = ()) -> Preview:
        return self._app.forgetting.preview(what, keep)

    def forget(self, what: str | int | Belief, *, keep: Collection[int] = ()) -> Receipt:
        """Erase every mention of a phrase, a memory by id or a belief's words, with all that was derived from it."""
        return self._app.forgetting.forget(what, keep)

    def preview_import(
        self, path: AnyPath, on_progress: OnProgress | None = None, *, me: str | None = None
    ) -> ImportReport:
        return run_import(self._app.memory, Path(path), on_progress or self._app.events.emit, dry_run=True, me=me)

    def import_from(
        self, path: AnyPath, on_progress: OnProgress | None = None, *, me: str | None = None, read: bool = False
    ) -> ImportReport:
        """Importing twice adds nothing, so an interrupted import is resumed by running it again.

        `me` is the speaker of a chat who is the user. With `read`, their own words wait for the model to read them.
        """
        tell = on_progress or self._app.events.emit
        self._app.back_up_before_import(Path(path), tell)
        report = run_import(self._app.memory, Path(path), tell, me=me)
        self._app.studying.take_imported(report.own_keys if read else (), report.disowned_keys)
        total = self._app.memory.recall.backlog()
        self._app.upkeep.embed_backlog(lambda left: tell(Progress("Indexing by meaning", max(total - left, 0), total)))
        self._app.events.emit(MemoryChanged())
        return report
