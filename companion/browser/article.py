"""A page's own prose and tables, without its menus, notices and footers."""

import warnings
from dataclasses import dataclass
from itertools import dropwhile

from pydantic import TypeAdapter, ValidationError

from companion.browser.page import Page

_PROSE_CHARACTERS = 60
_PASSAGE_CHARACTERS = 380


@dataclass(frozen=True)
class _Block:
    """A line, or a table whose `text` is its caption. prose.js writes them."""

    text: str
    place: str
    leads: bool = False
    """It is the page's main heading."""
    rows: tuple[tuple[str, ...], ...] = ()
    headed: bool = False


def main_lines(prose: str, html: str, page: Page) -> list[str]:
    """Only what a person can see: a page's source may hold text that is meant for a model alone."""
    with warnings.catch_warnings(action="ignore"):  # its downloader, which is not used, misses an optional package
        import trafilatura  # slow to import

    try:
        blocks = [block for block in TypeAdapter(list[_Block]).validate_json(prose) if block.place != "margin"]
    except ValidationError:
        blocks = []
    marked_as_main = [block for block in blocks if block.place == "main"]
    from_the_heading_on = list(dropwhile(lambda block: not block.leads, blocks))
    blocks = marked_as_main or from_the_heading_on or blocks
    unwanted = {page.title, *(control.name for control in page.controls)}
    blocks = [block for block in blocks if block.rows or block.text not in unwanted]
    extracted = "".join((trafilatura.extract(html, include_comments=False) or "").split())
    main = [block for block in blocks if block.rows or "".join(block.text.split())[:_PROSE_CHARACTERS] in extracted]
    chosen = main if any(not block.leads for block in main) else blocks
    lines = [line for block in chosen for line in (_passages(block) if block.rows else [block.text])]
    return lines or [line for line in page.lines if line not in unwanted]


def _passages(table: _Block) -> list[str]:
    """The table's rows, a few to a line, each cell after its column's name."""
    names = table.rows[0] if table.headed else ()
    body = table.rows[1:] if table.headed else table.rows
    passages: list[str] = []
    for first, *rest in filter(any, body):
        if len(names) == len(rest) + 1 > 2:
            rest = [f"{name} {cell}".strip() for name, cell in zip(names[1:], rest, strict=True) if cell]
        row = ": ".join(filter(None, (first, ", ".join(filter(None, rest)))))
        if passages and len(passages[-1]) + len(row) < _PASSAGE_CHARACTERS:
            passages[-1] += f"; {row}"
        else:
            passages.append(f"{table.text} — {row}" if table.text else row)
    return passages
