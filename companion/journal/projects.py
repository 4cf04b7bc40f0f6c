"""A project as Markdown."""

from companion.journal.markdown import escape
from companion.memory.projects.records import Piece, Project


def paragraphs(text: str) -> str:
    return "\n\n".join(filter(None, map(escape, text.split("\n\n"))))


def grounds_of(project: Project, part: Piece) -> str:
    """For a part that states facts, where they came from."""
    if project.form not in ("guide", "plan") or part.author == "user":
        return ""
    return f"Drawn from {part.origin}." if part.origin else "From the model's own recall, so it may be wrong."


def as_markdown(project: Project) -> str:
    blocks = [f"# {escape(project.title)}", paragraphs(project.brief)]
    for number, part in enumerate(project.accepted, 1):
        grounds = grounds_of(project, part)
        blocks += [f"## Part {number}", paragraphs(part.text), grounds and f"*{escape(grounds)}*"]
    return "\n\n".join(filter(None, blocks)) + "\n"
