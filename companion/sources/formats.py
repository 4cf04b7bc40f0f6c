"""PDF, DOCX, EPUB, HTML and text files. This runs in the reading process, since a parser can crash or hang."""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from contextlib import closing
from io import BytesIO
from pathlib import Path
from urllib.parse import unquote

import docx
import pypdfium2
from docx.table import Table
from lxml import etree

from companion.documents import decode, read_bytes
from companion.errors import InputError
from companion.sources.document import Document, Section, table_lines, under_headings
from companion.sources.limits import LARGEST_FILE, LARGEST_UNPACKED, LONGEST_DOCUMENT, MOST_PAGES
from companion.sources.markup import read_markup

_LONGEST_STAMP = 120
_HYPHEN = r"[\x02\ufffe\xad]\s*"
"""PDFium's marks for a word that is broken at the end of a line."""
_LOCKED_OFFICE_FILE = b"\xd0\xcf\x11\xe0"


def read_document(path: Path) -> Document:
    data, kind = read_bytes(path, LARGEST_FILE), path.suffix.lower()
    readers = {".pdf": _pdf, ".docx": _docx, ".epub": _epub, ".html": _html, ".htm": _html}
    try:
        document = readers.get(kind, _text)(data, path)
    except InputError:
        raise
    except Exception:  # each library raises its own kinds, and others besides
        raise InputError(f"{path}: is damaged, or is not really a {kind[1:].upper()} file.") from None
    if document.characters > LONGEST_DOCUMENT:
        raise InputError(f"{path}: has more than the limit of {LONGEST_DOCUMENT:,} characters.")
    return Document(" ".join(document.title.split()) or path.stem, document.sections, document.scans)


def _pdf(data: bytes, path: Path) -> Document:
    """It goes by its file's name, since a PDF's own title is often that of a template."""
    try:
        pdf = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise InputError(f"{path}: is locked with a password. Save a copy without one.") from None
        raise
    with closing(pdf):
        if len(pdf) > MOST_PAGES:
            raise InputError(f"{path}: has more than the limit of {MOST_PAGES:,} pages.")
        texts = [" ".join(re.sub(_HYPHEN, "", page.get_textpage().get_text_range()).split()) for page in pdf]
        scans = tuple(number for number, text in enumerate(texts, 1) if _is_scan(pdf[number - 1], text))
    pages = (Section(f"page {number}", text) for number, text in enumerate(texts, 1) if text)
    return Document("", tuple(pages), scans)


def _is_scan(page: pypdfium2.PdfPage, text: str) -> bool:
    """A scanner may stamp a few words on the page."""
    if len(text) > _LONGEST_STAMP:
        return False
    boxes = [one.get_bounds() for one in page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])]
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(boxes) and (not text or covered > page.get_width() * page.get_height() / 2)


def _zip(data: bytes, path: Path) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(BytesIO(data))
    if sum(member.file_size for member in archive.infolist()) > LARGEST_UNPACKED:
        raise InputError(f"{path}: unpacks to more than the limit of {LARGEST_UNPACKED >> 20} MB.")
    return archive


def _docx(data: bytes, path: Path) -> Document:
    if data.startswith(_LOCKED_OFFICE_FILE):
        raise InputError(f"{path}: is locked with a password, or is an old Word file. Save a copy as a plain DOCX.")
    archive, file = _zip(data, path), docx.Document(BytesIO(data))

    def lines() -> Iterator[tuple[bool, str]]:
        for block in file.iter_inner_content():
            if isinstance(block, Table):
                rows = [[" ".join(cell.text.split()) for cell in row.cells] for row in block.rows]
                yield from ((False, line) for line in table_lines(rows, headed=max(map(len, rows), default=0) > 2))
            else:
                yield bool(block.style and (block.style.name or "").startswith("Heading")), block.text

    apart = {"Text boxes": ("document", "txbxContent"), "Footnotes": ("footnotes", "footnote")}
    apart["Endnotes"] = ("endnotes", "endnote")
    more = (Section(place, _word_text(archive, *part)) for place, part in apart.items())
    return Document("", (*under_headings(lines()), *(section for section in more if section.text)))


def _word_text(archive: zipfile.ZipFile, part: str, tag: str) -> str:
    """Of what python-docx passes over. Word stores a text box twice."""
    if (name := f"word/{part}.xml") not in archive.namelist():
        return ""
    paragraphs = _xml(archive, name).iterfind(f".//{{*}}{tag}//{{*}}p")
    return "\n".join(dict.fromkeys("".join(t.text or "" for t in one.iter("{*}t")) for one in paragraphs)).strip()


def _xml(archive: zipfile.ZipFile, name: str) -> etree._Element:
    return etree.fromstring(archive.read(name), etree.XMLParser(resolve_entities=False))


def _epub(data: bytes, path: Path) -> Document:
    archive = _zip(data, path)
    where = next(_xml(archive, "META-INF/container.xml").iter("{*}rootfile")).attrib["full-path"]
    package, folder = _xml(archive, where), posixpath.dirname(where)
    files = {item.get("id"): item for item in package.iter("{*}item")}
    items = [files[one.get("idref")] for one in package.iter("{*}itemref")]
    chapters = [
        posixpath.normpath(posixpath.join(folder, unquote(item.attrib["href"])))
        for item in items
        if "html" in item.get("media-type", "")
    ]
    if (name := "META-INF/encryption.xml") in archive.namelist():  # a free book may list its fonts there
        locked = {unquote(one.get("URI", "")) for one in _xml(archive, name).iter("{*}CipherReference")}
        if locked & set(chapters):
            raise InputError(f"{path}: is locked against copying (DRM).")
    sections = (one for chapter in chapters for one in _html(archive.read(chapter), path).sections)
    return Document(package.findtext(".//{*}title", ""), tuple(sections))


def _html(data: bytes, path: Path) -> Document:
    return read_markup(decode(data, path))


def _text(data: bytes, path: Path) -> Document:
    """A line that was only wrapped goes on, and a Markdown heading starts a section."""
    text = re.sub(r"(?m)^(#{1,6} .*)", r"\n\1\n", decode(data, path))
    blocks = re.split(r"\n\s*\n|\n(?=\s*(?:[-*|]|\d+[.)]) )", text)
    sections = under_headings((bool(re.match(r"\s*#+ ", one)), one.strip().lstrip("#")) for one in blocks)
    titles = re.findall(r"(?m)^# (.*)", text)
    return Document(titles[0] if len(titles) == 1 else "", sections)
