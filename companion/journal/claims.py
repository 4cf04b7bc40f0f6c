"""The facts of a day or a week, worded by code, each with the records that show it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby
from typing import TypeVar

from companion.browser.attempts import Attempt, Attempts
from companion.browser.policy import is_live
from companion.browser.site.tasks import DOING
from companion.browser.skills.library import Library
from companion.identity.history import revisions
from companion.journal.evidence import record
from companion.journal.markdown import escape, link, quoted, unescape
from companion.memory.beliefs import Beliefs
from companion.memory.episodes import Episodes, Memory
from companion.memory.findings import findings
from companion.memory.goals import Goal, Goals, numbers_in
from companion.memory.mention import GAP
from companion.memory.projects.records import Projects
from companion.memory.remarks import PARAGRAPHS, Remark, Remarks
from companion.memory.summaries import news

T = TypeVar("T")
SECTIONS = (
    "Looking back",
    "What I meant to do",
    "What happened",
    "What failed",
    "What I learned",
    "What I will try tomorrow",
    "What you told me",
    "Day by day",
    "What went better",
    "What is still hard",
    "What the days had in common",
    "What I made",
)
"""Every line that is rendered under one of these headings is a claim."""
LESSON = "A lesson:"
"""Opens a lesson, which may be drawn from an earlier day, since a thumb can come late."""
_TRIALS = {
    "practise": "I practised {} until I passed new instances.",
    "learn": "I taught myself {}, in case you ask, and passed new instances.",
    "retest": "I tested myself on new instances of {}, and passed.",
}


@dataclass(frozen=True)
class Claim:
    markdown: str
    evidence: Sequence[str]

    def __str__(self) -> str:
        return self.markdown + "".join(f"[^{reference}]" for reference in self.evidence)


def _grouped(items: Iterable[T], key: Callable[[T], str]) -> dict[str, list[T]]:
    groups: dict[str, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def _listed(parts: Sequence[str]) -> str:
    return f"{', '.join(parts[:-1])} and {parts[-1]}" if parts[1:] else parts[0]


def _lower(title: str) -> str:
    return escape(title[0].lower() + title[1:])


def source_of(note: Memory) -> str:
    if note.origin in ("", GAP):
        return "source forgotten"
    is_on_the_web = note.origin.startswith("http") and is_live(note.origin)
    return link(note.speaker, note.origin) if is_on_the_web else escape(note.speaker)


def _standing(episodes: Episodes, day: date) -> list[Remark]:
    """A day's remarks, without those whose evidence has been corrected, dropped or forgotten."""
    dropped = {f"p{one.id}" for one in Projects(episodes.store).pieces("day = ? AND status = 'dropped'", str(day))}
    remarks = [one for one in Remarks(episodes.store).on(day) if dropped.isdisjoint(one.evidence)]
    return [one for one in remarks if all(record(episodes, cited) for cited in one.evidence)]


def _paragraph(remarks: Sequence[Remark], section: str) -> Claim | None:
    """Sentences with the same evidence cite it once, after the last."""
    runs = groupby((one for one in remarks if one.section == section), lambda one: one.evidence)
    text = " ".join(str(Claim(" ".join(escape(one.text) for one in run), cited)) for cited, run in runs)
    return Claim(text, ()) if text else None


def _made(projects: Projects, first: date, last: date) -> Iterator[Claim]:
    parts = projects.pieces(
        "day BETWEEN ? AND ? AND role = 'part' AND status = 'canon' AND task_id", str(first), str(last)
    )
    for written in _grouped(parts, lambda part: str(part.project_id)).values():
        project = projects.get(written[0].project_id)
        numbers = _listed([str(Claim(str(project.number_of(part)), [f"p{part.id}"])) for part in written])
        noun = "parts" if len(written) > 1 else "part"
        yield Claim(f"I wrote {noun} {numbers} of {quoted(project.title)}.", ())


