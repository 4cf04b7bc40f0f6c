"""Pages and errands, when asked for in chat. Only the user's yes, or their own "allow SITE", opens a site."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from companion.agent.consulting import WORTH_READING_AT
from companion.agent.tool import Address, Json, QuestionError, Quote, Request, Result, ToolError, Toolset, When, tool
from companion.browser.browsers import Browsers
from companion.browser.page import Page
from companion.browser.policy import RefusedError, is_same_site, site_name, whole_address
from companion.errors import BrowserError
from companion.journal.markdown import escape, link
from companion.memory.gist import gist
from companion.memory.stream import MemoryStream
from companion.model.models import Models
from companion.sources.finding import find
from companion.sources.library import Library
from companion.tools.reminders.reading import TimeReader
from companion.tools.web.watches import Watches

_MOST_INTERESTS = 8
_MOST_STEPS_SHOWN = 12
_MOST_SITES_OFFERED = 8
_MOST_RESULTS, _A_RESULT_AT = 20, -4.0  # on the scale of `Encoder.rerank`
_MINUTES = {"minute": 1, "hour": 60, "day": 1440, "week": 10080, "month": 43200, "year": 525600}


class WebTools(Toolset):
    name = "web"

    def __init__(
        self, browsers: Browsers, watches: Watches, library: Library, memory: MemoryStream, models: Models
    ) -> None:
        self._library = library
        self._browsers, self._watches, self._memory, self._models = browsers, watches, memory, models
        self._times = TimeReader(models)

    def _ask_to_open(self, request: Request, url: Address, **_: str) -> QuestionError | None:
        if not (url := self._whole(url)):
            return QuestionError("Which page? Give its address, or open it in the Browser view first.", about="url")
        if site := self._browsers.to_allow(url):
            return QuestionError(f"I may not open {escape(site)} yet. Shall I allow it?", binds={"allow": site})
        return None

    @tool("goes outward", asks=_ask_to_open)
    def read_page(self, request: Request, url: Address, about: Quote) -> Result:
        return self._read(request, self._whole(url), about)

    def _read(self, request: Request, url: str, about: str, *, is_search: bool = False) -> Result:
        with self._opening(request), self._browsers.at(url) as browser:
            if is_search and (best := self._best_result(browser.read(), url, about)):
                browser.open(best)
            page, lines, blocked = browser.read(), list(map(browser.mask, browser.article())), browser.blocked()
            page = replace(page, url=browser.mask(page.url), title=browser.mask(page.title))
        beliefs = self._memory.beliefs.about_user()
        liked = [one.quote for one in beliefs if one.kind in ("interest", "preference", "goal") and one.holds]
        quotes = gist(lines, self._memory.recall.encoder, about, liked[:_MOST_INTERESTS])
        source = link(page.title or page.url, page.url)
        if not quotes and blocked and (request.agreed or {}).get("blocked") is None:
            sites = blocked[:_MOST_SITES_OFFERED]
            raise QuestionError(
                f"{source} shows no text. It asked for {escape(', '.join(sites))}, which I may not reach. "
                f"Shall I allow {'those' if sites[1:] else 'that'} too?",
                binds={"blocked": sites},
            )
        if not quotes:
            raise ToolError(f"I found no text to note on {source}.")
        noted = self._noted(request, quotes, source, page.url, site_name(page.url), about)
        if not page.cut:
            return noted
        left_out = f"The page is too large to read whole: {escape(page.cut)} were left out."
        return replace(noted, receipt=f"{noted.receipt}\n\n{left_out}")

    def _noted(self, request: Request, quotes: list[str], source: str, origin: str, name: str, about: str) -> Result:
        notes = [self._memory.quote_page(quote, origin, name) for quote in quotes if request.message]
        lead = f"I noted this from {source}:" if request.message else f"From {source}, and not stored:"
        receipt = "\n\n".join([lead, *(f"> “{escape(quote)}”" for quote in quotes)])
        return Result(receipt, material=quotes if about else (), sources=notes, subject=about)

    def _ask_to_search(self, request: Request, about: Quote) -> QuestionError | None:
        if not about:
            return QuestionError("What shall I look up?", about="about")
        url = self._browsers.search_for(about)
        return self._ask_to_open(request, url) if url else None

    @tool("goes outward", asks=_ask_to_search, looks_back=("about",))
    def look_up(self, request: Request, about: Quote) -> Result:
        if url := self._browsers.search_for(about):
            return self._read(request, url, about, is_search=True)
        if not self._library.kinds():
            raise ToolError("I have nowhere to search. Add a source, or choose a search site in Settings.")
        hits = find(self._library, self._models.encoder, about).hits
        if not hits or hits[0].fit < WORTH_READING_AT:
            raise ToolError("I found nothing on that in your sources.")
        passage = hits[0].passage
        quotes = gist(passage.text.splitlines(), self._models.encoder, about, []) or [passage.text]
        return self._noted(request, quotes, escape(passage.heading), passage.location, passage.heading, about)

    def _best_result(self, page: Page, search: str, about: str) -> str:
        """The best result on an allowed site. A search that went straight to an article has none."""
        if page.place != Page(search).place:
            return ""
        links = [one for one in page.controls if one.href.startswith("http") and one.name and not one.region]
        links = [one for one in links if Page(one.href).place != page.place and not self._browsers.to_allow(one.href)]
        texts = [" ".join([one.name, *one.context[1:]])[:300] for one in links[:_MOST_RESULTS]]
        fits = self._memory.recall.encoder.rerank(about, texts) if texts else []
        return links[fits.index(max(fits))].href if fits and max(fits) >= _A_RESULT_AT else ""

    @tool("changes", asks=_ask_to_open)
    def watch_page(self, request: Request, url: Address, every: When) -> Result:
        url = self._whole(url)
        if self._browsers.mask(url) != url:
            raise ToolError("That address has a password in it, which I will not store.")
        often = self._times.read(every, request).timing.every if every else None
        replaced = self._watches.state(url)
        with self._opening(request):
            watch, title = self._watches.add(url, often[0] * _MINUTES[often[1]] if often else None, request.asked_in)
        how_often = f"every {watch.interval} while I am running"
        return Result(
            f"I will look at {link(title or url, url)} {how_often}, and tell you when it changes.",
            {"watches": [replaced]} if replaced else {"unwatch": url},
        )

    @tool("changes")
    def stop_watching(self, request: Request, url: Address) -> Result:
        watches = self._watches.all()
        meant = [one for one in watches if _bare(one.url) == _bare(self._whole(url))] or ([] if url else watches)
        if not meant:
            raise ToolError("I am not watching that page.")
        named = ", ".join(link(watch.url, watch.url) for watch in meant)
        if len(meant) > 1 and request.agreed is None:
            raise QuestionError(f"I am watching {named}. Shall I stop them all?", about="url", binds={})
        rows = [self._watches.state(watch.url) for watch in meant]
        for watch in meant:
            self._watches.remove(watch.url)
        return Result(f"I have stopped watching {named}.", {"watches": rows})

    @tool("reads")
    def list_watches(self, request: Request) -> Result:
        lines = [f"- {link(one.url, one.url)}, every {one.interval}" for one in self._watches.all()]
        return Result("\n".join(lines) or "I am not watching any page.")

    def _ask_to_allow(self, request: Request, site: Address) -> QuestionError | None:
        if not site:
            return QuestionError("Which site?", about="site")
        if request.text.lower().strip(" .!").removeprefix("please ") == f"allow {site.lower()}":
            return None  # the command that the manual gives
        return QuestionError(f"Shall I allow {escape(site_name(whole_address(site)))}?", binds={})

    @tool("changes", asks=_ask_to_allow)
    def allow_site(self, request: Request, site: Address) -> Result:
        was_allowed = not self._browsers.to_allow(whole_address(site))
        self._browsers.allow(site, True)
        undo = None if was_allowed else {"site": site, "allowed": False}
        return Result(f"{escape(site_name(whole_address(site)))} is now allowed.", undo)

    @tool("changes")
    def block_site(self, request: Request, site: Address) -> Result:
        if not site:
            raise QuestionError("Which site?", about="site")
        self._browsers.allow(site, False)
        return Result(
            f"{escape(site_name(whole_address(site)))} is no longer allowed.", {"site": site, "allowed": True}
        )

    def _ask_to_browse(self, request: Request, url: Address, task: Quote) -> QuestionError:
        if not task:
            return QuestionError("Nothing is done yet. What shall I do there?", about="task")
        if (question := self._ask_to_open(request, url)) and question.binds is None:
            return question
        url, site = self._whole(url), self._browsers.to_allow(self._whole(url))
        allowing = f"That allows {escape(site)}. " if site else ""
        return QuestionError(
            f"On {link(url, url)} I would try this: {escape(task)}\n\n"
            f"{allowing}I may click, type and send forms on that site, and I can make mistakes. Shall I go ahead?",
            binds={"allow": site, "url": url},
        )

    @tool("goes outward", asks=_ask_to_browse)
    def browse(self, request: Request, url: Address, task: Quote) -> Result:
        assert request.agreed
        url = request.agreed["url"]
        with self._opening(request), self._browsers.at(url) as browser:
            outcome = browser.do(
                task,
                on_step=lambda _: browser.stop() if request.stop.is_set() else None,
                approve=lambda step: all(is_same_site(place, url) for place in (step.url, step.sends_to) if place),
            )
        steps = [f"- {escape(step)}" for step in outcome.actions[:_MOST_STEPS_SHOWN]]
        if len(outcome.actions) > len(steps):
            steps.append(f"- and {len(outcome.actions) - len(steps)} more")
        if outcome.result not in ("unconfirmed", "verified", "confirmed"):
            raise ToolError("\n".join([f"I did not finish that. {escape(outcome.reason)}\n", *steps]).strip())
        doubt = " I am not sure that it worked." if outcome.belief == "unsure" else ""
        lead = f"I took these steps on {link(url, url)}, as you approved.{doubt} Please check the result there."
        answer = [f"The answer: {escape(outcome.answer)}"] if outcome.answer else []
        return Result("\n\n".join([lead, "\n".join(steps), *answer, *map(escape, outcome.evidence[:2])]))

    def undo(self, state: Json) -> None:
        if "unwatch" in state:
            self._watches.remove(state["unwatch"])
        elif "site" in state:
            self._browsers.allow(state["site"], state["allowed"])
        for row in state.get("watches", ()):
            self._watches.restore(row)

    def _whole(self, url: str) -> str:
        return whole_address(url) if url else self._browsers.current_url()

    @contextmanager
    def _opening(self, request: Request) -> Iterator[None]:
        agreed = request.agreed or {}
        for site in filter(None, [agreed.get("allow"), *agreed.get("blocked", ())]):
            self._browsers.allow(site, True)
        try:
            with self._models.showing("browsing"):
                yield
        except RefusedError as error:
            way = f" Say “allow {escape(error.site)}”, then ask me again." if error.site else ""
            raise ToolError(f"{escape(str(error))}{way}") from None
        except BrowserError as error:
            raise ToolError(f"I could not open that page. {escape(str(error))}") from None


def _bare(url: str) -> str:
    return url.partition("://")[2].rstrip("/")
