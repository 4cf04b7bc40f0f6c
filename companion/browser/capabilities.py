"""What the companion can do in the browser, and how often. Only a check in code or the user's word counts."""

from collections.abc import Sequence
from dataclasses import dataclass

from companion.browser.attempts import Attempt, Attempts
from companion.browser.site.tasks import DOING, TASKS
from companion.browser.skills.library import Library
from companion.store.database import Store

_RECENT = 10
_DECIDED = "result IN ('verified', 'confirmed', 'failed') AND way != 'practice' ORDER BY id DESC LIMIT ?"


@dataclass(frozen=True)
class Capability:
    name: str
    evidence: tuple[Attempt, ...]
    """Its latest first attempts, oldest first. Practice is left out, since it may try many times."""

    @property
    def passes(self) -> int:
        return sum(attempt.succeeded for attempt in self.evidence)

    @property
    def rate(self) -> float:
        return self.passes / len(self.evidence)


def track_record(store: Store, task: str) -> Sequence[Attempt]:
    return Attempts(store).where(f"task = ? AND {_DECIDED}", task, _RECENT)[::-1]


def capabilities(store: Store) -> list[Capability]:
    """The offline site's tasks, then the skills for other sites. What has never succeeded is not among them."""
    found = [Capability(DOING[task].capitalize(), tuple(track_record(store, task))) for task in TASKS]
    for skill in Library(store).all():
        uses = Attempts(store).where(f"task = '' AND skill_id = ? AND {_DECIDED}", skill.id, _RECENT)
        found.append(Capability(skill.name, tuple(uses[::-1])))
    return [capability for capability in found if capability.passes]
