"""The conversation as its user meets it: saying, retrying, drafting, going off the record and starting afresh."""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import wait
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import timedelta

from companion.agent.acting import Acting
from companion.agent.actions import Action
from companion.agent.answering import second_look_prompt, seek_prompt
from companion.agent.calibration import calibrate
from companion.agent.care import POINTER, care_prompt, speaks_of_self_harm, substance_prompt
from companion.agent.claims import IN_TALK, claim_prompt
from companion.agent.composer import Composed
from companion.agent.consulting import Consulting
from companion.agent.context import Turn
from companion.agent.drafts import Drafts
from companion.agent.handing import Handing, Read
from companion.agent.notes import Notes
from companion.agent.reply import Reply
from companion.agent.runner import ToolRunner
from companion.agent.shortlist import CONSULT_AT
from companion.agent.speaker import Speaker
from companion.agent.tool import Request
from companion.agent.turn import LastExchange, OnAction, OnText, Output, TurnLoop, read_signals
from companion.agent.wants import wants_prompt
from companion.clock import Clock
from companion.config import ChatSettings
from companion.documents import clean
from companion.errors import CancelledError, InputError, ModelError
from companion.events import Activity, Events, Progress
from companion.memory.episodes import Memory
from companion.memory.mention import Mention
from companion.memory.projects.records import Projects
from companion.memory.stream import MemoryStream
from companion.model.models import Models
from companion.model.prompting import by_example, examples_only, render
from companion.sources.library import Library

_RECENT = timedelta(hours=12)
_MERE_TALK_AT = 0.8
_WHAT_IS_THIS = "What is in this?"


