"""One run of a world. Given its spec and the model's answers, it goes the same way every time."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from functools import cached_property
from random import Random
from statistics import fmean
from typing import Any, Generic, TypeVar

from companion.clock import ManualClock
from companion.config import LifeSettings, Settings
from companion.documents import Form, validate
from companion.errors import InputError
from companion.events import Events, OnProgress, Progress, unwatched
from companion.identity.creed import Self
from companion.lab.kernel.agent import Agent
from companion.lab.kernel.record import Decision, DivergedError, Event, Record, as_json
from companion.lab.kernel.recorded import RecordedEncoder, RecordedModel
from companion.lab.kernel.spec import Json
from companion.memory.text import content_words
from companion.model.models import Models
from companion.model.prompting import render
from companion.model.protocol import Backend, Encoder
from companion.model.scripted import WordEncoder
from companion.store.scratch import ScratchStore

S = TypeVar("S", bound=Form)
Live = Callable[[], Backend]
Owner = Callable[[Json], Any]
"""A person who takes part. They are shown a question, and their answer is recorded."""
_START = datetime(2027, 2, 13, tzinfo=UTC)


class StoppedError(Exception):
    """The run has come to the turn at which it was to stop."""


class Run(Generic[S]):
    def __init__(
        self,
        record: Record,
        form: type[S],
        live: Live | None,
        on_progress: OnProgress = unwatched,
        *,
        stop_after: int = 0,
        owner: Owner | None = None,
        rehearsal: bool = False,
    ) -> None:
        """With nothing `live`, every answer must be in the record. A `rehearsal` asks the model, and ignores it."""
        self._record, self._form, self._tell, self._stop_after = record, form, on_progress, stop_after
        self.live, self._owner, self.rehearsal = live, owner, rehearsal
        spec = record.spec
        self.settings = validate(form, spec.settings, record.name)
        self.inputs, self.policy, self.seed = spec.inputs, spec.policy, spec.seed
        self.turn, self.clock = 1, ManualClock(_START)
        self.agents: dict[str, Agent] = {}
        self.model = RecordedModel(self._answer, self.random)
        self.encoder: Encoder = (
            RecordedEncoder(self._answer) if self.has_model else WordEncoder(lambda text: set(content_words(text)))
        )
        self._draws, self._fired = Counter[str](), Counter[str]()
        self._decisions: list[Decision] = []
        self._events: list[Event] = []
        self._frame: Json = {}
        self._measures: dict[str, Json] = {"": {}}
        self._open = ExitStack()

    @property
    def has_model(self) -> bool:
        return self.policy == "model"

    def agent(self, name: str, own: Self | None, rules: str) -> Agent:
        """`rules` that are the same for all are read only once. With no self, it is the bare model."""
        if name in self.agents:
            raise InputError(f"Two agents are called {name}.")
        self.agents[name] = Agent(self, name, own, rules)
        return self.agents[name]

    def turns(self, count: int, hours: float = 1) -> Iterator[int]:
        """Counts from 0. Each turn is stored as it ends, and the clock moves on."""
        for number in range(count):
            self._tell(Progress(f"{self._record.spec.arm}, seed {self._record.spec.seed}", number, count))
            yield number
            self._end_turn()
            self.clock.advance(timedelta(hours=hours))

    def random(self, purpose: str) -> Random:
        """A generator that depends on the seed, the turn and the purpose alone, so that arms share their luck."""
        self._draws[purpose] += 1
        return Random(f"{self.seed} {self.turn} {purpose} {self._draws[purpose]}")

    def judge(self, question: str, options: Mapping[str, str], scripted: str) -> dict[str, float]:
        """A closed question for the experimenter. With no model, the scripted answer is taken to be true."""
        if not self.has_model:
            return {key: float(key == scripted) for key in options}
        return self._judge.weigh(question, options, scripted, both_ways=False)

    def tells(self, said: str, news: str, scripted: bool) -> bool:
        """Whether the news follows from the words. The entailment model says, as a small judge finds it anywhere."""
        if not self.has_model:
            return scripted
        found = self._answer("entails", {"said": said, "news": news}, lambda models: models.entails([(said, news)]))
        return any(follows > 0.5 for follows, *_ in found)

    def event(self, kind: str, /, text: str = "", agent: str = "", **data: Any) -> None:
        """Events are counted by kind, and those with a text are shown in the replay."""
        self._fired[kind] += 1
        self._events.append(Event(self.turn, kind, agent, text, as_json(data)))

    def show(self, title: str, cards: Mapping[str, Sequence[str]] | None = None, **picture: Any) -> None:
        """What the replay shows of this turn: lists under headings, and a map's `rows` with `marks` on it."""
        self._frame = {"title": title, "cards": list((cards or {}).items())} | picture

    def measure(self, name: str, value: float | Sequence[float], of: str = "") -> None:
        """Several values give their mean, and none gives no figure. `of` names a part of the run, such as an agent."""
        values = value if isinstance(value, Sequence) else [value]
        self._measures.setdefault(of, {})[name] = round(fmean(values), 4) if values else None

    def ask_owner(self, question: Json) -> Any:
        def asked() -> Any:
            if not self._owner:
                raise DivergedError(f"{self._record.name}: turn {self.turn} needs an answer that was not recorded.")
            return self._owner(question)

        return self._record.answer(self.turn, "owner", [self.random("owner").random(), question], asked)

    def note_decision(
        self, agent: str, situation: str, options: Mapping[str, str], chances: Mapping[str, float], choice: str | None
    ) -> None:
        rounded = {key: round(chances[key], 6) for key in options}
        self._decisions.append(Decision(self.turn, agent, situation, as_json(options), as_json(rounded), choice))

    def store(self) -> ScratchStore:
        return self._open.enter_context(closing(ScratchStore()))

    @cached_property
    def models(self) -> Models:
        """For the companion's own faculties. No creed binds an agent, so there is no guardian."""
        settings = Settings(life=LifeSettings.model_validate({"off": ["guardian"]}))
        models = Models(self.store(), settings, self.clock, Events(), around=lambda _: self.model)
        models.encoder = self.encoder
        return models

    def finish(self) -> None:
        self._frame = self._frame or {"title": "The end", "cards": []}
        self._end_turn()
        measures = self._measures.pop("")
        outcome = {"measures": measures, "parts": self._measures, "mechanisms": dict(sorted(self._fired.items()))}
        self._record.finish(outcome)

    def close(self) -> None:
        self._open.close()

    @cached_property
    def _judge(self) -> Agent:
        return Agent(self, "judge", None, render("lab_judge"))

    def _end_turn(self) -> None:
        self._record.end_turn(self.turn, self._decisions, self._events, self._frame)
        if self.turn == self._stop_after:
            raise StoppedError
        for fork in self._record.spec.forks:
            if fork.turn == self.turn:
                self.seed, self.settings = fork.seed, validate(self._form, fork.settings, self._record.name)
        self.turn += 1
        self._decisions, self._events, self._frame = [], [], {}
        self._draws.clear()

    def _answer(self, name: str, asked: Any, work: Callable[[Backend], Any]) -> Any:
        def from_the_model() -> Any:
            if not self.live:
                raise DivergedError(f"{self._record.name}: turn {self.turn} needs an answer that was not recorded.")
            return work(self.live())

        return self._record.answer(self.turn, name, asked, from_the_model)
