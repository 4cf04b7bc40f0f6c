"""The text of each kind of page, from the records and the templates in `journal/`."""

import json
from collections.abc import Collection
from datetime import date, timedelta
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from companion.browser.attempts import Attempts
from companion.browser.capabilities import capabilities
from companion.browser.skills.library import Library
from companion.identity.record import load_identity
from companion.identity.snapshots import Snapshots
from companion.journal.claims import Day, skill_title, themes, week_sections
from companion.journal.drift import in_words, moved_most
from companion.journal.evidence import record, totals
from companion.journal.markdown import CITATION, escape, link, quoted, unescape
from companion.memory.dates import spoken, spoken_with_weekday
from companion.memory.episodes import CHAT_THREAD, SITTING_GAP_SECONDS, Episodes, Memory
from companion.paths import shipped

INDEX, CAPABILITIES = "index", "capabilities"


def week_of(day: date) -> str:
    return f"weeks/{day:%G-W%V}"


def is_day(name: str) -> bool:
    return name[0].isdigit()


class Renderer:
    def __init__(self, episodes: Episodes) -> None:
        self._episodes, self._store = episodes, episodes.store
        self._templates = Environment(
            loader=FileSystemLoader(shipped("journal")), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
        )
        self._templates.filters |= {
            "text": escape,
            "link": link,
            "quoted": quoted,
            "plain": unescape,
            "yaml": lambda text: json.dumps(text, ensure_ascii=False),
            "spoken": spoken_with_weekday,
        }

    def page(self, name: str, names: Collection[str]) -> str:
        """`names` are all the pages that there are. Empty for a page whose subject has gone."""
        folder, _, rest = name.rpartition("/")
        if is_day(name):
            return self._day(date.fromisoformat(name))
        if folder == "talk":
            day = date.fromisoformat(rest)
            sittings = self._sittings(day)
            return self._render("talk", day=day, sittings=sittings) if sittings else ""
        if folder == "weeks":
            monday = date.fromisoformat(f"{rest}-1")
            days = (monday + timedelta(number) for number in range(7))
            return self._week(monday, [day for day in days if str(day) in names and self.is_reviewed(day)])
        if folder == "skills":
            return self._skill(int(rest))
        if folder == "snapshots":
            snapshot = Snapshots(self._store).get(int(rest))
            words = snapshot.behaviour and in_words(snapshot.facts)
            answers = snapshot.body and moved_most(snapshot.body)
            return self._render("snapshot", snapshot=snapshot, words=words, answers=answers)
        if name == CAPABILITIES:
            return self._render(CAPABILITIES, capabilities=capabilities(self._store))
        return self._index(names)

    def is_reviewed(self, day: date) -> bool:
        """A week's page has only the days that have had their critique, so a turn does not rewrite it."""
        return day.toordinal() <= self._store.mark("critiqued")

    def _sittings(self, day: date) -> list[list[Memory]]:
        sittings: list[list[Memory]] = []
        for message in self._episodes.where(
            "day = ? AND +thread = ? AND status != 'replaced' ORDER BY id", str(day), CHAT_THREAD
        ):
            if not sittings or message.at.timestamp() - sittings[-1][-1].at.timestamp() > SITTING_GAP_SECONDS:
                sittings.append([])
            sittings[-1].append(message)
        return sittings

    def _day(self, day: date) -> str:
        facts, sittings = Day(self._episodes, day), self._sittings(day)
        return self._render("day", day=day, sittings=sittings, voice=facts.voice(), sections=facts.sections())

    def _week(self, monday: date, days: list[date]) -> str:
        rows = [(day, totals(self._episodes, day)) for day in days]
        sections = week_sections(self._episodes, days) if days else {}
        return self._render(
            "week",
            monday=monday,
            title=spoken(monday),
            rows=rows,
            sections=sections,
            themes=themes(self._episodes, days),
        )

    def _skill(self, number: int) -> str:
        for skill in Library(self._store).all():
            if skill.id == number:
                uses = Attempts(self._store).where("skill_id = ? ORDER BY id DESC LIMIT 10", number)
                title = skill_title(self._episodes, number, skill.name)
                return self._render("skill", skill=skill, title=title[0].upper() + title[1:], uses=uses)
        return ""

    def _index(self, names: Collection[str]) -> str:
        weeks: dict[str, list[date]] = {}
        for day in sorted(map(date.fromisoformat, filter(is_day, names)), reverse=True):
            weeks.setdefault(week_of(day), []).insert(0, day)
        skills = {one.id: skill_title(self._episodes, one.id, one.name) for one in Library(self._store).all()}
        return self._render(
            INDEX, weeks=weeks, names=names, skills=skills, snapshots=Snapshots(self._store).all(bodies=False)
        )

    def _render(self, template: str, **values: Any) -> str:
        text = self._templates.get_template(f"{template}.md.j2").render(identity=load_identity(self._store), **values)
        records = {cited: record(self._episodes, cited) for cited in CITATION.findall(text)}
        notes = [f"[^{cited}]: {escape(found.summary)}" for cited, found in records.items() if found]
        body = text.rstrip("\n")
        return "\n".join([body, "", *notes]) if notes else body