class Conversation:
    def __init__(
        self,
        models: Models,
        memory: MemoryStream,
        library: Library,
        settings: ChatSettings,
        clock: Clock,
        events: Events,
    ) -> None:
        self._models, self._memory, self._settings, self._clock, self._events = models, memory, settings, clock, events
        self.speaker = Speaker(models, memory, Consulting(models, library, Projects(memory.store)), settings, clock)
        self.drafts, self._handing = Drafts(self._read_draft), Handing(library, memory)
        self.lock = threading.RLock()
        """Held for a whole turn, and by whatever must not overlap one."""
        self.off_the_record = False
        self._unrecorded = ""
        self._unrecorded_cautions: tuple[str, ...] = ()

    def equip(self, runner: ToolRunner) -> None:
        """Apart from making it, since forgetting is a tool and needs the conversation."""
        self.acting = Acting(self._models, runner, self._memory.episodes)

    def say(
        self,
        text: str,
        files: Sequence[str],
        on_text: OnText | None,
        stop: threading.Event | None,
        on_action: OnAction | None,
    ) -> Reply:
        def tell(progress: Progress) -> None:
            if stop and stop.is_set():
                raise CancelledError("It was stopped while the file was being read.")
            self._events.emit(progress)

        if not (text := clean(text) or (_WHAT_IS_THIS if files else "")):
            raise InputError("The message is empty.")
        read = self._handing.read(files, tell)
        with self.lock:
            self._unrecorded = text if self.off_the_record else ""
            if self.off_the_record:
                self._handing.unrecorded = read or self._handing.unrecorded
            message = None if self.off_the_record else self._handing.hear(text, read)
            return self._answer(text, message, read, Output(on_text, on_action, self._events), stop)

    def retry(self, on_text: OnText | None, stop: threading.Event | None, on_action: OnAction | None) -> Reply:
        """Answer the last message again. An earlier reply is kept as an attempt, and what it did is not done twice."""
        with self.lock:
            message = None if self.off_the_record else self._memory.last_heard()
            if not (text := message.text if message else self._unrecorded):
                raise InputError("There is no message to answer again.")
            last = self.speaker.context.turns[-2:]
            if last and (last[0].episode_id == message.id if message else not last[0].row and text in last[0].text):
                self.speaker.drop(last)
            return self._answer(text, message, {}, Output(on_text, on_action, self._events), stop)

    def greet(self, on_text: OnText | None, stop: threading.Event | None) -> Reply:
        with self.lock, self._attending():
            turn = Turn("user", render("greeting", user_name=self._settings.user_name))
            request = Request(turn.text, None, self._clock.now(), stop=stop or threading.Event())
            output = Output(on_text, None, self._events)
            spoken = self.speaker.write(Composed(turn, Notes()), request, IN_TALK, output.words, lambda _: None)
            if not (words := clean(spoken.text)):
                return Reply("", (), (), spoken.ending)
            with self._memory.store.transaction():
                stored = None if self.off_the_record else self._memory.speak(words, None, (), spoken.ending).id
                self.speaker.context.append([turn, Turn("assistant", words, stored)], on_record=bool(stored))
            return Reply(words, (), (), spoken.ending, id=stored)

    def may_act_on(self, text: str) -> bool:
        """By the embedder alone. After a receipt, any words may be an answer or a correction."""
        if self._last_exchange(None).actions:
            return True
        signals, tools = self.acting.shortlist.read(text), self.acting.runner.tools.values()
        changes = any(tool.effect != "reads" and signals.chances[tool.name] >= CONSULT_AT for tool in tools)
        return changes or bool(self.acting.runner.added() and signals.chances["talk"] < _MERE_TALK_AT)

    def undo(self, action_id: int) -> Action:
        """The model then no longer sees the receipt, or an instruction that came of it."""
        with self.lock:
            action = self.acting.runner.undo(action_id)
            messages = {number for number in (action.asked_in, action.message_id) if number}
            self.speaker.withdraw({*messages, *self._memory.episodes.derived(messages, ["answers"])})
            return action

    def wake(self) -> None:
        """Get all ready that a turn may need. The fixed prompts are read in the background, once for each model."""
        self._ready()
        self._models.encoder.load()
        with self.lock:
            self.speaker.start()
            self.acting.shortlist.read("Hello")
        self.speaker.wake()
        toolsets = self.acting.prompts()
        others = [by_example("time", words=""), care_prompt(""), claim_prompt("", ""), second_look_prompt([], "")]
        others += [substance_prompt(""), wants_prompt(""), seek_prompt("")]
        for prompt in (*toolsets[:2], *others, *toolsets[2:]):
            self._models.language.read_ahead(examples_only(prompt), logged=False)
        self.settle()
        self._events.emit(Activity("idle"))

    def begin_anew(self) -> None:
        with self.lock:
            self.speaker.drop(self.speaker.context.turns)
            self._memory.begin_conversation()
            self._handing.unrecorded = {}
            self.settle()

    def set_off_the_record(self, off: bool) -> None:
        with self.lock:
            was_off, self.off_the_record = self.off_the_record, off
            if was_off and not off:
                self._unrecorded, self._unrecorded_cautions, self._handing.unrecorded = "", (), {}
                self.speaker.drop([turn for turn in self.speaker.context.turns if not turn.row])

    def withdraw(self, episodes: set[int], mention: Mention | None = None) -> None:
        with self.lock:
            self.speaker.withdraw(episodes, mention)
            if mention:
                self._handing.forget(mention.found_in)
            if mention and any(map(mention.found_in, (self._unrecorded, *self._unrecorded_cautions))):
                self._unrecorded, self._unrecorded_cautions = "", ()

    def settle(self) -> None:
        with self.lock:
            if self._models.language.loaded:
                self.speaker.settle()

    def redraw_portrait(self) -> None:
        """Returns once the model has it in its cache, or a turn has got in between."""
        with self.lock:
            if not self.speaker.draw_portrait():
                return
        self._models.for_work()
        with self.lock:
            self.speaker.start()
            work = self.speaker.settle()
        wait(work)
        with self.lock:
            self.speaker.context.switch_if_ready()

    def _ready(self) -> None:
        self._models.ready()
        if not self._models.backend.profile():
            self._models.backend.keep_profile(calibrate(self._models.language, self._events.emit))

    @contextmanager
    def _attending(self) -> Iterator[None]:
        self.drafts.offer("")
        try:
            self._ready()
            with self._models.language.foreground():
                self._events.emit(Activity("thinking"))
                self.speaker.start()
                yield
        finally:
            self._events.emit(Activity("idle" if self._models.language.loaded else "asleep"))
        self._models.last_used = self._clock.now()
        with suppress(ModelError):  # the reply is safe, and the next turn restarts whatever died
            self._memory.catch_up()
            self.settle()

    def _answer(
        self, text: str, message: Memory | None, read: Read, output: Output, stop: threading.Event | None
    ) -> Reply:
        request = Request(text, message, self._clock.now(), stop=stop or threading.Event())
        loop = None
        try:
            with self._attending():
                last = self._last_exchange(message)
                files = self._handing.in_hand(message, read, request.at - _RECENT)
                loop = TurnLoop(self._models, self._memory, self.acting, self.speaker, last, files, output)
                reply = loop.run(request, self._settings.trace)
                self._unrecorded_cautions = (*last.cautioned, text) if loop.gave_caution and not message else ()
                return reply
        except ModelError as error:
            if speaks_of_self_harm(text) or (loop and loop.found_despair):  # the pointer outlives the model
                raise ModelError(f"{error}\n\n{POINTER}", offer=error.offer) from None
            raise

    def _last_exchange(self, message: Memory | None) -> LastExchange:
        if self.off_the_record:
            return LastExchange(cautioned=self._unrecorded_cautions)
        earlier = self._memory.last_exchange(before=message.id if message else None)
        if not earlier or abs(self._clock.now() - earlier[0].at) > _RECENT:
            return LastExchange()
        last = LastExchange(*earlier, actions=tuple(self.acting.runner.actions.of_reply(earlier[1].id)))
        while earlier and earlier[1].origin == "care":
            last = replace(last, cautioned=(earlier[0].text, *last.cautioned))
            earlier = self._memory.last_exchange(before=earlier[0].id)
        return last

    def _read_draft(self, text: str) -> None:
        """Do now what Enter would have to do. Nothing here is stored or logged."""
        models = self._models
        if not models.language.loaded and not models.failed:
            self.wake()
        if not (models.language.loaded and (text := clean(text)) and self.lock.acquire(blocking=False)):
            return
        try:
            models.last_used = self._clock.now()
            with models.language.foreground():
                self.speaker.start()
                signals = read_signals(self.acting, text, self._last_exchange(None))
                if signals.toolsets and max(signals.toolsets.values()) >= 0.5:
                    prompt = self.acting.prompt(next(iter(signals.toolsets)), signals.text)
                    models.language.read_ahead(replace(prompt, background=True), logged=False)
                else:
                    self.speaker.read_draft(text, signals)
        finally:
            self.lock.release()
