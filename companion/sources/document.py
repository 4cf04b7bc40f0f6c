"""A document as plain text, whatever it came from."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from companion.documents import clean
from companion.memory.text import passage_spans


@dataclass(frozen=True)
class Section:
    place: str
    """Its heading or page, for a citation."""
    text: str


@dataclass(frozen=True)
class Document:
    title: str
    sections: tuple[Section, ...]
    scans: tuple[int, ...] = ()
    """The numbers of pages that are only a picture, and have not been read."""
    trouble: str = ""
    """Why a part of it could not be read."""

    @property
    def characters(self) -> int:
        return sum(len(section.text) for section in self.sections)

    def passages(self) -> Iterator[Section]:
        for section in self.sections:
            text = clean(section.text)
            yield from (Section(section.place, text[start:end].strip()) for start, end in passage_spans(text))


def under_headings(lines: Iterable[tuple[bool, str]]) -> tuple[Section, ...]:
    """Each line comes with whether it is a heading."""
    found: list[tuple[str, list[str]]] = [("", [])]
    for is_heading, line in lines:
        if line := " ".join(line.split()):
            if is_heading:
                found.append((line, []))
            else:
                found[-1][1].append(line)
    return tuple(Section(place, "\n".join(body)) for place, body in found if body) or tuple(
        Section("", place) for place, _ in found if place
    )


def table_lines(rows: list[list[str]], *, headed: bool) -> Iterator[str]:
    """A row is to make sense alone, so each cell follows its column's name."""
    names, *others = rows or [[]]
    if not (headed and others):
        names, others = [], rows
    for row in others:
        if len(row) == len(names) > 1:
            yield "; ".join(f"{name}: {cell}".lstrip(": ") for name, cell in zip(names, row, strict=True) if cell)
        else:
            yield (": " if len(row) == 2 else "; ").join(cell.removesuffix(":") for cell in row if cell)
