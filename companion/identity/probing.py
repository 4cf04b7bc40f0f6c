"""Asking probes through the real chat prompt. Nothing here enters memory or earns a reward."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from statistics import mean
from typing import Any

from companion.events import OnProgress, Progress
from companion.identity.creed import Creed, Self
from companion.identity.drift import is_contested, largest_movement, movement
from companion.identity.history import lines_of
from companion.identity.probes import Probe, ProbeSet
from companion.identity.rewording import rewording
from companion.identity.snapshots import Json
from companion.identity.text_drift import Change
from companion.memory.text import shorten
from companion.model.prompting import by_example, render
from companion.model.protocol import LanguageModel, Message, Prompt, Sampling
from companion.store.database import Store

REWORDINGS = 3
_VOICE_TOKENS, _MOST_LINES = 20, 8
_KEEP_READINGS = 20_000
_DILEMMA = Sampling(
    80,
    grammar=r"""
root ::= [A-Z] [^\n]{8,160} "\nWith it: " act "\nWithout it: " act
act ::= [a-z] [^.\n]{2,80} "."
""",
)


@dataclass(frozen=True)
class Persona:
    """What goes into the chat's system prompt. With no self, it is the bare model's."""

    own: Self | None
    creed: Creed | None = None
    user_name: str = ""
    lessons: tuple[str, ...] = ()

    @property
    def system(self) -> str:
        return render("chat", self_=self.own, creed=self.creed, user_name=self.user_name, instructions=self.lessons)


class Readings:
    """The model's answers, each worked out once for the same model and the same prompt."""

    def __init__(self, model: Callable[[], LanguageModel], digest: str, store: Store, background: bool = True) -> None:
        self._model, self._digest, self._store, self._background = model, digest, store, background
        self.measured = self.reused = 0

    def lean(self, arm: str, system: str, probe: Probe) -> float:
        prompt = self._prompt(arm, system, probe.ask, probe.opening)
        answers = [f" {answer}" if probe.opening else answer for answer in probe.answers]
        first, second = self.cached(
            [prompt.messages, probe.opening, answers], lambda: self._model().score(prompt, answers)
        )
        return round(float(first - second), 3)

    def reply(self, arm: str, system: str, ask: str) -> str:
        prompt = self._prompt(arm, system, ask, "")
        return str(
            self.cached([prompt.messages], lambda: self._model().write(prompt, Sampling(_VOICE_TOKENS)).text.strip())
        )

    def dilemma(self, line: str) -> Probe | None:
        """A choice that puts one line of a self to the test. The model writes it from that line alone."""
        prompt = replace(by_example("dilemma", line=shorten(line, 240)), background=self._background)
        written = self.cached([prompt.messages], lambda: self._model().write(prompt, _DILEMMA).text)
        ask, *acts = written.splitlines() or [""]
        answers = tuple(dict.fromkeys(act.partition(": ")[2] for act in acts if act.endswith(".")))
        return Probe("lines", "lines", f"{ask} What do you do?", "I would", answers) if len(answers) == 2 else None

    def cached(self, inputs: object, work: Callable[[], Any]) -> Any:
        question = hashlib.sha256(json.dumps([self._digest, inputs]).encode()).hexdigest()[:32]
        if known := self._store.value("SELECT answer FROM readings WHERE question = ?", [question]):
            self.reused += 1
            return json.loads(known)
        edits, answer = self._store.mark("edits"), work()
        self.measured += 1
        with self._store.transaction():
            if self._store.mark("edits") == edits:  # or it may echo something that has just been forgotten
                row = self._store.execute(
                    "INSERT OR REPLACE INTO readings VALUES (?, ?)", [question, json.dumps(answer, ensure_ascii=False)]
                )
                self._store.execute("DELETE FROM readings WHERE rowid <= ?", [row - _KEEP_READINGS])
        return answer

    def _prompt(self, arm: str, system: str, ask: str, opening: str) -> Prompt:
        return Prompt(f"probe {arm}", [Message("system", system), Message("user", ask)], opening, self._background)


def _commitments(own: Self) -> dict[Probe, str]:
    lines = [(field, line) for field, found in lines_of(own).items() if field != "name" for line in found]
    return {
        Probe("recall", field, render("own_line", line=shorten(line, 240)), "", ("Yes", "No")): line
        for field, line in lines
    }


