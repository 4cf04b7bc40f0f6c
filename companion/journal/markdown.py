"""Putting outside text into Markdown, where it stays text."""

import re
from urllib.parse import quote

from companion.memory.text import shorten

CITATION = re.compile(r"(?<!\\)\[\^([a-z][\d-]+)\]")
"""A footnote that names a record. Escaped text can never hold one."""


def escape(text: str) -> str:
    """Text that stays text on GitHub and in Obsidian: no link, image, tag, HTML, maths, heading or list."""
    lines = [re.sub(r"[\\`*_\[\]<>#|~$&%^]|=(?==)", r"\\\g<0>", line.strip()) for line in text.split("\n")]
    lines = [re.sub(r"^(\d*)([-+=:]|(?<=\d)[.)](?!\S))", r"\1\\\2", line) for line in lines]
    return "\\\n".join(filter(None, lines))


def unescape(markdown: str) -> str:
    """The words of Markdown that code wrote, for where it is not rendered."""
    linkless = re.sub(r"(?<!\\)\[((?:\\.|[^\]\\])*)\]\([^)]*\)", r"\1", markdown)
    return re.sub(r"\\([^\w\s]|_)|\\(?=\n)|\*\*|(?m:^> )", lambda found: found[1] or "", linkless)


def link(title: str, url: str) -> str:
    return f"[{escape(shorten(title, 100))}]({quote(url, safe=':/?&=#%+,;@')})"


def straightened(text: str) -> str:
    return " ".join(re.sub("[“”]", '"', text).split())


def quoted(text: str, limit: int = 400) -> str:
    """On one line. Curly quotes mark its ends and nothing else, so that it can be checked against its source."""
    return f"“{escape(shorten(straightened(text), limit))}”"
