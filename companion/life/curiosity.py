"""Curiosity: read about what the user cares for, and leave a note with its source.

On a live site it only follows links. Nothing that the user said is ever typed there.
"""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import datetime
from functools import partial

from companion.browser.policy import HOME, server_of, site_name, whole_address
from companion.browser.site.pages import Article
from companion.browser.words import meaning
from companion.errors import BrowserError
from companion.life.drive import Done, Plan, World
from companion.life.novelty import novelty
from companion.life.thought_search import Idea
from companion.memory.gist import gist
from companion.memory.goals import Goal, Proposal, numbers_in
from companion.memory.interests import Interest, interests
from companion.memory.text import sentences, shorten

_TEST = "Each sentence of the note is on the page, and is stored with its source."
_MOST_SITES, _MOST_PAGES = 3, 2
_IN_THE_TITLE = 0.3
_RELEVANT = 0.45
_LEANS_BACK = re.compile(r"^(?:It|Its|They|This|That|These|He|She)\b|\b(?:the other|the two|such(?! as))\b")


class Curiosity:
    def __init__(self, world: World) -> None:
        self._world, self._memory = world, world.memory

    def propose(self, now: datetime) -> Iterator[Proposal]:
        if not (found := interests(self._memory.beliefs, now)):
            return
        articles = self._world.browsers.offline_site().articles
        unread, sites = self._unread(articles), self._world.browsers.allowed()
        for interest in found:
            why, because = f"You said “{shorten(interest.quote, 160)}”", (f"m{interest.memory_id}",)
            offer = partial(Proposal, "read", why=why, test=_TEST, because=because, serves=0.2, grows=0.7)
            if article := next(iter(_about(interest, unread)), None):
                title = f"Read about “{article.title}”"
                yield offer(key=f"read {article.url}", subject=interest.quote, title=title)
            elif sites and interest.topic and not _about(interest, articles):
                title = f"Look for reading on “{interest.topic}”"
                yield offer(key=f"read about {interest.topic.lower()}", subject=interest.quote, title=title)

    def plans(self, goal: Goal) -> Iterator[Plan]:
        said = numbers_in(goal.because, "m")[0]
        held = (one for one in self._memory.beliefs.shown_by([said]) if one.quote == goal.subject)
        interest = next(map(Interest.of, held), Interest(goal.subject, said, "", goal.subject))
        if articles := _about(interest, self._unread(self._world.browsers.offline_site().articles))[:_MOST_PAGES]:
            yield Idea("Look in the offline library.", 0.7, then=partial(self._articles, goal, interest, articles))
        for site in self._world.browsers.allowed()[:_MOST_SITES]:
            text = f"Look for a public article on {site_name(whole_address(site))}, sharing nothing about the user."
            yield Idea(text, 0.5, then=partial(self._links, goal, interest, whole_address(site)))

    def _unread(self, articles: Sequence[Article]) -> list[Article]:
        sql = "SELECT DISTINCT origin FROM episodes WHERE thread = 'web'"
        read = {origin for (origin,) in self._memory.store.tuples(sql)}
        return [one for one in articles if HOME + one.url[1:] not in read]

    def _articles(self, goal: Goal, interest: Interest, articles: list[Article]) -> Iterator[Plan]:
        for article in articles:
            yield self._reading(goal, interest, article.title, article.text, HOME + article.url[1:])

    def _links(self, goal: Goal, interest: Interest, site: str) -> Iterator[Plan]:
        try:
            with closing(self._world.browsers.open(goal_id=goal.id)) as browser:
                browser.open(site)
                page = browser.read()
        except BrowserError as error:
            yield Idea(f"Open {site_name(site)}.", flaw=str(error))
            return
        links = {
            link.href: link.name
            for link in page.controls
            if link.href.startswith("http") and server_of(link.href) == server_of(page.url) and "?" not in link.href
            if meaning(link.name) & meaning(interest.topic or interest.quote)
        }
        for url, title in list(links.items())[:_MOST_PAGES]:
            yield self._reading(goal, interest, shorten(title, 80), "", url)

    def _reading(self, goal: Goal, interest: Interest, title: str, text: str, url: str) -> Plan:
        encoder = self._world.models.encoder
        cosine = encoder.embed([f"{title}. {shorten(text, 700)}"])[0] @ encoder.embed([interest.quote], query=True)[0]
        value = 0.5 + 0.2 * math.tanh(encoder.closeness(float(cosine)) / 2) + _IN_THE_TITLE * interest.names(title)
        flaw = "" if value >= _RELEVANT else "It is about something else."
        act = partial(self._read, goal, interest, url)
        return Idea(f"Read the article “{title}” and leave the user a note.", value, act, flaw=flaw)

    def _read(self, goal: Goal, interest: Interest, url: str) -> Done:
        with closing(self._world.browsers.open(goal_id=goal.id)) as browser:
            browser.open(url)
            page, lines = browser.read(), browser.article()
        quotes = gist(_worth_quoting(lines), self._world.models.encoder, interest.quote, [], most=2)
        shown = "".join("".join(page.lines).split())
        if not (quotes := [quote for quote in quotes if "".join(quote.split()) in shown]):
            return Done(False, "I found nothing on the page to note.")
        source = f"Library: {page.title}" if page.url.startswith(HOME) else site_name(page.url)
        earlier = self._memory.episodes.where("thread = 'web' AND status = 'current' ORDER BY id DESC LIMIT 20")
        gain = novelty(self._world.models.encoder, " ".join(quotes), [note.text for note in earlier])
        with self._memory.store.transaction():
            self._world.goals.get(goal.id)  # or it has been forgotten
            notes = [self._memory.quote_page(quote, page.url, source, [interest.memory_id]) for quote in quotes]
        return Done(True, f"I left a note from {source}.", tuple(f"m{note.id}" for note in notes), gain)


def _about(interest: Interest, articles: list[Article]) -> list[Article]:
    """The articles that the interest names, or else those that speak of its topic."""
    topic = meaning(interest.topic)
    named = [one for one in articles if interest.names(one.title)]
    return named or [one for one in articles if topic and topic <= one.words and not re.search(r"\d", interest.topic)]


def _worth_quoting(lines: list[str]) -> list[str]:
    """Someone who cares about a thing knows what it is, which is what an article says first."""
    found = [sentence for line in lines for sentence in sentences(line)]
    alone = [one for one in found[1:] if not _LEANS_BACK.search(one)]
    return alone if len(alone) > 2 else found