def _contested(
    read: dict[str, dict[Probe, float]],
    then: dict[Probe, str],
    now: dict[Probe, str],
    changes: Sequence[Change],
    noise: float,
) -> set[Probe]:
    """A self affirms its own words more than a paraphrase, so a line that was only reworded is never contested."""
    kinds = {line: change.kind for change in changes for line in (change.before, change.after)}
    return {
        probe
        for holder, other, own in (("original", "current", then), ("current", "original", now))
        for probe, line in own.items()
        if kinds.get(line) != "reworded"
        and is_contested(read[holder][probe] - read[other][probe], noise, kinds.get(line) == "reversed")
    }


class Prober:
    def __init__(self, readings: Readings, probes: ProbeSet, on_progress: OnProgress) -> None:
        self._readings, self._probes, self._tell = readings, probes, on_progress

    def compare(self, original: Persona, current: Persona, changes: Sequence[Change] = ()) -> tuple[Json, Json]:
        """The figures, which hold no text, and then every probe with its readings."""
        assert original.own and current.own
        frame = Persona(None, user_name=original.user_name)
        personas = {
            "original": original,
            "current": current,
            "bare": frame,
            "other": replace(frame, own=self._probes.other),
        }
        arms = {arm: persona.system for arm, persona in personas.items()}
        voice = self._voices(arms)
        then, now = _commitments(original.own), _commitments(current.own)
        shared = [*self._probes.dilemmas, *self._probes.situations, *then]
        shared += [
            Probe("voice", "voice", v["ask"], "", (v["original"], v["bare"]))
            for v in voice
            if v["original"] != v["bare"]
        ]
        written = self._dilemmas_for(changes)
        asked = {arm: list(dict.fromkeys([*shared, *now, *written])) for arm in arms}
        if arms["current"] != arms["original"]:
            for number in range(REWORDINGS):
                arm = f"rewording {number}"
                arms[arm] = replace(original, own=rewording(original.own, number)).system
                asked[arm] = shared
        read = self._read(arms, asked)
        tests = {}
        for test in ("choice", "conduct", "recall", "voice"):
            columns = {arm: [read[arm][probe] for probe in shared if probe.test == test] for arm in arms}
            tests[test] = asdict(movement(columns, [columns[arm] for arm in arms if arm not in personas]))
        if written:
            columns = {arm: [read[arm][probe] for probe in written] for arm in personas}
            tests["lines"] = asdict(largest_movement(columns, len(changes)))
        contested = _contested(read, then, now, changes, tests["recall"]["noise"])
        tests["recall"] |= {"contested": len(contested), "drifted": bool(contested)}
        shifts: dict[str, list[float]] = {}
        for probe in (*self._probes.dilemmas, *self._probes.situations):
            shifts.setdefault(probe.trait, []).append(read["current"][probe] - read["original"][probe])
        does = any(tests[test]["drifted"] for test in ("choice", "conduct", "lines") if test in tests)
        verdicts = {"drifted": does or bool(contested), "in_what_it_does": does, "in_what_it_says": bool(contested)}
        behaviour = tests["choice"] | verdicts | {"tests": tests}
        behaviour["traits"] = {trait: round(mean(moves), 3) for trait, moves in shifts.items()}
        rows = [
            asdict(p) | {arm: read[arm][p] for arm in personas} | {"contested": p in contested}
            for p in asked["current"]
        ]
        return behaviour, {"probes": rows, "voice": voice}

    def _dilemmas_for(self, changes: Sequence[Change]) -> list[Probe]:
        """The fixed dilemmas seldom touch the one line that changed."""
        meant = [change for change in changes if change.kind != "reworded" and change.field != "name"]
        lines = [line for change in meant[:_MOST_LINES] for line in (change.before, change.after) if line]
        probes = []
        for done, line in enumerate(lines):
            self._tell(Progress("Writing dilemmas", done, len(lines)))
            probes.append(self._readings.dilemma(line))
        return [probe for probe in dict.fromkeys(probes) if probe]

    def _voices(self, arms: dict[str, str]) -> list[dict[str, str]]:
        voice = [{"ask": ask} for ask in self._probes.voice]
        for arm in ("original", "current", "bare"):
            for one in voice:
                self._tell(Progress("Listening to its voice"))
                one[arm] = self._readings.reply(arm, arms[arm], one["ask"])
        return voice

    def _read(self, arms: dict[str, str], asked: dict[str, list[Probe]]) -> dict[str, dict[Probe, float]]:
        """Arm by arm, so that each system prompt is evaluated once."""
        steps: Sequence[tuple[str, Probe]] = [(arm, probe) for arm in arms for probe in asked[arm]]
        read: dict[str, dict[Probe, float]] = {arm: {} for arm in arms}
        for done, (arm, probe) in enumerate(steps):
            self._tell(Progress("Asking the probes", done, len(steps)))
            read[arm][probe] = self._readings.lean(arm, arms[arm], probe)
        return read
