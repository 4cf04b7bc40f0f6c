"""The canon of projects, as passages to answer from. Drafts are never among them."""

from collections.abc import Iterable

from companion.memory.projects.records import Project
from companion.memory.text import passage_spans
from companion.sources.excerpts import Passage

PROJECTS = "Projects"


def canon_passages(projects: Iterable[Project]) -> list[Passage]:
    return [
        Passage(text[start:end].strip(), project.title, f"part {number}", PROJECTS, "")
        for project in projects
        for number, text in enumerate(project.canon, 1)
        for start, end in passage_spans(text)
    ]
