"""Checking the pages on disk against the database, sharing nothing with the code that words them but the records."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from companion.journal.claims import LESSON, SECTIONS
from companion.journal.edits import line_hashes
from companion.journal.evidence import Record, record
from companion.journal.markdown import CITATION, escape, straightened, unescape
from companion.journal.pages import Journal
from companion.memory.episodes import Episodes

_OUTCOMES = {
    True: r"(?i)\b(?:passed|succeeded|successfully|mastered|managed|solved|completed)\b",
    False: r"(?i)\bfailed\b",
}
_NUMBER = r"\d+(?:[.:]\d+)?"


@dataclass(frozen=True)
class Fault:
    page: str
    line: int
    problem: str


@dataclass(frozen=True)
class Audit:
    pages: int
    claims: int
    faults: tuple[Fault, ...]


def audit(journal: Journal, episodes: Episodes) -> Audit:
    """A claim is a line that cites a record, or that it wrote in a section of claims. Your other lines are yours."""
    claims, faults, pages = 0, [], journal.on_disk()
    for name, (lines, rendered) in pages.items():
        section, defined = "", {found[1] for line in lines if (found := CITATION.match(line))}
        day = date.fromisoformat(name) if re.fullmatch(r"[\d-]{10}", name) else None
        for number, (line, digest) in enumerate(zip(lines, line_hashes(lines), strict=True), 1):
            section = line[3:] if line.startswith("## ") else section
            cited = CITATION.findall(line)
            states = (
                section in SECTIONS
                and digest in rendered
                and line.strip()
                and not line.startswith(("#", "|-", "| Day"))
            )
            if (cited or states) and not CITATION.match(line):
                claims += 1
                own_day = None if "tomorrow" in section or line.startswith(f"- {LESSON}") else day
                problems = _problems(line, cited, [record(episodes, one) for one in cited], own_day)
                missing = (f"the footnote for {one} is missing" for one in cited if one not in defined)
                faults += [Fault(f"{name}.md", number, problem) for problem in (*problems, *missing)]
    return Audit(len(pages), claims, tuple(faults))


def problems_with(episodes: Episodes, sentence: str, cited: Sequence[str], day: date | None) -> list[str]:
    """What the audit would find wrong with a sentence that cites these records."""
    return list(_problems(escape(sentence), cited, [record(episodes, one) for one in cited], day))


def _problems(line: str, cited: Sequence[str], found: Sequence[Record | None], day: date | None) -> Iterator[str]:
    records = [one for one in found if one]
    if not cited or len(records) < len(cited):
        gone = [reference for reference, one in zip(cited, found, strict=True) if not one]
        yield f"there is no record {', '.join(gone)}" if gone else "it cites no evidence"
        return
    if day and not any(day in one.days for one in records):
        yield "none of its evidence is from that day"
    text, evidence = unescape(CITATION.sub("", line)), straightened(" ".join(one.whole for one in records))
    for quote in re.findall("“([^“”]*)”", text):
        if straightened(quote).removesuffix("…") not in evidence:
            yield f"its evidence does not say “{quote}”"
    rest = re.sub("“[^“”]*”", " ", text)
    counts = [str(run.count("[^")) for run in re.findall(r"(?:\[\^[\w-]+\])+", line)]  # of records cited together
    for number in set(re.findall(_NUMBER, rest)) - {*re.findall(_NUMBER, evidence), *counts}:
        yield f"its evidence does not have the number {number}"
    for passed, words in _OUTCOMES.items():
        claimed, checks = re.search(words, rest), {result for one in records for result in one.passed}
        if claimed and passed not in checks and claimed[0].lower() not in evidence.lower():
            yield f"it says “{claimed[0]}”, and no check that it cites did"
