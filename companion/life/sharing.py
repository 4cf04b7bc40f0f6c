"""Telling the user: what a goal has brought, and sending a message exactly once."""

from collections.abc import Callable, Sequence
from datetime import date

from companion.clock import WEEKDAYS
from companion.journal.claims import source_of
from companion.journal.markdown import escape, quoted
from companion.life.drive import Done, World
from companion.life.novelty import novelty
from companion.memory.dates import spoken
from companion.memory.episodes import Memory
from companion.memory.findings import found_for
from companion.memory.goals import Goal, numbers_in
from companion.memory.projects.records import Piece
from companion.memory.text import ends_a_sentence

_MOST_COMPARED = 10


def news_of(world: World, goal: Goal) -> tuple[list[str], list[Memory]]:
    """Paragraphs of Markdown, and the notes that they rest on."""
    found = found_for(world.memory.episodes, goal)
    blocks = [f"{escape(one.question)} {escape(one.answer)} ({source_of(one.note)})" for one in found]
    written = [number for step in goal.steps if step.status == "passed" for number in numbers_in(step.made, "p")]
    blocks += [new_part(world, piece) for number in written[-1:] for piece in world.projects.pieces("id = ?", number)]
    return blocks, [one.note for one in found]


def new_part(world: World, piece: Piece) -> str:
    project = world.projects.get(piece.project_id)
    is_whole = project.parts == 1 or (project.started_by == "companion" and project.status == "finished")
    name = quoted(project.title) if is_whole else f"part {project.number_of(piece)} of {quoted(project.title)}"
    return f"I have written {name}. It is in Projects."


def recalled(memory: Memory, words: str, today: date) -> str:
    """Markdown that quotes the user, with the day, since their words may speak of "tomorrow"."""
    days = (today - memory.at.date()).days
    day = WEEKDAYS[memory.at.weekday()] if days < len(WEEKDAYS) else spoken(memory.at.date())
    return f"{f'On {day}' if days else 'Earlier'} you said {quoted(words)}" + ("" if ends_a_sentence(words) else ".")


def send(world: World, text: str, reasons: Sequence[Memory], origin: str, record: Callable[[Done], object]) -> Done:
    """The message and its `record` are one write, so that no crash can send it twice."""
    memory = world.memory
    earlier = memory.episodes.where("id IN inbox AND status = 'current' ORDER BY id DESC LIMIT ?", _MOST_COMPARED)
    gain = novelty(world.models.encoder, text, [one.text for one in earlier])
    with memory.store.transaction():
        message = memory.announce(text, reasons, origin)
        is_delivered = bool(memory.episodes.where("id = ? AND id IN inbox", message.id))
        done = Done(is_delivered, "I sent it.", (f"m{message.id}",), gain)
        record(done)
    return done
