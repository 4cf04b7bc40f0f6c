"""The text of an article, a chapter or a feed's entry, from its HTML."""

from collections.abc import Iterator

from lxml import html

from companion.sources.document import Document, table_lines, under_headings

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_LINES = (*_HEADINGS, "p", "li", "dt", "dd", "div", "br", "blockquote", "pre", "section", "figcaption", "summary")
_UNREAD = ("head", "script", "style", "nav", "noscript", "template", "svg", "footer")
_APPARATUS = {"reference", "mw-ref", "references", "reflist", "navbox", "hatnote", "ambox", "mw-editsection", "noprint"}
"""MediaWiki's classes for footnotes, navigation and notices."""
_BREAK, _HEADING = "\ue000", "\ue001"
_WIDEST_SPAN = 50


def read_markup(text: str) -> Document:
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
    root = html.document_fromstring(f"{text.strip() or '<p>'}<p>".encode(errors="replace"), parser)
    title = " ".join(root.findtext(".//title", "").split())
    for element in [one for one in root.iterdescendants() if _is_unread(one)]:
        element.drop_tree()
    for table in reversed(list(root.iter("table"))):
        lines, tail = list(_table(table)), table.tail
        table.clear()
        table.tag, table.text, table.tail = "div", _BREAK.join(lines), tail
    for element in root.iter(*_LINES):
        element.text = _BREAK + (_HEADING if element.tag in _HEADINGS else "") + (element.text or "")
        element.tail = _BREAK + (element.tail or "")
    lines = root.text_content().split(_BREAK)
    return Document(title, under_headings((line.startswith(_HEADING), line.lstrip(_HEADING)) for line in lines))


def _is_unread(element: html.HtmlElement) -> bool:
    is_hidden = "hidden" in element.attrib or "display:none" in element.get("style", "").replace(" ", "")
    return element.tag in _UNREAD or is_hidden or bool(_APPARATUS & set(element.get("class", "").split()))


def _table(table: html.HtmlElement) -> Iterator[str]:
    """A cell that spans rows is repeated in each."""
    rows: list[list[str]] = []
    carried: dict[int, tuple[int, str]] = {}
    elements = [row.xpath("th|td") for row in table.iter("tr")]
    for cells in elements:
        row: list[str] = []
        for cell in cells:
            row += _carry(carried, len(row))
            span = cell.get("rowspan", "")
            row.append(_cell(cell))
            if span.isdecimal():
                carried[len(row) - 1] = min(int(span[:3]), _WIDEST_SPAN) - 1, row[-1]
        rows.append(row + _carry(carried, len(row)))
    yield from map(_cell, table.iter("caption"))
    yield from table_lines(rows, headed=bool(elements) and all(cell.tag == "th" for cell in elements[0]))


def _carry(carried: dict[int, tuple[int, str]], column: int) -> list[str]:
    texts: list[str] = []
    while (entry := carried.get(column + len(texts))) and entry[0] > 0:
        carried[column + len(texts)] = entry[0] - 1, entry[1]
        texts.append(entry[1])
    return texts


def _cell(cell: html.HtmlElement) -> str:
    for element in cell.iter(*_LINES):
        element.tail = _BREAK + (element.tail or "")
    parts = (" ".join(part.split()) for part in cell.text_content().split(_BREAK))
    return ", ".join(filter(None, parts))
