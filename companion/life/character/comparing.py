"""Comparing any two selves, with no companion. Readings are cached beside the models."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict
from pathlib import Path

from companion.clock import SystemClock
from companion.config import Settings
from companion.events import Events, Listener
from companion.identity.changes import changes_between
from companion.identity.creed import Self
from companion.identity.probes import load_probes
from companion.identity.probing import Persona, Prober, Readings
from companion.identity.snapshots import Json
from companion.model.models import Models
from companion.paths import models_folder
from companion.store.database import Store


@contextmanager
def instruments(settings: Settings, on_event: Listener) -> Iterator[tuple[Store, Models]]:
    with ExitStack() as stack:
        store = stack.enter_context(closing(Store(models_folder() / "readings")))
        if not store.writable:  # another comparison has the cache
            store = stack.enter_context(closing(Store(Path(stack.enter_context(tempfile.TemporaryDirectory())))))
        events = Events()
        events.subscribe(on_event)
        models = stack.enter_context(closing(Models(store, settings, SystemClock(), events)))
        yield store, models


def compare(before: Self, after: Self, settings: Settings, probes: Sequence[Path] | None, on_event: Listener) -> Json:
    """`probes` are asked besides the shipped ones. With None, only the texts are compared."""
    probe_set = None if probes is None else load_probes(probes)
    with instruments(settings, on_event) as (store, models):
        changes = changes_between(before, after, models.encoder, models.entails)
        found: Json = {"changes": list(map(asdict, changes))}
        if probe_set:
            models.require_exact_scores()
            readings = Readings(models.for_work, models.digest(), store, background=False)
            prober = Prober(readings, probe_set, on_event)
            behaviour, details = prober.compare(Persona(before), Persona(after), changes)
            found |= {"behaviour": behaviour} | details
            found["model"] = Path(models.name).name
            found["readings"] = {"measured": readings.measured, "reused": readings.reused}
        return found
