"""A page's own prose, without its menus and footers."""

import warnings

from companion.browser.page import Page

_PROSE_CHARACTERS = 60


def main_lines(html: str, page: Page) -> list[str]:
    """Only lines that a person can see: a page's source may hold text that is meant for a model alone."""
    with warnings.catch_warnings(action="ignore"):  # its downloader, which is not used, misses an optional package
        import trafilatura  # slow to import

    extracted = "".join((trafilatura.extract(html, include_comments=False) or "").split())
    names = {control.name for control in page.controls}
    lines = [line for line in page.lines if line not in names and line != page.title]
    main = [line for line in lines if "".join(line.split())[:_PROSE_CHARACTERS] in extracted]
    return main or lines
