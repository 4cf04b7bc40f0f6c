"""RSS and Atom. Only the address that the user gave is fetched, and none of the pages that it links to."""

import html
import time
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

import feedparser
import httpx2

from companion import system
from companion.browser.policy import is_same_site
from companion.documents import read_bytes
from companion.errors import InputError
from companion.memory.text import shorten
from companion.sources.document import Document, Section
from companion.sources.limits import LARGEST_FEED, MOST_ENTRIES, SECONDS_A_FEED
from companion.sources.markup import read_markup

_MOST_REDIRECTS = 5


@dataclass(frozen=True)
class Entry:
    key: str
    link: str
    document: Document


def is_address(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


def fetch(location: str) -> tuple[bytes, dict[str, str]]:
    """What is at an address or in a file, and its headers."""
    return _fetch(location) if is_address(location) else (read_bytes(Path(location), LARGEST_FEED), {})


def read_feed(location: str, data: bytes, headers: dict[str, str]) -> tuple[str, list[Entry]]:
    """Its title, and its entries in its own order, which is usually the newest first."""
    feed = feedparser.parse(BytesIO(data), response_headers=headers)  # given a string, it would fetch or open that
    if not feed.get("version"):
        raise InputError(
            f"{location}: is not an RSS or Atom feed, or a calendar. A site often links to its feed at its foot."
        )
    entries = [_entry(one, location) for one in feed.entries[:MOST_ENTRIES]]
    return _plain(feed.feed.get("title_detail")) or location, [one for one in entries if one.document.sections]


def _as_html(detail: Any) -> str:
    text = detail.get("value", "") if detail else ""
    return html.escape(text) if detail and detail.get("type") == "text/plain" else text


def _plain(detail: Any) -> str:
    return shorten(" ".join(section.text for section in read_markup(_as_html(detail)).sections), 200)


def _entry(entry: Any, location: str) -> Entry:
    bodies = map(_as_html, [*entry.get("content", ()), entry.get("summary_detail")])
    text = "\n".join(section.text for section in read_markup(max(bodies, key=len)).sections)
    title, link = _plain(entry.get("title_detail")) or shorten(text, 60), entry.get("link", "")
    day = entry.get("published_parsed") or dict(entry).get("updated_parsed")
    sections = (Section(time.strftime("%Y-%m-%d", day) if day else "", text or title),) if title else ()
    return Entry(entry.get("id") or link or title, link if is_address(link) else location, Document(title, sections))


def _fetch(address: str) -> tuple[bytes, dict[str, str]]:
    url, deadline = address, time.monotonic() + SECONDS_A_FEED
    try:
        with httpx2.Client(timeout=SECONDS_A_FEED, headers={"User-Agent": system.APP}) as client:
            for _ in range(_MOST_REDIRECTS):
                with client.stream("GET", url) as response:
                    if not response.has_redirect_location:
                        headers = {"content-type": response.headers.get("content-type", ""), "content-location": url}
                        return _body(response, address, deadline), headers
                    url = urljoin(url, response.headers["location"])
                if not _stays(url, address):
                    raise InputError(f"{address}: has moved to another site. If you trust that, add {url[:300]}")
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
        raise InputError(f"{address}: could not be fetched: {error or type(error).__name__}.") from None
    raise InputError(f"{address}: redirects without end.")


def _stays(url: str, address: str) -> bool:
    return is_address(url) and is_same_site(url, address)


def _body(response: httpx2.Response, address: str, deadline: float) -> bytes:
    if not response.is_success:
        raise InputError(f"{address}: answered {response.status_code} {response.reason_phrase}.")
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > LARGEST_FEED:
            raise InputError(f"{address}: is larger than the limit of {LARGEST_FEED >> 20} MB.")
        if time.monotonic() > deadline:
            raise InputError(f"{address}: took more than {SECONDS_A_FEED} seconds to send.")
    return bytes(body)
