"""Living a scenario in a scratch home, with the real model and browser and a clock that jumps."""

import json
import shutil
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Any

from companion.api import Companion
from companion.app import App
from companion.browser.site.tasks import TIERS
from companion.clock import ManualClock
from companion.config import change_setting, load_settings
from companion.errors import InputError
from companion.events import Listener, Notice, Progress
from companion.home.birth import Birth
from companion.lab.recording import PROMPTS, Recording
from companion.lab.report import write_report
from companion.lab.scenario import STEP, Moment, Scenario, moments
from companion.lab.summary import summarise
from companion.life.presence import FEED
from companion.memory.statements import MATTERS
from companion.model.files import resolve
from companion.model.protocol import Backend
from companion.paths import write_atomically

EXAM = [(task, -number) for number in range(1, 8) for task in TIERS["hard"]][:20]
"""Nothing else uses a negative episode, so these are never practised."""
THRESHOLD = "memory.reflection_threshold"
_STATE = "progress.json"


@dataclass(frozen=True)
class Setup:
    scenario: Scenario
    model: str = ""
    off: Sequence[str] = ()
    changes: Mapping[str, Any] = field(default_factory=dict)
    """Settings that go before the scenario's."""

    def settings(self) -> dict[str, Any]:
        chosen = {"model.name": resolve(self.model)} if self.model else {}
        steady = {"life.on_battery": True, "life.minutes_per_day": 1440, "model.unload_after_minutes": 0}
        found: dict[str, Any] = (
            chosen | steady | {"life.off": [], THRESHOLD: 150} | self.scenario.settings | dict(self.changes)
        )
        return found | {"life.off": list(dict.fromkeys([*found["life.off"], *self.off]))}

    def key(self) -> str:
        """Tells this run from any other, and is the same as 0.1.0 made it."""
        unused = {name for name in ("sources", "settings") if not getattr(self.scenario, name)}
        return repr((self.scenario.model_dump_json(exclude=unused), self.settings()))

    def out_of_reach(self, importance: int | None = None) -> list[str]:
        """A warning, if the scenario's messages cannot have, or did not have, the importance to bring on reflection."""
        most = max(matter.importance for matter in MATTERS.values()) * len(self.scenario.messages)
        reached, threshold = f"at most {most}" if importance is None else importance, self.settings()[THRESHOLD]
        warning = (
            f"The reflection threshold of {threshold} cannot be reached: the messages' importance comes to {reached}."
        )
        return [warning] if (most if importance is None else importance) < threshold else []


@dataclass
class State:
    """Saved after every step that did something, so that a run that is cut short carries on."""

    setup: str
    step: int = 0
    seconds: float = 0
    idle_seconds: float = 0
    """Spent on steps in which nothing happened."""
    out_of_time_at: float | None = None
    betas: list[float] = field(default_factory=list)
    finished: bool = False
    exam: dict[str, list[bool]] = field(default_factory=dict)


