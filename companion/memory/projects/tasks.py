"""How a part gets into the canon. A task names its inputs, and its result counts only while they are current."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from companion.errors import InputError
from companion.memory.projects.records import Piece, Project, Projects, spaced

LEASE = timedelta(minutes=30)
_OPEN_PROPOSALS = ("chosen", "wanted", "passed over")


@dataclass(frozen=True)
class Task:
    id: int
    project_id: int
    place: int
    inputs: tuple[int, ...]


class Tasks:
    def __init__(self, projects: Projects) -> None:
        self._projects, self._store = projects, projects.store

    def recover(self) -> None:
        """After a restart, nobody knows what became of those that were running."""
        self._store.execute("UPDATE project_tasks SET status = 'unknown' WHERE status = 'running'")

    def open(self, project_id: int, now: datetime) -> Task:
        """The new task takes the place of any that is running for the project, whose result will then be an attempt."""
        with self._store.transaction():
            project = self._projects.get(project_id)
            key = [project_id, spaced(project.inputs)]
            earlier = self._store.value("SELECT count(*) FROM project_tasks WHERE project_id = ? AND inputs = ?", key)
            self._store.execute(
                "UPDATE project_tasks SET status = 'void' WHERE status = 'running' AND project_id = ?", [project_id]
            )
            facts = {"inputs": key[1], "attempt": earlier + 1, "lease": (now + LEASE).timestamp(), "status": "running"}
            number = self._store.insert("project_tasks", project_id=project_id, **facts)
        return Task(number, project_id, project.next_place, project.inputs)

    def propose(self, task: Task, text: str, now: datetime, *, chosen: bool) -> Piece:
        with self._store.transaction():
            is_current = self._projects.get(task.project_id).inputs == task.inputs
            self._require_inputs(task)
            number = self._projects.add(
                task.project_id,
                "proposal",
                task.place,
                text,
                "companion",
                "void" if not is_current else "chosen" if chosen else "passed over",
                now,
                inputs=spaced(task.inputs),
                task_id=task.id,
            )
        return self._projects.piece(number)

    def deliver(
        self, task: Task, text: str, proposal_id: int, now: datetime, *, sound: bool = True, origin: str = ""
    ) -> Piece:
        """The part as it is stored: canon, or an attempt. Delivering again changes nothing, and returns the same."""
        with self._store.transaction():
            if earlier := self._projects.pieces("task_id = ? AND role = 'part'", task.id):
                return earlier[0]
            project = self._projects.get(task.project_id)
            self._require_inputs(task)
            ending = self._ending(task, project, proposal_id, now, sound)
            self._store.update("project_tasks", task.id, status=ending)
            number = self._projects.add(
                project.id,
                "part",
                project.next_place if ending == "done" else task.place,
                text,
                "companion",
                "canon" if ending == "done" else "attempt",
                now,
                inputs=spaced(task.inputs),
                task_id=task.id,
                proposal_id=proposal_id,
                origin=origin,
            )
            if ending == "done":
                self._projects.change(proposal_id, status="chosen")
        return self._projects.piece(number)

    def write_in(self, project_id: int, text: str, now: datetime, because: str = "") -> int:
        """A part of the user's own, at the end."""
        with self._store.transaction():
            place = self._projects.get(project_id).next_place
            return self._projects.add(project_id, "part", place, text, "user", "canon", now, because=because)

    def edit(self, piece: Piece, text: str, now: datetime) -> int:
        with self._store.transaction():
            self._retire(piece, "superseded")
            kept = {"proposal_id": piece.proposal_id, "origin": piece.origin}
            return self._projects.add(piece.project_id, piece.role, piece.place, text, "user", "canon", now, **kept)

    def drop(self, piece: Piece) -> None:
        if piece.role != "part":
            raise InputError(f"Piece {piece.id} is a {piece.role}, and only a part can be dropped.")
        with self._store.transaction():
            self._retire(piece, "dropped")

    def prefer(self, proposal: Piece) -> None:
        """The last part goes to the drafts, and is to be written again from this proposal."""
        with self._store.transaction():
            project, proposal = self._projects.get(proposal.project_id), self._projects.piece(proposal.id)
            if not self.may_prefer(project, proposal):
                raise InputError(f"Piece {proposal.id} is not an open proposal for the last part.")
            for part in project.accepted:
                if part.place == proposal.place:
                    self._retire(part, "dropped")
            for other in project.pieces:
                if other.place == proposal.place and other.status in ("chosen", "wanted"):
                    self._projects.change(other.id, status="passed over")
            self._projects.change(proposal.id, status="wanted")

    @staticmethod
    def may_prefer(project: Project, piece: Piece) -> bool:
        is_last = piece.place >= project.next_place - 1
        return piece.status == "passed over" and is_last and not project.is_outdated(piece)

    def _require_inputs(self, task: Task) -> None:
        """What was written from something that has been forgotten meanwhile is not stored at all."""
        for number in task.inputs:
            self._projects.piece(number)

    def _ending(self, task: Task, project: Project, proposal_id: int, now: datetime, sound: bool) -> str:
        status, lease = self._store.tuples("SELECT status, lease FROM project_tasks WHERE id = ?", [task.id])[0]
        if status != "running":
            return str(status)
        if now.timestamp() > lease:
            return "expired"
        used = {one.proposal_id for one in project.accepted}
        usable = {one.id for one in project.pieces if one.status in ("chosen", "wanted") and one.inputs == task.inputs}
        if project.inputs != task.inputs or project.status != "active" or proposal_id not in usable - used:
            return "stale"
        return "done" if sound else "failed"

    def _retire(self, piece: Piece, status: str) -> None:
        """Only the open proposals that were made from it are voided. Later parts stay, and show as outdated."""
        if self._projects.piece(piece.id).status != "canon":
            raise InputError(f"Piece {piece.id} is not in the canon.")
        self._projects.change(piece.id, status=status)
        project = self._projects.get(piece.project_id)
        used = {one.proposal_id for one in project.accepted}
        for other in project.pieces:
            if other.status in _OPEN_PROPOSALS and piece.id in other.inputs and other.id not in used:
                self._projects.change(other.id, status="void")
