"""`Describe`: readings of records that every front end should agree on."""

from datetime import date

from companion.identity.creed import Self
from companion.identity.history import lines_of
from companion.identity.snapshots import Snapshot
from companion.journal.drift import in_words, moved_most
from companion.journal.projects import grounds_of
from companion.life.reward import WORTH_DOING
from companion.memory.dates import spoken_with_weekday
from companion.memory.goals import Goal, numbers_in
from companion.memory.projects.records import Piece, Project
from companion.memory.projects.tasks import Tasks
from companion.memory.text import shorten


class Describe:
    @staticmethod
    def briefly(text: str, limit: int) -> str:
        """On one line, and cut between words."""
        return shorten(text, limit)

    @staticmethod
    def day(day: date) -> str:
        return spoken_with_weekday(day)

    @staticmethod
    def fields(own: Self) -> dict[str, list[str]]:
        """Each field of a self as the lines that a revision adds and removes, in the order to show them."""
        return lines_of(own)

    @staticmethod
    def drift(snapshot: Snapshot) -> str:
        return " ".join(in_words(snapshot.facts))

    @staticmethod
    def changed_answers(snapshot: Snapshot, most: int) -> list[tuple[str, str, str]]:
        """The question, the original self's answer and the current self's, the most changed first."""
        answers = moved_most(snapshot.body, most) if snapshot.body else []
        return [(one["ask"], one["original"], one["current"]) for one in answers]

    @staticmethod
    def worth_doing(goal: Goal) -> bool:
        return goal.predicted >= WORTH_DOING

    @staticmethod
    def notes_taken(goal: Goal) -> list[int]:
        """The ids of the memories that a reading goal made."""
        return numbers_in(goal.made, "m") if goal.kind == "read" and not goal.steps else []

    @staticmethod
    def grounds(project: Project, part: Piece) -> str:
        return grounds_of(project, part)

    @staticmethod
    def may_prefer(project: Project, proposal: Piece) -> bool:
        return Tasks.may_prefer(project, proposal)