class Day:
    def __init__(self, episodes: Episodes, day: date) -> None:
        self._episodes, self._store, self._day = episodes, episodes.store, str(day)
        self._goals, self._meant_goals = Goals(self._store).on(day), Goals(self._store).meant_on(day)
        self._log = Attempts(self._store).where("day = ? AND goal_id IS NULL ORDER BY id", self._day)
        self._date, self._remarks = day, _standing(episodes, day)

    def voice(self) -> list[Claim]:
        return list(filter(None, (_paragraph(self._remarks, section) for section in PARAGRAPHS)))

    def sections(self) -> dict[str, list[Claim]]:
        parts = self._meant(), self._happened(), self._failed(), self._learned(), self._tomorrow()
        return dict(zip(SECTIONS[1:6], map(list, parts), strict=True))

    def _meant(self) -> Iterator[Claim]:
        for drive, goals in _grouped(self._meant_goals, lambda goal: goal.drive).items():
            aims = []
            for opening, alike in _grouped(goals, lambda goal: goal.title.removesuffix(_object(goal))).items():
                things = [str(Claim(escape(_object(goal)), [f"g{goal.id}"])) for goal in alike]
                aims.append(
                    f"{_lower(opening)} {_listed(things)}" if _object(alike[0]) else _lower(opening) + "".join(things)
                )
            yield Claim(f"**{drive.capitalize()}:** {'; '.join(aims)}.", ())

    def _happened(self) -> Iterator[Claim]:
        voiced = {one.evidence[-1] for one in self._remarks}  # the rest is what led up to it
        for sentence, memory in news(self._episodes, self._day, 5).items():
            if f"m{memory.id}" not in voiced:
                yield Claim(f"You told me {quoted(sentence.removesuffix('…'))}", [f"m{memory.id}"])
        yield from self._errands_done()
        yield from _made(Projects(self._store), self._date, self._date)
        done = [goal for goal in self._goals if goal.status == "verified"]
        for goal in done:
            if goal.drive == "relatedness" and goal.made:
                for sent in self._episodes.where("id = ? AND status = 'current'", numbers_in(goal.made, "m")[0]):
                    words = quoted(unescape(sent.text), 120)
                    yield Claim(f"At {sent.at:%H:%M} I wrote to you: {words}", [f"g{goal.id}", f"m{sent.id}"])
            elif goal.kind == "rehearse":
                yield Claim(f"I went {escape(goal.title.removeprefix('Go '))}. {escape(goal.result)}", [f"g{goal.id}"])
        for opening, words in _TRIALS.items():
            if tasks := [
                str(Claim(DOING[g.subject], [f"g{g.id}"])) for g in done if not g.steps and g.key.startswith(opening)
            ]:
                yield Claim(words.format(_listed(tasks)), ())

    def _errands_done(self) -> Iterator[Claim]:
        done = [one for one in self._log if one.result != "failed"]
        routine = []
        for alike in _grouped(done, lambda one: f"{one.task or one.goal}{one.result}{one.way == 'practice'}").values():
            first, cited = alike[0], [f"a{one.id}" for one in alike]
            if not first.task and len(alike) == 1:
                yield Claim(f"{first.at:%H:%M} {quoted(first.goal, 160)} {first.verdict}.", cited)
            elif first.task and first.result == "verified" and first.way != "practice":
                times = f" ({len(alike)} times)" if len(alike) > 1 else ""
                routine.append(str(Claim(DOING[first.task] + times, cited)))
            else:
                times = f", {len(alike)} times" if len(alike) > 1 else ""
                yield Claim(f"{_named(first)}{times}. {alike[-1].verdict}.", cited)
        if routine:
            yield Claim(f"These errands for you succeeded: {_listed(routine)}.", ())

    def _failed(self) -> Iterator[Claim]:
        for attempt in self._log:
            if attempt.result == "failed":
                advice = "" if attempt.task else " I cannot practise on that page, but you could show me once."
                yield Claim(
                    f"{attempt.at:%H:%M} {quoted(attempt.goal, 160)} {attempt.verdict}.{advice}", [f"a{attempt.id}"]
                )
        for goal in self._goals:
            if goal.status in ("failed", "refused", "unknown"):
                yield Claim(f"{escape(goal.title)}: {escape(goal.result)}", [f"g{goal.id}"])
        for reply in self._episodes.where("day = ? AND rating < 0 AND status = 'current'", self._day):
            yield Claim(f"You did not like my reply {quoted(reply.text, 120)}", [f"m{reply.id}"])

    def _learned(self) -> Iterator[Claim]:
        today = "day = ? AND status = 'current' AND"
        for wish in Beliefs(self._store).instructions(ever=True):
            if str(wish.at.date()) == self._day and not wish.superseded_by:
                yield Claim(f"You asked this of me: {quoted(wish.quote)}", [f"m{wish.memory_id}"])
        for insight in self._episodes.where(f"{today} +kind = 'insight' ORDER BY id", self._day):
            sources = [one for one in self._episodes.sources(insight.id, "cites") if one.status == "current"]
            yield Claim(
                f"I made a note about you: {quoted(insight.text)}", [f"m{one.id}" for one in (insight, *sources)]
            )
        found = [one for one in findings(self._episodes, self._date) if one.note.at.date() == self._date]
        for one in found:
            words = f"{escape(one.question)} {escape(one.answer)} ({source_of(one.note)})"
            yield Claim(words, [f"g{one.goal_id}", f"m{one.note.id}"])
        notes = self._episodes.where(f"{today} +thread = 'web' ORDER BY id", self._day)
        notes = [note for note in notes if note not in [one.note for one in found]]
        for page in _grouped(notes, lambda note: note.origin).values():
            quotes = " ".join(str(Claim(quoted(note.text), [f"m{note.id}"])) for note in page)
            yield Claim(f"**{source_of(page[0])}** {quotes}", ())
        new = [one for one in Library(self._store).all() if one.origins and str(one.origins[0].at.date()) == self._day]
        if new:
            names = [
                str(Claim(link(skill_title(self._episodes, one.id, one.name), f"skills/{one.id}.md"), [f"s{one.id}"]))
                for one in new
            ]
            yield Claim(f"New skills: {_listed(names)}.", ())
        for revision in revisions(self._store):
            if str(revision.at.date()) == self._day and (revision.added or revision.removed):
                parts = (("dropped", revision.removed), ("took on", revision.added))
                did = [f"{verb} {_listed([quoted(line, 160) for _, line in lines])}" for verb, lines in parts if lines]
                yield Claim(f"My self changed: I {' and '.join(did)}", [f"r{revision.id}"])
        for lesson in self._remarks:
            if lesson.section == "lesson":
                yield Claim(f"{LESSON} {escape(lesson.text)}", lesson.evidence)

    def _tomorrow(self) -> Iterator[Claim]:
        for remark in self._remarks:
            if remark.section == "tomorrow" and remark.text:
                yield Claim(f"Ask you how it went. You said {quoted(remark.text)}", remark.evidence)
            elif remark.section == "tomorrow":
                goal = Goals(self._store).get(numbers_in(remark.evidence, "g")[0])
                is_known = goal.planned_on < self._date or "“" in goal.title  # from an earlier page, or the title
                why = "" if is_known else f" {escape(goal.why)}"
                yield Claim(f"{escape(goal.title)}.{why}", remark.evidence)


