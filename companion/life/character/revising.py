"""How the current self changes. The user's words and its own acts count: never a page or an import."""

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
from companion.life.character.growth import SINGULAR, Edit, suggested
from companion.life.character.noticing import Noticed, in_insight, in_own_acts
from companion.life.guardian import STOP_AT, Guardian
from companion.memory.episodes import Memory
from companion.memory.stream import MemoryStream
from companion.memory.text import content_words, shorten, stems
from companion.model.models import Models

_MONTH = timedelta(days=30)
_MOST_LEARNED = 4
"""Lines that reflection may have added to a field. Each costs time in every reply, so the oldest makes room."""
_DEGREES = frozenset(("bit", "little", "lot", "much", "less", "not", "now"))


@dataclass(frozen=True)
class Suggestion:
    """A change that reflection proposed, and that waits for the user's word."""

    id: int
    field: str
    line: str
    """Empty if it would only drop one."""
    cause: str
    replaces: str

    @property
    def change(self) -> str:
        sides = ("-", self.replaces), ("+", self.line)
        return "  ".join(f"{sign} {self.field}: {line}" for sign, line in sides if line)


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
        prompt: str = "grow",
    ) -> None:
        self._memory, self._store, self._models, self._guardian = memory, memory.store, models, guardian
        self._settings, self._clock, self._events, self._prompt = settings, clock, events, prompt

    def unweighed(self) -> list[Memory]:
        return self._memory.episodes.where(
            "kind = 'insight' AND id > ? ORDER BY id", self._store.mark("insights weighed")
        )

    def is_due(self) -> bool:
        return bool(self.unweighed()) or self._store.mark("reflected") != self._store.mark("acts weighed")

    def weigh(self) -> None:
        """After each reflection: its insights, and then its own acts."""
        episodes, now, reflected = self._memory.episodes, self._clock.now(), self._store.mark("reflected")
        for insight in self.unweighed():
            if (noticed := in_insight(episodes, insight)) and self._may_change():
                self._consider(noticed)
            self._store.set_mark("insights weighed", insight.id)
        if reflected != self._store.mark("acts weighed"):
            for noticed in in_own_acts(episodes, self._store.mark("acts weighed at"), now):
                if self._may_change():
                    self._consider(noticed)
            self._store.set_mark("acts weighed at", int(now.timestamp()))
            self._store.set_mark("acts weighed", reflected)

    def pending(self) -> list[Suggestion]:
        rows = self._store.tuples("SELECT id, field, line, cause, replaces FROM suggestions WHERE status = 'pending'")
        return [Suggestion(*row) for row in rows]

    def decide(self, number: int, accept: bool) -> None:
        with self._store.transaction():
            if not (found := [one for one in self.pending() if one.id == number]):
                raise InputError(f"No suggestion {number} is waiting.")
            self._store.update("suggestions", number, status="accepted" if accept else "declined")
            if accept:
                evidence, acts = self._store.tuples("SELECT evidence, acts FROM suggestions WHERE id = ?", [number])[0]
                self.keep(
                    self._as_suggested(found[0]), found[0].cause, "reflection", list(map(int, evidence.split())), acts
                )

    def keep(self, own: Self, cause: str, author: Author, evidence: Sequence[int] = (), acts: str = "") -> int | None:
        if own == load_identity(self._store).current:
            return None
        return revise(self._store, own, cause, self._clock.now(), author, evidence, acts=acts)

    def _may_change(self) -> bool:
        if not (rate := self._settings.revisions_per_month) or self.pending():
            return False
        last = self._store.value("SELECT at FROM suggestions WHERE status != 'refused' ORDER BY id DESC LIMIT 1")
        return not last or (self._clock.now() - datetime.fromisoformat(last)) / _MONTH >= 1 / rate

    def _consider(self, noticed: Noticed) -> None:
        identity, edits = load_identity(self._store), self._store.mark("edits")
        original = identity.original if self._settings.show_original else None
        if not (edit := suggested(self._models, identity.current, noticed.words, original, self._prompt)):
            return
        line, old = ("", edit.line) if edit.drops else (edit.line, edit.replaces)
        earlier = self._store.tuples("SELECT line, replaces FROM suggestions")
        rivals = [*(one for one, _ in earlier), *(one for one in lines_of(identity.current)[edit.field] if one != old)]
        if (line, old) in earlier or (line and any(_alike(line, one) for one in rivals)):
            return
        allowed = self.allows(edit, waited_for=False)
        with self._store.transaction():
            if self._store.mark("edits") != edits:
                return  # its evidence may have been forgotten meanwhile
            facts = {"field": edit.field, "line": line, "replaces": old, "cause": noticed.cause}
            facts |= {"evidence": " ".join(map(str, noticed.memories)), "acts": " ".join(noticed.acts)}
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
        plan = f"{'Give up' if edit.drops else 'Take on'} this {SINGULAR[edit.field]}: {edit.line}"
        if edit.replaces:
            plan += f" It replaces: {edit.replaces}"
        return self.permits(plan, waited_for=waited_for)

    def permits(self, plan: str, *, waited_for: bool = True) -> bool:
        return "guardian" in self._models.off or self._guardian.harm(plan, waited_for=waited_for) < STOP_AT

    def _edited(self, edit: Edit) -> Self:
        current = load_identity(self._store).current
        lines = lines_of(current)
        wanted = set(content_words(edit.line))
        meant = [line for line in lines[edit.field] if wanted <= set(content_words(line)) or _alike(line, edit.line)]
        if edit.drops and len(meant) != 1:
            raise InputError(f"I have {'several' if meant else 'none'} like that, so nothing was dropped.")
        # "More playful" takes the place of an earlier "less playful".
        gone = meant if edit.drops else [line for line in meant if line == edit.line or line.endswith(" now.")]
        kept = [line for line in lines[edit.field] if line not in gone]
        lines[edit.field] = kept if edit.drops else [*kept, edit.line]
        return from_lines(lines, current)

    def _as_suggested(self, change: Suggestion) -> Self:
        current = load_identity(self._store).current
        lines = lines_of(current)
        field = lines[change.field]
        if change.replaces in field:
            place = field.index(change.replaces)
            field[place : place + 1] = [change.line] if change.line else []
        elif change.line:
            added = {line for one in revisions(self._store) if one.author == "reflection" for _, line in one.added}
            if len(learned := [line for line in field if line in added]) >= _MOST_LEARNED:
                field.remove(learned[0])
            field.append(change.line)
        return from_lines(lines, current)
