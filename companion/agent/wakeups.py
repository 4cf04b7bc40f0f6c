"""Calling something every few seconds, whatever happens to the computer's clock."""

import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta

_WATCH_SECONDS = 2.0


class Wakeups:
    """APScheduler counts in wall-clock time. Left alone it would wait out an hour that the clock was put back, and
    list every run that it had missed when the clock is put forward by years."""

    def __init__(self) -> None:
        from apscheduler.schedulers.background import BackgroundScheduler  # slow to import

        self._scheduler, self._stopped = BackgroundScheduler(timezone=UTC, daemon=True), threading.Event()
        self._scheduler.start()
        threading.Thread(target=self._watch_the_clock, daemon=True).start()

    def every(self, seconds: float, job: Callable[[], None]) -> None:
        """Starting now. It takes the place of an earlier job of the same name."""
        from apscheduler.triggers.interval import IntervalTrigger

        class FromNow(IntervalTrigger):  # type: ignore[misc]
            def get_next_fire_time(self, _previous: datetime | None, now: datetime) -> datetime:
                return now + timedelta(seconds=seconds)

        options = {"next_run_time": datetime.now(UTC), "misfire_grace_time": None, "max_instances": 2}
        trigger = FromNow(seconds=seconds, timezone=UTC)
        self._scheduler.add_job(job, trigger, id=job.__name__, replace_existing=True, **options)

    def stop(self) -> None:
        self._stopped.set()
        self._scheduler.shutdown(wait=False)

    def _watch_the_clock(self) -> None:
        while not self._stopped.wait(_WATCH_SECONDS):
            for job in self._scheduler.get_jobs():
                now = datetime.now(UTC)
                if job.next_run_time > now + job.trigger.interval:
                    with suppress(LookupError):  # it has just been stopped
                        job.modify(next_run_time=now)