def _object(goal: Goal) -> str:
    """The end of its title, which sets it apart from others of its kind."""
    if goal.kind == "read" and goal.proposer == "template":
        return goal.title[goal.title.index("“") :]
    return DOING[goal.subject] if goal.kind in ("practise", "retest") else ""


def skill_title(episodes: Episodes, number: int, wording: str) -> str:
    task = episodes.store.value("SELECT task FROM attempts WHERE skill_id = ? ORDER BY id LIMIT 1", [number])
    return DOING.get(task, wording)


def themes(episodes: Episodes, days: Sequence[date]) -> list[Claim]:
    remarks = [one for day in days for one in _standing(episodes, day) if one.section == "theme"]
    return list(
        filter(None, (_paragraph(run, "theme") for run in _grouped(remarks, lambda one: str(one.evidence)).values()))
    )


def week_sections(episodes: Episodes, days: Sequence[date]) -> dict[str, list[Claim]]:
    span = str(days[0]), str(days[-1])
    told = [pair for day in days for pair in news(episodes, str(day), 2).items()]
    attempts = Attempts(episodes.store).where(
        "day BETWEEN ? AND ? AND way != 'practice' AND result IN ('verified', 'confirmed', 'failed') ORDER BY id", *span
    )
    better, hard = [], []
    for tries in _grouped(attempts, lambda one: one.task or one.goal).values():
        if failures := [one for one in tries if not one.succeeded]:
            what, last = _named(tries[0]), tries[-1]
            if last.succeeded:
                better.append(
                    Claim(
                        f"{what} failed at first, and my latest try succeeded.", [f"a{failures[0].id}", f"a{last.id}"]
                    )
                )
            else:
                hard.append(Claim(f"{what} failed on my latest try.", [f"a{last.id}"]))
    insights = episodes.where("day BETWEEN ? AND ? AND +kind = 'insight' AND status = 'current'", *span)
    learned = [Claim(f"I made a note about you: {quoted(one.text)}", [f"m{one.id}"]) for one in insights]
    read = [one for one in findings(episodes, days[0]) if one.note.at.date() <= days[-1]]
    learned += [Claim(escape(one.answer), [f"g{one.goal_id}", f"m{one.note.id}"]) for one in read]
    goals = [one for day in days for one in Goals(episodes.store).on(day) if one.made and not one.steps]
    if articles := [str(Claim(escape(_object(one)), [f"g{one.id}"])) for one in goals if one.kind == "read"]:
        learned.append(Claim(f"I read about {_listed(articles)}.", ()))
    return {
        "What you told me": [Claim(quoted(sentence), [f"m{said.id}"]) for sentence, said in told],
        "What I made": list(_made(Projects(episodes.store), days[0], days[-1])),
        "What went better": better,
        "What is still hard": hard,
        "What I learned": learned,
    }


def _named(attempt: Attempt) -> str:
    return DOING[attempt.task].capitalize() if attempt.task else quoted(attempt.goal, 160)
