"""Pages that the user asks about in chat: reading one, watching one, and allowing its site.

Code recognises these requests and words the answers, so that nothing is confirmed that was not done.
"""

import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial

from companion.agent.conversation import Report
from companion.browser.browsers import Browsers
from companion.browser.policy import RefusedError, site_name, whole_address
from companion.errors import BrowserError, InputError
from companion.journal.markdown import escape, link
from companion.memory.episodes import Memory
from companion.memory.gist import gist
from companion.memory.stream import MemoryStream
from companion.tools.watches import Watches

_FILE = (
    r"(?:py|js|ts|md|rs|go|sh|rb|cs|cc|txt|pdf|html?|css|json|ya?ml|toml|csv|docx?|xlsx?|png|jpe?g|zip|log|cpp|java)"
)
_ADDRESS = (
    rf"(?:https?://[^\s<>]+|(?<![\w@.])(?:[a-z0-9-]+\.)+(?!{_FILE}\b)[a-z]{{2,}}\b(?!\.\w)(?::\d+)?(?:/[^\s<>]*)?)"
)
_IT = rf"(?:(?:this|that|the)(?: web)? ?(?:page|site|article|link|post)\b|(?:(?:this|that):? )?<?{_ADDRESS})"
_ASKING = r"(?i)(?:^|[.!?:,\n] ?|/\S* )(?:(?:please|can you|could you|would you|will you|now|hey|ok),? )*"
_ALLOW = re.compile(
    rf"(?i)(?:please )?(allow|disallow|block) (?:the site )?({_ADDRESS}|localhost:\d+|\d+(?:\.\d+){{3}}(?::\d+)?)[.!]?"
)
_READ = re.compile(
    rf"{_ASKING}(?:read|summari[sz]e|skim|(?:take|make) notes (?:on|from)"
    rf"|(?:have a )?look at|check out)(?: through)? {_IT}"
)
_WATCH = re.compile(
    rf"{_ASKING}(?:(?:watch|monitor|keep an eye on|keep checking) {_IT}"
    rf"|(?:tell me|let me know) (?:when|if) {_IT}.*\b(?:chang|updat))"
)
_UNWATCH = re.compile(rf"{_ASKING}(?:stop (?:watching|monitoring)|unwatch) (?:{_IT}|it\b|everything|all)")
_WATCHING = re.compile(r"(?i)\b(?:what|which) (?:pages|sites) are you (?:watching|monitoring)")
_FOCUS = re.compile(r"(?i)\b(?:about|regarding|concerning|focus(?:ing)? on) (.+)")
_EVERY = re.compile(r"(?i)\bevery (\d{1,5} )?(minute|hour|day|week)s?\b|\b(hour|da[iy]|week)ly\b")
_MINUTES = {"min": 1, "hou": 60, "day": 1440, "dai": 1440, "wee": 10080}
_MOST_INTERESTS = 8


class Pages:
    def __init__(
        self,
        browsers: Browsers,
        watches: Watches,
        memory: MemoryStream,
        busy: Callable[[], AbstractContextManager[None]],
    ) -> None:
        self._busy = busy
        self._browsers, self._watches, self._memory = browsers, watches, memory

    def __call__(self, text: str, message: Memory | None) -> Callable[[], Report] | None:
        if allow := _ALLOW.fullmatch(text):
            return partial(self._allow, allow[2], allow[1].lower() == "allow", message)
        if _WATCHING.search(text):
            return lambda: Report("\n".join(f"- {link(w.url, w.url)}" for w in self._watches.all()) or "None.")
        pasted = re.search(r"(?s)[:\n]\s*(?:\S+\s+){8}", text) and not re.search(_ADDRESS, text[:200])
        for pattern, work in ((_UNWATCH, self._unwatch), (_WATCH, self._watch), (_READ, self._read)):
            if len(text) < 2000 and not pasted and pattern.search(text):
                return partial(self._guarded, work, text, message)
        return None

    def _guarded(self, work: Callable[[str, str, Memory | None], Report], text: str, message: Memory | None) -> Report:
        named = re.search(_ADDRESS, text, re.IGNORECASE)
        url = _whole(named[0]) if named else self._browsers.current_url()
        if not url and work != self._unwatch:
            return Report("Which page? Ask again with its address, or open it in the Browser view first.")
        try:
            with self._busy():
                return work(url, text, message)
        except RefusedError as error:
            site = escape(error.site)
            return Report(
                f"I may not open {site} yet. Say “allow {site}”, then ask me again." if site else escape(str(error))
            )
        except (BrowserError, InputError) as error:
            return Report(f"I could not open that page. {escape(str(error))}")

    def _allow(self, site: str, allowed: bool, message: Memory | None) -> Report:
        if not message:
            return Report("Nothing is stored off the record, so the allowed sites stay as they are.")
        try:
            self._browsers.allow(site, allowed)
        except InputError as error:
            return Report(escape(str(error)))
        return Report(f"{escape(site_name(_whole(site)))} is {'now' if allowed else 'no longer'} allowed.")

    def _read(self, url: str, text: str, message: Memory | None) -> Report:
        with self._browsers.at(url) as browser:
            page, lines = browser.read(), list(map(browser.mask, browser.article()))
            page = replace(page, url=browser.mask(page.url), title=browser.mask(page.title))
        focus = _FOCUS.search(re.sub(_ADDRESS, "", text))
        liked = [
            b.quote
            for b in self._memory.beliefs.about_user()
            if b.kind in ("preference", "goal") and not b.superseded_by
        ]
        quotes = gist(lines, self._memory.recall.encoder, focus[1] if focus else "", liked[:_MOST_INTERESTS])
        source = link(page.title or page.url, page.url)
        if not quotes:
            return Report(f"I found no text to note on {source}.")
        notes = [self._memory.quote_page(quote, page.url, site_name(page.url)) for quote in quotes if message]
        lead = f"I noted this from {source}:" if message else f"From {source}, and not stored:"
        return Report("\n\n".join([lead, *(f"> “{escape(quote)}”" for quote in quotes)]), tuple(notes))

    def _watch(self, url: str, text: str, message: Memory | None) -> Report:
        if not message:
            return Report("Nothing is stored off the record, so I cannot watch a page now.")
        every = _EVERY.search(re.sub(_ADDRESS, "", text))
        minutes = max(int(every[1] or 1), 1) * _MINUTES[(every[2] or every[3]).lower()[:3]] if every else None
        if self._browsers.mask(url) != url:
            return Report("That address has a password in it, which I will not store.")
        watch, title = self._watches.add(url, minutes, message.id)
        how_often = f"every {watch.interval} while I am running"
        return Report(f"I will look at {link(title or url, url)} {how_often}, and tell you when it changes.")

    def _unwatch(self, url: str, text: str, _: Memory | None) -> Report:
        watches = self._watches.all()
        meant = [
            watch
            for watch in watches
            if watch.url.partition("://")[2].rstrip("/") == url.partition("://")[2].rstrip("/")
        ]
        if not re.search(_ADDRESS, text) and (re.search(r"(?i)\b(?:everything|all)\b", text) or len(watches) == 1):
            meant = watches
        for watch in meant:
            self._watches.remove(watch.url)
        stopped = ", ".join(link(watch.url, watch.url) for watch in meant)
        return Report(f"I have stopped watching {stopped}." if meant else "I am not watching that page.")


def _whole(address: str) -> str:
    address = address.rstrip(".,;:!?\"'”’")
    address = address[:-1] if address.count(")") > address.count("(") else address
    return whole_address(address)
