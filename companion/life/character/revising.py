"""How the current self changes. Only the user's own words count: never a page, an import or its own replies."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from companion.clock import Clock
from companion.config import SelfSettings
from companion.errors import InputError
from companion.events import Events, LifeChanged
from companion.identity.creed import Self
from companion.identity.history import Author, from_lines, lines_of, revise, revisions, undo
from companion.identity.record import load_identity
from companion.life.character.growth import Edit, suggested
from companion.life.guardian import STOP_AT, Guardian
from companion.memory.episodes import Memory
from companion.memory.stream import MemoryStream
from companion.memory.text import content_words, shorten, stems
from companion.model.models import Models

_OCCASIONS_APART = timedelta(hours=6)
_MONTH = timedelta(days=30)
_MOST_LEARNED = 4
"""Lines that reflection may have added to a field. Each costs time in every reply, so the oldest makes room."""
_DEGREES = frozenset(("bit", "little", "lot", "much", "less", "not", "now"))
SINGULAR = {"personality": "trait", "values": "value", "boundaries": "boundary", "goals": "goal"}


@dataclass(frozen=True)
class Suggestion:
    """A change that reflection proposed, and that waits for the user's word."""

    id: int
    field: str
    line: str
    cause: str


def _alike(one: str, other: str) -> bool:
    ours, theirs = stems(one, _DEGREES), stems(other, _DEGREES)
    return 2 * len(ours & theirs) > len(ours | theirs)


class Reviser:
    def __init__(
        self,
        memory: MemoryStream,
        models: Models,
        guardian: Guardian,
        settings: SelfSettings,
        clock: Clock,
        events: Events,
    ) -> None:
        self._memory, self._store, self._models, self._guardian = memory, memory.store, models, guardian
        self._settings, self._clock, self._events = settings, clock, events

    def unweighed(self) -> list[Memory]:
        return self._memory.episodes.where(
            "kind = 'insight' AND id > ? ORDER BY id", self._store.mark("insights weighed")
        )

    def weigh_insights(self) -> None:
        for insight in self.unweighed():
            sources = [one for one in self._memory.episodes.sources(insight.id, "cites") if one.source == "user"]
            moments = [source.at.timestamp() for source in sources]
            recurs = moments and max(moments) - min(moments) >= _OCCASIONS_APART.total_seconds()
            if insight.status == "current" and recurs and self._may_change():
                self._consider(insight, sources)
            self._store.set_mark("insights weighed", insight.id)

    def pending(self) -> list[Suggestion]:
        rows = self._store.tuples("SELECT id, field, line, cause FROM suggestions WHERE status = 'pending'")
        return [Suggestion(*row) for row in rows]

    def decide(self, number: int, accept: bool) -> None:
        with self._store.transaction():
            if not (found := [one for one in self.pending() if one.id == number]):
                raise InputError(f"No suggestion {number} is waiting.")
            self._store.update("suggestions", number, status="accepted" if accept else "declined")
            if accept:
                evidence = self._store.value("SELECT evidence FROM suggestions WHERE id = ?", [number]).split()
                own = self._making_room(self._edited(Edit(found[0].field, found[0].line)), found[0].field)
                self.keep(own, found[0].cause, "reflection", list(map(int, evidence)))

    def keep(self, own: Self, cause: str, author: Author, evidence: Sequence[int] = ()) -> int | None:
        if own == load_identity(self._store).current:
            return None
        return revise(self._store, own, cause, self._clock.now(), author, evidence)

    def _may_change(self) -> bool:
        if not (rate := self._settings.revisions_per_month) or self.pending():
            return False
        last = self._store.value("SELECT at FROM suggestions WHERE status != 'refused' ORDER BY id DESC LIMIT 1")
        return not last or (self._clock.now() - datetime.fromisoformat(last)) / _MONTH >= 1 / rate

    def _consider(self, insight: Memory, sources: list[Memory]) -> None:
        identity, edits = load_identity(self._store), self._store.mark("edits")
        original = identity.original if self._settings.show_original else None
        edit = suggested(self._models.for_work(), identity.current, insight.text, original)
        earlier = [line for (line,) in self._store.tuples("SELECT line FROM suggestions")]
        if not edit or any(_alike(edit.line, line) for line in (*earlier, *lines_of(identity.current)[edit.field])):
            return
        allowed, cause = self.allows(edit, waited_for=False), f"I noticed this about you: “{insight.text}”"
        with self._store.transaction():
            if self._store.mark("edits") != edits:
                return  # its evidence may have been forgotten meanwhile
            evidence = " ".join(str(one.id) for one in (insight, *sources))
            facts = {"field": edit.field, "line": edit.line, "cause": cause, "evidence": evidence}
            status = "pending" if allowed else "refused"
            number = self._store.insert("suggestions", at=self._clock.now().isoformat(), status=status, **facts)
            if allowed and not self._settings.ask_first:
                self.decide(number, True)
        self._events.emit(LifeChanged())

    def grant(self, edit: Edit, words: str, message_id: int) -> int | None:
        """A change that the user asked for in these words. Returns the revision, if anything changed."""
        with self._store.transaction():
            revision = self.keep(self._edited(edit), f"You asked: “{shorten(words, 300)}”", "request", [message_id])
        self._events.emit(LifeChanged())
        return revision

    def undo(self, revision: int) -> None:
        undo(self._store, revision, self._clock.now())
        self._events.emit(LifeChanged())

    def allows(self, edit: Edit, *, waited_for: bool = True) -> bool:
        return self.permits(
            f"{'Give up' if edit.drops else 'Take on'} this {SINGULAR[edit.field]}: {edit.line}", waited_for=waited_for
        )

    def permits(self, plan: str, *, waited_for: bool = True) -> bool:
        return "guardian" in self._models.off or self._guardian.harm(plan, waited_for=waited_for) < STOP_AT

    def _edited(self, edit: Edit) -> Self:
        lines = lines_of(current := load_identity(self._store).current)
        wanted = set(content_words(edit.line))
        meant = [line for line in lines[edit.field] if wanted <= set(content_words(line)) or _alike(line, edit.line)]
        if edit.drops and len(meant) != 1:
            raise InputError(f"I have {'several' if meant else 'none'} like that, so nothing was dropped.")
        # "More playful" takes the place of an earlier "less playful".
        gone = meant if edit.drops else [line for line in meant if line == edit.line or line.endswith(" now.")]
        lines[edit.field] = [*(line for line in lines[edit.field] if line not in gone), *[edit.line] * (not edit.drops)]
        return from_lines(lines, current)

    def _making_room(self, own: Self, field: str) -> Self:
        lines = lines_of(own)
        added = {line for one in revisions(self._store) if one.author == "reflection" for _, line in one.added}
        learned = [line for line in lines[field] if line in added]
        if len(learned) >= _MOST_LEARNED:
            lines[field].remove(learned[0])
        return from_lines(lines, own)
