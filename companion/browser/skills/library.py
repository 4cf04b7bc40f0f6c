"""The stored skills, each with its track record and origins."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

import yaml
from pydantic import Field

from companion.browser.instruction import Instruction
from companion.browser.page import Page
from companion.browser.skills.form import Program
from companion.browser.skills.merge import merge
from companion.browser.skills.replay import Replay
from companion.browser.skills.wording import match
from companion.documents import Form, read_yaml, validate
from companion.errors import InputError
from companion.store.database import Store

Source = Literal["success", "confirmation", "practice", "demonstration", "repair", "import"]
_GIVE_UP_AFTER = 3


@dataclass(frozen=True)
class Origin:
    source: Source
    at: datetime
    attempt_id: int | None


@dataclass(frozen=True)
class Skill:
    id: int
    program: Program
    trusted: bool
    """It has passed an instance that it was not learned from."""
    passes: int
    failures: int
    origins: tuple[Origin, ...]

    @property
    def name(self) -> str:
        return self.program.wordings[0]

    @property
    def steps(self) -> list[str]:
        dismissals = [f"whenever something is in the way, click {target}" for target in self.program.dismiss]
        return [*map(str, self.program.steps), *dismissals]

    @property
    def record(self) -> str:
        sources = ", ".join(dict.fromkeys(origin.source for origin in self.origins))
        tried = (
            f"passed {self.passes} of {self.passes + self.failures}" if self.passes + self.failures else "not yet tried"
        )
        return f"{'Trusted' if self.trusted else 'On trial'}, {tried}. From {sources}."


class SkillFile(Form):
    format: int = Field(ge=1, le=1)
    skills: tuple[Program, ...]


class Library:
    def __init__(self, store: Store, in_use: bool = True) -> None:
        self._store, self.in_use = store, in_use
        self._parsed: dict[str, Program] = {}

    def all(self) -> list[Skill]:
        rows = self._store.tuples("SELECT id, program, trusted, passes, failures FROM skills ORDER BY id")
        self._parsed = {row[1]: self._parsed.get(row[1]) or Program.model_validate_json(row[1]) for row in rows}
        origins = defaultdict(list)
        for number, source, at, attempt in self._store.tuples(
            "SELECT skill_id, source, at, attempt_id FROM skill_origins"
        ):
            origins[number].append(Origin(source, datetime.fromisoformat(at), attempt))
        return [
            Skill(number, self._parsed[text], bool(trusted), passes, failures, tuple(origins[number]))
            for number, text, trusted, passes, failures in rows
        ]

    def get(self, number: int) -> Skill:
        if skill := next((skill for skill in self.all() if skill.id == number), None):
            return skill
        raise InputError(f"There is no skill {number}.")

    def best_for(self, instruction: Instruction, page: Page) -> tuple[Skill, Replay] | None:
        """Of the skills that fit the words and the page: one that mostly works, from here, specific and sure."""
        rated, shown = [], {text.lower() for control in page.controls for text in (control.label, *control.context)}
        shown |= {line.lower() for line in page.lines}
        for skill in self.all() if self.in_use else ():
            rate = (skill.passes + 1) / (skill.passes + skill.failures + 2)
            found = match(skill.program, instruction, shown) if rate > 1 / (_GIVE_UP_AFTER + 2) else None
            if found and (replay := Replay(skill.program, found[0], page)).can_start():
                rated.append(((rate >= 0.5, skill.program.page == page.place, found[1], rate, skill.id), skill, replay))
        return max(rated, key=lambda entry: entry[0])[1:] if rated else None

    def is_awaited(self, instruction: Instruction, page: Page) -> bool:
        """Whether a skill was learned in these words on this page, which may yet draw its first control."""
        return self.in_use and any(
            one.program.page == page.place and match(one.program, instruction) for one in self.all()
        )

    def note_use(self, skill: Skill, instance: str, *, passed: bool) -> None:
        self._store.execute(
            """UPDATE skills SET passes = passes + ?1, failures = failures + 1 - ?1, trusted = trusted OR (?1 AND NOT
               EXISTS (SELECT 1 FROM skill_origins WHERE skill_id = ?2 AND instance = ?3)) WHERE id = ?2""",
            [passed, skill.id, instance],
        )

    def learn(self, new: Program, origin: Origin, instance: str, repairing: Skill | None = None) -> int:
        """Returns the skill's id. One whose steps change has to earn trust again."""
        store, known = self._store, self.all()
        tries = [(skill, True) for skill in known if repairing and skill.id == repairing.id]
        tries += [(skill, False) for skill in known]
        merged = ((skill, merge(skill.program, new, repairing=how)) for skill, how in tries)
        skill, program = next(((skill, program) for skill, program in merged if program), (None, new))
        text = program.model_dump_json(exclude_defaults=True)
        with store.transaction():
            number = skill.id if skill else store.insert("skills", program=text)
            if skill:
                trusted = skill.trusted and program.steps == skill.program.steps
                store.update("skills", number, program=text, trusted=trusted)
            facts = {"source": origin.source, "at": origin.at.isoformat(), "attempt_id": origin.attempt_id}
            store.insert("skill_origins", skill_id=number, instance=instance, **facts)
        return number

    def delete(self, number: int) -> None:
        self._store.execute("DELETE FROM skills WHERE id = ?", [self.get(number).id])

    def drop_if_useless(self, number: int) -> None:
        """A guess that only ever fitted the instance that it came from."""
        self._store.execute(
            """DELETE FROM skills WHERE id = ?1 AND NOT passes AND failures >= ?2
               AND NOT EXISTS (SELECT 1 FROM skill_origins WHERE skill_id = ?1 AND source != 'practice')""",
            [number, _GIVE_UP_AFTER],
        )

    def chosen(self, numbers: list[int]) -> list[Skill]:
        return [self.get(number) for number in numbers] or self.all()

    def export(self, numbers: list[int]) -> str:
        skills = self.chosen(numbers)
        programs = [skill.program.model_dump(mode="json", exclude_defaults=True) for skill in skills]
        return yaml.safe_dump({"format": 1, "skills": programs}, sort_keys=False, allow_unicode=True, width=120)

    def import_from(self, path: Path, now: datetime) -> list[int]:
        """Returns the ids of those that are new. They start on trial, whatever they have done elsewhere."""
        programs = validate(SkillFile, read_yaml(path), path).skills
        known, added = [skill.program for skill in self.all()], []
        with self._store.transaction():
            for program in programs:
                if program not in known:
                    known.append(program)
                    added.append(self._store.insert("skills", program=program.model_dump_json(exclude_defaults=True)))
                    self._store.insert(
                        "skill_origins", skill_id=added[-1], source="import", at=now.isoformat(), instance=""
                    )
        return added
