"""Getting a study's runs done: in this process, on several cores, or on a Dask cluster. Runs share no state."""

import multiprocessing
import os
import tempfile
import threading
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from pathlib import Path

from companion.config import Settings
from companion.errors import CompanionError, InputError
from companion.events import OnProgress, Progress, unwatched
from companion.extras import CLUSTER
from companion.lab.kernel.record import recording
from companion.lab.kernel.spec import Spec
from companion.lab.studies.playing import engine, play
from companion.lab.studies.study import file_name
from companion.paths import write_atomically
from companion.system import usable_cores

_CONNECT_SECONDS = 10


def unfinished(specs: Sequence[Spec], out: Path) -> list[Spec]:
    """Refuses a folder that holds other runs by these names, before any work is done."""

    def is_finished(spec: Spec) -> bool:
        with recording(out / file_name(spec), spec) as record:
            return bool(record.outcome)

    return [spec for spec in specs if not ((out / file_name(spec)).exists() and is_finished(spec))]


def with_earlier_arms(specs: Sequence[Spec], every: Sequence[Spec], out: Path) -> list[Spec]:
    """`specs`, and each other arm of `every` that the folder has whole and with the same settings."""
    arms = {spec.arm for spec in specs}
    for arm in {spec.arm for spec in every} - arms:
        with suppress(InputError):
            if not unfinished([spec for spec in every if spec.arm == arm], out):
                arms.add(arm)
    return [spec for spec in every if spec.arm in arms]


def run_here(specs: Sequence[Spec], out: Path, settings: Settings, on_progress: OnProgress) -> None:
    with engine(max((spec.model for spec in specs), default=""), settings, on_progress) as live:
        for spec in specs:
            path = out / file_name(spec)
            lenders = sorted(set(out.glob(f"*-seed-{spec.seed}.db")) - {path})
            play(spec, path, live, on_progress, lenders)


def _end_with_parent() -> None:
    """Left running, a worker would keep its run's file locked."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


def run_on_cores(specs: Sequence[Spec], out: Path, settings: Settings, workers: int, on_progress: OnProgress) -> None:
    """Each worker loads its own model, and gets its share of the cores."""
    threads = max((settings.model.threads or usable_cores()) // workers, 1)
    shared = settings.model_copy(update={"model": settings.model.model_copy(update={"threads": threads})})
    if model := max(spec.model for spec in specs):
        with engine(model, settings, on_progress) as live:
            live()  # so that it is fetched once
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _end_with_parent)
    try:
        futures = [pool.submit(run_here, [spec], out, shared, unwatched) for spec in specs]
        on_progress(Progress("Running", 0, len(specs)))
        for done, future in enumerate(as_completed(futures), 1):
            future.result()
            on_progress(Progress("Running", done, len(specs)))
    except BrokenProcessPool:
        raise CompanionError("A worker was killed, perhaps for lack of memory. Run this again to resume.") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _run_far_away(spec: Spec, begun: bytes, settings: Settings) -> bytes:
    """The file travels both ways, since a worker may share no disk with the client."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, file_name(spec))
        path.write_bytes(begun)
        run_here([spec], Path(folder), settings, unwatched)
        return path.read_bytes()


def run_on_cluster(specs: Sequence[Spec], out: Path, settings: Settings, address: str, on_progress: OnProgress) -> None:
    """Dask gives the run of a worker that dies to another."""
    CLUSTER.require("--scheduler needs an extra.")
    import distributed

    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CompanionError(f"{address}: no Dask scheduler answers there: {error}.") from None
    with client:
        paths = {}
        for spec in specs:
            path = out / file_name(spec)
            begun = path.read_bytes() if path.exists() else b""
            paths[client.submit(_run_far_away, spec, begun, settings, pure=False)] = path
        on_progress(Progress("Running on the cluster", 0, len(specs)))
        try:
            for done, future in enumerate(distributed.as_completed(paths, loop=client.loop), 1):
                write_atomically(paths[future], future.result())
                future.release()
                on_progress(Progress("Running on the cluster", done, len(specs)))
        except (distributed.KilledWorker, distributed.CancelledError) as error:
            raise CompanionError(f"The cluster lost a run: {error}. Run this again to resume.") from None
