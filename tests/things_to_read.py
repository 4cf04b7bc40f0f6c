"""Small files of each kind that it reads."""

import zipfile

import docx
from libzim.writer import Creator, Hint, Item, StringProvider
from PIL import Image, ImageDraw


def pdf(path, *pages, locked=False):
    """A page is a list of lines."""
    objects = ["<< /Type /Catalog /Pages 2 0 R >>", "", "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>"]
    for lines in pages:
        drawn = "BT /F 12 Tf 14 TL 50 700 Td " + " ".join(f"({line}) Tj T*" for line in lines) + " ET"
        objects.append(f"<< /Length {len(drawn)} >>\nstream\n{drawn}\nendstream")
        page = "/Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Resources << /Font << /F 3 0 R >> >>"
        objects.append(f"<< {page} /Contents {len(objects)} 0 R >>")
    kids = " ".join(f"{5 + 2 * number} 0 R" for number in range(len(pages)))
    objects[1] = f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>"
    lock = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'ab' * 32}> /U <{'cd' * 32}> >> /ID [<01> <01>]"
    body = "".join(f"{number} 0 obj\n{one}\nendobj\n" for number, one in enumerate(objects, 1))
    path.write_text(f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R {lock * locked} >>\n%%EOF\n")
    return path


def picture(path, *lines):
    """Saved as a PDF, it is a scan."""
    sheet = Image.new("RGB", (900, 300), "white")
    ImageDraw.Draw(sheet).multiline_text((40, 40), "\n".join(lines), "black", font_size=40, spacing=24)
    sheet.save(path)
    return path


def calendar(*events, name="Home"):
    """An event is its properties, one a line."""
    body = "".join(f"BEGIN:VEVENT\nUID:{number}\n{one}\nEND:VEVENT\n" for number, one in enumerate(events))
    return f"BEGIN:VCALENDAR\nVERSION:2.0\nX-WR-CALNAME:{name}\n{body}END:VCALENDAR\n".replace("\n", "\r\n")


def word(path):
    file = docx.Document()
    file.add_heading("Deposit")
    file.add_paragraph("The deposit is 900 pounds.")
    table = file.add_table(2, 3)
    for row, texts in zip(table.rows, [("Room", "Floor", "Rent"), ("Attic", "3", "410")], strict=True):
        for cell, text in zip(row.cells, texts, strict=True):
            cell.text = text
    file.save(path)
    return path


def epub(path, locked=""):
    chapters = {"b.xhtml": "<h1>Dawn</h1><p>The ferry left.</p>", "a b.xhtml": "<h1>Dusk</h1><p>The ferry sank.</p>"}
    items = "".join(
        f'<item id="c{n}" href="{name.replace(" ", "%20")}" media-type="application/xhtml+xml"/>'
        for n, name in enumerate(chapters)
    )
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("META-INF/container.xml", '<container><rootfile full-path="text/book.opf"/></container>')
        spine = '<spine><itemref idref="c0"/><itemref idref="c1"/></spine>'
        book.writestr("text/book.opf", f"<package><title>Salt Roads</title>{items}{spine}</package>")
        for name, body in chapters.items():
            book.writestr(f"text/{name}", f'<?xml version="1.0" encoding="utf-8"?><html><body>{body}</body></html>')
        if locked:
            book.writestr("META-INF/encryption.xml", f'<encryption><CipherReference URI="{locked}"/></encryption>')
    return path


def rss(*entries):
    items = "".join(
        f"<item><title>{title}</title><link>https://example.org/{title}</link><pubDate>3 Jan 2027 10:00 GMT</pubDate>"
        f"<description><![CDATA[{body}]]></description></item>"
        for title, body in entries
    )
    return f'<rss version="2.0"><channel><title>Harbour news</title>{items}</channel></rss>'


class _Article(Item):
    def __init__(self, title, body):
        super().__init__()
        self._title, self._body = title, body

    def get_path(self):
        return self._title.replace(" ", "_")

    def get_title(self):
        return self._title

    def get_mimetype(self):
        return "text/html"

    def get_contentprovider(self):
        return StringProvider(f"<html><body>{self._body}</body></html>")

    def get_hints(self):
        return {Hint.FRONT_ARTICLE: True}


def zim(path, articles, *, full_text=True):
    with Creator(path).config_indexing(full_text, "eng") as creator:
        creator.add_metadata("Title", "Birds")
        for title, body in articles.items():
            creator.add_item(_Article(title, body))
    return path
