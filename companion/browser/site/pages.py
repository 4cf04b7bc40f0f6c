"""The library's pages, which are rendered from the shipped articles and the user's documents."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from urllib.parse import parse_qs, quote, unquote

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from companion.browser.folder import NOT_FOUND, Folder
from companion.browser.proxy import Response
from companion.browser.words import meaning
from companion.documents import read_text
from companion.errors import InputError

NOTES = ("Groceries", "Birthdays", "Films", "Garden", "Recipes", "Trips", "Books", "Repairs")
GOODS = ("Apples", "Candles", "Eggs", "Lemons", "Onions", "Rolls", "Sponges")
TOPICS = (
    *("Flat loaves", "Squeaky brakes", "First marathon", "Balcony herbs", "Quiet keyboards", "Moths in wool"),
    *("Tuning by ear", "Cold brew", "Star charts", "Sticky drawers", "Puppy nights", "Chess clocks"),
)
LUGGAGE = (
    *("Boots", "Charger", "Comb", "Compass", "Flask", "Gloves", "Hat", "Map", "Matches", "Notebook", "Passport"),
    *("Pencil", "Pillow", "Raincoat", "Sandals", "Scarf", "Soap", "Socks", "Sun cream", "Torch", "Towel"),
)
_HERE = Path(__file__).parent
_templates = Environment(loader=FileSystemLoader(_HERE / "templates"), autoescape=True, undefined=StrictUndefined)
_templates.globals |= {"notes": NOTES, "goods": GOODS, "topics": TOPICS, "luggage": LUGGAGE}
_MOST_DOCUMENTS = 5000
_MOST_LISTED = 100


@dataclass(frozen=True)
class Article:
    path: str
    title: str
    text: str

    @property
    def url(self) -> str:
        return f"/library/{quote(self.path)}"

    @property
    def paragraphs(self) -> list[str]:
        return [part.strip() for part in re.split(r"\n\s*\n", self.text) if part.strip()]

    @cached_property
    def words(self) -> frozenset[str]:
        return meaning.__wrapped__(self.text)


@cache
def shipped_articles() -> list[Article]:
    parts = (part.partition("\n") for part in re.split(r"(?m)^# ", read_text(_HERE / "articles.md"))[1:])
    return [Article(title.lower().replace(" ", "-"), title, text) for title, _, text in parts]


class OfflineSite:
    def __init__(self, documents: Path | None) -> None:
        self._documents, self._static = documents, Folder(_HERE / "static")

    def __call__(self, path: str, query: str) -> Response:
        if path.rstrip("/") == "/library":
            return self._library(parse_qs(query).get("q", [""])[0])
        if path.startswith("/library/"):
            article = next((one for one in self.articles if one.path == unquote(path[len("/library/") :])), None)
            return _render("article", article=article) if article else NOT_FOUND
        name = path.strip("/") or "index"
        if f"{name}.html" in _templates.list_templates() and name not in ("article", "base"):
            return _render(name)
        return self._static(path)

    def _library(self, query: str) -> Response:
        wanted = meaning(query)
        rated = [(3 * len(wanted & meaning(one.title)) + len(wanted & one.words), one) for one in self.articles]
        found = [one for score, one in sorted(rated, key=lambda pair: -pair[0]) if score] if query else []
        trouble = self._documents and not self._documents.is_dir()
        return _render("library", query=query, found=found[:_MOST_LISTED], total=len(rated), trouble=trouble)

    @cached_property
    def articles(self) -> list[Article]:
        articles, root = list(shipped_articles()), self._documents
        if not root:
            return articles
        for file in sorted(root.rglob("*")):
            hidden = any(part.startswith(".") for part in file.relative_to(root).parts)
            inside = file.resolve().is_relative_to(root.resolve())
            if file.suffix.lower() in (".md", ".markdown", ".txt") and inside and not hidden and file.is_file():
                with suppress(InputError):  # too large, or not text
                    articles.append(
                        Article(f"documents/{file.relative_to(root).as_posix()}", file.stem, read_text(file))
                    )
            if len(articles) >= _MOST_DOCUMENTS:
                break
        return articles


def _render(name: str, **values: object) -> Response:
    return Response(_templates.get_template(f"{name}.html").render(values).encode(errors="replace"))
