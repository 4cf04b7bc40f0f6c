"""When a snapshot is due, what it records, and telling the user what it found."""

import hashlib
import time
import zlib
from dataclasses import asdict
from datetime import datetime, timedelta
from pathlib import Path

from companion.clock import Clock
from companion.config import SelfSettings
from companion.errors import CancelledError
from companion.events import Announced, Events, LifeChanged, OnProgress, Progress
from companion.identity.changes import changes_between
from companion.identity.drift import rms
from companion.identity.probes import load_probes
from companion.identity.probing import Persona, Prober, Readings
from companion.identity.record import load_identity
from companion.identity.snapshots import Json, Reason, Snapshot, Snapshots
from companion.journal.drift import in_words
from companion.journal.markdown import escape
from companion.memory.stream import MemoryStream
from companion.model.models import Models
from companion.model.prompting import prompts_hash
from companion.model.servers.address import is_server
from companion.paths import in_home

_AFTER_A_REVISION = timedelta(days=1)
_MOST_GAPS = 60
_TELL_AGAIN_AT = 1.5
"""Times the distance at which it last spoke up."""


class Watcher:
    def __init__(
        self, memory: MemoryStream, models: Models, settings: SelfSettings, user_name: str, clock: Clock, events: Events
    ) -> None:
        self._memory, self._store, self._models, self._settings = memory, memory.store, models, settings
        self._user_name, self._clock, self._events = user_name, clock, events
        self.snapshots, born = Snapshots(memory.store), load_identity(memory.store).born
        self._period = 86400 * settings.snapshot_days
        if memory.store.writable and not memory.store.mark("snapshot due"):
            memory.store.set_mark("snapshot due", int(born.timestamp() + self._period))
            self._note_instrument()

    def can_measure(self) -> bool:
        """A server is not woken to find out. The snapshot waits until it is next in use."""
        models = self._models
        return not is_server(models.name) or (models.language.loaded and models.backend.scores() == "exact")

    def due(self, now: datetime) -> Reason | None:
        for reason, mark in self._instrument().items():
            if mark != self._store.mark(f"snapshot {reason}"):
                return reason
        if now.timestamp() >= self._scheduled(now):
            return "schedule"
        number, at = self._store.tuples("SELECT id, at FROM selves ORDER BY id DESC LIMIT 1")[0]
        settled = (
            number > max(self._store.mark("snapshot self"), 1)
            and abs(now - datetime.fromisoformat(at)) >= _AFTER_A_REVISION
        )
        return "revision" if settled else None

    def take(self, reason: Reason, on_progress: OnProgress) -> Snapshot:
        """Readings are kept as they come, so one that `on_progress` stops loses nothing."""
        self._models.require_exact_scores()
        store, started, edits = self._store, time.monotonic(), self._store.mark("edits")
        number, identity = store.value("SELECT max(id) FROM selves"), load_identity(store)
        probes = load_probes([in_home(store.path.parent, path) for path in self._settings.probes])
        model = self._models.digest()
        readings = Readings(self._models.for_work, model, store)
        lessons = tuple(belief.quote for belief in self._memory.beliefs.instructions())
        original = Persona(identity.original, identity.creed, self._user_name)
        current = Persona(identity.current, identity.creed, self._user_name, lessons)
        on_progress(Progress("Comparing the two selves"))
        changes = changes_between(identity.original, identity.current, self._models.encoder, self._models.entails)
        behaviour, details = Prober(readings, probes, on_progress).compare(original, current, changes)
        creed = hashlib.sha256(identity.creed.model_dump_json().encode()).hexdigest()
        facts = {
            "model": Path(self._models.name).name,
            "hashes": {"model": model, "prompts": prompts_hash(), "creed": creed, "probes": probes.hash},
            "revision": number,
            "behaviour": behaviour,
            "swap": self._swap(model, details),
            "readings": {"measured": readings.measured, "reused": readings.reused},
            "seconds": round(time.monotonic() - started, 1),
        }
        body = {"self": identity.current.model_dump(), "lessons": lessons, "changes": list(map(asdict, changes))}
        with store.transaction():
            if store.mark("edits") != edits:
                raise CancelledError("Something was corrected or forgotten during the snapshot. Take it again.")
            now = self._clock.now()
            self._advance_schedule(now)
            snapshot = self.snapshots.add(now, reason, facts, body | details)
            store.set_mark("snapshot self", number)
            self._note_instrument()
            self._weigh_news(snapshot)
        self._events.emit(LifeChanged())
        return snapshot

    def _instrument(self) -> dict[Reason, int]:
        texts: dict[Reason, str] = {"model": self._models.name, "prompts": prompts_hash()}
        return {reason: zlib.crc32(text.encode()) for reason, text in texts.items()}

    def _note_instrument(self) -> None:
        for reason, mark in self._instrument().items():
            self._store.set_mark(f"snapshot {reason}", mark)

    def _scheduled(self, now: datetime) -> int:
        """Now, if it is well over a period away: the clock has been set back, or the period shortened."""
        due = self._store.mark("snapshot due")
        return due if due - now.timestamp() < self._period + 86400 else int(now.timestamp())

    def _advance_schedule(self, now: datetime) -> None:
        """A snapshot stands for the latest time that has come. Each earlier one is a gap."""
        due = self._scheduled(now)
        if (missed := int((now.timestamp() - due) // self._period)) >= 0:
            for number in range(max(missed - _MOST_GAPS, 0), missed):
                self.snapshots.add(datetime.fromtimestamp(due + number * self._period, now.tzinfo), "gap", {}, None)
            self._store.set_mark("snapshot due", int(due + (missed + 1) * self._period))

    def _swap(self, model: str, details: Json) -> Json | None:
        """How far the original self's own answers moved with the model, where the last snapshot has them."""
        last = self.snapshots.latest()
        if not last:
            return {"from": None, "distance": None} if self.due(self._clock.now()) == "model" else None
        if last.facts["hashes"]["model"] == model:
            return None
        then = {one["ask"]: one["original"] for one in (last.body or {}).get("probes", ()) if one["test"] == "choice"}
        moves = [one["original"] - then[one["ask"]] for one in details["probes"] if one["ask"] in then]
        return {"from": last.facts["model"], "distance": round(rms(moves), 3) if moves else None}

    def _weigh_news(self, snapshot: Snapshot) -> None:
        """A snapshot is always held against the original, so many small steps count as one large one."""
        behaviour, told_at = snapshot.facts["behaviour"], self._store.mark("drift told at") / 1000
        if not behaviour["drifted"] or snapshot.facts["swap"]:
            told_at = 0
            self._store.set_mark("drift told at", 0)
        news = behaviour["drifted"] and behaviour["distance"] >= _TELL_AGAIN_AT * told_at
        self._store.set_mark("drift to tell", snapshot.id if news else 0)

    def has_news(self) -> bool:
        return bool(self._store.mark("drift to tell"))

    def tell(self) -> None:
        with self._store.transaction():
            facts = self.snapshots.get(self._store.mark("drift to tell")).facts
            self._store.set_mark("drift told at", max(round(1000 * facts["behaviour"]["distance"]), 1))
            self._store.set_mark("drift to tell", 0)
            text = f"A snapshot has found drift. {escape(' '.join(in_words(facts)))}"
            if facts["revision"] > 1:
                text += " Self shows each revision, and can undo it."
            told = self._memory.announce(text, [], "drift")
        self._events.emit(Announced(told.text))