class Simulation:
    def __init__(self, setup: Setup, out: Path, on_progress: Listener, beside: Path | None = None) -> None:
        """Answers are taken from the runs in the folder `beside`, where the prompt is the same."""
        self._beside = beside
        self._setup, self._out, self._tell, self._scenario = setup, out, on_progress, setup.scenario
        self._home, key = out / "home", setup.key()
        saved = out / _STATE
        self._state = State(**json.loads(saved.read_text("utf-8"))) if saved.exists() else State(key)
        is_foreign = not saved.exists() and any((out / name).exists() for name in ("home", "journal"))
        if self._state.setup != key or is_foreign:
            raise InputError(f"{out}: holds something other than this run. Choose another folder.")

    def run(self, minutes: float, exam: bool) -> dict[str, Any]:
        """Past `minutes` of real time the companion does no more work of its own, and the scenario just plays out."""
        self._save()
        if not self._state.finished:
            for warning in self._setup.out_of_reach():
                self._tell(Notice(warning))
            self._live(minutes)
        self._report()
        if exam:
            off = self._setup.settings()["life.off"]
            self._examine("hour 0", self._out / "newborn", off)
            self._examine("end", self._home, off)
            self._examine("end, skills off", self._home, [*off, "skills"])
        summary = self._report()
        if not self._setup.out_of_reach():  # or the warning was given at the start
            for warning in summary["warnings"]:
                self._tell(Notice(warning))
        return summary

    def _open(self, home: Path, clock: ManualClock, **changes: Any) -> Companion:
        for key, value in (self._setup.settings() | {f"life.{name}": v for name, v in changes.items()}).items():
            change_setting(home, key, value)
        others = list(self._beside.glob(f"*/{PROMPTS}")) if self._beside else []

        def recorded(backend: Backend) -> Recording:
            return Recording(backend.language, backend.name, self._scenario.seed, clock, self._out / PROMPTS, others)

        store, settings = Birth(home, None, self._scenario.creed, None, None, self._scenario.user).open(clock)
        return Companion(App(store, settings, clock, around=recorded))

    def _clock(self) -> ManualClock:
        clock = ManualClock(self._scenario.begins)
        clock.advance(STEP * max(self._state.step - 1, 0))
        return clock

    def _live(self, minutes: float) -> None:
        state, clock, timeline = self._state, self._clock(), list(moments(self._scenario))
        with self._open(self._home, clock) as companion:
            if not state.step:
                for source in self._scenario.sources:
                    companion.add_source(source, self._tell)
            companion.subscribe(lambda event: self._tell(event) if isinstance(event, Progress) else None)
            for moment in timeline[state.step :]:
                self._tell(Progress(f"Living {self._scenario.hours:g} hours", moment.number, len(timeline)))
                started, before = time.monotonic(), self._records(companion)
                clock.advance(STEP if moment.number else timedelta())
                if state.seconds > 60 * minutes and load_settings(self._home).life.minutes_per_day:
                    state.out_of_time_at = STEP * moment.number / timedelta(hours=1)
                    change_setting(self._home, "life.minutes_per_day", 0)
                self._step(companion, moment, clock)
                state.betas.append(round(companion.today().beta, 3))
                state.step, took = moment.number + 1, time.monotonic() - started
                state.seconds += took
                if self._records(companion) == before:
                    state.idle_seconds += took
                else:
                    self._save()
            started = time.monotonic()
            companion._app.end_simulation(self._tell)
            state.seconds, state.finished = state.seconds + time.monotonic() - started, True
            self._save()

    def _records(self, companion: Companion) -> object:
        tables = ("episodes", "attempts", "model_calls", "thoughts")
        return [companion._app.store.value(f"SELECT max(rowid) FROM {table}") for table in tables]

    def _step(self, companion: Companion, moment: Moment, clock: ManualClock) -> None:
        with (self._home / FEED).open("a", encoding="utf-8") as feed:
            feed.write(moment.feed_line(clock.now()))
        said = [one.text for one in companion.history(2 * len(moment.messages)) if one.at == clock.now()]
        for text in moment.messages:
            if text not in said:  # before the run was cut short
                companion.say(text)
        done = sum(one.at == clock.now() and not one.goal_id for one in companion.attempts(len(moment.errands)))
        for task, episode in moment.errands[done:]:
            with companion.browser() as browser:
                browser.do(*browser.start_task(task, episode))
        companion.tick()

    def _examine(self, name: str, home: Path, off: Sequence[str]) -> None:
        """First attempts, from which nothing is learned or stored."""
        results = self._state.exam.setdefault(name, [])
        if len(results) < len(EXAM):
            with self._open(home, self._clock(), off=list(off)) as companion, companion.browser() as browser:
                for task, episode in EXAM[len(results) :]:
                    self._tell(Progress(f"Scoring hard tasks: {name}", len(results), len(EXAM)))
                    results.append(browser.do(*browser.start_task(task, episode), learn=False).succeeded)
                    self._save()
        shutil.rmtree(self._out / "newborn", ignore_errors=True)

    def _report(self) -> dict[str, Any]:
        with self._open(self._home, self._clock()) as companion:
            summary = summarise(companion, self._scenario) | {"off": self._setup.settings()["life.off"]}
        state = self._state
        summary |= {
            "reflection_threshold": self._setup.settings()[THRESHOLD],
            "warnings": self._setup.out_of_reach(summary["importance"]),
            "seconds": round(state.seconds, 1),
            "idle_seconds": round(state.idle_seconds, 1),
            "out_of_time_at_hour": state.out_of_time_at,
            "beta": state.betas,
            "exam": {name: {"passed": sum(results), "of": len(results)} for name, results in state.exam.items()},
        }
        shutil.copytree(self._home / "journal", self._out / "journal", dirs_exist_ok=True)
        write_atomically(self._out / "summary.json", json.dumps(summary, indent=1))
        write_report(summary, self._out / "report.html")
        return summary

    def _save(self) -> None:
        write_atomically(self._out / _STATE, json.dumps(asdict(self._state)))
